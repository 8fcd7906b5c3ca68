package diagnosis

import (
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of an effect that was applied twice. Repeated deliveries are normal,
// so each names the consumer's mistake, and only mentions where the repeat came from.

var duplicateEffect = []checker.Kind{checker.DuplicateEffect}

const dedupeInTransaction = "Insert the key into a table with a unique index in the same transaction as the effect, " +
	"and skip the effect if it is there."

const dedupeInCallee = "Pass the key to the remote service as an idempotency key, and have it dedupe: " +
	"no transaction of the consumer covers a remote call."

var twoGroups = &rule{
	cause:   "two-groups-one-effect",
	kinds:   duplicateEffect,
	summary: "Two consumer groups each get the message, and apply the same effect",
	remedy:  "Put the two consumers in one group, or have them share one unique key for the effect.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		if !first.isDelivery() || !second.isDelivery() || first.begin.Group == second.begin.Group {
			return nil
		}
		return because("Every group gets every message. %s and %s each applied the effect.", an.text(first.begin.Group), an.text(second.begin.Group)).
			blamingSite(second.site).involving(first.site).blamingSetting("group")
	}),
}

var repeatWithoutRedelivery = &rule{
	cause:   "repeat-without-redelivery",
	kinds:   duplicateEffect,
	summary: "The effect was repeated by a job, or within one delivery",
	remedy:  "Put every path that applies the effect, jobs and retry loops included, behind the same unique key.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		switch {
		case first.thread == second.thread:
			failure := first.steps.before(second.done).last(isFailure)
			f := because("%s applied it twice by itself, so no redelivery is to blame.", capital(an.who(first.thread))).
				blamingSite(second.site).involving(site{event: failure}, first.site)
			if first.site.step != second.site.step && failure.found() && failure == an.replyTo(first.done) {
				f.why += " The first try had been applied, though it reported a failure."
				return f.blamingSite(an.siteOfCatch(failure)).involving(second.site).
					advising("After a failure that leaves the outcome unknown, repeat only a write that is idempotent: put it behind a unique key.")
			}
			return f
		case first.isDelivery() && second.isDelivery():
			return nil
		}
		f := because("%s applied it, and then %s did, so no redelivery is to blame.", capital(an.who(first.thread)), an.whoElse(second.thread, first.thread))
		if g, met := an.metMark(); met {
			return an.wentOnPast(f, g)
		}
		if g, passed := an.twice.guardWith(an.letThrough); passed {
			f.why += fmt.Sprintf(" The second read %s as the first had left it, and went on.", itemOf(g.mark))
			return f.blamingSite(an.siteOfRead(g.read)).involving(an.siteOfWrite(g.mark), second.site).
				advising("The condition of that query let the row through. Have it turn away the state that the first left.")
		}
		if second.isDelivery() {
			first, second = second, first
		}
		return f.blamingSite(second.site).involving(first.site)
	}),
}

// letThrough reports whether a query found the order's row in the state that the first application had committed with its effect.
func (an *anomaly) letThrough(g guard) bool {
	return an.twice.wasMarked(g) && an.isGuardOfEffect(g) && g.mark.Before != nil && names(g.mark, an.Key) && g.Table != "" &&
		!an.at(g.Event).Has(history.Writes) && an.lastSeen(g.read, itemOf(g.mark)) == g.mark && g.Finds(g.mark.After) && an.testsChange(g.Statement, g.mark)
}

// metMark finds an insert of the second application that met the mark of the first.
func (an *anomaly) metMark() (guard, bool) {
	return an.twice.guardWith(func(g guard) bool {
		refused := toleratesDuplicate(g.Statement) || an.at(g.Event).ErrorCode() == duplicateKey
		return an.twice.wasMarked(g) && g.mark.Before == nil && refused && g.Step != an.twice.second.site.step && an.removal(g) == nil
	})
}

func (an *anomaly) wentOnPast(f *explanation, g guard) *explanation {
	f.why += fmt.Sprintf(" The second met %s, which the first had inserted, and went on.", itemOf(g.mark))
	return f.blamingSite(an.siteOfRead(g.read)).involving(an.twice.second.site).advising("Skip the effect when that insert meets a row that is there already.")
}

