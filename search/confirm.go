package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// Restorer is a Simulator that does not build the application anew at each boot, but puts
// an earlier state back. Each finding, and a sample of seeds, is held against a real boot.
type Restorer interface {
	Simulator
	// RunAfresh is a Run that builds everything anew. It is slow.
	RunAfresh(*faults.Plan, cluster.Options) (*history.History, error)
	// Leak says what to do if the two differ.
	Leak() string
}

// confirm doubts a plan whose run has just given that history, if it gives another on a fresh application.
func (w *worker) confirm(plan *faults.Plan, restored *history.History) error {
	restorer, is := w.simulator.(Restorer)
	if !is {
		return nil
	}
	digest, opening := restored.Digest(), restored.Prefix(comparedEvents)
	fresh, err := restorer.RunAfresh(plan, cluster.Options{Holds: w.holds, Patience: w.patience, Explain: true})
	if err != nil || fresh.Digest() == digest {
		return err
	}
	at := firstDifference(opening, fresh)
	text := fmt.Sprintf("a run differs at event %d once the application is built anew\nrestored: %s\nanew:     %s", at, spell(opening, at), spell(fresh, at))
	if note := fresh.Notes[history.Seq(at)]; note.File != "" {
		text += fmt.Sprintf("\nat:       %s:%d", note.File, note.Line)
	}
	return &doubt{result.NotRepeatable, text + "\n" + restorer.Leak()}
}

// A sweep confirms one seed, and one more for each confirmOneIn, of the last confirmAmong.
const (
	confirmOneIn = 1000
	confirmAmong = 200
)

// confirmSample confirms the seeds in which instances boot most often. It comes after the
// sweep, so that whatever leaks has had its chance.
func (p *pool) confirmSample(tally *result.Tally, seeds span) error {
	return p.first(func(w *worker) error {
		if _, is := w.simulator.(Restorer); !is {
			return nil
		}
		type candidate struct {
			seed     uint64
			restarts int
		}
		var candidates []candidate
		for i := max(tally.Seeds-confirmAmong, 0); i < tally.Seeds; i++ {
			seed := seeds.first + uint64(i)*seeds.step
			candidates = append(candidates, candidate{seed, w.job.restartsIn(w.job.plan(seed))})
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return b.restarts - a.restarts })
		for _, c := range candidates[:min(len(candidates), 1+int(tally.Seeds/confirmOneIn))] {
			plan := w.job.plan(c.seed)
			h, err := w.simulate(&plan, cluster.Options{Holds: w.holds, Patience: w.patience})
			if err == nil {
				err = w.confirm(&plan, h)
			}
			if d, is := errors.AsType[*doubt](err); is && d.kind == result.TooLong {
				continue // the sweep has counted it
			}
			if err = w.note(tally, c.seed, err); err != nil {
				return err
			}
		}
		return nil
	})
}

// restartsIn counts the services that a plan kills. A long run is worth nothing here.
func (j *Job) restartsIn(plan faults.Plan) (n int) {
	for _, service := range j.Scenario.Spec.Services {
		if !plan.IsLong() && slices.ContainsFunc(plan.Faults, func(f faults.Fault) bool { return kills(&f, &service) }) {
			n++
		}
	}
	return n
}

func kills(f *faults.Fault, service *app.Service) bool {
	name, _, _ := strings.Cut(f.Target, "/")
	return f.Do == faults.Kill && name == service.Name
}
