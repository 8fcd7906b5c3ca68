package diagnosis

import (
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
)

// application is one bringing about of an effect.
type application struct {
	call
	thread int32
	at     history.Seq // the last event by which it had lasted
	done   event       // the commit, the Redis command or the recorded effect
	site   site
	writes []*write // that were the effect
}

func (a *application) isDelivery() bool { return a.begin.Kind == history.Consumed }

func (x *index) applicationOf(turn *history.Turn) application {
	return application{x.callOf(x.origin(turn.Thread)), turn.Thread, turn.After, x.eventOf(turn), x.siteOfTurn(turn), turn.Writes}
}

func (x *index) recordedBy(effect event) application {
	return application{x.callOf(x.origin(effect.Thread)), effect.Thread, effect.seq, effect, site{event: effect}, nil}
}

// repeat is two applications of one effect, and the guards that should have stopped the second.
type repeat struct {
	first, second application
	guards        []guard
}

// guard is a read, made before an effect, of what the effect or a mark writes.
type guard struct {
	*read
	mark *write // by either of the two, or by another delivery
}

// repeatShown finds the two applications behind a duplicate effect, or returns nil.
func (an *anomaly) repeatShown() *repeat {
	var applied []application
	if an.shown.Kind == history.Effect {
		for _, e := range an.recordedEffects() {
			applied = append(applied, an.recordedBy(e))
		}
	}
	turns := an.shownTrail().Turns
	for i := 1; i < len(turns); i++ {
		count := max(turns[i].Answer, 0)
		gain := count - max(turns[i-1].Answer, 0)
		applied = applied[:max(len(applied)+min(gain, 0), 0)]
		for range min(gain, 2) {
			applied = append(applied, an.applicationOf(&turns[i]))
		}
	}
	for i, second := range applied {
		for _, first := range applied[:i] {
			if !an.inBroadcast() || first.begin.Actor == second.begin.Actor {
				return an.repeatOf(an.ofOwnMessage(first), an.ofOwnMessage(second))
			}
		}
	}
	return nil
}

// ofOwnMessage puts the delivery of the violation's key in place of the first of its batch.
func (an *anomaly) ofOwnMessage(a application) application {
	if i := slices.IndexFunc(an.deliveries, func(d call) bool { return d.begin.Thread == a.thread }); i >= 0 {
		a.call = an.deliveries[i]
	}
	return a
}

// recordedEffects is those with the name that the violation shows, and that count for its group.
func (an *anomaly) recordedEffects() events {
	return an.ofKey.all(func(e event) bool {
		return e.Kind == history.Effect && e.Name() == an.shown.Name() && (e.Group == an.group || e.Group == 0)
	})
}

func (an *anomaly) repeatOf(first, second application) *repeat {
	// Of two deliveries that overlap, the first is the one that was rolled back, or else the
	// older. That is not so if the later to apply it had a guard that should have shown the other's work.
	twice := an.guarded(first, second)
	if _, defeated := twice.guardWith(func(g guard) bool {
		removal := an.removalIn(twice, g)
		purged := removal != nil && an.inBackground(removal.Thread)
		return an.isStale(g.read, g.mark) || an.hadExpired(twice, g) || purged || slices.Contains(first.writes, g.mark) && !g.Saw(g.mark)
	}); defeated {
		return twice
	}
	undone, otherUndone := an.rolledBackWrites(first.thread) != nil, an.rolledBackWrites(second.thread) != nil
	overlap := an.ranAt(first.call, second.begin.seq) || second.begin.seq < first.begin.seq
	if first.isDelivery() && second.isDelivery() && overlap && (otherUndone && !undone || undone == otherUndone && second.begin.seq < first.begin.seq) {
		return an.guarded(second, first)
	}
	return twice
}

// guarded finds the guards of the second application.
func (an *anomaly) guarded(first, second application) *repeat {
	twice := &repeat{first: first, second: second}
	if first.thread == second.thread {
		return twice
	}
	f := an.data()
	marks := slices.Concat(f.writesOf[first.thread], f.writesOf[second.thread])
	for _, d := range an.deliveries { // those two may both have failed before they wrote it
		if thread := d.begin.Thread; thread != first.thread && thread != second.thread {
			marks = append(marks, f.writesOf[thread]...)
		}
	}
	for _, r := range slices.Backward(f.readsOf[second.thread]) {
		for _, mark := range marks {
			if r.Since <= second.at && r.Covers(mark) && an.tellsOfKey(r, mark) {
				twice.guards = append(twice.guards, guard{r, mark})
			}
		}
	}
	return twice
}

