package checker

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

const (
	// firstRetryLevel is where the rising retry schedule starts.
	firstRetryLevel = 3
	// clockGrain is the unit in which a broker reads its clock.
	clockGrain = time.Millisecond
)

var scheduled = history.KindsOf(history.Stored, history.Released, history.Delayed, history.DeadLetter)

// appendUntimely appends a violation for each key with a record that came before
// its delay or broke the retry schedule. Each record is judged against its parent
// alone, so a delay that a crash replays, or a second chain of retries, is legal.
func appendUntimely(found []Violation, h *history.History) []Violation {
	var reported map[Violation]bool
	for seq, e := range h.Among(scheduled) {
		var kind Kind
		switch e.Kind {
		case history.Stored, history.Released:
			if waited, due := DelayOf(h, e); waited+clockGrain <= due {
				kind = EarlyDelay
			}
		case history.Delayed, history.DeadLetter:
			if h.Events[e.Cause].Kind == history.SendBack && !followsSchedule(h, e) {
				kind = WrongRetry
			}
		}
		if kind == "" {
			continue
		}
		v := Violation{Kind: kind, Key: h.Text(e.Key), Group: h.Text(e.Group), Topic: h.Text(e.Topic)}
		if reported == nil {
			reported = map[Violation]bool{}
		}
		if !reported[v] {
			reported[v] = true
			v.At = seq
			found = append(found, v)
		}
	}
	return found
}

// DelayOf returns how long a consumable record waited on the broker's clock, and
// how long it had to.
func DelayOf(h *history.History, record *history.Event) (waited, due time.Duration) {
	parent := &h.Events[record.About()]
	switch parent.Kind {
	case history.Sent:
		if parent.Timer() > 0 && h.Facts.IgnoresTimers { // or else its time had come as it was stored
			return 0, parent.Timer()
		}
		return 0, levelDelay(h, parent.DelayLevel())
	case history.Delayed:
		waited = record.StoreTime() - parent.StoreTime()
		if parent.QueueID() == history.TimerQueue { // the clock may go back between a slot's end and the append
			return max(waited, record.At-parent.At), parent.Timer()
		}
		if clockWentBack := waited < record.At-parent.At; clockWentBack && waited < clockGrain {
			return 0, 0 // ScheduleMessageService releases at once what was stored in its future
		}
		if sent := &h.Events[parent.Cause]; sent.Kind == history.Sent {
			return waited, levelDelay(h, sent.DelayLevel())
		}
		return waited, levelDelay(h, parent.ScheduleLevel())
	default:
		return 0, 0
	}
}

// levelDelay is the delay of a level, where one past the table is the last.
func levelDelay(h *history.History, level int) time.Duration {
	if level = min(level, len(h.Facts.DelayLevels)); level < 1 {
		return 0
	}
	return h.Facts.DelayLevels[level-1]
}

// followsSchedule reports whether record is what its send-back had to give.
func followsSchedule(h *history.History, record *history.Event) bool {
	back := &h.Events[record.Cause]
	count, level := retryAskedBy(back, &h.Events[record.Copy()])
	dead := record.Kind == history.DeadLetter || strings.HasPrefix(h.Text(record.Topic), history.DeadLetterPrefix)
	waits := func(level int) bool { return dead || record.ScheduleLevel() == min(level, len(h.Facts.DelayLevels)) }
	return record.Retries() == count && slices.ContainsFunc(h.Facts.Subscriptions, func(s history.Subscription) bool {
		// Versions differ on whether a fallback that reaches the limit is dead.
		eitherWay := back.Outcome == history.Failed && count == s.MaxRetries
		uncounted := eitherWay && s.Orderly && waits(level+1) // a 4.9 client's last failure
		return s.Group == h.Text(back.Group) && (waits(level) || uncounted) && (eitherWay || dead == (count > s.MaxRetries || level < 0))
	})
}

// retryAskedBy returns the reconsume count and the delay level of the retry that a
// send-back asks for. A level below 0 is the dead-letter queue.
func retryAskedBy(back, failed *history.Event) (count, level int) {
	if back.Outcome == history.Failed {
		return back.Retries(), firstRetryLevel + back.Retries() - 1
	}
	count = failed.Retries()
	if back.DelayLevel() != 0 {
		return count + 1, back.DelayLevel()
	}
	return count + 1, firstRetryLevel + count
}
