// Package aim finds the steps that a run really has, and the faults that fit each.
package aim

import (
	"hash/fnv"
	"math/bits"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

// Signature tells a step from others, and is the same for each order and in each run.
type Signature uint64

// Step is an event of the application or of the protocol.
type Step struct {
	Seq       history.Seq
	Signature Signature
}

// Reader lists the steps of one history after another, and reuses its memory.
type Reader struct {
	h     *history.History
	plan  *faults.Plan
	steps []Step
	calls []call   // by thread
	words []uint64 // by name, or 0 until it is needed
}

// call is one call into the application.
type call struct {
	opening   history.Seq // its Request, Check, Consumed or Job; a guest's background work has none
	signature Signature
	busy      bool // it is no background work that has found nothing to do
}

// Read returns the steps of the history of a plan, which are valid until the next call.
func (r *Reader) Read(h *history.History, plan *faults.Plan) []Step {
	r.plan = plan
	r.h, r.steps, r.calls, r.words = h, r.steps[:0], r.calls[:0], reuse.Zeroed(r.words, h.NameCount())
	for i := range h.Events {
		e := &h.Events[i]
		for len(r.calls) <= int(e.Thread) {
			r.calls = append(r.calls, call{})
		}
		c := &r.calls[e.Thread]
		c.busy = c.busy || e.Thread == 0 || e.Key != 0 || e.MayChange() || e.Outcome == history.Failed
		if opensCall(e.Kind) && (e.Kind != history.Consumed || c.opening == 0) { // a batch goes by its first message
			c.opening, c.signature = history.Seq(i), r.sign(e, 0)
		} else if e.Kind == history.Consumed {
			c.signature = r.sign(&h.Events[c.opening], inBatch)
		}
	}
	for i := range h.Events {
		if e := &h.Events[i]; isStep(e.Kind) && r.calls[e.Thread].busy {
			r.steps = append(r.steps, Step{history.Seq(i), r.sign(e, r.calls[e.Thread].signature)})
		}
	}
	return r.steps
}

// inBatch sets the steps of a batch apart from those of a message that comes alone.
const inBatch Signature = 1

func opensCall(kind history.Kind) bool {
	return kind == history.Request || kind == history.Check || kind == history.Consumed || kind == history.Job
}

// isStep leaves out the plan's own events, housekeeping, and what only repeats another event.
func isStep(kind history.Kind) bool {
	switch kind {
	case history.Begin, history.Start, history.Fault, history.Heal, history.Print, history.Scan, history.ScanPhase, history.OpStored,
		history.Registered, history.Unregistered, history.Recovered, history.Assigned, history.Pulled, history.RowRead, history.RowWrite,
		history.Owed, history.Locked, history.Skipped, history.Abandoned, history.ShutDown:
		return false
	default:
		return kind.Source() != history.FromFinalTruth
	}
}

// sign leaves out what only contention decides: whether a statement waited, or read a stale row.
func (r *Reader) sign(e *history.Event, within Signature) Signature {
	outcome := e.Outcome
	if outcome == history.Stale {
		outcome = history.OK
	}
	s := within.With(uint64(e.Kind)<<8 | uint64(outcome)).With(uint64(e.ErrorCode()))
	actor := e.Actor
	if e.Kind.Source() == history.FromBroker { // chance decides which one it is
		actor, _ = r.h.Lookup(r.h.Facts.Brokers[0])
	}
	s = s.With(r.word(actor, 0, 0)).With(r.word(e.Item().Key, 0, 0))
	for _, name := range [...]history.Name{e.Topic, e.Group, e.Name(), e.Statement(), r.h.TagOf(e)} {
		s = s.With(r.word(name, e.Key, constantDigits))
	}
	if e.Kind == history.Request {
		s = s.With(uint64(e.Index()))
	}
	return s.With(uint64(min(e.Rows(), 1))<<16 | uint64(e.Flags()&^history.Waited))
}

// With is the signature of s and then n.
func (s Signature) With(n uint64) Signature { return Signature(sim.Scramble(uint64(s) ^ n)) }

// A number of up to constantDigits is taken for a constant, such as a status, and a longer one for a time or an id.
const constantDigits = 2

// word hashes a text without the key, and without its numbers of more than so many digits.
func (r *Reader) word(name, key history.Name, digits int) uint64 {
	if r.words[name] != 0 {
		return r.words[name]
	}
	text, sum := r.h.Text(name), fnv.New64a()
	if key != 0 {
		text = strings.ReplaceAll(text, r.h.Text(key), "")
	}
	for text != "" {
		letters := strings.TrimLeft(text, "0123456789")
		if len(text)-len(letters) > digits {
			text = letters
		}
		end := len(text)
		if next := strings.IndexAny(letters, "0123456789"); next >= 0 {
			end -= len(letters) - next
		}
		sum.Write([]byte(text[:end]))
		text = text[end:]
	}
	r.words[name] = sum.Sum64()
	return r.words[name]
}

// Course is the same for runs that take the same steps at about the same times, and
// whose last faults come at the same place. Nothing further can tell those apart.
func (r *Reader) Course() (course Signature) {
	var before time.Duration
	fault := r.lastFault()
	for _, step := range r.steps {
		e := &r.h.Events[step.Seq]
		course = course.With(uint64(step.Signature)).With(uint64(bits.Len64(uint64((e.At - before) / time.Second))))
		before = e.At
		if step.Seq > fault {
			course = course.With(1)
		}
	}
	return course
}

// lastFault is where the plan's last fault first fired. It is 0 if the scenario has scripted
// that one or it only moves a request, and the end of the run if it never fired.
func (r *Reader) lastFault() history.Seq {
	last := len(r.plan.Faults) - 1
	if last < 0 || !r.plan.Faults[last].Drawn || r.plan.Faults[last].Do == faults.LateRequest {
		return 0
	}
	for i := range r.h.Events {
		if e := &r.h.Events[i]; e.Kind == history.Fault && e.Index() == last {
			return history.Seq(i)
		}
	}
	return r.h.Last()
}
