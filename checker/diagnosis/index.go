package diagnosis

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// index is made for a failing history, so that each of its violations is diagnosed
// from the few events that concern it.
type index struct {
	h              *history.History
	byKey          keyChains
	byThread       grouping
	byRow          grouping            // writes
	rules          []*rule             // some of them call back into the list
	flow           *flow               // nil until it is asked for
	judged         []checker.Violation // the same
	faults         events
	halves         checker.Halves          // as they stand at the end
	deaths         map[history.Name]events // by actor
	checks         map[history.Name]events // by actor
	startsAndSends map[history.Name]events // by actor: its starts, sends and deaths
	relayed        map[history.Name]events // by topic: what was sent in the background
	lost           events                  // the records that their groups lost
	corrections    events                  // of consumers' offsets
	switches       events                  // promotions, and what the controller recorded
	queueing       events                  // Locked, Skipped and Abandoned
	shutdowns      events                  // of producers
	unsettled      events
	leaked         event
}

func newIndex(h *history.History) *index {
	x := &index{}
	x.read(h)
	return x
}

func (x *index) read(h *history.History) {
	x.h, x.flow, x.judged, x.faults = h, nil, nil, x.faults[:0]
	x.halves.Read(h)
	x.byKey.build(h)
	x.byThread.build(h, func(e *history.Event) int32 { return e.Thread })
	x.byRow.build(h, rowWritten)
	x.deaths, x.checks = map[history.Name]events{}, map[history.Name]events{}
	x.startsAndSends, x.relayed = map[history.Name]events{}, map[history.Name]events{}
	x.switches, x.corrections, x.queueing = x.switches[:0], x.corrections[:0], x.queueing[:0]
	x.lost, x.shutdowns, x.unsettled, x.leaked = x.lost[:0], x.shutdowns[:0], x.unsettled[:0], noEvent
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
		if isSend(e) && x.inBackground(e.Thread) {
			x.relayed[e.Topic] = append(x.relayed[e.Topic], e)
		}
	case history.Check:
		x.checks[e.Actor] = append(x.checks[e.Actor], e)
	case history.Fault:
		x.faults = append(x.faults, e)
	case history.Locked, history.Skipped, history.Abandoned:
		x.queueing = append(x.queueing, e)
	case history.ShutDown:
		x.shutdowns = append(x.shutdowns, e)
	case history.RecordLost:
		x.lost = append(x.lost, e)
	case history.Promoted, history.Elected, history.SyncSet:
		x.switches = append(x.switches, e)
	case history.OffsetMoved:
		x.corrections = append(x.corrections, e)
	case history.Unsettled:
		if x.text(e.Name()) == history.PendingTransactions {
			x.leaked = e
		} else {
			x.unsettled = append(x.unsettled, e)
		}
	}
}

// violations is all that the history shows.
func (x *index) violations() []checker.Violation {
	if x.judged == nil {
		x.judged = checker.New().Judge(x.h).Violations
	}
	return x.judged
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

// callOf follows the call that a Request, Job, LocalBegin, Check or Consumed event begins.
func (x *index) callOf(begin event) call {
	c := call{begin: begin, steps: x.thread(begin).after(begin)}
	c.answer = c.steps.first(func(e event) bool { return e.Cause == begin.seq && isAnswer(e) })
	if begin.Kind == history.LocalBegin { // the rest of its thread is its caller's
		c.steps = c.steps.before(c.answer)
	}
	return c
}

// about is the events of a key, which may be that of another run.
func (x *index) about(key string) events { return x.byKey.of(x.h, x.name(key)) }

func (x *index) callsOf(begins events) (calls []call) {
	for _, begin := range begins {
		calls = append(calls, x.callOf(begin))
	}
	return calls
}
