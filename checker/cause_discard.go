package checker

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a half that was never settled. Those that would waste any number
// of checks come before the outage, which more checks would have outlasted.

var immunityOutlastsChecks = &rule{
	cause:   "immunity-outlasts-checks",
	kinds:   lostMessage,
	summary: "The half used up its check count while it was immune, and was never checked",
	remedy:  "Keep CHECK_IMMUNITY_TIME_IN_SECONDS well below transactionCheckMax times transactionCheckInterval.",
	find: func(m *matter) *finding {
		w, immune := m.wasted, m.tx.broker.first(is(history.Immune))
		if w == nil || w.total > 0 || !immune.found() {
			return nil
		}
		return m.afterLostCommit(because("Each scan within the half's immunity uses up a count. After %d the broker discarded it, unchecked.", w.discard.Count)).
			shownBy(immune, w.discard).blamingSetting("CHECK_IMMUNITY_TIME_IN_SECONDS")
	},
}

var firstProducerOnly = &rule{
	cause:   "first-producer-only",
	kinds:   lostMessage,
	summary: "The Go client drops the checks of every producer group but the first in its process",
	remedy:  "Make the transactional producer first, or give it an instance name of its own.",
	find: onWasted(otherGroup, func(m *matter, _ event) *finding {
		return because("The Go client hands checks only to the producer that its process made first, and %s is not that one.", m.text(m.tx.half.Group)).
			blamingSetting("producers")
	}),
}

var noCheckListener = &rule{
	cause:   "no-check-listener",
	kinds:   lostMessage,
	summary: "The checks went to a producer of the same group that has no listener",
	remedy:  "Give plain producers a group of their own.",
	find: onWasted(noListener, func(m *matter, _ event) *finding {
		return because("The broker checks any producer of %s, and one of them is not transactional.", m.text(m.tx.half.Group)).
			blamingSetting("group")
	}),
}

var unknownForever = &rule{
	cause:   "unknown-forever",
	kinds:   lostMessage,
	summary: "The check answered UNKNOWN for a finished transaction until the broker gave up",
	remedy: "Answer from a row that the local transaction writes, on the primary, and never from memory or a cache. " +
		"Watch TRANS_CHECK_MAX_TIME_TOPIC.",
	find: onWasted(cannotTell, func(m *matter, answer event) *finding {
		check := m.callOf(m.at(answer.Ref))
		read := check.steps.last(is(history.SQL))
		how := "could not tell the outcome from what it read"
		switch {
		case answer.Text != 0:
			how = "failed with " + m.text(answer.Text)
		case !read.found():
			how = "did not ask MySQL, and could not tell the outcome"
		case read.Outcome == history.Stale:
			how = "read data that was out of date"
		}
		return because("The check %s.", how).shownBy(read).blaming(answer)
	}),
}

var checkBacklog = &rule{
	cause:   "check-backlog",
	kinds:   lostMessage,
	summary: "Checks came faster than the producer answered them, and used up their count in its queue",
	remedy:  "Make the check fast: index its query. More check threads help less, and a shorter interval makes it worse.",
	find: onWasted(queued, func(m *matter, e event) *finding {
		if 2*m.wasted.count[queued] < m.wasted.total { // a pause, too, leaves a few waiting
			return nil
		}
		instance := e.Actor
		if e.Kind == history.CheckSent {
			instance = e.Text
		}
		busy := m.callOf(m.checks[instance].before(e).last(anything))
		query := busy.steps.last(is(history.SQL))
		if took := time.Duration(query.Value); 2*took > busy.answer.At-busy.begin.At && query.found() {
			return because("The producer was busy with earlier checks, whose query takes %v and examines %s.",
				rounded(took), counted(int(query.Offset), "row")).blaming(query)
		}
		return because("The producer was busy with earlier checks.").shownBy(busy.begin).blaming(busy.answer)
	}),
}

