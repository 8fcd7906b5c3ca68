package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The cause of a batch that was acknowledged whole, because one of its messages was a repeat.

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
		if !an.anyInBatch(ack, func(other history.Seq, key string) bool { return other < ack.begin.seq && mentions(r.Step, key) }) {
			return nil
		}
		f.why = an.placeInBatch(ack) + " The listener found that an earlier one was done already, went no further, and acknowledged the whole batch."
		return f.decidedAt(cmp.Or(an.departure(r.Thread, r.Tick, never), an.lastBranch(r.Thread))).advising("Skip only the message that is a repeat, and go on with the rest of the batch.").as(ackWithoutEffect)
	},
}

// wentOnInBatch reports whether a listener, after r, committed anything for a message that r was not about.
func (x *index) wentOnInBatch(r *read, c call) bool {
	return c.steps.after(x.at(r.Event)).first(is(history.Effect)).found() || slices.ContainsFunc(x.lastingWrites(r.Thread), func(w *write) bool {
		return w.Tick > r.Tick && x.anyInBatch(c, func(_ history.Seq, key string) bool { return names(w, key) && !mentions(r.Step, key) })
	})
}

// undidOwnWork reports whether r met a duplicate key that may be another message's, in a transaction that had written for the order and was then rolled back.
func (an *anomaly) undidOwnWork(r *read, c call) bool {
	forOthers := !mentions(r.Step, an.Key) ||
		an.anyInBatch(c, func(other history.Seq, key string) bool { return other != c.begin.seq && mentions(r.Step, key) })
	return an.at(r.Event).ErrorCode() == duplicateKey && forOthers &&
		slices.ContainsFunc(an.rolledBackWrites(r.Thread), func(w *write) bool { return w.Transaction == r.Transaction && w.Step != r.Step && names(w, an.Key) })
}

// metMarkInBatch reports whether r found the mark of another message of its batch.
func (an *anomaly) metMarkInBatch(r *read, c call) bool {
	return !mentions(r.Step, an.Key) && an.anyInBatch(c, func(_ history.Seq, key string) bool {
		return mentions(r.Step, key) && slices.ContainsFunc(an.data().created[r.Table], func(w *write) bool {
			return an.origin(w.Thread).Group == an.group && names(w, key) && r.Saw(w) && r.Covers(w) && w.Step != r.Step
		})
	})
}

// anyInBatch reports whether a message of the batch of c passes the test, which is given its delivery and its key.
func (x *index) anyInBatch(c call, wanted func(history.Seq, string) bool) bool {
	return slices.ContainsFunc(x.h.BatchOf(c.begin.seq), func(seq history.Seq) bool { return wanted(seq, x.text(x.at(seq).Key)) })
}
