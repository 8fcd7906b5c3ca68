package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

const ms = time.Millisecond

func TestTheDocumentedCasesComeOutAsMeasured(t *testing.T) {
	for name, want := range map[string]struct{ rows, deliveries, checks, dropped, discards int }{
		"1-commit":              {1, 1, 0, 0, 0},
		"2-rollback":            {0, 0, 0, 0, 0},
		"3-check-back":          {1, 1, 1, 0, 0},
		"4a-idle-successor":     {1, 0, 0, 3, 1},
		"4b-declared-successor": {1, 1, 1, 0, 0},
		"5-crash-before-commit": {0, 0, 1, 0, 0},
		"6-unknown-forever":     {1, 0, 3, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := shop.Load(t, "documented/"+name)
			r := shop.RunSeed(t, scenario, 1)
			assert.Equal(t, want.rows, r.Count(history.LocalCommit))
			assert.Equal(t, want.deliveries, r.Count(history.Consumed))
			assert.Equal(t, want.checks, r.Count(history.Check))
			assert.Equal(t, want.dropped, r.Count(history.CheckDropped))
			assert.Equal(t, want.discards, r.Count(history.Discard))

			require.NotEmpty(t, scenario.Measured)
			for _, m := range scenario.Measured {
				from := r.All(m.From)[0].At
				later := slices.DeleteFunc(r.All(m.Event), func(e history.Event) bool { return e.At < from })
				assert.InDelta(t, m.Elapsed, later[m.Nth-1].At-from, float64(25*ms), m.Event.String())
			}
		})
	}
}

func TestChecksThatFindNoChannelAreAnIntervalApart(t *testing.T) {
	r := shop.RunSeed(t, shop.Load(t, "documented/4a-idle-successor"), 1)
	r.AssertTimes(t, history.CheckDropped, 0, 6500*ms, 9500*ms, 12500*ms)
	r.AssertTimes(t, history.Discard, 0, 15500*ms)
}

func TestTheTimelineFollowsTheSettings(t *testing.T) {
	r := shop.RunSeed(t, shop.Load(t, "documented/6-unknown-forever", "broker.transactionCheckMax=5", "broker.transactionCheckInterval=5000"), 1)
	first := 10424 * ms
	r.AssertTimes(t, history.CheckSent, 0, first, first+5*time.Second, first+10*time.Second, first+15*time.Second, first+20*time.Second)
	r.AssertTimes(t, history.Discard, 0, first+25*time.Second)
}
