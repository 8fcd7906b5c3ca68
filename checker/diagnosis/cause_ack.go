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
				if an.committedAround(failure) {
					f.advising("Let the failure out of the transaction, so that its other writes are rolled back and the message is retried.")
				}
				if an.takesBatches() {
					f = because("%s A step of the listener failed, and its answer accepted this message, which was never retried.", cmp.Or(an.placeInBatch(d), "The message was alone in its batch.")).
						advising("Answer RETRY for the whole batch.")
					if !an.isGo() {
						f.remedy += " An ackIndex accepts every message up to it, so it must lie before the first one that failed."
					}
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

// duplicateInBatch is the kind of ackDespiteFailure that ends a batch at another message's mark.
var duplicateInBatch = &rule{
	kinds: []checker.Kind{checker.LostEffect},
	find: func(an *anomaly) *explanation {
		ack := an.idleAck()
		if an.placeInBatch(ack) == "" || ack.steps.first(isFailure).found() {
			return nil
		}
		r := lastOf(an.data().readsOf[ack.begin.Thread], func(r *read) bool { return an.metMarkInBatch(r, ack) || an.undidOwnWork(r, ack) })
		if r == nil || an.wentOnInBatch(r, ack) {
			return nil
		}
		f := because("%s The insert for another message met a duplicate key. The listener took the whole batch for a repeat, and acknowledged it.", an.placeInBatch(ack)).
			inOrder(ack.begin, an.at(r.Event), ack.answer).blaming(ack.answer).involving(an.siteOfRead(r)).as(ackDespiteFailure)
		if an.at(r.Event).ErrorCode() == duplicateKey {
			return f.advising("A duplicate key shows only that one message is done. Skip that one, and apply the rest of the batch.")
		}
		if slices.ContainsFunc(an.data().readsOf[r.Thread], func(own *read) bool { return own.Tick > r.Tick && mentions(own.Step, an.Key) }) {
			return nil
		}
		if !slices.ContainsFunc(an.h.BatchOf(ack.begin.seq), func(other history.Seq) bool {
			return other < ack.begin.seq && mentions(r.Step, an.text(an.at(other).Key))
		}) {
			return nil
		}
		f.why = an.placeInBatch(ack) + " The listener found that an earlier one was done already, went no further, and acknowledged the whole batch."
		return f.decidedAt(cmp.Or(an.departure(r.Thread, r.Tick, never), an.lastBranch(r.Thread))).advising("Skip only the message that is a repeat, and go on with the rest of the batch.").as(ackWithoutEffect)
	},
}

// wentOnInBatch reports whether a listener, after r, committed anything for a message that r was not about.
func (x *index) wentOnInBatch(r *read, c call) bool {
	return c.steps.after(x.at(r.Event)).first(is(history.Effect)).found() || slices.ContainsFunc(x.lastingWrites(r.Thread), func(w *write) bool {
		return w.Tick > r.Tick && slices.ContainsFunc(x.h.BatchOf(c.begin.seq), func(other history.Seq) bool {
			key := x.text(x.at(other).Key)
			return names(w, key) && !mentions(r.Step, key)
		})
	})
}

// undidOwnWork reports whether r met a duplicate key that may be another message's, in a transaction that had written for the order and was then rolled back.
func (an *anomaly) undidOwnWork(r *read, c call) bool {
	forOthers := !mentions(r.Step, an.Key) || slices.ContainsFunc(an.h.BatchOf(c.begin.seq), func(other history.Seq) bool {
		return other != c.begin.seq && mentions(r.Step, an.text(an.at(other).Key))
	})
	return an.at(r.Event).ErrorCode() == duplicateKey && forOthers &&
		slices.ContainsFunc(an.rolledBackWrites(r.Thread), func(w *write) bool { return w.Transaction == r.Transaction && w.Step != r.Step && names(w, an.Key) })
}

// metMarkInBatch reports whether r found the mark of another message of its batch.
func (an *anomaly) metMarkInBatch(r *read, c call) bool {
	return !mentions(r.Step, an.Key) && slices.ContainsFunc(an.h.BatchOf(c.begin.seq), func(other history.Seq) bool {
		key := an.text(an.at(other).Key)
		return mentions(r.Step, key) && slices.ContainsFunc(an.data().created[r.Table], func(w *write) bool {
			return an.origin(w.Thread).Group == an.group && names(w, key) && r.Saw(w) && r.Covers(w) && w.Step != r.Step
		})
	})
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
		if r := lastOf(an.data().readsOf[ack.begin.Thread], func(r *read) bool { return mentions(r.Step, an.Key) }); r != nil {
			f.why += an.whatItFound(r)
			f.involving(an.siteOfRead(r))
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
	usual := u.run.callOf(u.run.byKey.of(u.run.h, u.run.name(an.Key)).first(func(e event) bool { return e.Kind == history.Consumed && u.run.text(e.Group) == an.Group }))
	if ack.steps.first(isChange).found() || usual.steps.first(isChange).found() || !death.found() {
		return nil
	}
	return because("The listener stores nothing and answers ACK, and leaves the work to %s. Its process went down before that was done.", u.run.who(u.made.Thread)).
		inOrder(ack.answer, death).blaming(ack.answer).involving(u.site()).advising("Apply the message, or store it in MySQL, before you acknowledge it.")
}

// whatItFound is a sentence about a search for the order, with a space before it.
func (an *anomaly) whatItFound(r *read) string {
	seen := lastOf(an.data().Writes, func(w *write) bool { return r.Saw(w) && r.Covers(w) && w.Step != r.Step && names(w, an.Key) })
	if seen == nil || r.Absent || !r.Finds(seen.After) {
		return ""
	}
	return fmt.Sprintf(" It had found %s as %s had left it.", itemOf(seen), an.who(seen.Thread))
}
