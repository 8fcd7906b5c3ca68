package rig

import (
	"cmp"
	"fmt"
	"maps"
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
		r.readCommitLogs()
		now, pending := r.Now(), r.pending()
		status := harness.Status{Calm: pending == "" && r.working == 0, InFlight: now < max(r.changedAt, r.harness.Until())+longestFlight, Version: r.version}
		switch {
		case now > r.Limit:
			return fmt.Errorf("the run was given up after %v of real time, with %s. Its last events:%s",
				r.Limit, cmp.Or(pending, "the application still at work"), r.lastEvents())
		case now < r.harness.Until(), r.timerIsLate(now):
		case r.harness.Settled(status):
			return r.failure
		case r.working == 0 && now >= r.harness.Deadline() && !r.harness.AllowForTimers():
			r.harness.CutOff(r.unsettled(pending))
			return r.failure
		}
	}
	return r.failure
}

func (r *run) unsettled(pending string) []history.Event {
	if pending == "" {
		return nil
	}
	return []history.Event{history.Event{Kind: history.Unsettled}.WithName(r.name(pending)).WithCount(1)}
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

// pending names something that a master or a consumer has yet to do.
func (r *run) pending() string {
	for _, b := range r.brokers {
		if !slices.ContainsFunc(r.groupOf(b), func(other *broker) bool { return other.scans }) {
			return "no master in " + b.Group
		}
		if r.h.Facts.Controlled && r.diverges(b) {
			return "records that " + b.name + " has yet to truncate"
		}
	}
	for _, b := range r.masters() {
		if what := r.pendingOn(b); what != "" {
			return what + " on " + b.name
		}
	}
	return ""
}

// diverges reports whether b's log ends in a record that a master of its group lacks.
func (r *run) diverges(b *broker) bool {
	if len(b.log.records) == 0 {
		return false
	}
	last := b.log.records[len(b.log.records)-1]
	return slices.ContainsFunc(r.groupOf(b), func(other *broker) bool { return other.scans && other.log.at(last.LogOffset) != last })
}

func (r *run) pendingOn(b *broker) string {
	switch {
	case b.cursor < b.log.halves:
		return "halves that the scan has not passed"
	case slices.ContainsFunc(b.log.records, func(rec *record) bool { return rec.waits() && !rec.succeeded }):
		return "delayed messages"
	}
	for _, s := range r.h.Facts.Subscriptions {
		lengths := map[position]int64{}
		for _, rec := range b.log.records {
			if rec.Topic == s.Topic || rec.Topic == history.RetryPrefix+s.Group {
				lengths[position{s.Group, b.Group, rec.Topic, rec.Queue}] = rec.QueueOffset + 1
			}
		}
		for at, length := range lengths {
			if !r.finished(&s, at, length) {
				return "messages that " + s.Group + " has not finished"
			}
		}
	}
	return ""
}

// finished goes by a group's offset, or in a broadcast, which sends none, by where each member pulls.
func (r *run) finished(s *history.Subscription, at position, length int64) bool {
	if !s.Broadcast {
		return r.consumed[at] == length
	}
	return !slices.ContainsFunc(r.instances, func(in *instance) bool {
		return in.service.Name == s.Service && (in.current == nil || in.current.pulling[at] != length)
	})
}

// forgetOffsets has the run wait until consumers have told a new master where they are.
func (r *run) forgetOffsets(b *broker) {
	maps.DeleteFunc(r.consumed, func(at position, _ int64) bool { return at.brokerGroup == b.Group })
}
