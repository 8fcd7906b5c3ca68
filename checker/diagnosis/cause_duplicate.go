package diagnosis

import (
	"cmp"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of an effect that was applied twice. Repeated deliveries are normal,
// so each names the consumer's mistake, and only mentions where the repeat came from.

var duplicateEffect = []checker.Kind{checker.DuplicateEffect}

const dedupeInTransaction = "Insert the key into a table with a unique index in the same transaction as the effect, " +
	"and skip the effect if it is there."

var repeatWithoutRedelivery = &rule{
	cause:   "repeat-without-redelivery",
	kinds:   duplicateEffect,
	summary: "The effect was repeated by a job, or within one delivery",
	remedy:  "Put every path that applies the effect, jobs and retry loops included, behind the same unique key.",
	find: func(an *anomaly) *explanation {
		if an.twice != nil {
			return nil
		}
		effects := an.ofKey.all(func(e event) bool { return e.Kind == history.Effect && e.Name() == an.shown.Name() })
		if byJob := an.jobChange(); len(effects) == 0 && byJob.found() {
			return because("No message was applied twice, but the job %s wrote for this key too.", an.text(an.jobOf(byJob).Name())).
				shownBy(an.ack().steps.last(isLasting)).blaming(an.writeBehind(byJob))
		}
		if len(effects) == 0 && len(an.deliveries) > 0 {
			effects = an.ofKey.after(an.deliveries[0].begin).all(isLasting)
		}
		return because("The repeat came from a job or from within one delivery, so no redelivery is to blame.").
			shownBy(effects.first(anything)).blaming(effects.last(anything))
	},
}

var markRemoved = &rule{
	cause:   "mark-removed-after-effect",
	kinds:   duplicateEffect,
	summary: "The consumer removed its mark after a failure, though part of the work had been done",
	remedy:  "Make each step idempotent by itself: give every remote call an idempotency key, and let the callee dedupe.",
	find: onRepeat(func(an *anomaly, first, _ call) *explanation {
		mark := first.steps.first(isRedisWrite)
		removal := first.steps.after(mark).last(func(e event) bool { return isRedisWrite(e) && e.Item() == mark.Item() })
		if !removal.found() || first.answer.Outcome == history.Ack {
			return nil
		}
		return because("The first delivery had an effect, failed and removed its mark, so the second did it all again.").
			shownBy(first.steps.first(isFailure)).blaming(removal)
	}),
}

var checkThenAct = &rule{
	cause:   "check-then-act",
	kinds:   duplicateEffect,
	summary: "Two deliveries ran at once, and each found that the message was new",
	remedy:  dedupeInTransaction,
	find: onRepeat(func(an *anomaly, first, second call) *explanation {
		look, other := an.guardOf(first), an.guardOf(second)
		began := cmp.Or(other.Since(), other.seq) // only a statement has a start of its own
		overlap := began < first.steps.last(isChange).seq || other.Outcome == history.Stale
		if !isLookup(look) || !isLookup(other) || !overlap {
			return nil
		}
		return because("Each delivery looked for a mark before the other had committed one.").shownBy(look).blaming(other)
	}),
}

var effectBeforeMark = &rule{
	cause:   "effect-before-mark",
	kinds:   duplicateEffect,
	summary: "The effect and the consumer's mark are not one atomic step, and a fault came between them",
	remedy:  "Write the mark and the effect in one transaction. For a remote call, pass an idempotency key.",
	find: onRepeat(func(an *anomaly, first, second call) *explanation {
		if first.wentWell() {
			first, second = second, first
		}
		guard := an.guardOf(second)
		if !guard.found() || first.wentWell() {
			return nil
		}
		how, shown := an.interruption(first)
		return because("One delivery had its effect, and %s before its mark was safe. The other found no mark.", how).
			shownBy(shown).blaming(guard)
	}),
}

var markExpired = &rule{
	cause:   "mark-expired",
	kinds:   duplicateEffect,
	summary: "The consumer's mark in Redis was gone when the message came again",
	remedy:  "Keep the mark for longer than any redelivery can take, best in MySQL with the effect. A lock that is released is no mark.",
	find: onRepeat(func(an *anomaly, first, second call) *explanation {
		guard := an.guardOf(second)
		mark := first.steps.first(func(e event) bool { return isRedisWrite(e) && e.Item() == guard.Item() })
		if guard.Kind != history.Redis || !mark.found() {
			return nil
		}
		return because("The mark %s did not stop the second delivery, %v after it was set.", an.text(mark.Item().Key), between(mark, guard)).
			shownBy(guard).blaming(mark)
	}),
}

var delayReplay = &rule{
	cause:   "delay-replay",
	kinds:   duplicateEffect,
	summary: "A broker crash repeated a delayed message, and the consumer applies every delivery",
	remedy:  "Apply the effect only if a conditional UPDATE of the order's state, in the same transaction, changes a row.",
	find: func(an *anomaly) *explanation {
		if first, second := an.at(an.twice.first.begin.Copy()), an.at(an.twice.second.begin.Copy()); !isReplay(first, second) || second.Retries() > 0 {
			return nil
		}
		return noDedupe.find(an)
	},
}

var noDedupe = &rule{
	cause:   "no-dedupe",
	kinds:   duplicateEffect,
	summary: "The consumer applies every delivery, and RocketMQ delivers at least once",
	remedy:  dedupeInTransaction,
	find: onRepeat(func(_ *anomaly, _, second call) *explanation {
		applied := second.steps.first(is(history.Effect)).or(second.steps.last(sqlWith(history.Writes))).or(second.steps.last(isChange))
		f := because("The listener applied it both times.")
		f.culprit = applied
		return f
	}),
}

// repeat is two deliveries that each applied an effect.
type repeat struct{ first, second call }

// repeatedDeliveries finds the deliveries behind a duplicate effect, if there are two.
func (an *anomaly) repeatedDeliveries() *repeat {
	tests := []test{isLasting, isChange}
	if an.shown.Kind == history.Effect {
		tests = []test{func(e event) bool {
			return e.Kind == history.Effect && e.Name() == an.shown.Name() && e.Key == an.shown.Key
		}}
	}
	for _, applies := range tests {
		var applied []call
		for _, d := range an.deliveries {
			switch n := len(d.steps.all(applies)); {
			case n > 1 && an.shown.Kind == history.Effect:
				return nil
			case n > 0:
				applied = append(applied, d)
			}
		}
		if len(applied) > 1 {
			return &repeat{applied[0], applied[1]}
		}
	}
	return nil
}

// onRepeat applies find to the two deliveries, and opens its story with why there were two.
func onRepeat(find func(an *anomaly, first, second call) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		first, second := an.twice.first, an.twice.second
		f := find(an, first, second)
		if f == nil {
			return nil
		}
		source, shown := an.sourceOfRepeat(first, second)
		f.why = "It was delivered again because " + source + ". " + f.why
		return f.shownBy(first.begin, first.steps.first(isLasting), shown, second.begin, second.steps.first(isLasting))
	}
}