var delayReplay = &rule{
	cause:   "delay-replay",
	kinds:   duplicateEffect,
	summary: "A broker crash repeated a delayed message, and the consumer applies every delivery",
	remedy:  "Apply the effect only if a conditional UPDATE of the order's state, in the same transaction, changes a row.",
	find: onRedelivery(func(an *anomaly, first, second *application) *explanation {
		if a, b := an.at(first.begin.Copy()), an.at(second.begin.Copy()); !isReplay(a, b) || b.Retries() > 0 {
			return nil
		}
		return an.appliedBothTimes().advising("")
	}),
}

var consumeTimeout = &rule{
	cause:   "consume-timeout",
	kinds:   duplicateEffect,
	summary: "The listener takes longer than consumeTimeout, and applies the retry that this sets off as well",
	remedy:  "Raise consumeTimeout above the listener's longest run, and dedupe by the key: other faults repeat a message too.",
	find: onRedelivery(func(an *anomaly, first, second *application) *explanation {
		slow, sentBack := an.timedOut(first.call, second.call)
		if !sentBack.found() || an.disturbed(slow.begin, sentBack) {
			return nil
		}
		return an.appliedBothTimes().blamingSetting("consumeTimeout").advising("")
	}),
}

var slowExecute = &rule{
	cause:   "check-before-slow-execute",
	kinds:   duplicateEffect,
	summary: "The listener is so slow to answer that a check commits its message first, and the consumer applies both commits",
	remedy:  "Answer as soon as the local transaction has committed, and dedupe by the key: other faults repeat a message too.",
	find: onRedelivery(func(an *anomaly, first, second *application) *explanation {
		late := an.lateAnswer(an.records(first.call, second.call))
		if !late.found() || an.disturbed(an.at(late.Cause), late) {
			return nil
		}
		return an.appliedBothTimes().involving(site{event: late}).advising("")
	}),
}

var noDedupe = &rule{
	cause:   "no-dedupe",
	kinds:   duplicateEffect,
	summary: "The consumer applies every delivery, and RocketMQ delivers at least once",
	remedy:  dedupeInTransaction,
	find:    onRedelivery(func(an *anomaly, _, _ *application) *explanation { return an.appliedBothTimes() }),
}

func (an *anomaly) appliedBothTimes() *explanation {
	second := &an.twice.second
	f := because("The listener applied it both times.").blamingSite(second.site).advising(an.remedyIfRemote(second))
	if len(an.twice.guards) == 0 && !slices.ContainsFunc(an.data().readsOf[second.thread], func(r *read) bool { return mentions(r.Step, an.Key) }) {
		f.why += " It looked for no mark in MySQL or Redis."
	}
	// A listener that looked for its mark, found none and wrote it does dedupe, as does one that claimed a row.
	// Something else went wrong.
	_, defeated := an.twice.guardWith(func(g guard) bool {
		inserted := g.mark.Before == nil && (g.Step != g.mark.Step || toleratesDuplicate(g.Statement))
		claimed := g.mark.Before != nil && g.mark.After != nil && g.Step == g.mark.Step && flips(g.read, g.mark)
		return g.mark.Thread == second.thread && !slices.Contains(second.writes, g.mark) && (inserted || claimed)
	})
	_, missed := an.twice.guardWith(func(g guard) bool {
		return g.mark.Thread == an.twice.first.thread && g.mark.Lasted != 0 && (!g.Saw(g.mark) || g.Absent) && g.Step != second.site.step
	})
	otherWay := len(second.writes) > 0 && len(an.twice.first.writes) > 0 && second.writes[0].Table != an.twice.first.writes[0].Table
	f.provided(!defeated && !missed && !otherWay)
	if g, found := an.twice.guardWith(func(g guard) bool { return an.twice.wasMarked(g) && g.Step == second.site.step && an.isMarkInScript(g) }); found {
		f.why += fmt.Sprintf(" The second time its script found the order in %s, and went on.", itemOf(g.mark))
		return f.advising("Look at how the script tests that reply. In Lua, 0 and the empty string are true.")
	}
	if g, met := an.metMark(); met && f.remedy == "" && an.isGuardOfEffect(g) {
		return an.wentOnPast(f, g)
	}
	if g, found := an.twice.guardWith(an.twice.wasMarked); found && an.lastSeen(g.read, itemOf(g.mark)).Transaction == g.mark.Transaction && names(g.mark, an.Key) {
		f.why += fmt.Sprintf(" The second time it read %s as the first had left it, and went on.", itemOf(g.mark))
		if f.involving(an.siteOfRead(g.read)); g.mark.Before == nil && g.Table != "" && f.remedy == "" {
			f.advising("Skip the effect when that row is there already. It must have a unique key, and be written in the transaction of the effect.")
		}
	}
	return f
}

