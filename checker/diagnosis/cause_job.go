package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes that lie between a row and the job that polls for it. They ask how the row
// came to be where no poll finds it.

var outboxSkipped = &rule{
	cause:   "outbox-skipped",
	kinds:   lostMessage,
	summary: "The job that relays messages passed over this one",
	remedy: "Select unsent rows by their status, not by a rising id or time, " +
		"and mark a row as sent only after the broker has acknowledged it.",
	find: onUnsent(func(an *anomaly, _ event) *explanation { return an.queuedFor().explain() }),
}

var jobSkipped = &rule{
	cause:   "job-skipped",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer stored the message for a job, and the job passed over its row",
	remedy:  "Select the rows by their status, not by a rising id or time, and change the status in the transaction of the effect.",
	find: func(an *anomaly) *explanation {
		if len(an.suspects) > 0 || len(an.deliveries) == 0 {
			return nil
		}
		if q := an.queuedFor(); q != nil && an.origin(q.entry().Thread).Kind != history.Request {
			return q.explain()
		}
		return nil
	},
}

// leftWaiting is the kind of jobSkipped that only an invariant shows.
var leftWaiting = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: func(an *anomaly) *explanation {
		if u := an.usualStep(); !u.made.found() || u.step == nil || !u.run.inBackground(u.made.Thread) {
			return nil
		}
		for _, key := range an.suspectKeys() {
			order := *an
			order.Key, order.ofKey = an.text(key), an.byKey.of(an.h, key)
			q := order.queuedFor()
			if q == nil || an.origin(q.entry().Thread).Kind != history.Consumed || q.isFinished() {
				continue
			}
			if f := q.stranding(); f != nil {
				return f.shownBy(q.lasting(q.entry())).as(cmp.Or(f.rule, jobSkipped))
			}
		}
		return nil
	},
}

// isFinished reports whether the order got the write that, with no faults, makes the invariant
// hold again. One that names no order, as to a counter, is lacking only if there are too few of them.
func (q *queued) isFinished() bool {
	mend := q.usualStep()
	isMend := func(w *write) bool { return w.Lasted != 0 && w.Statement == mend.step.Statement }
	made := filter(q.data().Writes, isMend)
	return slices.ContainsFunc(made, func(w *write) bool { return names(w, q.Key) }) || len(made) >= len(filter(mend.run.data().Writes, isMend))
}

var agedOut = &rule{
	cause:   "aged-out",
	summary: "No message was sent, and the order grew too old for the job that looks for such orders",
	remedy:  "Let the job look back without a limit, or from the oldest order that it has not yet seen settled.",
}

// reconcilerMissed is for a job that has never had to act, and so is known only by its query.
var reconcilerMissed = &rule{
	kinds: lostMessage,
	find:  onUnsent(func(an *anomaly, _ event) *explanation { return an.tooOldFor(func(*read) bool { return true }) }),
}

// backupMissed is reconcilerMissed for a sender that may fail, since it marks what it has sent and a job looks for the rest.
var backupMissed = &rule{
	kinds: lostMessage,
	find:  onUnsent(func(an *anomaly, _ event) *explanation { return an.tooOldFor(an.looksForUnsent) }),
}

// tooOldFor explains an order that has aged out of a job's query which passes the test, or returns nil.
func (an *anomaly) tooOldFor(wanted func(*read) bool) *explanation {
	entries := an.entries()
	if due := an.due(); due != nil {
		entries = slices.Concat(entries, due.Writes)
	}
	for _, entry := range entries {
		q := an.queuedAs(entry, nil)
		q.polls = filter(q.searches, func(r *read) bool { return !an.at(r.Event).Has(history.Writes) && wanted(r) })
		if f := q.passedBy(); f != nil && f.rule == agedOut {
			return f
		}
	}
	return nil
}

// looksForUnsent reports whether a query goes by a column that, with no faults, the sender changes after its send.
func (an *anomaly) looksForUnsent(r *read) bool {
	u := an.usualStep()
	return u.made.found() && slices.ContainsFunc(u.run.lastingWrites(u.made.Thread), func(w *write) bool {
		return w.Since > u.made.seq && w.Table == r.Table && w.Before != nil && (w.After == nil || u.run.testsChange(r.Statement, w))
	})
}