// tellsOfKey reports whether r can learn from w that this very key has been dealt
// with. A count of all orders cannot, nor the balance of an account that they share.
func (an *anomaly) tellsOfKey(r *read, w *write) bool {
	key := an.origin(r.Thread).Key
	if key == 0 { // a job's searches are wide by nature
		return names(w, an.Key)
	}
	if !flips(r, w) && !names(w, an.Key) {
		return false
	}
	return names(w, an.Key) && w.Table == "" || !slices.ContainsFunc(an.data().created[r.Table], func(other *write) bool {
		by := an.origin(other.Thread).Key
		return by != 0 && by != key && r.Finds(other.After) && !names(other, an.Key)
	})
}

// guardWith is the last guard that passes the test.
func (twice *repeat) guardWith(wanted func(guard) bool) (guard, bool) {
	i := slices.IndexFunc(twice.guards, wanted)
	if i < 0 {
		return guard{}, false
	}
	return twice.guards[i], true
}

// wasMarked reports whether the first application left that mark in time for the guard.
func (twice *repeat) wasMarked(g guard) bool {
	return g.mark.Thread == twice.first.thread && g.Saw(g.mark)
}

// removal is the write that took a mark away again before the guard looked, or nil.
func (an *anomaly) removal(g guard) *write { return an.removalIn(an.twice, g) }

func (an *anomaly) removalIn(twice *repeat, g guard) *write {
	last := an.lastSeen(g.read, itemOf(g.mark))
	if !twice.wasMarked(g) || last == nil || last.Lasted <= g.mark.Lasted || last.Thread == g.Thread {
		return nil
	}
	if an.isMember(g.mark) {
		return firstOf(an.data().versions[itemOf(g.mark)], func(w *write) bool {
			return w.Lasted > g.mark.Lasted && g.Saw(w) && !holds(w.After, an.Key) && !holds(last.After, an.Key)
		})
	}
	undone := flips(g.read, g.mark) && g.Finds(last.After) == g.Finds(g.mark.Before)
	if removesNothing := g.mark.After == nil; removesNothing || !undone && !slices.Equal(last.After, g.mark.Before) {
		return nil
	}
	return last
}

// isMember reports whether a write put the key into a Redis collection that other orders share.
func (an *anomaly) isMember(w *write) bool {
	return w.Table == "" && !hasWord(w.Key, an.Key) && !setsString(w.Step) && holds(w.After, an.Key) && !holds(w.Before, an.Key)
}

// expired reports whether a mark in Redis was gone although nobody had deleted it.
func (an *anomaly) expired(g guard) bool { return an.hadExpired(an.twice, g) }

func (x *index) hadExpired(twice *repeat, g guard) bool {
	return twice.wasMarked(g) && g.Absent && x.lastSeen(g.read, itemOf(g.mark)).After != nil
}

// failedMark is for a mark that never came to be written. It finds a search for the key that found nothing before the
// second application, and a write to the same table or Redis key that failed after the first.
func (an *anomaly) failedMark(first, second *application) (*read, event) {
	f := an.data()
	for _, r := range f.readsOf[second.thread] {
		asked := an.at(r.Event)
		if r.Since > second.at || asked.Has(history.Writes) || !mentions(r.Step, an.Key) ||
			slices.ContainsFunc(f.Writes, func(w *write) bool { return r.Saw(w) && r.Covers(w) }) {
			continue
		}
		failure := first.steps.after(first.done).first(func(e event) bool {
			if r.Table == "" {
				return isFailure(e) && e.Kind == history.Redis && e.Item() == asked.Item() && e.Statement() != asked.Statement()
			}
			return isFailure(e) && e.Has(history.Writes) && hasWord(an.text(e.Statement()), unqualified(r.Table))
		})
		if failure.found() && first.thread != second.thread {
			return r, failure
		}
	}
	return nil, noEvent
}

// ranAt reports whether a call was still under way just after an event.
func (x *index) ranAt(c call, seq history.Seq) bool {
	end := c.answer.or(x.deathAfter(c.begin))
	return c.begin.seq <= seq && (!end.found() || end.seq > seq)
}

// markSeenBy finds a mark that another delivery had left, and that a delivery which
// did nothing was the last to see. A mark is a write that its maker had looked for.
func (an *anomaly) markSeenBy(ack call) (guard, bool) {
	f, thread := an.data(), ack.begin.Thread
	for _, r := range slices.Backward(f.readsOf[thread]) {
		mark := lastOf(f.Writes, func(w *write) bool {
			return w.Thread != thread && r.Saw(w) && r.Covers(w) && !r.Absent && an.origin(w.Thread).Kind == history.Consumed &&
				(!an.asksForMember(guard{r, w}) || mentions(w.Step, an.Key)) && an.isMark(w, r) && an.stood(guard{r, w})
		})
		if mark != nil && !an.wentOnAfter(guard{r, mark}) {
			return guard{r, mark}, true
		}
	}
	return guard{}, false
}