var idleSuccessor = &rule{
	cause:   "idle-successor",
	kinds:   lostMessage,
	summary: "A restarted producer that has sent nothing is unknown to the broker, so no check reaches it",
	remedy: "Declare the producer's topics at start (`declares_topic: true`; Java client 5.2.0 on), " +
		"or send a message at each boot.",
	find: onWasted(nobodyRegistered, func(m *matter, dropped event) *finding {
		start := m.idleProducer(dropped)
		return because("%s was up, but had sent nothing and declared no topic, so the broker did not know it.", m.text(start.Actor)).
			shownBy(start).blamingSetting("declares_topic")
	}),
}

var outageOutlastsChecks = &rule{
	cause:   "outage-outlasts-checks",
	kinds:   lostMessage,
	summary: "The checks ran out before the producer could answer one",
	remedy: "Raise transactionCheckMax or transactionCheckInterval until their product outlasts your longest outage, " +
		"and reconcile what is discarded.",
	find: func(m *matter) *finding {
		w := m.wasted
		if w == nil {
			return nil
		}
		f := because("The broker gives up after %s, %v apart, answered or not.", counted(m.h.Facts.CheckMax, "check"), m.h.Facts.CheckInterval)
		for _, seq := range w.last {
			f.shownBy(m.at(seq))
		}
		return m.afterDiscard(f).blamingSetting("transactionCheckMax")
	},
}

// onWasted applies find to the last check of a discarded half that was wasted in
// that way, if there is one.
func onWasted(how waste, find func(*matter, event) *finding) func(*matter) *finding {
	return func(m *matter) *finding {
		if m.wasted == nil || m.wasted.count[how] == 0 {
			return nil
		}
		last := m.at(m.wasted.last[how])
		if f := find(m, last); f != nil {
			return m.afterDiscard(f.shownBy(last))
		}
		return nil
	}
}

// afterDiscard sets a finding between the loss of the COMMIT and the discard.
func (m *matter) afterDiscard(f *finding) *finding {
	f.why += " " + m.wasted.String() + ", and the half was discarded."
	return m.afterLostCommit(f).shownBy(m.wasted.discard)
}

// afterLostCommit opens a finding with why the half depended on a check.
func (m *matter) afterLostCommit(f *finding) *finding {
	if !m.tx.local.begin.found() {
		return f
	}
	how, shown := m.lostCommit()
	f.why = "The half was left to the checks, as " + how + ". " + f.why
	return f.shownBy(m.tx.commit, shown)
}

var delayedHalf = &rule{
	cause:   "delayed-half",
	kinds:   lostMessage,
	summary: "A delay level was left on a half, which is then never checked or delivered",
	remedy:  "Put no delay level on a transactional message. Let its consumer send the delayed one.",
	find: func(m *matter) *finding {
		parked := m.trail.last(func(e event) bool { return e.Kind == history.Delayed && m.at(e.Ref).Kind == history.HalfSent })
		if !parked.found() || m.at(parked.Ref).Topic != m.topic {
			return nil
		}
		return because("The client left delay level %d on the half. The broker parked it in the schedule topic, where no commit or check finds it.", m.at(parked.Ref).Value).
			shownBy(parked, m.tx.commit, m.trail.last(is(history.EndLost)), m.trail.last(is(history.DelayDropped))).
			blaming(m.at(parked.Ref))
	},
}

var immunityClockRace = &rule{
	cause:   "immunity-clock-race",
	kinds:   lostMessage,
	summary: "The scan passed over a half whose check immunity ran out as it looked (brokers 4.3.0 to 4.3.2)",
	remedy:  "Upgrade the broker.",
	find: func(m *matter) *finding {
		last := m.tx.broker.last(is(history.Immune, history.HalfCopied, history.Committed, history.RolledBack, history.RecordLost))
		if last.Kind != history.Immune {
			return nil
		}
		return m.afterLostCommit(because("The scan found it immune and then moved on with no copy and no check, so no scan saw it again.")).
			shownBy(last).blamingSetting("immunity-clock-race")
	},
}