// explain returns nil only if q is.
func (q *queued) explain() *explanation {
	if q == nil {
		return nil
	}
	if f := q.stranding(); f != nil {
		return f.shownBy(q.lasting(q.entry()))
	}
	return because("The order waited in %s for a job that never %s. These are the job's query and the last write to it.", q.place(), q.work("sent it", "applied it")).
		shownBy(q.lasting(q.entry()), q.lasting(q.last())).blamingSite(q.siteOfRead(q.polls[0])).involving(q.siteOfWrite(q.last())).as(unknownCause)
}

func (q *queued) stranding() *explanation {
	last := q.last()
	if q.isOffered(last.After) {
		return nil
	}
	if poll, column := q.nearMiss(q.polls, q.ifUncounted); poll != nil && q.isIn(last.After) {
		return because("The job counted its attempts in the column %s. At %s its query no longer found the row, and none had succeeded.", q.column(column), last.After[column].Text()).
			shownBy(q.ofKey.last(q.isFailedSend)).blamingSite(q.siteOfRead(poll)).involving(q.siteOfWrite(lastOf(q.versions, func(w *write) bool { return changed(w, column) }))).
			advising("Keep trying such a row, with longer pauses, or alert on those that have used up their attempts and redo them.")
	}
	removal := q.removal()
	if removal == nil {
		return q.passedBy()
	}
	if poll, column := q.nearMiss(slices.Concat(q.reclaims(), q.polls), ifSet); poll != nil && !changed(removal, column) {
		return because("%s claimed %s, and never finished. The search that takes such rows back does not find this one, as its %s is NULL.",
			capital(q.who(removal.Thread)), itemOf(removal), q.column(column)).
			blamingSite(q.siteOfWrite(removal)).involving(q.siteOfRead(poll)).
			advising(fmt.Sprintf("Set %s in the statement that makes the claim.", q.column(column)))
	}
	if poll, column := q.nearMiss(q.reclaims(), q.ifClaimedAs(removal)); poll != nil {
		return because("%s claimed %s, and never finished. The search that takes claims back does not find this one, as its %s is %s.",
			capital(q.who(removal.Thread)), itemOf(removal), q.column(column), last.After[column].Text()).
			blamingSite(q.siteOfRead(poll)).involving(q.siteOfWrite(removal)).
			advising(fmt.Sprintf("Have that search take back every %s that a claim can leave.", q.column(column)))
	}
	if poll, column := q.nearMiss(q.polls, q.ifReset); poll != nil && q.putsBack(last) && !changed(last, column) {
		return because("%s put %s back for another try, and left its %s as it was. The query that picks up work does not find it like that.",
			capital(q.who(last.Thread)), itemOf(last), q.column(column)).
			blamingSite(q.siteOfWrite(last)).involving(q.siteOfRead(poll)).advising(fmt.Sprintf("Reset %s too in that statement.", q.column(column)))
	}
	return q.removedBy(removal)
}

// passedBy explains a row that no write hid: the condition of its poll moved on.
func (q *queued) passedBy() *explanation {
	poll, column := q.nearMiss(q.polls, q.ifLater)
	if poll == nil || q.entry().Table == "" || q.isOffered(q.last().After) {
		return nil
	}
	entry, failure := q.entry(), q.ofKey.last(q.isFailedSend)
	switch moved, moving := q.movement(poll, column); {
	case moving || !moved && entry.After[column].IsTime():
		f := because("The order was committed, and %s. The query of %s would find its row only if %s were more recent.",
			q.work("its message never reached the broker", "waited for a job"), q.who(poll.Thread), q.column(column)).
			inOrder(q.lasting(entry), q.at(poll.Event)).blamingSite(q.siteOfRead(poll)).involving(q.siteOfWrite(entry)).advising(agedOut.remedy)
		if q.Kind == checker.LostMessage {
			f.as(agedOut)
		}
		return f
	case !moved:
		return nil
	}
	selected := func(r *read) bool { return q.isSameSearch(r, poll) && r.Saw(entry) && r.Finds(entry.After) }
	byStatus := fmt.Sprintf("Select the rows by a status, not by a position in %s.", q.column(column))
	switch {
	case failure.found():
		return because("The send failed, and %s moved its position in %s past the row.", q.who(poll.Thread), q.column(column)).
			blaming(failure).involving(q.siteOfRead(poll)).advising("Move past a row only after the broker has acknowledged its message. " + byStatus)
	case !slices.ContainsFunc(q.data().Reads, selected):
		poll = cmp.Or(firstOf(q.data().Reads, func(r *read) bool { return q.isSameSearch(r, poll) && r.Saw(entry) }), poll)
		return because("The query of %s goes by a position in the column %s. That had moved past this row before the query could find it, so it never did.", q.who(poll.Thread), q.column(column)).
			blamingSite(q.siteOfRead(poll)).involving(q.siteOfWrite(entry)).advising(byStatus + " Rows are not committed in that order.")
	default:
		return because("%s moved its position in %s past the row, and had not %s.", capital(q.who(poll.Thread)), q.column(column), q.work("sent it", "applied it")).
			blamingSite(q.siteOfRead(poll)).involving(q.usualStep().site()).advising(byStatus + " Or move the position only past rows that are done.")
	}
}