// wentOnAfter reports whether a thread changed the mark that it had found, or went on to an UPDATE of its table for the order.
func (an *anomaly) wentOnAfter(g guard) bool {
	return slices.ContainsFunc(an.lastingWrites(g.Thread), func(w *write) bool { return itemOf(w) == itemOf(g.mark) }) ||
		slices.ContainsFunc(an.data().readsOf[g.Thread], func(r *read) bool {
			return r.Tick > g.Tick && begins(r.Step, "UPDATE") && r.Table == g.Table && mentions(r.Step, an.Key)
		})
}

// asksForMember reports whether a guard looks for the key within a Redis collection, whose other members tell it nothing.
func (an *anomaly) asksForMember(g guard) bool {
	return g.Table == "" && !setsString(g.Step) && mentions(g.Step, an.Key) && !hasWord(g.mark.Key, an.Key)
}

// setsString reports whether a Redis command is SET or one of its like.
func setsString(s *history.Step) bool { return strings.HasPrefix(s.Statement, "SET") }

// isMark reports whether w was meant to answer r: it set a Redis key of the order, or its maker had made the same search.
func (an *anomaly) isMark(w *write, r *read) bool {
	return w.Table == "" && hasWord(w.Key, an.Key) && setsString(w.Step) || (flips(r, w) || names(w, an.Key)) && slices.ContainsFunc(an.data().readsOf[w.Thread], func(own *read) bool {
		return own.Tick <= w.Tick && own.Covers(w) && (isSameCommand(own.Statement, r.Statement) || w.Before == nil && own.Step != w.Step)
	})
}

// stood reports whether a mark had not been undone when the guard looked.
func (an *anomaly) stood(g guard) bool {
	last := an.lastSeen(g.read, itemOf(g.mark))
	if last != nil && last != g.mark && an.asksForMember(g) {
		return last.After != nil && hasWord(last.After[1].Text(), an.Key)
	}
	return last == g.mark || last != nil && last.After != nil && g.mark.After != nil && !slices.Equal(last.After, g.mark.Before) && g.mark.Before == nil
}

// wentBy finds the last search of a call that came upon a write for this order by another
// step, with that write. It is the likeliest reason for the call's answer.
func (an *anomaly) wentBy(c call) (guard, bool) {
	f := an.data()
	for _, r := range slices.Backward(f.readsOf[c.begin.Thread]) {
		w := lastOf(f.Writes, func(w *write) bool {
			return w.Thread != r.Thread && r.Saw(w) && r.Covers(w) && !r.Absent && holds(w.After, an.Key) && (w.Table != "" || !holds(w.Before, an.Key) || hasWord(w.Key, an.Key))
		})
		if w != nil && r.Since >= c.begin.seq {
			return guard{r, w}, true
		}
	}
	return guard{}, false
}

// turnedOn is wentBy, if the call then left the path that it takes with no faults.
func (an *anomaly) turnedOn(c call) (guard, bool) {
	g, found := an.wentBy(c)
	counts := func(own *write) bool { return itemOf(own) == itemOf(g.mark) } // as of tries
	if !found || an.origin(g.mark.Thread).Kind != history.Consumed || slices.ContainsFunc(an.lastingWrites(g.Thread), counts) {
		return guard{}, false
	}
	branch := an.branchOn(g.read)
	return g, branch != nil && branch == an.departure(g.Thread, g.Tick, never)
}

// sharedRowSeenBy finds a row that several orders write in turn, which a delivery read and then left alone.
func (an *anomaly) sharedRowSeenBy(ack call) (guard, bool) {
	f, thread := an.data(), ack.begin.Thread
	for _, r := range slices.Backward(f.readsOf[thread]) {
		w := lastOf(f.Writes, func(w *write) bool { return w.Thread != thread && r.Saw(w) && r.Covers(w) && an.isSharedRow(r, w) })
		if w != nil && !slices.ContainsFunc(f.writesOf[thread], func(own *write) bool { return itemOf(own) == itemOf(w) }) {
			return guard{r, w}, true
		}
	}
	return guard{}, false
}

// isSharedRow reports whether a delivery of another order made the search r, and then changed the row together with its effect.
func (an *anomaly) isSharedRow(r *read, w *write) bool {
	begin := an.origin(w.Thread)
	return begin.Kind == history.Consumed && begin.Group == an.group && an.text(begin.Key) != an.Key && w.Before != nil && w.Table != "" &&
		slices.ContainsFunc(an.data().readsOf[w.Thread], func(own *read) bool { return own.Statement == r.Statement && own.Tick <= w.Tick })
}
