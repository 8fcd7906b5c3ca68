package search_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

func TestAFigureOverItsLimitIsExplained(t *testing.T) {
	for limit, c := range map[string]struct{ scenario, why, lastEvidence string }{
		"latency_max: 1s":      {"documented/3-check-back", `^Order o-3 took that long to reach cg-ship\. Its longest wait, of 5\.3\d*s, ended when broker copies the half`, "consumed"},
		"checks: 2":            {"documented/6-unknown-forever", `^Order o-6 had 3 checks\. `, "check"},
		"discards: 0":          {"documented/6-unknown-forever", `^Order o-6 had 1 discard\. `, "discard"},
		"pending_halves: 0":    {"documented/1-commit", `^The peak came at `, "half-stored"},
		"repeats: 3":           {"mechanisms/retry-to-dlq", `was given to \S+ 17 times`, "consumed"},
		"dead_letters: 0":      {"mechanisms/retry-to-dlq", `had 1 dead letter\. `, "dead-letter"},
		"appends_per_order: 1": {"documented/2-rollback", `^The log took 2 records for 1 request: 1 half-stored, 1 op-stored\.$`, ""},
	} {
		t.Run(limit, func(t *testing.T) {
			jobs, err := new(search.Runner).Load([]string{c.scenario}, scenarios.Options{Set: []string{"limits={" + limit + "}"}})
			require.NoError(t, err)
			suite, err := new(search.Runner).Run(t.Context(), jobs, search.Seeds{First: 1})
			require.NoError(t, err)
			var over result.Finding
			for f := range suite.Findings() {
				if f.Kind == result.OverLimit {
					over = *f
				}
			}
			assert.Regexp(t, c.why, over.Why)
			var last string
			for _, step := range over.Evidence {
				last = step.Event
			}
			assert.Equal(t, c.lastEvidence, last)
		})
	}
}
