package diagnosis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// planted is a bug in the shop, and what its diagnosis must say.
type planted struct {
	kind    checker.Kind
	cause   diagnosis.Cause
	says    string // a part of the explanation or the remedy
	blames  string // a part of the line at fault, or else the setting
	variant shop.Shop
}

var allBugs = slices.Concat(producerBugs, brokerBugs, replicationBugs, consumerBugs, dataBugs, invariantBugs, guardBugs, jobBugs, skipBugs, repeatBugs, indirectBugs, chainBugs, lookalikes, bystanders)

func TestEachPlantedBugIsDiagnosed(t *testing.T) {
	// Only Go code can leave a transaction open or shut a producer down, so simtest plants those bugs.
	untested := slices.DeleteFunc(diagnosis.Causes(), func(c diagnosis.Cause) bool { return c == "transaction-left-open" || c == "producer-shut-down" })
	for _, other := range deliveryCases {
		untested = slices.DeleteFunc(untested, func(c diagnosis.Cause) bool { return strings.Contains(other.want+",", " "+string(c)+",") })
	}
	for _, bug := range allBugs {
		untested = slices.DeleteFunc(untested, func(c diagnosis.Cause) bool { return c == bug.cause })
		t.Run(string(bug.cause), func(t *testing.T) {
			run := bug.variant.Replay(t, 1)
			d := firstOfKind(t, run, bug.kind)
			t.Log(spell(run.History, d))

			assert.Equal(t, bug.cause, d.Cause)
			assert.Contains(t, d.Why+" "+d.Remedy, bug.says)
			assert.Contains(t, bug.variant.Line(d.Culprit().Line)+d.Setting, bug.blames)
			assert.LessOrEqual(t, len(d.Evidence), 12)
			assert.LessOrEqual(t, len(d.Lines), 3)
			assert.Equal(t, bug.variant.Faults != "", len(d.Faults) > 0, "faults are named if and only if there were any")
			assert.Equal(t, d.Violation, diagnosisOf(t, bug.variant.Open(t, false)(1), bug.kind).Violation, "notes change nothing")
		})
	}
	assert.Empty(t, untested)
}

func firstOfKind(t require.TestingT, run *result.Run, kind checker.Kind) diagnosis.Diagnosis {
	found := slices.Clone(run.Diagnoses)
	slices.SortStableFunc(found, func(a, b diagnosis.Diagnosis) int { return strings.Compare(a.Group, b.Group) }) // cg-mail first
	i := slices.IndexFunc(found, func(d diagnosis.Diagnosis) bool { return d.Kind == kind })
	require.GreaterOrEqual(t, i, 0, "no %s in %v", kind, found)
	return found[i]
}

// diagnosisOf is for a history that was not traced.
func diagnosisOf(t *testing.T, h *history.History, kind checker.Kind) diagnosis.Diagnosis {
	violations := checker.New().Judge(h).Violations
	slices.SortStableFunc(violations, func(a, b checker.Violation) int { return strings.Compare(a.Group, b.Group) }) // cg-mail first
	i := slices.IndexFunc(violations, func(v checker.Violation) bool { return v.Kind == kind })
	require.GreaterOrEqual(t, i, 0, "no %s in %v", kind, violations)
	return diagnosis.Explain(h, violations[i])
}

func spell(h *history.History, d diagnosis.Diagnosis) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", d.Story, d.Why)
	for _, seq := range slices.Sorted(slices.Values(slices.Concat(d.Evidence, d.Faults))) {
		fmt.Fprintf(&b, "  %v %s %s\n", h.Events[seq].At.Round(time.Millisecond), h.Text(h.Events[seq].Actor), h.Describe(seq))
	}
	return b.String()
}

// A recording of the real stack has only what the clients saw, and no flow.
func TestAHistoryWithoutTheBrokersEventsIsNotMisdiagnosed(t *testing.T) {
	named := 0
	for _, bug := range slices.Concat(producerBugs, consumerBugs) {
		h := bug.variant.Open(t, false)(1)
		keepOnlyClients(h)
		if bug.kind != checker.DeadLetter && bug.kind.BuiltIn() {
			got := diagnosisOf(t, h, bug.kind).Cause
			assert.Contains(t, []diagnosis.Cause{bug.cause, blurred[bug.cause], diagnosis.UnknownCause}, got)
			if got == bug.cause {
				named++
			}
		}
	}
	assert.Greater(t, named, 30)
}

