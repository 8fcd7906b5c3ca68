package history_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/rmqsim/rmqsim/model/history"
)

func TestEveryKindHasASentence(t *testing.T) {
	h := New(Facts{})
	name := h.Intern("x")
	for kind := range KindCount {
		for _, e := range []Event{{Kind: kind}, Event{Kind: kind, Key: name, Outcome: Failed, Cause: h.Last()}.WithText(name).WithName(name).WithCount(1).WithDuration(1)} {
			sentence := h.Describe(h.Add(e))
			assert.NotEmpty(t, sentence, kind)
			assert.NotContains(t, sentence, "{", kind)
		}
	}
}

func TestADeliveryNamesItsGroupIfItsServiceHasAnotherOnTheTopic(t *testing.T) {
	h := New(Facts{Subscriptions: []Subscription{
		{Service: "loyalty", Group: "cg-points", Topic: "paid"}, {Service: "loyalty", Group: "cg-mail", Topic: "paid"}, {Service: "shipping", Group: "cg-ship", Topic: "paid"},
	}})
	for group, want := range map[string]string{"cg-mail": "consumes o-1 in cg-mail", "cg-ship": "consumes o-1"} {
		assert.Equal(t, want, h.Describe(h.Add(Event{Kind: Consumed, Key: h.Intern("o-1"), Group: h.Intern(group)})))
	}
}

func TestSentences(t *testing.T) {
	h := New(Facts{DelayLevels: []time.Duration{time.Second, 5 * time.Second}})
	key := h.Intern("o-{key}")
	half := h.Add(Event{Kind: HalfStored, Key: key})
	for want, e := range map[string]Event{
		"answers the check of o-{key} with ROLLBACK":             {Kind: CheckAnswer, Key: key, Outcome: Rollback},
		"answers UNKNOWN for o-{key}: no {text} here":            Event{Kind: LocalAnswer, Key: key, Outcome: Unknown}.WithText(h.Intern("no {text}\nhere")),
		"discards the half of o-{key} at offset 7 after 1 check": Event{Kind: Discard, Key: key}.WithOffset(7).WithChecks(1),
		"holds retry 2 of o-{key} for 5s (level 2)":              Event{Kind: Delayed, Key: key}.WithQueueID(1).WithRetries(2),
		"has lost the half of o-{key}":                           Event{Kind: RecordLost}.WithCopy(half),
		"runs COMMIT: the connection breaks":                     Event{Kind: SQL, Outcome: Failed}.WithStatement(h.Intern("COMMIT")),
		"runs SELECT 1 FROM t on the replica: 0 rows, out of date": Event{Kind: SQL, Outcome: Stale}.
			WithStatement(h.Intern("SELECT 1\n  FROM t")).WithFlags(Reads | Replica),
		"runs DELETE FROM t: 2 rows after 3s, having waited for a lock": Event{Kind: SQL, Outcome: OK}.
			WithStatement(h.Intern("DELETE FROM t")).WithRows(2).WithDuration(3 * time.Second).WithFlags(Writes | Waited),
	} {
		assert.Equal(t, want, h.Describe(h.Add(e)))
	}
}
