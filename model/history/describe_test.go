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
		for _, e := range []Event{{Kind: kind}, {Kind: kind, Key: name, Text: name, Count: 2, Value: 1, Outcome: Failed, Ref: h.Last()}} {
			sentence := h.Describe(h.Add(e))
			assert.NotEmpty(t, sentence, kind)
			assert.NotContains(t, sentence, "{", kind)
		}
	}
}

func TestSentences(t *testing.T) {
	h := New(Facts{DelayLevels: []time.Duration{time.Second, 5 * time.Second}})
	key := h.Intern("o-{key}")
	half := h.Add(Event{Kind: HalfStored, Key: key})
	for want, e := range map[string]Event{
		"answers the check of o-{key} with ROLLBACK":               {Kind: CheckAnswer, Key: key, Outcome: Rollback},
		"answers UNKNOWN for o-{key}: no {text} here":              {Kind: LocalAnswer, Key: key, Outcome: Unknown, Text: h.Intern("no {text}\nhere")},
		"discards the half of o-{key} at offset 7 after 1 check":   {Kind: Discard, Key: key, Offset: 7, Count: 1},
		"holds retry 2 of o-{key} for 5s (level 2)":                {Kind: Delayed, Key: key, Queue: 1, Count: 2},
		"has lost the half of o-{key}":                             {Kind: RecordLost, Ref: half},
		"runs COMMIT: the connection breaks":                       {Kind: SQL, Text: h.Intern("COMMIT"), Outcome: Failed},
		"runs SELECT 1 FROM t on the replica: 0 rows, out of date": {Kind: SQL, Text: h.Intern("SELECT 1\n  FROM t"), Outcome: Stale, Queue: SQLReads | SQLReplica},
		"runs DELETE FROM t: 2 rows after 3s, having waited for a lock": {
			Kind: SQL, Text: h.Intern("DELETE FROM t"), Outcome: OK, Count: 2, Value: int64(3 * time.Second), Queue: SQLWrites | SQLWaited,
		},
	} {
		assert.Equal(t, want, h.Describe(h.Add(e)))
	}
}
