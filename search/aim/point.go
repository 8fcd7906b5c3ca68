package aim

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

// Point is a step, and how a plan can name it.
type Point struct {
	Step
	Event *history.Event
	// Service is that of its actor, if it is an instance.
	Service string
	// Call is the event that opened the call into the application, or else history.Begin.
	Call *history.Event
	// At is a fault that fires at the event, but for its kind and lengths. Within is the same
	// for Call, and Elsewhere for a fault whose target will not be the event's service.
	At, Within, Elsewhere faults.Fault
	// Faults is how many have fired before it.
	Faults int
	// passed has how many steps of each sort the call has taken, this one included.
	passed  passed
	history *history.History
}

// passed counts what each sort of trap lets pass.
type passed struct{ steps, statements, locking, commits, commands, served, calls, sends int }

func (p *passed) count(e *history.Event) {
	switch e.Kind {
	case history.SQL:
		if p.statements++; e.Has(history.Writes | history.Locks) {
			p.locking++
		}
	case history.LocalCommit, history.DBCommit:
		if e.Rows() > 0 {
			p.commits++
		}
	case history.Redis:
		if p.commands++; e.Outcome == history.OK {
			p.served++
		}
	case history.Call:
		p.calls++
	case history.HalfSent, history.Sent:
		p.sends++
	}
	if CanStall(e) {
		p.steps++
	}
}

// CanStall reports whether a thread can be held up just before e.
func CanStall(e *history.Event) bool {
	switch e.Kind {
	case history.SQL, history.Redis, history.Call, history.LocalAnswer, history.CheckAnswer, history.ConsumeAnswer:
		return true
	default:
		return (e.Kind == history.HalfSent || e.Kind == history.Sent) && e.Attempt() == 1
	}
}

// Points lists the steps of the history last read that come after its last fault, but for
// those of the keys in skip.
func (r *Reader) Points(skip []string) []Point {
	h, chosen := r.h, r.choose(skip)
	points, passedBy := make([]Point, 0, len(chosen)), make([]passed, len(r.calls))
	for _, step := range r.steps {
		e := &h.Events[step.Seq]
		if r.serviceOf(e) != "" { // a remote service stands for something that works
			passedBy[e.Thread].count(e)
		}
		if chosen[step.Seq] {
			points = append(points, Point{
				Step: step, Event: e, Service: r.serviceOf(e), Call: &h.Events[r.calls[e.Thread].opening],
				At: r.trigger(step.Seq, true), Within: r.trigger(r.anchor(step.Seq), true), Elsewhere: r.trigger(step.Seq, false),
				Faults: faultsBefore(h, step.Seq), passed: passedBy[e.Thread], history: h,
			})
		}
	}
	return points
}

// choose thins out the steps that are alike: to the first two calls that take such a step
// and the last, and within each call, to its first two and its last.
func (r *Reader) choose(skip []string) map[history.Seq]bool {
	skipped := map[string]bool{}
	for _, key := range skip {
		skipped[key] = true
	}
	type alike struct {
		signature Signature
		thread    int32
	}
	var order []Signature
	threads, within := map[Signature][]int32{}, map[alike][]history.Seq{}
	from := r.lastFault()
	for _, step := range r.steps {
		e := &r.h.Events[step.Seq]
		if step.Seq <= from || skipped[r.h.Text(e.Key)] {
			continue
		}
		own := alike{step.Signature, e.Thread}
		if threads[own.signature] == nil {
			order = append(order, own.signature)
		}
		if within[own] == nil {
			threads[own.signature] = append(threads[own.signature], own.thread)
		}
		within[own] = append(within[own], step.Seq)
	}
	chosen := map[history.Seq]bool{}
	for _, signature := range order {
		// Where several instances set to work at once, it is the first that finds something to do.
		all := threads[signature]
		at := func(i int) time.Duration { return r.h.Events[within[alike{signature, all[i]}][0]].At }
		leader := len(all) - 1
		for leader > 0 && at(len(all)-1)-at(leader-1) < time.Second {
			leader--
		}
		for _, thread := range append(slices.Clip(firstTwoAndLast(all)), all[leader]) {
			for _, seq := range firstTwoAndLast(within[alike{signature, thread}]) {
				chosen[seq] = true
			}
		}
	}
	return chosen
}

func firstTwoAndLast[T any](all []T) []T {
	if len(all) <= 3 {
		return all
	}
	return []T{all[0], all[1], all[len(all)-1]}
}

func faultsBefore(h *history.History, seq history.Seq) (n int) {
	for i := range h.Events[:seq] {
		if h.Events[i].Kind == history.Fault {
			n++
		}
	}
	return n
}

// anchor is the event at which a trap for a step is armed. Where no event opened its call,
// it is the process's last statement before.
func (r *Reader) anchor(seq history.Seq) history.Seq {
	e := &r.h.Events[seq]
	if opening := r.calls[e.Thread].opening; opening != 0 || e.Thread == 0 {
		return opening
	}
	for seq--; seq > 0; seq-- {
		if before := &r.h.Events[seq]; before.Actor == e.Actor && (before.Kind == history.SQL && before.Key == 0 || before.Kind == history.Start) {
			break
		}
	}
	return seq
}

func (r *Reader) serviceOf(e *history.Event) string {
	service, _, isInstance := strings.Cut(r.h.Text(e.Actor), "/")
	if !isInstance || r.h.Facts.Group(service) != nil || service == history.NameServer {
		return ""
	}
	return service
}

// trigger names an event as a fault's trigger counts them: among
// those of its kind, of its key if it has one, and perhaps of its own service.
func (r *Reader) trigger(seq history.Seq, own bool) faults.Fault {
	e := &r.h.Events[seq]
	f := faults.Fault{Target: r.serviceOf(e), At: faults.Trigger{Event: e.Kind}, Key: r.h.Text(e.Key), Drawn: true}
	own = own && f.Target != "" && e.Kind.Source() != history.FromOthers
	for i := range r.h.Events[:seq+1] {
		other := &r.h.Events[i]
		if other.Kind == e.Kind && (e.Key == 0 || other.Key == e.Key) && (!own || r.serviceOf(other) == f.Target) {
			f.Nth++
		}
	}
	if f.Nth == 1 {
		f.Nth = 0
	}
	return f
}
