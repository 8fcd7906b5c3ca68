package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// mostFollowed is how many of a run's violations of one kind and group have trails.
const mostFollowed = 32

// Questions lists what a traced run should ask the ground truth after each change,
// for the diagnosis of those violations. It is never nil.
func Questions(h *history.History, violations []checker.Violation) []history.Question {
	questions, followed := []history.Question{}, map[checker.Violation]int{}
	for _, v := range violations {
		if followed[sortOf(v)]++; followed[sortOf(v)] > mostFollowed {
			continue
		}
		for _, q := range []history.Question{owedQuestion(h, v), shownQuestion(h, v)} {
			if q != (history.Question{}) && !slices.Contains(questions, q) {
				questions = append(questions, q)
			}
		}
	}
	return questions
}

// standIn is v itself, or the first of its sort if the run was traced and v was not followed.
func (x *index) standIn(v checker.Violation) checker.Violation {
	if x.h.Flow == nil || v.Key == "" {
		return v
	}
	f := x.data()
	if f.followed == nil {
		f.followed = map[checker.Violation][]checker.Violation{}
		for _, other := range x.violations() {
			if sort := sortOf(other); len(f.followed[sort]) < mostFollowed {
				f.followed[sort] = append(f.followed[sort], other)
			}
		}
	}
	followed := f.followed[sortOf(v)]
	if len(followed) < mostFollowed || slices.Contains(followed, v) {
		return v
	}
	return followed[0]
}

func sortOf(v checker.Violation) checker.Violation {
	return checker.Violation{Kind: v.Kind, Group: v.Group}
}

func owedQuestion(h *history.History, v checker.Violation) history.Question {
	asked := slices.ContainsFunc(h.Facts.Subscriptions, func(s history.Subscription) bool {
		return s.Group == v.Group && s.Topic == v.Topic && s.ChecksOwed
	})
	if !asked || v.Kind != checker.LostMessage && v.Kind != checker.EarlyMessage && v.Kind != checker.PhantomMessage {
		return history.Question{}
	}
	return history.Question{Like: history.FinalOwed, Key: v.Key, Tag: v.Tag, Group: v.Group, Topic: v.Topic}
}

// shownQuestion is the count or the invariant at which v shows.
func shownQuestion(h *history.History, v checker.Violation) history.Question {
	if e := &h.Events[v.At]; e.Kind == history.FinalEffects || e.Kind == history.Invariant {
		return history.Question{Like: e.Kind, Name: h.Text(e.Name()), Key: h.Text(e.Key), Group: h.Text(e.Group), Topic: h.Text(e.Topic)}
	}
	return history.Question{}
}

// trail is that of a question, or an empty one.
func (an *anomaly) trail(q history.Question) *history.Trail {
	if q == (history.Question{}) {
		return &history.Trail{}
	}
	if trail := an.data().Trails[q]; trail != nil {
		return trail
	}
	return &history.Trail{}
}

func (an *anomaly) shownTrail() *history.Trail {
	if an.upstream != nil {
		return an.upstream
	}
	return an.trail(shownQuestion(an.h, an.Violation))
}

// lastTurn is the change that gave the final answer, or nil if the run began with it.
func lastTurn(t *history.Trail) *history.Turn {
	if len(t.Turns) < 2 {
		return nil
	}
	return &t.Turns[len(t.Turns)-1]
}

// due is the change that made the key owed for good, or nil.
func (an *anomaly) due() *history.Turn {
	if turn := lastTurn(an.trail(owedQuestion(an.h, an.Violation))); turn != nil && turn.Answer == 1 {
		return turn
	}
	return nil
}

// eventOf is the commit, the Redis command or the remote call that made a turn.
func (x *index) eventOf(turn *history.Turn) event {
	switch {
	case turn == nil:
		return noEvent
	case len(turn.Writes) > 0:
		return x.lasting(turn.Writes[0])
	default:
		return x.byThread.group(turn.Thread).last(func(e event) bool {
			return e.seq <= turn.After && (e.Kind == history.Call || isCommit(e))
		})
	}
}

// siteOfTurn is the last write that had a part in a turn.
func (x *index) siteOfTurn(turn *history.Turn) site {
	if len(turn.Writes) > 0 {
		return x.siteOfWrite(turn.Writes[len(turn.Writes)-1])
	}
	return site{event: x.eventOf(turn)}
}
