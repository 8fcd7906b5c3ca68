package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// The causes of a guard that looked for the repeat under another name.

var dedupeKeyChanged = &rule{
	cause:   "dedupe-key-changed",
	kinds:   duplicateEffect,
	summary: "The work is deduplicated by a key, and the repeat came with another value of it",
	remedy:  "Make that key from the order and the step alone, or store it before the first attempt and use the stored one on every repeat.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		for _, r := range slices.Backward(an.data().readsOf[second.thread]) {
			if old, now := an.renamedMark(r, first, second); old != nil {
				return an.explainRenamed(r, old, now, second)
			}
		}
		return nil
	}),
}

var dedupeByMessageID = &rule{
	cause:   "dedupe-by-message-id",
	summary: "The consumer's mark is the message's id or position, and the order came again under another",
	remedy:  "Name the mark after the order and the step. A message that is sent again has a new id.",
}

// renamedMark finds the marks that two applications made with one statement, if r looked only for the second's.
func (an *anomaly) renamedMark(r *read, first, second *application) (old, now *write) {
	f := an.data()
	now = firstOf(f.writesOf[second.thread], func(w *write) bool { return w.Tick >= r.Tick && r.Covers(w) && isAddition(w) })
	if now == nil || r.Since > second.at {
		return nil, nil
	}
	old = lastOf(an.lastingWrites(first.thread), func(w *write) bool {
		return w.Statement == now.Statement && w.Table == now.Table && w.Step != now.Step && isAddition(w) && !r.Covers(w) && an.looksFor(first.thread, w) &&
			(!an.inBackground(first.thread) || names(w, an.Key) && names(now, an.Key)) && (w.Table != "" || !an.looksFor(second.thread, w))
	})
	if old == nil || r.Step == now.Step && !an.dedupesByItself(r, now, second) || an.isFence(r, old, now) {
		return nil, nil
	}
	return old, now
}

// isFence reports whether a transaction's listener wrote a row for its check to find: one whose
// key is new with each transaction, and comes neither from the order nor from the message that led to it.
func (an *anomaly) isFence(r *read, old, now *write) bool {
	step, column := an.at(now.Event), changedKey(r, old, now)
	if column < 0 || an.isRemote(now.Step) || an.thread(step).before(step).last(is(history.LocalBegin, history.LocalAnswer)).Kind != history.LocalBegin {
		return false
	}
	key, f := now.After[column].Text(), an.data()
	return !hasWord(key, an.Key) && !hasWord(key, f.MessageIDs[now.Thread]) && !hasWord(f.Bodies[now.Thread], key)
}

// dedupesByItself reports whether a write that nothing looked for is meant to stop a repeat.
// The key of a plain INSERT may be a mere row id, as in a log.
func (an *anomaly) dedupesByItself(r *read, w *write, a *application) bool {
	if w.Table == "" || toleratesDuplicate(w.Statement) || names(w, an.data().MessageIDs[w.Thread]) {
		return true
	}
	onlyAKey := !names(w, an.Key) && !slices.Contains(a.writes, w)
	return an.lasting(w) == a.done && (onlyAKey || an.isKeyedByOrder(r, w))
}

// isAddition reports whether w made a row or a Redis key.
func isAddition(w *write) bool { return w.Before == nil }

// isKeyedByOrder reports whether r would miss the row of w, were that another order's.
func (an *anomaly) isKeyedByOrder(r *read, w *write) bool {
	other := slices.Clone(w.After)
	for column, v := range other {
		if strings.Contains(v.Text(), an.Key) {
			other[column] = value.Text("another order")
		}
	}
	return !r.Finds(other)
}

