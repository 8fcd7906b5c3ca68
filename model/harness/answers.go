package harness

import (
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// answer is what owed last said of a key, and the row that it went by.
type answer struct {
	outcome history.Outcome
	basis   mysql.Basis
}

// owedKey is owed for a key of the run. A script can go only by what it reads, so it
// is not asked again while the one row that it read is as it was.
func (h *Harness) owedKey(g *watchedGroup, key history.Name) (app.Due, error) {
	for len(g.answers) <= int(key) {
		g.answers = append(g.answers, answer{})
	}
	if last := g.answers[key]; last.basis.Stands() {
		return app.Due{Outcome: last.outcome}, nil
	}
	due, err := h.owed(g, h.History.Text(key))
	if err == nil && due.Tags == nil && h.Guest == nil && h.tracked.looks == 1 {
		g.answers[key] = answer{due.Outcome, h.tracked.basis}
	}
	return due, err
}

func (h *Harness) owed(g *watchedGroup, key string) (app.Due, error) {
	h.tracked = trackedState{State: h.State, reads: &g.owedReads, key: key}
	return h.application.Owed(&h.tracked, g.Service, g.Index, key)
}

// effectCount is how often a key has had one effect.
type effectCount struct {
	name string
	n    int
}

// effects asks for a key's. The list is valid until the next call.
func (h *Harness) effects(state app.Truth, g *watchedGroup, key string) ([]effectCount, error) {
	h.counts = h.counts[:0]
	err := h.application.Effects(state, g.Service, g.Index, key, h.addCount)
	return h.counts, err
}
