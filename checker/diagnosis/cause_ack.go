package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that was acknowledged with its work undone, though no mark said that it was done.

var retrySkipped = &rule{
	cause:   "retry-skipped",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer failed, and then skipped the retry without asking MySQL or Redis",
	remedy:  "Answer ACK only for work that is done. Neither the memory of a process nor the retry count proves that: keep any mark in the transaction of the effect.",
	find: func(an *anomaly) *explanation {
		ack := an.idleAck()
		remembered := func(d call) bool {
			return d.begin.Actor == ack.begin.Actor && d.begin.seq < ack.begin.seq && !an.deaths[d.begin.Actor].after(d.begin).before(ack.begin).first(anything).found()
		}
		if ack.steps.first(isSend).found() {
			return nil // it has tried
		}
		onlyByCount := ack.begin.Retries() > 0 && !slices.ContainsFunc(an.deliveries, remembered)
		for _, d := range an.deliveries {
			sameProcess := remembered(d)
			if d.answer.Outcome != history.Retry || d.answer.seq > ack.begin.seq || !sameProcess && !onlyByCount || !an.skippedUnasked(ack, d) {
				continue
			}
			const skipped = "acknowledged the next without trying the work, and had read nothing new"
			f := because("One delivery failed. The same process %s, so it went by its memory or by the retry count.", skipped)
			if !sameProcess {
				f = because("One delivery failed. Another process %s, so it went by the retry count.", skipped).
					advising("Answer RETRY until the work is done, and let a message that keeps failing reach the dead-letter queue.")
			}
			failure := d.steps.first(isFailure).or(d.answer)
			if f.inOrder(d.begin, failure, ack.begin, ack.answer); an.h.Facts.Guest && an.isGo() {
				return f.blaming(failure) // an answer that follows no call has no line
			}
			return f.blaming(ack.answer).decidedAt(an.departure(ack.begin.Thread, 0, never))
		}
		return nil
	},
}

// skippedUnasked reports whether a retry left out work that the failed delivery had tried, though it can have read no reason to.
func (an *anomaly) skippedUnasked(retry, failed call) bool {
	if !retry.steps.first(isWork).found() {
		return true
	}
	leftOut := failed.steps.first(func(e event) bool {
		return isWork(e) && !retry.steps.first(func(again event) bool { return again.Kind == e.Kind && again.Label() == e.Label() }).found()
	})
	f := an.data()
	return leftOut.found() && an.traced() && !slices.ContainsFunc(f.readsOf[retry.begin.Thread], func(r *read) bool {
		return slices.ContainsFunc(f.Writes, func(w *write) bool {
			return w.Since >= failed.begin.seq && w.Thread != r.Thread && r.Saw(w) && r.Covers(w) && (names(w, an.Key) || an.isSharedRow(r, w))
		})
	})
}

var ackDespiteFailure = &rule{
	cause:   "ack-despite-failure",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer acknowledged a message that it had failed to apply",
	remedy:  "Answer RETRY, or let the failure out, unless the effect is known to be committed.",
	find: func(an *anomaly) *explanation {
		for _, d := range an.deliveries {
			thrown := d.steps.first(func(e event) bool { return e.Kind == history.LocalAnswer && e.Text() != 0 })
			if failure := an.mishandled(d).or(thrown); failure.found() && d.answer.Outcome == history.Ack && len(an.suspects) == 0 {
				f := because("A step of the listener failed and it answered ACK, so the message was never retried.")
				if an.takesBatches() {
					f = because("%s A step of the listener failed, and its answer accepted this message, which was never retried.", cmp.Or(an.placeInBatch(d), "The message was alone in its batch.")).
						advising("Answer RETRY for the whole batch.")
					if !an.isGo() {
						f.remedy += " An ackIndex accepts every message up to it, so it must lie before the first one that failed."
					}
				} else if an.committedAround(failure) {
					f.advising("Let the failure out of the transaction, so that its other writes are rolled back and the message is retried.")
				}
				return an.blamingMishandling(f.shownBy(d.begin), d, failure)
			}
		}
		return nil
	},
}

// committedAround reports whether a statement failed inside a transaction that had written, and that went on to commit.
func (x *index) committedAround(failure event) bool {
	return failure.Kind == history.SQL && !failure.Has(history.Commits) &&
		slices.ContainsFunc(x.lastingWrites(failure.Thread), func(w *write) bool { return w.Event < failure.seq && w.Commit > failure.seq })
}

func (an *anomaly) takesBatches() bool {
	return slices.ContainsFunc(an.h.Facts.Subscriptions, func(s history.Subscription) bool { return s.Group == an.Group && s.Batches })
}