// isMarkInScript reports whether the Redis script of the effect has a key of its own that names the order.
func (an *anomaly) isMarkInScript(g guard) bool {
	return g.Table == "" && !g.Absent && names(g.mark, an.Key) && !slices.ContainsFunc(an.twice.second.writes, func(w *write) bool { return itemOf(w) == itemOf(g.mark) })
}

// isGuardOfEffect reports whether a mark was committed together with the first application.
func (an *anomaly) isGuardOfEffect(g guard) bool { return an.lasting(g.mark) == an.twice.first.done }

// callBehind is the remote call that made an application, or else its own site.
func (an *anomaly) callBehind(a *application) site { return an.callerOf(a.done, a.site) }

// callerOf is the remote call that led to a change, or else the change's own site. A callee only does as it is asked.
func (x *index) callerOf(change event, own site) site {
	if x.text(change.Actor) != history.Remote {
		return own
	}
	return site{event: x.thread(change).before(change).last(is(history.Call))}
}

// remedyIfRemote is for an effect that no transaction of the consumer covers.
func (an *anomaly) remedyIfRemote(a *application) string {
	if an.text(a.done.Actor) == history.Remote || a.done.Kind == history.Call {
		return dedupeInCallee
	}
	if a.done.Kind == history.Redis {
		return "Test a mark for the key, set it and apply the effect in one Redis script, or make the effect one that can be repeated, such as SADD of the key."
	}
	return ""
}

// disturbed reports whether a fault could have held up a call between two events.
func (x *index) disturbed(from, to event) bool {
	return x.faults.before(to).first(func(fault event) bool {
		if fault.Thread != 0 {
			return fault.Thread == from.Thread
		}
		return fault.At+fault.Duration() >= from.At && (fault.Actor == from.Actor || x.h.Facts.Serves(x.text(fault.Actor), x.text(from.Actor)))
	}).found()
}

// onRepeat applies find to the two applications, and if both were deliveries to one
// group, opens its story with why there were two.
func onRepeat(find func(an *anomaly, first, second *application) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		if an.twice == nil {
			return nil
		}
		first, second := &an.twice.first, &an.twice.second
		f := find(an, first, second)
		if f == nil {
			return nil
		}
		if an.twice.isRedelivery() {
			source, shown := an.sourceOfRepeat(first.call, second.call)
			f.why = "It was delivered again because " + source + ". " + f.why
			if f.shownBy(shown...); an.inBroadcast() {
				f.advising(dedupeInInstance)
			}
		}
		return f.shownBy(first.begin, first.done, second.begin, second.done)
	}
}

func (twice *repeat) isRedelivery() bool {
	first, second := &twice.first, &twice.second
	return first.isDelivery() && second.isDelivery() && first.thread != second.thread && first.begin.Group == second.begin.Group
}

// onRedelivery is onRepeat for two deliveries to one group, whose reads are known.
func onRedelivery(find func(an *anomaly, first, second *application) *explanation) func(*anomaly) *explanation {
	return onRepeat(func(an *anomaly, first, second *application) *explanation {
		if !an.twice.isRedelivery() || !an.traced() {
			return nil
		}
		return find(an, first, second)
	})
}

func isChange(e event) bool { return isLasting(e) || isRedisWrite(e) }
