package draw_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

func TestDrawnFaultsAreValidAndKeepWithinTheirBounds(t *testing.T) {
	s := load(t, "pitfalls/tutorial-order-service", "faults.random=harsh")
	s.draw(1)
	orders := s.source.Orders
	rapid.Check(t, func(t *rapid.T) {
		s.Faults.Window = time.Duration(rapid.IntRange(0, 200).Draw(t, "window")) * time.Second
		s.Faults.MaxOutage = time.Duration(rapid.IntRange(1, 200_000).Draw(t, "outage")) * time.Millisecond
		s.source = &draw.Source{Rules: aim.NewRules(s.Spec, &s.Faults), Orders: orders}
		plan := s.draw(rapid.IntRange(1, 1<<30).Draw(t, "seed"))
		for _, f := range plan.Faults {
			require.NoError(t, f.Validate(s.Spec), f.String())
			assert.LessOrEqual(t, f.At.Time, s.Spec.LastRequest()+s.Faults.Window)
		}
		h, _ := s.play(t, plan)
		for _, e := range h.Events {
			if e.Kind == history.Fault && !e.Has(history.Long) {
				assert.LessOrEqual(t, e.Duration(), s.Faults.MaxOutage)
			}
		}
	})
}

func TestAMixHoldsOnlyItsKinds(t *testing.T) {
	drawn := func(mix string) map[faults.Kind]bool {
		s, kinds := load(t, "safe/fence", "faults.random="+mix), map[faults.Kind]bool{}
		for seed := range 500 {
			for _, f := range s.draw(seed).Faults {
				kinds[f.Do] = true
			}
		}
		return kinds
	}
	assert.Empty(t, drawn("none"))
	assert.Equal(t, map[faults.Kind]bool{faults.Kill: true, faults.LoseEnd: true}, drawn("[kill, lose-end]"))
	assert.Contains(t, drawn("harsh"), faults.PowerLoss)
	for _, kind := range []faults.Kind{faults.PowerLoss, faults.ClockSkew, faults.RedisError} {
		assert.NotContains(t, drawn("standard"), kind)
	}
}

func TestAClusterGivesTheSameHistoryWhateverItRanBefore(t *testing.T) {
	used := load(t, "pitfalls/tutorial-order-service", "faults.random=harsh")
	for seed := range 100 {
		fresh := load(t, "pitfalls/tutorial-order-service", "faults.random=harsh")
		want, _ := fresh.play(t, used.draw(seed))
		got, _ := used.play(t, used.draw(seed))
		require.Equal(t, want.Digest(), got.Digest(), "seed %d", seed)
	}
}

func TestWhomAScriptedFaultHits(t *testing.T) {
	for fault, want := range map[string][]string{
		"{do: kill, target: orders, at: local-commit, key: o-2}":             {"orders/2 o-2"},
		"{do: kill, target: orders, at: local-commit, nth: 3}":               {"orders/1 o-3"},
		"{do: kill, target: orders/2, at: local-commit}":                     {"orders/2 o-2"},
		"{do: kill, target: orders, all: true, at: local-commit}":            {"orders/1 o-1", "orders/2 o-1"},
		"{do: kill, target: orders, at: committed}":                          {"orders/1 o-1", "orders/2 o-1"},
		"{do: kill, target: shipping, at: sql}":                              {"shipping/1 o-1"},
		"{do: pause, target: orders, at: 1s, for: 1s}":                       {"orders/1 ", "orders/2 "},
		"{do: lose-end, at: local-commit, nth: 2, times: 2}":                 {"orders/2 o-2", "orders/1 o-3"},
		"{do: stall, at: consumed, key: o-3, step: 5, by: 1s}":               {"shipping/1 o-3"},
		"{do: stall, at: consumed, key: o-3, step: 6, by: 1s}":               nil,
		"{do: lose-end, key: o-4}":                                           {"orders/2 o-4"},
		"{do: lose-end, at: half-stored, nth: 5}":                            {"orders/1 o-5"},
		"{do: answer-unknown, target: orders, at: 2100ms, for: 400ms}":       {"orders/2 o-2", "orders/1 o-3"},
		"{do: sql-error, target: shipping, at: half-sent, key: o-1, nth: 2}": nil,
	} {
		s := load(t, "safe/fence", "faults.script=["+fault+"]")
		h, _ := s.play(t, s.draw(1))
		var hit []string
		for _, e := range h.Events {
			if e.Kind == history.Fault {
				hit = append(hit, h.Text(e.Actor)+" "+h.Text(e.Key))
			}
		}
		assert.Equal(t, want, hit, fault)
	}
}

func TestAWrongFaultSaysWhy(t *testing.T) {
	spec := load(t, "safe/fence").Spec
	for want, f := range map[string]faults.Fault{
		`"explode" is not a kind of fault`:           {Do: "explode"},
		"kill needs a target":                        {Do: faults.Kill},
		`the target "orders/3" is not`:               {Do: faults.Kill, Target: "orders/3"},
		"slow-disk cannot have orders as its target": {Do: faults.SlowDisk, Target: "orders"},
		"pause needs for":                            {Do: faults.Pause, Target: "broker"},
		"kill takes no for":                          {Do: faults.Kill, Target: "broker", For: time.Second},
		"pause cannot have redis":                    {Do: faults.Pause, Target: "redis", For: time.Second},
		`the peer "redis"`:                           {Do: faults.Reset, Target: "broker", Peer: "redis"},
		"redis-failover needs by":                    {Do: faults.RedisFailover},
		"nth needs an event":                         {Do: faults.LoseEnd, Nth: 2},
	} {
		assert.ErrorContains(t, f.Validate(spec), want)
	}
}

func TestTheManualListsEveryKindAndEvent(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/faults.md")
	require.NoError(t, err)
	for _, kind := range faults.Kinds {
		assert.Contains(t, string(manual), fmt.Sprintf("| `%s` | %s |", kind.Kind, kind.Does))
	}
	for _, event := range history.KindNames() {
		assert.Contains(t, string(manual), "`"+event+"`")
	}
}