// removedBy explains why a write took the order from the job's sight while its work was not done.
func (q *queued) removedBy(w *write) *explanation {
	poll, who := q.takenBy(w), capital(q.who(w.Thread))
	if poll == nil {
		return because("%s %s %s before the job had %s.", who, overwrote(w), itemOf(w), q.work("sent it", "applied it")).
			blamingSite(q.siteOfWrite(w)).involving(q.siteOfWrite(q.entry())).
			advising("Give each message a row of its own, and change or delete a row only once the job has done it.")
	}
	round := q.round(poll)
	w = lastOf(q.versions, func(later *write) bool { return later == w || q.takenBy(later) == poll && q.isIn(later.Before) })
	failure := round.first(q.failsWork)
	send := q.failedSend(w.Thread)
	if send != nil && send.Tick < poll.Tick {
		send = nil
	}
	switch stale := q.staleIn(poll, w); {
	case !q.selected(poll):
		return because("%s selected its work a moment before this entry of the order was there. Its write to %s took in that entry too.", who, q.place()).
			blamingSite(q.siteOfWrite(w)).involving(q.siteOfRead(poll)).advising("Mark or remove only what was selected and done, each by its id.")
	case failure.found() && failure.seq <= w.Since, send != nil && send.Tick < w.Tick:
		return because("%s failed to %s, and then took it out of the waiting work in %s all the same.", who, q.work("send it", "apply it"), q.place()).
			shownBy(q.lasting(w)).blamingSite(q.siteOfWrite(w)).involving(site{step: send, event: failure}).
			advising("Let that write reach only the orders that succeeded, and leave the others where the job finds them again.")
	case stale != nil:
		return stale.involving(q.siteOfWrite(w)).as(staleSnapshot)
	}
	if how, cut := q.cutShort(round, w); cut.found() || send != nil {
		how = cmp.Or(how, "failed")
		rows := filter(q.lastingWrites(w.Thread), func(own *write) bool { return own.Step == w.Step })
		if sent := round.before(q.at(w.Event)).all(isSend); len(sent) > 0 && len(sent) < len(rows) {
			return because("%s had sent %s, and with one statement took %d rows out of the waiting work in %s. It %s before it had sent this one.",
				who, prose.Counted(len(sent), "message"), len(rows), q.place(), how).
				shownBy(cut).blamingSite(q.siteOfWrite(w)).involving(q.siteOfRead(poll)).advising("Have that statement change only the row that was sent, by its whole key.")
		}
		return because("%s took the order out of the waiting work in %s, and %s before it had %s. Nothing put it back.", who, q.place(), how, q.work("sent it", "applied it")).
			shownBy(cut).blamingSite(q.siteOfWrite(w)).involving(q.usualStep().site(), q.siteOfRead(poll)).
			advising("Make that write only once the work is done. If it is a claim, let a job take back every claim that has grown old.")
	}
	if call := round.before(q.at(w.Event)).last(is(history.Call)); call.found() {
		return because("%s made a remote call, which returned with no failure, and took the order out of the waiting work in %s. The call had not %s.", who, q.place(), q.work("led to a send", "applied it")).
			blaming(call).involving(q.siteOfWrite(w), q.usualStep().site()).as(unknownCause)
	}
	f := because("%s took the order out of the waiting work in %s, with no failure, on a path that does not %s.", who, q.place(), q.work("send it", "apply it")).
		advising(fmt.Sprintf("On every path that reaches that write, %s first.", q.work("send the message", "apply the effect")))
	return f.blamingSite(q.siteOfWrite(w)).involving(q.usualStep().site(), q.siteOfRead(poll))
}

