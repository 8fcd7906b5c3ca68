package checker

import "github.com/rmqsim/rmqsim/model/history"

// inquiry indexes a failing history, so that each of its violations is diagnosed
// from the few events that concern it.
type inquiry struct {
	h         *history.History
	byKey     keyChains
	byThread  index
	byRow     index                  // writes
	halves    *halves                // as they stand at the end
	deaths    map[history.Name]trail // by actor
	checks    map[history.Name]trail // by actor
	signs     map[history.Name]trail // by actor: its starts, sends and deaths
	relayed   map[history.Name]trail // by topic: what jobs sent
	lost      trail                  // the records that power losses took
	unsettled trail
	leaked    event
	matter    matter // the one in hand
}

func newInquiry(h *history.History) *inquiry {
	c := New()
	c.ledger.read(h)
	c.observer.read(h, &c.ledger)
	c.inquiry.read(h, &c.observer.halves)
	return &c.inquiry
}

func (q *inquiry) read(h *history.History, halves *halves) {
	q.h, q.halves = h, halves
	q.byKey.build(h)
	q.byThread.build(h, func(e *history.Event) int32 { return e.Thread })
	q.byRow.build(h, rowWritten)
	q.deaths, q.checks = map[history.Name]trail{}, map[history.Name]trail{}
	q.signs, q.relayed = map[history.Name]trail{}, map[history.Name]trail{}
	q.lost, q.unsettled, q.leaked = q.lost[:0], q.unsettled[:0], noEvent
	for seq := range history.Seq(len(h.Events)) {
		q.file(q.at(seq))
	}
}

func (q *inquiry) file(e event) {
	switch e.Kind {
	case history.Kill, history.Stop, history.PowerLoss:
		q.deaths[e.Actor] = append(q.deaths[e.Actor], e)
		q.signs[e.Actor] = append(q.signs[e.Actor], e)
	case history.Start, history.HalfSent, history.Sent:
		q.signs[e.Actor] = append(q.signs[e.Actor], e)
		if q.jobOf(e).found() {
			q.relayed[e.Topic] = append(q.relayed[e.Topic], e)
		}
	case history.Check:
		q.checks[e.Actor] = append(q.checks[e.Actor], e)
	case history.RecordLost:
		q.lost = append(q.lost, e)
	case history.Unsettled:
		if q.text(e.Text) == history.PendingTransactions {
			q.leaked = e
		} else {
			q.unsettled = append(q.unsettled, e)
		}
	}
}

func rowWritten(e *history.Event) int32 {
	if e.Kind == history.RowWrite {
		return int32(e.Text)
	}
	return 0
}

func (q *inquiry) at(seq history.Seq) event { return event{&q.h.Events[seq], seq} }

func (q *inquiry) text(name history.Name) string { return q.h.Text(name) }

// name is the name of a text that the history has, or else 0.
func (q *inquiry) name(text string) history.Name {
	name, _ := q.h.Lookup(text)
	return name
}

// thread is all that happened in the call into the application that e is part of.
func (q *inquiry) thread(e event) trail { return q.byThread.group(e.Thread) }

// jobOf is the job run that e is part of, if it is part of one.
func (q *inquiry) jobOf(e event) event {
	if t := q.thread(e); len(t) > 0 && t[0].Kind == history.Job {
		return t[0]
	}
	return noEvent
}

// deathAfter is the end of the process that had the event e.
func (q *inquiry) deathAfter(e event) event { return q.deaths[e.Actor].after(e).first(anything) }

// firstHalf is the half record of which record is a copy, or record itself.
func (q *inquiry) firstHalf(record history.Seq) history.Seq { return q.halves.first[record] }

// answerBehind is the listener's answer on which the broker committed or rolled back.
func (q *inquiry) answerBehind(end event) event { return q.at(q.at(end.Since).Since) }

// call is one call of a listener.
type call struct {
	begin  event
	steps  trail // what it did, with what its remote callees did even after it ended
	answer event // not found if its process died first
}

var noCall = call{begin: noEvent, answer: noEvent}

// callOf follows the call that a LocalBegin, Check or Consumed event begins.
func (q *inquiry) callOf(begin event) call {
	c := call{begin: begin, steps: q.thread(begin).after(begin)}
	c.answer = c.steps.first(func(e event) bool {
		return e.Ref == begin.seq && (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer || e.Kind == history.ConsumeAnswer)
	})
	if begin.Kind == history.LocalBegin { // the rest of its thread is its caller's
		c.steps = c.steps.before(c.answer)
	}
	return c
}

// matter is one violation and the events that concern it.
type matter struct {
	*inquiry
	Violation
	group, topic history.Name
	shown        event         // where it shows
	trail        trail         // the events of its key
	deliveries   []call        // of its key, to its group
	tx           transaction   // the one that should have sent a lost message
	wasted       *wastedChecks // of its half, if that was discarded
	twice        *repeat       // the deliveries behind a duplicate effect, if there are two
}

// open gathers what concerns v. The matter is valid until the next is opened.
func (q *inquiry) open(v Violation) *matter {
	m := &q.matter
	*m = matter{
		inquiry: q, Violation: v, group: q.name(v.Group), topic: q.name(v.Topic), shown: q.at(v.At),
		trail: q.byKey.appendTo(m.trail[:0], q.h, q.name(v.Key)), deliveries: m.deliveries[:0],
		tx: transaction{half: noEvent, local: noCall, commit: noEvent, broker: m.tx.broker[:0], rollback: noCall},
	}
	for _, e := range m.trail {
		if e.Kind == history.Consumed && e.Group == m.group && e.Topic == m.topic {
			m.deliveries = append(m.deliveries, q.callOf(e))
		}
	}
	switch v.Kind {
	case LostMessage:
		m.findTransaction()
		m.wasted = m.wastedChecks()
	case DuplicateEffect:
		m.twice = m.repeatedDeliveries()
	}
	return m
}