func (an *anomaly) explainRenamed(r *read, old, now *write, second *application) *explanation {
	before, id := an.data().MessageIDs[old.Thread], an.data().MessageIDs[now.Thread]
	was, is, what := old.Key, now.Key, "The name of the mark in Redis"
	if column := changedKey(r, old, now); now.Table != "" && column < 0 {
		return nil
	} else if now.Table != "" {
		was, is = old.After[column].Text(), now.After[column].Text()
		what = fmt.Sprintf("The column %s of %s", an.columnName(now.Table, column), now.Table)
	}
	culprit := an.siteOfRead(r)
	if an.at(r.Event).Actor == an.name(history.Remote) {
		culprit = an.callBehind(second)
	}
	if before != id && hasWord(was, before) && hasWord(is, id) {
		return because("The first delivery left its mark under its message id. The second had another id, and looked only for that.").
			shownBy(an.siteOfWrite(old).event).blamingSite(culprit).goingBackTo(an.building(now.Thread, is)).involving(an.siteOfWrite(now), second.site).as(dedupeByMessageID)
	}
	f := because("%s should have stopped the repeat, but it was %q once and %q the other time.", what, was, is).shownBy(an.siteOfWrite(old).event)
	if stored := firstOf(an.rolledBackWrites(old.Thread), func(w *write) bool { return w.Tick < old.Tick && names(w, was) }); stored != nil {
		f.why += fmt.Sprintf(" The first value had been stored in %s, but in a transaction that was then rolled back.", stored.Table)
		return f.blamingSite(an.siteOfWrite(stored)).involving(culprit, an.siteOfWrite(now)).
			advising("Commit that value in a transaction of its own before the first attempt, or make it from the order and the step alone.")
	}
	if replaced := firstOf(an.data().Writes, func(w *write) bool {
		return w.Lasted != 0 && w.Tick < now.Tick && holds(w.Before, was) && !holds(w.Before, is) && holds(w.After, is) && w.Table != "" && names(w, an.Key)
	}); replaced != nil {
		f.why += fmt.Sprintf(" The first value was stored in %s, and %s replaced it.", itemOf(replaced), an.who(replaced.Thread))
		return f.blamingSite(an.siteOfWrite(replaced)).involving(culprit, an.siteOfWrite(now)).
			advising("Leave that column alone once it has a value, so that every attempt uses the first.")
	}
	if made, again := an.madeByRequests(was, is); again != nil {
		f.why += fmt.Sprintf(" The two values come from rows of %s that were both committed for this order.", again.Table)
		culprit = an.siteOfWrite(again)
		if failure := an.replyTo(an.lasting(made)); made.Thread == again.Thread && isFailure(failure) {
			f.why += " The first commit was reported as failed, and the request tried again."
			culprit = an.siteOfCatch(failure)
		}
		return f.inOrder(an.lasting(made), an.lasting(again)).blamingSite(culprit).involving(an.siteOfWrite(again), an.siteOfRead(r)).
			advising("Give that table a unique key on the order, so that a request which is repeated finds the first row.")
	}
	if send := an.at(second.begin.Message); second.begin.Message != an.origin(old.Thread).Message && an.knew(send, is) {
		return f.blaming(send).goingBackTo(an.building(send.Thread, is)).involving(culprit, second.site)
	}
	return f.blamingSite(culprit).goingBackTo(an.building(now.Thread, is)).involving(an.siteOfWrite(now), second.site)
}

// building is where a thread first put together one of those strings, or nil.
func (x *index) building(thread int32, texts ...string) *history.Step {
	return firstOf(x.data().Strings, func(s *history.Step) bool { return s.Thread == thread && slices.Contains(texts, s.Args[0]) })
}

// toleratesDuplicate reports whether an INSERT is written to meet its own row. The key of any other may be a mere row id.
func toleratesDuplicate(statement string) bool {
	statement = strings.ToUpper(statement)
	return hasWord(statement, "IGNORE") || hasWord(statement, "DUPLICATE") || strings.HasPrefix(statement, "REPLACE")
}

// changedKey is a column for whose sake r missed the row of old and would find that of now, or -1.
func changedKey(r *read, old, now *write) int {
	for column, v := range old.After[:min(len(old.After), len(now.After))] {
		if !findsWith(r, now.After, column, v) {
			return column
		}
	}
	return -1
}

// madeByRequests finds two rows that one statement of the order's requests made, each with one of those values.
func (an *anomaly) madeByRequests(a, b string) (first, second *write) {
	rows := filter(an.entries(), func(w *write) bool {
		return w.Table != "" && an.origin(w.Thread).Kind == history.Request && slices.ContainsFunc(w.After, func(v value.Value) bool { return v.Text() == a || v.Text() == b })
	})
	for i, first := range rows {
		if second = firstOf(rows[i+1:], func(w *write) bool { return w.Statement == first.Statement && w.Lasted > first.Lasted }); second != nil {
			return first, second
		}
	}
	return nil, nil
}

// knew reports whether the sender of a message had used a value before it sent.
func (x *index) knew(send event, value string) bool {
	return slices.ContainsFunc(x.data().readsOf[send.Thread], func(r *read) bool { return r.Since < send.seq && mentions(r.Step, value) })
}