// selected reports whether the order was there for a poll to find.
func (q *queued) selected(poll *read) bool {
	seen := lastOf(q.versions, func(w *write) bool { return poll.Saw(w) || w == q.entry() && w.Step == poll.Step })
	return seen != nil && q.isIn(seen.After) && poll.Finds(seen.After)
}

// failsWork reports whether e is a failure to send this order or to apply it.
func (q *queued) failsWork(e event) bool {
	if q.Kind == checker.LostMessage {
		return e.Kind == history.SendFailed && q.text(e.Key) == q.Key
	}
	return isFailure(e) && (e.Kind != history.Redis || q.entry().Table != "") && !slices.ContainsFunc(q.versions, func(w *write) bool { return w.Event == e.seq })
}

// staleIn explains a read between a poll and a write that missed an earlier commit for the order, or returns nil.
func (q *queued) staleIn(poll *read, w *write) *explanation {
	own := filter(q.data().Writes, func(w *write) bool { return names(w, q.Key) })
	for _, r := range q.data().readsOf[poll.Thread] {
		if f := q.staleRead(r, own); f != nil && poll.Tick < r.Tick && r.Tick < w.Tick {
			return f
		}
	}
	return nil
}

// cutShort says what ended a round of a job after a write, with the event that shows it.
func (q *queued) cutShort(round events, w *write) (string, event) {
	if failure := round.after(q.at(w.Since)).first(func(e event) bool { return isFailure(e) || e.Kind == history.SendFailed }); failure.found() {
		return "failed", failure
	}
	end, death := round.last(anything), q.deathAfter(round.first(anything))
	waiting := isSend(end) || end.Kind == history.Call || end.Kind == history.Fault
	if death.found() && (waiting || death.At-end.At < jobStep || q.disturbed(end, death)) {
		return "its process died", death
	}
	return "", noEvent
}

func (q *queued) place() string { return describeTable(q.entry()) }

// work picks the words for a send or those for an effect.
func (q *queued) work(send, effect string) string {
	if q.Kind == checker.LostMessage {
		return send
	}
	return effect
}

func overwrote(w *write) string {
	if w.After == nil {
		return "deleted"
	}
	return "wrote over"
}

var outboxOutsideTransaction = &rule{
	cause:   "outbox-outside-transaction",
	kinds:   unowedKinds,
	summary: "The row that a job relays was committed apart from its order",
	remedy:  "Write that row in the order's own transaction.",
	find: onUnowed(history.Sent, func(an *anomaly, send event) *explanation {
		for _, row := range an.data().Writes {
			if row.Thread == send.Thread || row.Before != nil || !names(row, an.Key) || !an.inBackground(send.Thread) {
				continue
			}
			order := firstOf(an.data().writesOf[row.Thread], func(w *write) bool {
				return w.Transaction != row.Transaction && (w.Lasted == 0 || w.Lasted > row.Lasted) && names(w, an.Key)
			})
			_, cut := an.cutShortAfter(row)
			poll := lastOf(an.data().readsOf[send.Thread], func(r *read) bool { return r.Saw(row) && r.Covers(row) && !mentions(r.Step, an.Key) })
			if poll == nil || order == nil && !cut.found() {
				continue
			}
			f := because("%s committed its row in %s without the order, and %s sent it.", capital(an.who(row.Thread)), row.Table, an.who(send.Thread)).
				inOrder(an.lasting(row), send).shownBy(cut).blamingSite(an.siteOfCommit(row)).involving(an.siteOfWrite(row))
			if order != nil {
				f.involving(an.siteOfWrite(order))
			}
			return f
		}
		return nil
	}),
}
