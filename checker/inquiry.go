package checker

import "github.com/rmqsim/rmqsim/model/history"

// inquiry indexes a failing history, so that each of its violations is diagnosed
// from the few events that concern it.
type inquiry struct {
	h         *history.History
	byKey     index
	byThread  index
	byActor   index // starts, deaths, sends and checks
	byRow     index // writes
	halves    halves
	relayed   trail // what jobs sent
	lost      trail // the records that power losses took
	unsettled trail
}

// index groups the events of a history by a small number.
type index struct {
	ends   []int32 // by number: where its group ends in events
	events trail
}

// build groups the events by their number, and leaves out those whose number is 0.
func (x *index) build(h *history.History, number func(*history.Event) int32) {
	x.ends = x.ends[:0]
	for i := range h.Events {
		if n := int(number(&h.Events[i])); n > 0 {
			x.ends = append(x.ends, make([]int32, max(n+1-len(x.ends), 0))...)
			x.ends[n]++
		}
	}
	var total int32
	for n, size := range x.ends {
		x.ends[n], total = total, total+size
	}
	x.events = zeroed(x.events, int(total))
	for i := range h.Events {
		if n := number(&h.Events[i]); n > 0 {
			x.events[x.ends[n]] = event{&h.Events[i], history.Seq(i)}
			x.ends[n]++
		}
	}
}

func (x *index) group(n int32) trail {
	if n <= 0 || int(n) >= len(x.ends) {
		return nil
	}
	return x.events[x.ends[n-1]:x.ends[n]:x.ends[n]]
}

func (q *inquiry) read(h *history.History) {
	q.h = h
	q.byKey.build(h, func(e *history.Event) int32 { return int32(e.Key) })
	q.byThread.build(h, func(e *history.Event) int32 { return e.Thread })
	q.byActor.build(h, actorOfNote)
	q.byRow.build(h, rowWritten)
	q.halves.reset(h)
	q.relayed, q.lost, q.unsettled = q.relayed[:0], q.lost[:0], q.unsettled[:0]
	for seq := range history.Seq(len(h.Events)) {
		e := q.at(seq)
		q.halves.see(e.Event, seq)
		switch e.Kind {
		case history.HalfSent, history.Sent:
			if q.jobOf(e).found() {
				q.relayed = append(q.relayed, e)
			}
		case history.RecordLost:
			q.lost = append(q.lost, e)
		case history.Unsettled:
			q.unsettled = append(q.unsettled, e)
		}
	}
}

func actorOfNote(e *history.Event) int32 {
	switch e.Kind {
	case history.Start, history.Kill, history.Stop, history.PowerLoss, history.HalfSent, history.Sent, history.Check:
		return int32(e.Actor)
	default:
		return 0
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

func (q *inquiry) life(actor history.Name) trail { return q.byActor.group(int32(actor)) }

// deathAfter is the end of the process that had the event e.
func (q *inquiry) deathAfter(e event) event { return q.life(e.Actor).after(e).first(isDeath) }

// firstHalf is the half record of which record is a copy, or record itself.
func (q *inquiry) firstHalf(record history.Seq) history.Seq { return q.halves.records[record].first }

// answerBehind is the listener's answer on which the broker committed or rolled back.
func (q *inquiry) answerBehind(end event) event { return q.at(q.at(end.Since).Since) }

// call is one call of a listener.
type call struct {
	begin  event
	steps  trail // what it did, with what its remote callees did even after it ended
	answer event // not found if its process died first
}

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

func (q *inquiry) open(v Violation) *matter {
	m := &matter{
		inquiry: q, Violation: v, group: q.name(v.Group), topic: q.name(v.Topic),
		shown: q.at(v.At), trail: q.byKey.group(int32(q.name(v.Key))), tx: noTransaction,
	}
	for _, e := range m.trail {
		if e.Kind == history.Consumed && e.Group == m.group && e.Topic == m.topic {
			m.deliveries = append(m.deliveries, q.callOf(e))
		}
	}
	switch v.Kind {
	case LostMessage:
		m.tx = m.owingTransaction()
		m.wasted = m.wastedChecks()
	case DuplicateEffect:
		m.twice = m.repeatedDeliveries()
	}
	return m
}
