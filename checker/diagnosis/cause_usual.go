package diagnosis

import (
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// Where orders overlap, the change that breaks an invariant for good is often an innocent one. These
// rules have no cause of their own. They find the order at fault by a run with no faults, in which it holds.

// usualTrail is the invariant's trail in that run, or nil if it does not hold there.
func (an *anomaly) usualTrail() *history.Trail {
	if run := an.usualRun(); run != nil {
		if trail := run.data().Trails[shownQuestion(an.h, an.Violation)]; trail != nil && trail.Turns[len(trail.Turns)-1].Answer == 1 {
			return trail
		}
	}
	return nil
}

// orderWrite is a statement, as it was run for one order.
type orderWrite struct{ key, shape string }

func (x *index) orderWriteOf(w *write) orderWrite {
	return orderWrite{x.keyOf(w.Thread), x.shape(w.Statement)}
}

// lacking has the writes that an order makes with no faults and has not made here, if it has made some others and no new ones.
func (an *anomaly) lacking() []orderWrite {
	if an.lacked == nil {
		an.lacked = new(an.findLacking())
	}
	return *an.lacked
}

func (an *anomaly) findLacking() (lacked []orderWrite) {
	usual := an.usualTrail()
	if usual == nil {
		return nil
	}
	short, onlyUsual := map[orderWrite]int{}, map[string]bool{}
	for _, w := range usual.Writes {
		short[an.usualRun().orderWriteOf(w)]++
	}
	for _, w := range an.shownTrail().Writes {
		made := an.orderWriteOf(w)
		soFar, seen := onlyUsual[made.key]
		short[made]--
		onlyUsual[made.key] = (soFar || !seen) && short[made] >= 0
	}
	for _, w := range usual.Writes {
		if due := an.usualRun().orderWriteOf(w); due.key != "" && short[due] > 0 && onlyUsual[due.key] && len(lacked) < mostSuspects && an.usualRun().showsIn(usual, w) {
			lacked, short[due] = append(lacked, due), 0
		}
	}
	return lacked
}

// showsIn reports whether the function of a trail can see w: it adds or removes a row, or changes a column that a query names.
func (x *index) showsIn(trail *history.Trail, w *write) bool {
	if w.Table == "" || w.Before == nil || w.After == nil {
		return true
	}
	for column := range w.After {
		if changed(w, column) && slices.ContainsFunc(trail.Queries, func(query string) bool {
			query = strings.ToUpper(query)
			return hasWord(query, strings.ToUpper(x.columnName(w.Table, column))) || strings.Count(query, "*") > strings.Count(query, "COUNT(*)")
		}) {
			return true
		}
	}
	return false
}

// usualSequel is the write that the thread of w goes on to with no faults, if its order lacks that here.
func (an *anomaly) usualSequel(w *write) *write {
	lacked := an.lacking()
	if lacked == nil {
		return nil
	}
	run := an.usualRun()
	like := firstOf(an.usualTrail().Writes, func(u *write) bool { return run.orderWriteOf(u) == an.orderWriteOf(w) })
	if like == nil {
		return nil
	}
	return firstOf(run.lastingWrites(like.Thread), func(next *write) bool {
		return next.Lasted > like.Lasted && slices.Contains(lacked, run.orderWriteOf(next))
	})
}

// writeLacking is for a write that failed or changed no row, in a transaction that committed without it.
var writeLacking = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: func(an *anomaly) *explanation {
		for _, lacked := range an.lacking() {
			attempt := an.about(lacked.key).last(func(e event) bool {
				return e.Kind == history.SQL && (isFailure(e) || e.Rows() == 0) && an.shape(an.text(e.Statement())) == lacked.shape
			})
			if f := an.committedWithout(attempt); f != nil {
				return f
			}
		}
		return nil
	},
}

func (an *anomaly) committedWithout(attempt event) *explanation {
	if !attempt.found() || attempt.Has(history.Commits) {
		return nil
	}
	writes := an.lastingWrites(attempt.Thread)
	if isFailure(attempt) {
		begin := an.thread(attempt).before(attempt).last(isBoundary)
		w := firstOf(writes, func(w *write) bool {
			return w.Commit > attempt.seq && !an.at(w.Event).Has(history.Commits) && an.thread(attempt).before(an.at(w.Event)).last(isBoundary) == begin
		})
		if w == nil {
			return nil
		}
		return an.withoutFailed(attempt, w).as(partialCommit)
	}
	if slices.ContainsFunc(writes, func(w *write) bool { return w.Since >= attempt.seq && an.isUnusual(w) }) {
		return nil // the code noticed
	}
	for _, w := range writes {
		if f := an.ignoredConflict(w, func(r *read) bool { return r.Event == attempt.seq }); f != nil {
			return f.as(conflictIgnored)
		}
	}
	return nil
}

// decidedUpstream is for a consumer that rightly applied one message more than there should have been.
var decidedUpstream = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: func(an *anomaly) *explanation {
		delivery, usual := an.origin(an.turn.Thread), an.usualTrail()
		if delivery.Kind != history.Consumed || usual == nil || len(an.shownTrail().Writes) <= len(usual.Writes) {
			return nil
		}
		request := an.byKey.of(an.h, delivery.Key).before(delivery).last(is(history.Request))
		if !request.found() || an.thread(request).first(isFailure).found() || an.ordersDelivered(an.text(delivery.Topic)) <= an.usualRun().ordersDelivered(an.text(delivery.Topic)) {
			return nil
		}
		own := an.lastingWrites(request.Thread)
		sender := *an
		sender.turn, sender.suspects, sender.rewrites = &history.Turn{Thread: request.Thread, Writes: own}, own, nil
		sender.upstream = &history.Trail{Writes: filter(an.data().Writes, func(w *write) bool {
			return w.Lasted != 0 && slices.ContainsFunc(own, func(like *write) bool { return like.Statement == w.Statement })
		})}
		for _, r := range []*rule{lostUpdate, staleSnapshot, writeSkew} {
			if f := r.find(&sender); f != nil && an.decidedBy(f, request.Thread) {
				f.why += " The message that it then sent broke the invariant."
				return f.shownBy(an.eventOf(an.turn)).as(r)
			}
		}
		return nil
	},
}

// ordersDelivered counts the keys that a topic's consumers were given.
func (x *index) ordersDelivered(topic string) int {
	name, keys := x.name(topic), map[history.Name]bool{}
	for i := range x.h.Events {
		if e := &x.h.Events[i]; e.Kind == history.Consumed && e.Topic == name {
			keys[e.Key] = true
		}
	}
	return len(keys)
}

// decidedBy reports whether a thread tested anything after the read that an account names. Real code is taken to have.
func (x *index) decidedBy(f *explanation, thread int32) bool {
	r := firstOf(x.data().readsOf[thread], func(r *read) bool {
		return r.Step == f.culprit.step || slices.ContainsFunc(f.others, func(s site) bool { return s.step == r.Step })
	})
	branch := x.lastBranch(thread)
	return x.h.Facts.Guest || r != nil && branch != nil && branch.Tick > r.Tick
}
