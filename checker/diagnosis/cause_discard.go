package diagnosis

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a half that was never settled. Those that would waste any number
// of checks come before the outage, which more checks would have outlasted.

var immunityOutlastsChecks = &rule{
	cause:   "immunity-outlasts-checks",
	kinds:   lostMessage,
	summary: "The half used up its check count while it was immune, and was never checked",
	remedy:  "Keep CHECK_IMMUNITY_TIME_IN_SECONDS well below transactionCheckMax times transactionCheckInterval.",
	find: func(an *anomaly) *explanation {
		w, immune := an.spent, an.tx.broker.first(is(history.Immune))
		if w == nil || w.total > 0 || !immune.found() {
			return nil
		}
		return an.afterLostCommit(because("Each scan within the half's immunity uses up a count. After %d the broker discarded it, unchecked.", w.discard.Checks())).
			shownBy(immune, w.discard).blamingSetting("CHECK_IMMUNITY_TIME_IN_SECONDS")
	},
}

var firstProducerOnly = &rule{
	cause:   "first-producer-only",
	kinds:   lostMessage,
	summary: "The Go client drops the checks of every producer group but the first in its process",
	remedy:  "Make the transactional producer first, or give it an instance name of its own.",
	find: onSpentCheck(otherGroup, func(an *anomaly, _ event) *explanation {
		return because("The Go client hands checks only to the producer that its process made first, and %s is not that one.", an.text(an.tx.half.Group)).
			blamingSetting("producers")
	}),
}

var noCheckListener = &rule{
	cause:   "no-check-listener",
	kinds:   lostMessage,
	summary: "The checks went to a producer of the same group that has no listener",
	remedy:  "Give plain producers a group of their own.",
	find: onSpentCheck(noListener, func(an *anomaly, _ event) *explanation {
		return because("The broker checks any producer of %s, and one of them is not transactional.", an.text(an.tx.half.Group)).
			blamingSetting("group")
	}),
}

var lateListener = &rule{
	cause:   "late-listener",
	kinds:   lostMessage,
	summary: "A restarted producer gets its listener only at its first send, and drops checks until then",
	remedy:  "Set the listener before the producer starts, or send a transactional message at each boot.",
	find: onSpentCheck(listenerNotYet, func(an *anomaly, dropped event) *explanation {
		return because("%s was up, but had sent nothing, so it had no listener yet.", an.text(dropped.Actor)).blamingSetting("late_listener")
	}),
}

var unknownForever = &rule{
	cause:   "unknown-forever",
	kinds:   lostMessage,
	summary: "The check answered UNKNOWN for a finished transaction until the broker gave up",
	remedy: "Answer from a row that the local transaction writes, on the primary, and never from memory or a cache. " +
		"Watch TRANS_CHECK_MAX_TIME_TOPIC.",
	find: onSpentCheck(cannotTell, func(an *anomaly, answer event) *explanation {
		check := an.callOf(an.at(answer.Cause))
		read := an.lookups(check).last(is(history.SQL))
		remedy := ""
		how := "could not tell the outcome from what it read"
		switch {
		case answer.Text() != 0:
			how, read = "failed with "+an.text(answer.Text()), check.steps.last(func(e event) bool { return e.Outcome == history.Failed }).or(read)
			remedy = "Mend that failure: the client answers UNKNOWN for it each time. Watch TRANS_CHECK_MAX_TIME_TOPIC."
		case !read.found():
			how = "did not ask MySQL, and could not tell the outcome"
		case read.Outcome == history.Stale:
			how = "read data that was out of date"
		default:
			remedy = "Make the check's query find what the local transaction writes, and give every final state a final answer. Watch TRANS_CHECK_MAX_TIME_TOPIC."
		}
		return because("The check %s.", how).blaming(answer).involving(site{event: read}).advising(remedy)
	}),
}

