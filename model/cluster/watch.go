package cluster

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// trailBudget is how many rows the ground truth may examine for one trail.
const trailBudget = 2_000_000

// watcher asks the ground truth again after each write to what it has read.
type watcher struct {
	watched []*watched
	asking  *watched
}

// watched is a question, and the app.Truth that it is answered from.
type watched struct {
	history.Question
	*committedState
	trail    *history.Trail
	reads    []*history.Read // for the last answer
	examined int64
}

func (w *watched) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	w.trail.Queries = append(w.trail.Queries, sql)
	result, err := w.committedState.Query(sql, args)
	if err == nil {
		w.examined += 1 + result.Examined
	}
	return result, err
}

func (w *watched) Redis(c redis.Command) (redis.Reply, error) {
	keys := c.Keys()
	for _, key := range keys {
		w.reads = append(w.reads, readOfKey(key))
	}
	if len(keys) == 0 { // it may look at any, as KEYS does
		w.reads = append(w.reads, &history.Read{Matches: func(history.Row) bool { return true }})
	}
	return w.committedState.Redis(c)
}

func (w *watched) dependsOn(write *history.Write) bool {
	return slices.ContainsFunc(w.reads, func(r *history.Read) bool { return r.Covers(write) })
}

func (w *watcher) looked(read *history.Read) {
	if q := w.asking; q != nil {
		if q.reads = append(q.reads, read); !slices.Contains(q.trail.Tables, read.Table) {
			q.trail.Tables = append(q.trail.Tables, read.Table)
		}
	}
}

func (tr *tracer) watch(questions []history.Question) {
	for _, q := range questions {
		w := &watched{Question: q, committedState: &tr.run.cluster.state, trail: &history.Trail{}}
		w.trail.Turns = []history.Turn{{Answer: tr.ask(w)}}
		tr.watched, tr.Trails[q] = append(tr.watched, w), w.trail
	}
}

// askAgain follows a change by a thread. Go code may keep state in variables, so
// it is asked whatever was written.
func (tr *tracer) askAgain(thread int32, writes []*history.Write) {
	for _, w := range tr.watched {
		if w.examined > trailBudget {
			delete(tr.Trails, w.Question)
			continue
		}
		if tr.run.guest == nil && !slices.ContainsFunc(writes, w.dependsOn) {
			continue
		}
		before := *w
		turn := history.Turn{Answer: tr.ask(w), Tick: tr.now, After: tr.run.History.Last(), Thread: thread}
		for _, write := range writes {
			if before.dependsOn(write) || w.dependsOn(write) {
				turn.Writes = append(turn.Writes, write)
			}
		}
		trail := w.trail
		if trail.Writes = append(trail.Writes, turn.Writes...); turn.Answer != trail.Turns[len(trail.Turns)-1].Answer {
			trail.Turns = append(trail.Turns, turn)
		}
	}
}

func (tr *tracer) ask(w *watched) int {
	tr.asking, w.reads, w.trail.Queries = w, nil, w.trail.Queries[:0]
	answer, err := tr.run.cluster.answer(w)
	if tr.asking = nil; err != nil {
		return history.NoAnswer
	}
	return answer
}

func (c *Cluster) answer(w *watched) (int, error) {
	if w.Like == history.Invariant {
		holds, _, err := c.application.Invariant(w, slices.Index(c.Spec.Invariants, w.Name))
		return oneIf(holds), err
	}
	for _, g := range c.Spec.Judged() {
		if g.Group != w.Group || g.Topic != w.Topic {
			continue
		}
		if w.Like == history.FinalOwed {
			due, err := c.application.Owed(w, g.Service, g.Index, w.Key)
			return oneIf(due.Outcome == history.Yes && (w.Tag == "" || slices.Contains(due.Tags, w.Tag))), err
		}
		count := history.NoAnswer
		err := c.application.Effects(w, g.Service, g.Index, w.Key, func(name string, n int) {
			if name == w.Name {
				count = n
			}
		})
		return count, err
	}
	return history.NoAnswer, nil
}

func oneIf(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
