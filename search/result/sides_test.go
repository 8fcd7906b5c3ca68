package result_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

func TestOnlyStepsThatOvertakeAreSides(t *testing.T) {
	h := history.New(history.Facts{})
	add := func(kind history.Kind, thread int32) history.Seq {
		h.Events = append(h.Events, history.Event{Kind: kind, Thread: thread, Actor: h.Intern("shop/1"), Key: h.Intern("o-1")})
		return h.Last()
	}
	request, check, discard := add(history.Request, 1), add(history.Check, 2), add(history.Discard, 0)
	commit := add(history.LocalCommit, 1)

	steps, sides := result.Evidence(h, []history.Seq{check, discard, commit})
	assert.Equal(t, []string{"a request for o-1 on shop/1", "a check of o-1 on shop/1"}, sides)
	assert.Equal(t, []int{2, 0, 1}, []int{steps[0].Side, steps[1].Side, steps[2].Side})

	steps, sides = result.Evidence(h, []history.Seq{request, check})
	assert.Empty(t, sides, "that the request went on is no part of this evidence")
	assert.Zero(t, steps[0].Side+steps[1].Side)
}

func TestMembersOfABroadcastRaceOnlyForData(t *testing.T) {
	for name, c := range map[string]struct {
		broadcast bool
		second    string
		outcome   history.Outcome
		sides     int
	}{
		"members that fail alike":     {true, "web/2", history.Failed, 0},
		"members that write one row":  {true, "web/2", history.OK, 2},
		"one member, twice":           {true, "web/1", history.Failed, 2},
		"two owners of the one queue": {false, "web/2", history.Failed, 2},
	} {
		h := history.New(history.Facts{Subscriptions: []history.Subscription{{Group: "cg", Broadcast: c.broadcast}}})
		var evidence []history.Seq
		for _, kind := range []history.Kind{history.Consumed, history.SQL} {
			for i, actor := range []string{"web/1", c.second} {
				h.Events = append(h.Events, history.Event{Kind: kind, Thread: int32(i + 1), Actor: h.Intern(actor), Group: h.Intern("cg"), Outcome: c.outcome})
				evidence = append(evidence, h.Last())
			}
		}
		_, sides := result.Evidence(h, evidence)
		assert.Len(t, sides, c.sides, name)
	}
}