var checkBacklog = &rule{
	cause:   "check-backlog",
	kinds:   lostMessage,
	summary: "Checks came faster than the producer answered them, and used up their count in its queue",
	remedy:  "Make the check fast: index its query. More check threads help less, and a shorter interval makes it worse.",
	find: onSpentCheck(inCheckQueue, func(an *anomaly, e event) *explanation {
		if 2*an.spent.count[inCheckQueue] < an.spent.total { // a pause, too, leaves a few waiting
			return nil
		}
		instance := e.Actor
		if e.Kind == history.CheckSent {
			instance = e.Peer()
		}
		busy := an.callOf(an.checks[instance].before(e).last(anything))
		if an.heldUp(busy) { // that is an outage, unless checks are slow by themselves too
			busy = an.callOf(an.checks[instance].last(func(begin event) bool {
				check := an.callOf(begin)
				return check.answer.At-begin.At >= slowCheck && !an.heldUp(check)
			}))
		}
		if !busy.begin.found() {
			return nil
		}
		query := noEvent
		for _, e := range busy.steps.all(is(history.SQL)) {
			if e.Duration() >= query.Duration() {
				query = e
			}
		}
		if took := query.Duration(); 2*took > busy.answer.At-busy.begin.At && query.found() {
			return because("The producer was busy with earlier checks, whose query takes %v and examines %s.",
				rounded(took), prose.Counted(query.Examined(), "row")).blaming(query)
		}
		return because("The producer was busy with earlier checks.").shownBy(busy.begin).blaming(busy.answer).
			advising("Make the check answer at once, with UNKNOWN if it must wait for something. More check threads help less.")
	}),
}

// slowCheck is far longer than an indexed query takes.
const slowCheck = 100 * time.Millisecond

// heldUp reports whether a call waited for a lock, or may have waited for a fault to end.
func (x *index) heldUp(c call) bool {
	return c.steps.first(sqlWith(history.Waited)).found() || x.disturbed(c.begin, c.answer.or(x.deathAfter(c.begin)))
}

var idleSuccessor = &rule{
	cause:   "idle-successor",
	kinds:   lostMessage,
	summary: "A restarted producer that has sent nothing is unknown to the broker, so no check reaches it",
	remedy:  declareTopics + " (Java client 5.2.0 on), or send a message at each boot.",
	find: onSpentCheck(nobodyRegistered, func(an *anomaly, dropped event) *explanation {
		start := an.idleProducer(dropped)
		f := because("%s was up, but had sent nothing, so the broker did not know it.", an.text(start.Actor)).shownBy(start)
		if an.isGo() {
			return f.advising("Send a message at each boot: the Go client registers a producer only once it has sent one.")
		}
		if slices.ContainsFunc(an.h.Facts.Producers, func(p history.Producer) bool { return p.Service == an.serviceOf(start.Actor) && p.CannotDeclare }) {
			return f.advising("Send a message at each boot, or upgrade the Java client to 5.2.0 or later, the first that can declare its topics.")
		}
		if an.h.Facts.Guest {
			return f
		}
		return f.blamingSetting("declares_topic")
	}),
}

var producerShutDown = &rule{
	cause:   "producer-shut-down",
	kinds:   lostMessage,
	summary: "The application shut its producer down, so no check reached it",
	remedy:  "Make the transaction producer once, at boot, and keep it for as long as the process lives.",
	find: onSpentCheck(nobodyUp, func(an *anomaly, dropped event) *explanation {
		ofGroup := func(e event) bool { return e.Group == an.tx.half.Group }
		shutdown := an.shutdowns.after(an.tx.half).before(dropped).first(func(e event) bool {
			lastSend := an.startsAndSends[e.Actor].before(dropped).last(func(e event) bool { return isSend(e) && ofGroup(e) })
			closed := an.shutdowns.after(lastSend).before(dropped).first(func(last event) bool { return last.Actor == e.Actor && ofGroup(last) })
			return ofGroup(e) && closed.found() && !an.deaths[e.Actor].after(e).before(dropped).first(anything).found()
		})
		if !shutdown.found() {
			return nil
		}
		return because("%s was up, but had shut down its producer of %s.", an.text(shutdown.Actor), an.text(shutdown.Group)).blaming(shutdown)
	}),
}

