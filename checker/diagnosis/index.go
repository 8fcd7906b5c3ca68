package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// index is made for a failing history, so that each of its violations is diagnosed
// from the few events that concern it.
type index struct {
	h              *history.History
	byKey          keyChains
	byThread       grouping
	byRow          grouping                // writes
	halves         checker.Halves          // as they stand at the end
	deaths         map[history.Name]events // by actor
	checks         map[history.Name]events // by actor
	startsAndSends map[history.Name]events // by actor: its starts, sends and deaths
	relayed        map[history.Name]events // by topic: what jobs sent
	lost           events                  // the records that power losses took
	unsettled      events
	leaked         event
	anomaly        anomaly // the one in hand
}

func newIndex(h *history.History) *index {
	x := &index{}
	x.read(h)
	return x
}

func (x *index) read(h *history.History) {
	x.h = h
	x.halves.Read(h)
	x.byKey.build(h)
	x.byThread.build(h, func(e *history.Event) int32 { return e.Thread })
	x.byRow.build(h, rowWritten)
	x.deaths, x.checks = map[history.Name]events{}, map[history.Name]events{}
	x.startsAndSends, x.relayed = map[history.Name]events{}, map[history.Name]events{}
	x.lost, x.unsettled, x.leaked = x.lost[:0], x.unsettled[:0], noEvent
	for seq := range history.Seq(len(h.Events)) {
		x.file(x.at(seq))
	}
}

func (x *index) file(e event) {
	switch e.Kind {
	case history.Kill, history.Stop, history.PowerLoss:
		x.deaths[e.Actor] = append(x.deaths[e.Actor], e)
		x.startsAndSends[e.Actor] = append(x.startsAndSends[e.Actor], e)
	case history.Start, history.HalfSent, history.Sent:
		x.startsAndSends[e.Actor] = append(x.startsAndSends[e.Actor], e)
		if x.jobOf(e).found() {
			x.relayed[e.Topic] = append(x.relayed[e.Topic], e)
		}
	case history.Check:
		x.checks[e.Actor] = append(x.checks[e.Actor], e)
	case history.RecordLost:
		x.lost = append(x.lost, e)
	case history.Unsettled:
		if x.text(e.Name()) == history.PendingTransactions {
			x.leaked = e
		} else {
			x.unsettled = append(x.unsettled, e)
		}
	}
}

func rowWritten(e *history.Event) int32 {
	if e.Kind == history.RowWrite {
		return int32(e.Item().Key)
	}
	return 0
}

func (x *index) at(seq history.Seq) event { return event{&x.h.Events[seq], seq} }

func (x *index) text(name history.Name) string { return x.h.Text(name) }

// name is the name of a text that the history has, or else 0.
func (x *index) name(text string) history.Name {
	name, _ := x.h.Lookup(text)
	return name
}

// thread is all that happened in the call into the application that e is part of.
func (x *index) thread(e event) events { return x.byThread.group(e.Thread) }

// jobOf is the job run that e is part of, if it is part of one.
func (x *index) jobOf(e event) event {
	if t := x.thread(e); len(t) > 0 && t[0].Kind == history.Job {
		return t[0]
	}
	return noEvent
}

// deathAfter is the end of the process that had the event e.
func (x *index) deathAfter(e event) event { return x.deaths[e.Actor].after(e).first(anything) }

// firstHalf is the half record of which record is a copy, or record itself.
func (x *index) firstHalf(record history.Seq) history.Seq { return x.halves.First(record) }

// answerBehind is the listener's answer on which the broker committed or rolled back.
func (x *index) answerBehind(end event) event { return x.at(x.at(end.Cause).Cause) }

// call is one call of a listener.
type call struct {
	begin  event
	steps  events // what it did, with what its remote callees did even after it ended
	answer event  // not found if its process died first
}

var noCall = call{begin: noEvent, answer: noEvent}

// callOf follows the call that a LocalBegin, Check or Consumed event begins.
func (x *index) callOf(begin event) call {
	c := call{begin: begin, steps: x.thread(begin).after(begin)}
	c.answer = c.steps.first(func(e event) bool {
		return e.Cause == begin.seq && (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer || e.Kind == history.ConsumeAnswer)
	})
	if begin.Kind == history.LocalBegin { // the rest of its thread is its caller's
		c.steps = c.steps.before(c.answer)
	}
	return c
}

// anomaly is one violation and the events that concern it.
type anomaly struct {
	*index
	checker.Violation
	group, topic history.Name
	shown        event        // where it shows
	ofKey        events       // the events of its key, less those of its other messages
	deliveries   []call       // of its key, to its group
	tx           transaction  // the one that should have sent a lost message
	spent        *spentChecks // of its half, if that was discarded
	twice        *repeat      // the deliveries behind a duplicate effect, if there are two
}

// isOfOtherMessage reports whether e, or the call that it is part of, concerns only messages with another tag.
func (x *index) isOfOtherMessage(e event, tag history.Name) bool {
	tagged := func(e event) bool { return e.Message != 0 || e.Has(history.ByTag) }
	if tagged(e) {
		return x.h.TagOf(e.Event) != tag
	}
	thread := x.thread(e)
	return thread.first(tagged).found() && !thread.first(func(e event) bool { return tagged(e) && x.h.TagOf(e.Event) == tag }).found()
}

// open gathers what concerns v. The anomaly is valid until the next is opened.
func (x *index) open(v checker.Violation) *anomaly {
	an := &x.anomaly
	*an = anomaly{
		index: x, Violation: v, group: x.name(v.Group), topic: x.name(v.Topic), shown: x.at(v.At),
		ofKey: x.byKey.appendTo(an.ofKey[:0], x.h, x.name(v.Key)), deliveries: an.deliveries[:0],
		tx: transaction{half: noEvent, local: noCall, commit: noEvent, broker: an.tx.broker[:0], rollback: noCall},
	}
	if tag := x.name(v.Tag); tag != 0 {
		an.ofKey = slices.DeleteFunc(an.ofKey, func(e event) bool { return x.isOfOtherMessage(e, tag) })
	}
	for _, e := range an.ofKey {
		if e.Kind == history.Consumed && e.Group == an.group && e.Topic == an.topic {
			an.deliveries = append(an.deliveries, x.callOf(e))
		}
	}
	switch v.Kind {
	case checker.LostMessage:
		an.findTransaction()
		an.spent = an.spentChecks()
	case checker.DuplicateEffect:
		an.twice = an.repeatedDeliveries()
	}
	return an
}
