package diagnosis

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes that lie between a row and the job that polls for it.

const selectByStatus = "Select unsent rows by their status, not by a rising id or time."

// polls is the queries with which jobs searched the table of w, and not for the key alone.
func (an *anomaly) polls(w *write) []*read {
	return filter(an.data().Reads, func(r *read) bool {
		e := an.at(r.Event)
		return r.Table == w.Table && sqlWith(history.Reads)(e) && !e.Has(history.Writes) && an.jobOf(e).found() && !mentions(r.Step, an.Key)
	})
}

// rowsOf is the rows with the violation's key that a thread committed.
func (an *anomaly) rowsOf(thread int32) []*write {
	return filter(an.lastingWrites(thread), func(w *write) bool { return w.Table != "" && w.After != nil && names(w, an.Key) })
}

// droppedFromPoll explains an unsent row that a write by its relay hid from the relay's query, unless that was the mark of a sent one.
func (an *anomaly) droppedFromPoll(commit event) *explanation {
	for _, row := range an.rowsOf(commit.Thread) {
		versions := an.data().versions[itemOf(row)]
		last := versions[len(versions)-1]
		poll := lastOf(an.polls(row), func(r *read) bool { return r.Thread == last.Thread && r.Tick < last.Tick })
		name := an.origin(last.Thread).Name()
		relays := an.relayed[an.topic].first(func(send event) bool { return an.jobOf(send).Name() == name }).found()
		if poll == nil || !relays || !poll.Finds(last.Before) || poll.Finds(last.After) {
			continue
		}
		job := an.text(name)
		switch {
		case !poll.Saw(row):
			return because("The job %s selected its rows without this one, which was not committed yet. Its later write took in this row too.", job).
				shownBy(commit).blamingSite(an.siteOfWrite(last)).involving(an.siteOfRead(poll)).
				advising("Mark or delete only the rows that were sent, by their ids.")
		case !replaces(last, row) && len(filter(versions, func(w *write) bool { return w.Statement == last.Statement })) > 1:
			return because("The job %s counted its tries in the row, until its query no longer found it. No send had succeeded.", job).
				shownBy(commit, an.ofKey.last(is(history.SendFailed))).blamingSite(an.siteOfRead(poll)).involving(an.siteOfWrite(last)).
				advising("Keep trying an unsent row, with longer pauses, or alert on those that have used up their tries and send them again.")
		case an.isClaim(last):
			return because("The job %s claimed its row, and neither sent it nor gave it back. Its query does not find a claimed row.", job).
				shownBy(commit, an.ofKey.last(is(history.SendFailed))).blamingSite(an.siteOfWrite(last)).involving(an.siteOfRead(poll)).
				advising("Store the time of a claim, and let the query take back claims that are old.")
		}
	}
	return nil
}

// isClaim reports whether the statement of w is one after which the job, once it has sent, writes the row again.
func (x *index) isClaim(w *write) bool {
	return slices.ContainsFunc(x.data().Writes, func(next *write) bool {
		if next.Lasted == 0 || next.Table != w.Table {
			return false
		}
		claim := x.previous(next)
		return claim != nil && claim.Statement == w.Statement && claim.Thread == next.Thread && !slices.Equal(next.After, claim.Before)
	})
}

var outboxOutsideTransaction = &rule{
	cause:   "outbox-outside-transaction",
	kinds:   unowedKinds,
	summary: "The row that a job relays was committed apart from its order",
	remedy:  "Write that row in the order's own transaction.",
	find: onUnowed(history.Sent, func(an *anomaly, send event) *explanation {
		for _, row := range an.data().Writes {
			if row.Thread == send.Thread || row.Before != nil || !names(row, an.Key) || !an.jobOf(send).found() {
				continue
			}
			order := firstOf(an.data().writesOf[row.Thread], func(w *write) bool {
				return w.Transaction != row.Transaction && (w.Lasted == 0 || w.Lasted > row.Lasted) && names(w, an.Key)
			})
			_, cut := an.cutShortAfter(row)
			poll := lastOf(an.polls(row), func(r *read) bool { return r.Thread == send.Thread && r.Saw(row) && r.Finds(row.After) })
			if poll == nil || order == nil && !cut.found() {
				continue
			}
			f := because("%s committed its row in %s without the order, and %s sent it.", capital(an.who(row.Thread)), row.Table, an.who(send.Thread)).
				inOrder(an.lasting(row), send).shownBy(cut).blamingSite(an.siteOfWrite(row))
			if order != nil {
				f.involving(an.siteOfWrite(order))
			}
			return f
		}
		return nil
	}),
}

var jobSkipped = &rule{
	cause:   "job-skipped",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer stored the message for a job, and the job passed over its row",
	remedy:  "Select the rows by their status, not by a rising id or time, and change the status in the transaction of the effect.",
	find: func(an *anomaly) *explanation {
		applies := func(thread int32) bool {
			return slices.ContainsFunc(an.lastingWrites(thread), func(w *write) bool { return slices.Contains(an.shownTrail().Tables, w.Table) })
		}
		for _, d := range an.deliveries {
			for _, row := range an.rowsOf(d.begin.Thread) {
				polls := filter(an.polls(row), func(r *read) bool { return applies(r.Thread) })
				if polls == nil || len(an.suspects) > 0 || applies(d.begin.Thread) {
					continue
				}
				passed := lastOf(polls, func(r *read) bool { return r.Tick > row.Tick && r.Finds(row.After) && !r.Saw(row) })
				if _, cut := an.interruption(d); passed == nil && cut.found() {
					continue
				} else if passed == nil {
					return because("The listener did its part, so no cause of a consumer is true.").provided(false)
				}
				return because("The listener's row in %s was not yet committed when %s selected others and applied them. The job never came back for it.", row.Table, an.who(passed.Thread)).
					shownBy(an.lasting(row)).blamingSite(an.siteOfRead(passed)).involving(an.siteOfWrite(row)).
					provided(!slices.ContainsFunc(an.polls(row), func(r *read) bool { return r.Saw(row) && r.Finds(row.After) }))
			}
		}
		return nil
	},
}

var agedOut = &rule{
	cause:   "aged-out",
	kinds:   lostMessage,
	summary: "No message was sent, and the order grew too old for the job that looks for such orders",
	remedy:  "Let the job look back without a limit, or from the oldest order that it has not yet seen settled.",
	find: onUnsent(func(an *anomaly, _ event) *explanation {
		commit := an.eventOf(an.due()).or(an.ofKey.first(isCommit))
		for _, row := range an.rowsOf(commit.Thread) {
			polls := filter(an.polls(row), func(r *read) bool { return r.Saw(row) })
			if polls == nil || an.lastSeen(polls[len(polls)-1], itemOf(row)) != row {
				continue
			}
			last := polls[len(polls)-1]
			if age := an.at(last.Event).At - commit.At; !last.Finds(row.After) && findsYounger(last, row.After, age) {
				return because("The order was committed, and its message never reached the broker. The query of %s would find its row only if that were younger.", an.who(last.Thread)).
					inOrder(commit, an.at(last.Event)).blamingSite(an.siteOfRead(last)).involving(an.siteOfWrite(row))
			}
		}
		return nil
	}),
}

// findsYounger reports whether r would find a row of that age, were the times in it later.
func findsYounger(r *read, row history.Row, age time.Duration) bool {
	for younger := age / 2; younger >= time.Second; younger /= 2 {
		moved := slices.Clone(row)
		for column, v := range row {
			if v.IsTime() {
				moved[column] = v.Shift(age - younger)
			}
		}
		if r.Finds(moved) {
			return true
		}
	}
	return false
}
