package checker

import (
	"cmp"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of an effect that was applied twice. Repeated deliveries are normal,
// so each names the consumer's mistake, and only mentions where the repeat came from.

var duplicateEffect = []Kind{DuplicateEffect}

const dedupeInTransaction = "Insert the key into a table with a unique index in the same transaction as the effect, " +
	"and skip the effect if it is there."

var repeatWithoutRedelivery = &rule{
	cause:   "repeat-without-redelivery",
	kinds:   duplicateEffect,
	summary: "The effect was repeated by a job, or within one delivery",
	remedy:  "Put every path that applies the effect, jobs and retry loops included, behind the same unique key.",
	find: func(m *matter) *finding {
		if m.twice != nil {
			return nil
		}
		effects := m.trail.all(func(e event) bool { return e.Kind == history.Effect && e.Text == m.shown.Text })
		if byJob := m.jobChange(); len(effects) == 0 && byJob.found() {
			return because("No message was applied twice, but the job %s wrote for this key too.", m.text(m.jobOf(byJob).Text)).
				shownBy(m.ack().steps.last(isLasting)).blaming(m.writeBehind(byJob))
		}
		if len(effects) == 0 && len(m.deliveries) > 0 {
			effects = m.trail.after(m.deliveries[0].begin).all(isLasting)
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
	find: onRepeat(func(m *matter, first, _ call) *finding {
		mark := first.steps.first(isRedisWrite)
		removal := first.steps.after(mark).last(func(e event) bool { return isRedisWrite(e) && e.Topic == mark.Topic })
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
	find: onRepeat(func(m *matter, first, second call) *finding {
		look, other := m.guardOf(first), m.guardOf(second)
		began := cmp.Or(other.Since, other.seq) // only a statement has a start of its own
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
	find: onRepeat(func(m *matter, first, second call) *finding {
		if first.wentWell() {
			first, second = second, first
		}
		guard := m.guardOf(second)
		if !guard.found() || first.wentWell() {
			return nil
		}
		how, shown := m.interruption(first)
		return because("One delivery had its effect, and %s before its mark was safe. The other found no mark.", how).
			shownBy(shown).blaming(guard)
	}),
}

var markExpired = &rule{
	cause:   "mark-expired",
	kinds:   duplicateEffect,
	summary: "The consumer's mark in Redis was gone when the message came again",
	remedy:  "Keep the mark for longer than any redelivery can take, best in MySQL with the effect. A lock that is released is no mark.",
	find: onRepeat(func(m *matter, first, second call) *finding {
		guard := m.guardOf(second)
		mark := first.steps.first(func(e event) bool { return isRedisWrite(e) && e.Topic == guard.Topic })
		if guard.Kind != history.Redis || !mark.found() {
			return nil
		}
		return because("The mark %s did not stop the second delivery, %v after it was set.", m.text(mark.Topic), between(mark, guard)).
			shownBy(guard).blaming(mark)
	}),
}

var delayReplay = &rule{
	cause:   "delay-replay",
	kinds:   duplicateEffect,
	summary: "A broker crash repeated a delayed message, and the consumer applies every delivery",
	remedy:  "Apply the effect only if a conditional UPDATE of the order's state, in the same transaction, changes a row.",
	find: func(m *matter) *finding {
		if first, second := m.at(m.twice.first.begin.Ref), m.at(m.twice.second.begin.Ref); !isReplay(first, second) || second.Count > 0 {
			return nil
		}
		return noDedupe.find(m)
	},
}

var noDedupe = &rule{
	cause:   "no-dedupe",
	kinds:   duplicateEffect,
	summary: "The consumer applies every delivery, and RocketMQ delivers at least once",
	remedy:  dedupeInTransaction,
	find: onRepeat(func(_ *matter, _, second call) *finding {
		applied := second.steps.first(is(history.Effect)).or(second.steps.last(sqlWith(history.SQLWrites))).or(second.steps.last(isChange))
		f := because("The listener applied it both times.")
		f.culprit = applied
		return f
	}),
}

// repeat is two deliveries that each applied an effect.
type repeat struct{ first, second call }

// repeatedDeliveries finds the deliveries behind a duplicate effect, if there are two.
func (m *matter) repeatedDeliveries() *repeat {
	tests := []test{isLasting, isChange}
	if m.shown.Kind == history.Effect {
		tests = []test{func(e event) bool { return e.Kind == history.Effect && e.Text == m.shown.Text && e.Key == m.shown.Key }}
	}
	for _, applies := range tests {
		var applied []call
		for _, d := range m.deliveries {
			switch n := len(d.steps.all(applies)); {
			case n > 1 && m.shown.Kind == history.Effect:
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
func onRepeat(find func(m *matter, first, second call) *finding) func(*matter) *finding {
	return func(m *matter) *finding {
		first, second := m.twice.first, m.twice.second
		f := find(m, first, second)
		if f == nil {
			return nil
		}
		source, shown := m.sourceOfRepeat(first, second)
		f.why = "It was delivered again because " + source + ". " + f.why
		return f.shownBy(first.begin, first.steps.first(isLasting), shown, second.begin, second.steps.first(isLasting))
	}
}

func (c call) wentWell() bool {
	return c.answer.Outcome == history.Ack && !c.steps.first(isFailure).found()
}

func isChange(e event) bool { return isLasting(e) || isRedisWrite(e) }

func isLookup(e event) bool {
	return e.Kind == history.Redis && e.Count == 0 || sqlWith(history.SQLReads)(e)
}

// guardOf is the step with which a delivery asked whether the message was new, if
// it began with one: a Redis command, a query for a row that was not there, or an
// insert that goes before a remote call.
func (m *matter) guardOf(d call) event {
	step := d.steps.first(func(e event) bool {
		return e.Kind == history.Redis || e.Kind == history.Call || e.Kind == history.Effect ||
			sqlWith(history.SQLReads|history.SQLWrites)(e)
	})
	statement := strings.ToUpper(m.text(step.Text))
	switch {
	case step.Kind == history.Redis && !strings.HasPrefix(statement, "INCR"),
		sqlWith(history.SQLReads)(step) && (step.Count == 0 || strings.Contains(statement, "COUNT(") || strings.Contains(statement, "EXISTS")),
		sqlWith(history.SQLWrites)(step) && strings.HasPrefix(statement, "INSERT") && d.steps.first(is(history.Call)).found():
		return step
	default:
		return noEvent
	}
}