func (c call) wentWell() bool {
	return c.answer.Outcome == history.Ack && !c.steps.first(isFailure).found()
}

func isChange(e event) bool { return isLasting(e) || isRedisWrite(e) }

func isLookup(e event) bool {
	return e.Kind == history.Redis && !e.Has(history.Writes) || sqlWith(history.Reads)(e)
}

// guardOf is the step with which a delivery asked whether the message was new, if
// it began with one: a Redis command, a query for a row that was not there, or an
// insert that goes before a remote call.
func (an *anomaly) guardOf(d call) event {
	step := d.steps.first(func(e event) bool {
		return e.Kind == history.Redis || e.Kind == history.Call || e.Kind == history.Effect ||
			sqlWith(history.Reads|history.Writes)(e)
	})
	statement := strings.ToUpper(an.text(step.Statement()))
	switch {
	case step.Kind == history.Redis && !strings.HasPrefix(statement, "INCR"),
		sqlWith(history.Reads)(step) && (step.Rows() == 0 || strings.Contains(statement, "COUNT(") || strings.Contains(statement, "EXISTS")),
		sqlWith(history.Writes)(step) && strings.HasPrefix(statement, "INSERT") && d.steps.first(is(history.Call)).found():
		return step
	default:
		return noEvent
	}
}