// blurred has the causes that only the rows' events tell from another.
var blurred = map[diagnosis.Cause]diagnosis.Cause{"outbox-skipped": "never-sent"}

func keepOnlyClients(h *history.History) {
	broker, _ := h.Lookup(history.Broker)
	for i := range h.Events {
		e := &h.Events[i]
		if e.Actor == broker || e.Kind == history.RowRead || e.Kind == history.RowWrite {
			*e = history.Event{At: e.At}
		}
		if h.Events[e.Cause].Kind == history.Begin {
			e.Cause = 0
		}
		if e.Copy() != 0 {
			*e = e.WithCopy(0)
		}
	}
}

func TestAWrongCheckShowsTheQueryThatMissed(t *testing.T) {
	s := shop.Shop{Faults: shop.LoseEnd, Code: shop.Code{
		"check(msg)": `db.exec("INSERT IGNORE INTO orders VALUES (?, 'void')", msg.key) | ` +
			`state = db.value("SELECT state FROM orders WHERE id = ?", msg.transaction_id) | return COMMIT if state == "new" else ROLLBACK`,
	}}

	d := firstOfKind(t, s.Replay(t, 1), checker.LostMessage)

	assert.Contains(t, s.Line(d.Lines[1].Line), "SELECT state")
}

func TestOnlyFaultsOnTheKeysPathAreNamed(t *testing.T) {
	h := shop.Shop{
		Set:  []string{"workload.requests=3"},
		Code: shop.Code{"check(msg)": "return ROLLBACK"},
		Faults: `{do: slow-sql, key: o-1, by: 5ms}, {do: lose-end, key: o-2}, {do: pause, target: shipping, at: 1s, for: 10s},
		  {do: kill, target: broker, at: 5m}`,
	}.Open(t, false)(1)

	d := diagnosisOf(t, h, checker.LostMessage)

	require.Len(t, d.Faults, 1)
	assert.Equal(t, "lose-end", h.Text(h.Events[d.Faults[0]].Name()))
}

func TestABrokenInvariantShowsTheKeyThatItNames(t *testing.T) {
	h := shop.Shop{Set: []string{"workload.requests=9", "invariants=[paid]"}, Code: shop.Code{"paid()": `return "o-2: not paid"`}}.Open(t, false)(1)

	d := diagnosisOf(t, h, "paid")

	assert.Equal(t, "the invariant paid does not hold: o-2: not paid", d.Story)
	var shown []string
	for _, seq := range d.Evidence {
		shown = append(shown, h.Describe(seq))
	}
	assert.Equal(t, []string{
		"commits o-2 in MySQL", "answers COMMIT for o-2", "commits 1 row for o-2", "the invariant paid fails: o-2: not paid",
	}, shown)
}

// Whatever else goes wrong, a planted bug is explained.
func TestDiagnosesHoldUnderDrawnFaults(t *testing.T) {
	for _, bug := range slices.Concat(producerBugs, consumerBugs, dataBugs) {
		s := bug.variant
		s.Set = append([]string{"faults.random=harsh", "workload.requests=3", "faults.long=false"}, s.Set...)
		for seed := range uint64(4) {
			run := s.Replay(t, seed)
			for _, d := range run.Diagnoses {
				if d.Kind.BuiltIn() {
					assert.NotEqual(t, diagnosis.UnknownCause, d.Cause, "%s (%s), seed %d: %v", bug.cause, bug.says, seed, d.Violation)
				}
			}
		}
	}
}

func TestKeysThatAreNotFollowedAreCountedWithTheFirst(t *testing.T) {
	run := shop.Shop{
		Set:  []string{"workload.requests=50", "workload.every=1ms"},
		Code: inOutbox(shop.Code{"consume(msg)": note + " | " + note + " | return ACK"}),
	}.Replay(t, 1)

	require.Len(t, run.Violations, 1)
	assert.EqualValues(t, "repeat-without-redelivery", run.Violations[0].Cause)
}
