package rig

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
)

const (
	pollEvery = 10 * time.Millisecond
	// longestFlight is how long nothing must happen, since a frame may be on its way.
	longestFlight = 2 * time.Second
)

// settle follows the commit log until the harness has recorded the ground truth.
func (r *run) settle() error {
	for r.failure == nil {
		r.waiting(func() { time.Sleep(pollEvery) })
		r.readCommitLog()
		now, pending := r.Now(), r.pending()
		status := harness.Status{Calm: pending == "" && r.working == 0, InFlight: now < r.changedAt+longestFlight, Version: r.version}
		switch {
		case now > r.Limit:
			return fmt.Errorf("the run was given up after %v of real time, with %s. Its last events:%s",
				r.Limit, cmp.Or(pending, "the application still at work"), r.lastEvents())
		case now < r.harness.Until(), r.timerIsLate(now):
		case r.harness.Settled(status):
			return r.failure
		case status.Calm && now >= r.harness.Deadline():
			r.harness.CutOff(nil)
			return r.failure
		}
	}
	return r.failure
}

func (r *run) lastEvents() (lines string) {
	const shown = 12
	for seq := max(r.h.Last()-shown, 0) + 1; seq <= r.h.Last(); seq++ {
		e := r.h.Events[seq]
		lines += fmt.Sprintf("\n  %8.3fs %s %s", e.At.Seconds(), r.h.Text(e.Actor), r.h.Describe(seq))
	}
	return lines
}

func changesState(e *history.Event) bool {
	switch e.Kind {
	case history.Job, history.Print, history.SQL, history.Call, history.CallDone, history.DBRollback,
		history.FinalOwed, history.FinalEffects, history.Invariant:
		return false
	case history.DBCommit, history.Redis:
		return e.MayChange()
	default:
		return true
	}
}

// pending names something that the broker or a consumer has yet to do.
func (r *run) pending() string {
	switch {
	case r.broker.cursor < r.store.halves:
		return "halves that the scan has not passed"
	case slices.ContainsFunc(r.store.records, func(rec *record) bool { return rec.Topic == scheduleTopic && !rec.succeeded }):
		return "delayed messages"
	}
	for _, s := range r.h.Facts.Subscriptions {
		for q, length := range r.store.lengths {
			if (q.topic == s.Topic || q.topic == history.RetryPrefix+s.Group) && r.store.consumed[position{s.Group, q}] < length {
				return "messages that " + s.Group + " has not finished"
			}
		}
	}
	return ""
}