var outageOutlastsChecks = &rule{
	cause:   "outage-outlasts-checks",
	kinds:   lostMessage,
	summary: "The checks ran out before the producer could answer one",
	remedy: "Raise transactionCheckMax or transactionCheckInterval until their product outlasts your longest outage, " +
		"and reconcile what is discarded.",
	find: func(an *anomaly) *explanation {
		w := an.spent
		if w == nil {
			return nil
		}
		f := because("The broker gives up after %s, %v apart, answered or not.", prose.Counted(an.h.Facts.CheckMax, "check"), an.h.Facts.CheckInterval)
		for _, seq := range w.last {
			f.shownBy(an.at(seq))
		}
		return an.afterDiscard(f).blamingSetting("transactionCheckMax")
	},
}

// onSpentCheck applies find to the last check of a discarded half that was wasted in
// that way, if there is one.
func onSpentCheck(how checkFate, find func(*anomaly, event) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		if an.spent == nil || an.spent.count[how] == 0 {
			return nil
		}
		last := an.at(an.spent.last[how])
		if f := find(an, last); f != nil {
			return an.afterDiscard(f.shownBy(last))
		}
		return nil
	}
}

// afterDiscard sets an explanation between the loss of the COMMIT and the discard.
func (an *anomaly) afterDiscard(f *explanation) *explanation {
	f.why += " " + an.spent.String() + ", and the half was discarded."
	return an.afterLostCommit(f).shownBy(an.spent.discard)
}

// afterLostCommit opens an explanation with why the half depended on a check.
func (an *anomaly) afterLostCommit(f *explanation) *explanation {
	if !an.tx.local.begin.found() {
		return f
	}
	how, shown := an.lostCommit()
	f.why = "The half was left to the checks, as " + how + ". " + f.why
	return f.shownBy(an.tx.commit, shown)
}

var delayedHalf = &rule{
	cause:   "delayed-half",
	kinds:   lostMessage,
	summary: "A delay level or a timer was left on a half, which is then never delivered",
	remedy:  "Put no delay on a transactional message. Let its consumer send the delayed one.",
	find: func(an *anomaly) *explanation {
		parked := an.ofKey.last(func(e event) bool { return e.Kind == history.Delayed && an.at(e.Cause).Kind == history.HalfSent })
		if !parked.found() || an.at(parked.Cause).Topic != an.topic {
			return nil
		}
		f := because("The client left delay level %d on the half. The broker parked it in the schedule topic, where no commit or check finds it.", an.at(parked.Cause).DelayLevel())
		if parked.QueueID() == history.TimerQueue {
			f = because("The client left a timer on the half. The broker parked it in the timer topic and forgot its real one, so a commit only makes another half of it.")
		}
		return f.shownBy(parked, an.tx.commit, an.ofKey.last(is(history.EndLost)), an.ofKey.last(is(history.DelayDropped, history.Discard))).
			blaming(an.at(parked.Cause))
	},
}

var immunityClockRace = &rule{
	cause:   "immunity-clock-race",
	kinds:   lostMessage,
	summary: "The scan passed over a half whose check immunity ran out as it looked (brokers 4.3.0 to 4.3.2)",
	remedy:  "Upgrade the broker.",
	find: func(an *anomaly) *explanation {
		last := an.tx.broker.last(is(history.Immune, history.HalfCopied, history.Committed, history.RolledBack, history.RecordLost))
		if last.Kind != history.Immune {
			return nil
		}
		return an.afterLostCommit(because("The scan found it immune and then moved on with no copy and no check, so no scan saw it again.")).
			shownBy(last).blamingSetting("immunity-clock-race")
	},
}