var ackWithoutEffect = &rule{
	cause:      "ack-without-effect",
	kinds:      []checker.Kind{checker.LostEffect},
	summary:    "The consumer acknowledged the message, and its effect is not there",
	needsTruth: true,
	remedy:     "Apply the effect on every path that answers ACK, and check that the ground truth counts what the listener writes.",
	find: func(an *anomaly) *explanation {
		ack := an.ack()
		if !ack.answer.found() || !an.traced() || len(an.suspects) > 0 {
			return nil
		}
		u, done := an.usualStep(), ack.steps.last(isChange)
		if u.made.found() && u.by().Kind != history.Consumed {
			return an.leftInMemory(ack, u)
		}
		f := because("The listener answered ACK and committed nothing.")
		if done.found() {
			f = because("The listener made a change and answered ACK, but the effect is not there at the end.")
		}
		if place := an.placeInBatch(ack); place != "" {
			return because("%s The listener's answer accepted it, and its effect is not there at the end.", place).shownBy(ack.begin).blaming(ack.answer).
				advising("Apply every message of the list before you answer ACK, or leave consumeMessageBatchMaxSize at 1.")
		}
		f.shownBy(ack.begin, done).blaming(ack.answer)
		if done.found() && an.withNoFaults() != nil { // no line is known to be wrong
			f.shownBy(an.writeBehind(done)).blaming(noEvent).advising("The effect is missing too when this order runs alone, with no faults. " +
				"Either the listener leaves a part of its work out, or the ground truth counts something that it does not write.")
		}
		if r := lastOf(an.data().readsOf[ack.begin.Thread], func(r *read) bool { return mentions(r.Step, an.Key) }); r != nil {
			if paged := an.pagedPast(r); paged != nil {
				return paged.shownBy(ack.begin, ack.answer)
			}
			f.why += an.whatItFound(r)
			f.involving(an.siteOfRead(r))
		}
		if an.hasMade(ack, u, never) {
			return f.blaming(noEvent).as(unknownCause) // it made other parts of the effect, and why not this one is not known
		}
		if u.made.found() {
			f.advising("Answer ACK only once the effect is there. Until it can be applied, answer RETRY.")
		}
		return f.involving(u.site())
	},
}

// leftInMemory explains a delivery that stored nothing for the job that makes its effect.
func (an *anomaly) leftInMemory(ack call, u usualStep) *explanation {
	death := an.deathAfter(ack.answer)
	usual := u.run.callOf(u.run.about(an.Key).first(func(e event) bool { return e.Kind == history.Consumed && u.run.text(e.Group) == an.Group }))
	ofOrder := func(w *write) bool { return names(w, an.Key) || u.run.looksFor(u.made.Thread, w) }
	if slices.ContainsFunc(slices.Concat(an.lastingWrites(ack.begin.Thread), u.run.lastingWrites(usual.begin.Thread)), ofOrder) || !death.found() {
		return nil
	}
	return because("The listener stores nothing for the order and answers ACK, and leaves the work to %s. Its process went down before that was done.", u.run.who(u.made.Thread)).
		inOrder(ack.answer, death).blaming(ack.answer).involving(u.site()).advising("Apply the message, or store it in MySQL, before you acknowledge it.")
}

// whatItFound is a sentence about a search for the order, with a space before it.
func (an *anomaly) whatItFound(r *read) string {
	return an.sawThat(r, lastOf(an.data().Writes, func(w *write) bool { return r.Saw(w) && r.Covers(w) && w.Step != r.Step && names(w, an.Key) }))
}

// sawThat is whatItFound for one write, which may be nil. Which of several rows the code went by is not known.
func (an *anomaly) sawThat(r *read, seen *write) string {
	if seen == nil || r.Absent || !r.Finds(seen.After) {
		return ""
	}
	if an.rowsFound(r) > 1 {
		return fmt.Sprintf(" Its query matched several rows, among them %s, which %s had written.", itemOf(seen), an.who(seen.Thread))
	}
	return fmt.Sprintf(" It had found %s as %s had left it.", itemOf(seen), an.who(seen.Thread))
}

// rowsFound counts the rows of this run's making that matched the condition of r.
func (x *index) rowsFound(r *read) int {
	found := map[item]bool{}
	for _, w := range x.data().created[r.Table] {
		if seen := x.lastSeen(r, itemOf(w)); seen != nil && r.Finds(seen.After) {
			found[itemOf(w)] = true
		}
	}
	return len(found)
}
