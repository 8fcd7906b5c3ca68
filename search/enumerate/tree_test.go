package enumerate_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/enumerate"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

type subject struct {
	*enumerate.Tree
	run enumerate.Run
}

func load(t *testing.T, name string, set ...string) subject {
	s, err := scenarios.Load(name, scenarios.Options{Set: set})
	require.NoError(t, err)
	c := cluster.New(s.Spec, s.NewApplication())
	t.Cleanup(c.Close)
	run := func(_ enumerate.Path, plan *faults.Plan) (*history.History, error) {
		return c.Run(plan, cluster.Options{})
	}
	rules := aim.NewRules(s.Spec, &s.Faults)
	whole, err := run(0, new(enumerate.WholePlan(rules)))
	require.NoError(t, err)
	return subject{enumerate.NewTree(rules, whole, run), run}
}

func (s subject) children(t require.TestingT, path enumerate.Path, plan *faults.Plan) []faults.Plan {
	h, err := s.run(path, plan)
	require.NoError(t, err)
	var reader aim.Reader
	reader.Read(h, plan)
	return s.Children(path, plan, &reader).Plans
}

func (s subject) lastFires(t require.TestingT, plan *faults.Plan) bool {
	h, err := s.run(0, plan)
	require.NoError(t, err)
	return slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Kind == history.Fault && e.Index() == len(plan.Faults)-1 })
}

func TestEverySingleFaultIsValidAndFires(t *testing.T) {
	for _, name := range []string{"safe/fence", "safe/outbox", "pitfalls/tutorial-order-service", "pitfalls/replica-check", "pitfalls/inverted-meaning"} {
		s := load(t, name, "faults.random=harsh", "faults.max_outage=1m")
		for i, root := range s.Roots {
			if root.Role != enumerate.Order {
				continue
			}
			for _, child := range s.children(t, enumerate.RootPath(i), &root.Plan) {
				last := child.Faults[len(child.Faults)-1]
				require.NoError(t, last.Validate(s.Spec), last)
				assert.True(t, s.lastFires(t, &child), "%s: %v", name, last)
			}
		}
	}
}

func TestEveryKindOfFaultFitsSomeStep(t *testing.T) {
	fitted := map[faults.Kind]bool{}
	for name, mix := range map[string]string{
		"pitfalls/tutorial-order-service": "harsh", "pitfalls/replica-check": "harsh", "pitfalls/setnx-first": "harsh", "pitfalls/async-master": "[deploy, lose-disk]",
	} {
		s := load(t, name, "faults.random="+mix)
		for _, order := range s.Survey(s.run) {
			for _, target := range order.Targets {
				for _, f := range target.Faults {
					fitted[f.Do] = true
				}
			}
		}
	}
	for _, kind := range faults.Kinds {
		assert.True(t, fitted[kind.Kind], kind.Kind)
	}
}

func TestALateScriptedFaultHidesNoEarlierStep(t *testing.T) {
	plain, scripted := load(t, "safe/fence"), load(t, "safe/fence", "faults={random: standard, script: [{do: kill, target: broker, at: 10m}]}")
	order := enumerate.RootPath(1)
	assert.GreaterOrEqual(t, len(scripted.children(t, order, &scripted.Roots[1].Plan)), len(plain.children(t, order, &plain.Roots[1].Plan)))
}

func TestAPathLeadsBackToItsPlan(t *testing.T) {
	s := load(t, "safe/fence", "faults.long=false")
	rapid.Check(t, func(t *rapid.T) {
		path, plan := enumerate.RootPath(1), s.Roots[1].Plan
		for range rapid.IntRange(0, enumerate.Deepest).Draw(t, "depth") {
			if children := s.children(t, path, &plan); len(children) > 0 {
				i := rapid.IntRange(0, len(children)-1).Draw(t, "child")
				require.Greater(t, path.Child(i), path)
				path, plan = path.Child(i), children[i]
			}
		}
		require.Less(t, uint64(path), uint64(1)<<53)
		found, err := s.Plan(path, s.run)
		require.NoError(t, err)
		assert.Equal(t, plan, found)
	})
}
