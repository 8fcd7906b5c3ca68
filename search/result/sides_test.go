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
