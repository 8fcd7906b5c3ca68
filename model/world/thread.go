package world

import (
	"time"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

// Thread is a task on which a process calls into the application once.
type Thread struct {
	*sim.Task
	Node *Node
	Origin
	// Where finds the application's current line, or is nil.
	Where app.Locator
}

// Origin is on whose behalf something happens. It is a value, since work may
// outlive the thread that asked for it.
type Origin struct {
	Actor    history.Name
	ID       int32
	Key      history.Name
	Local    history.Seq // the local transaction that is under way
	Consumed history.Seq // the delivery that is being handled
}

var threadKind = reuse.NewKind[Thread]()

// NewThread numbers a call into the application about key.
func (n *Node) NewThread(task *sim.Task, key history.Name) *Thread {
	n.World.threads++
	t := threadKind.New(n.World.Stock)
	t.Task, t.Node, t.Actor, t.ID, t.Key = task, n, n.Name, n.World.threads, key
	return t
}

// Record adds an event of this thread, with its key unless e has another.
func (t *Thread) Record(e history.Event) history.Seq { return t.Add(&e) }

// Add is Record for an event that was built in place.
func (t *Thread) Add(e *history.Event) history.Seq {
	if t.Node.Dead() {
		return 0
	}
	w := t.Node.World
	seq := w.RecordFor(t.Node.Name, &t.Origin, e)
	if w.Explain && t.Where != nil {
		w.History.Notes[seq] = t.Note()
	}
	return seq
}

// Note says where the application is.
func (t *Thread) Note() history.Note {
	var note history.Note
	if t.Where != nil {
		note.File, note.Line = t.Where.Position()
	}
	return note
}

// Failure is the name of err's text, or none for nil.
func (t *Thread) Failure(err error) history.Name {
	if err == nil {
		return 0
	}
	return t.Node.Intern(err.Error())
}

// Stall comes before each step of the application, and lets it be held up there.
func (t *Thread) Stall() error {
	if by, stalls := t.HitsFor(ThreadStalls); stalls {
		return t.Sleep(by)
	}
	return t.Proceed()
}

// Hits reports whether the failpoint fires for this thread now.
func (t *Thread) Hits(m Failpoint) bool {
	_, hits := t.HitsFor(m)
	return hits
}

// HitsFor is Hits for a failpoint that has a length.
func (t *Thread) HitsFor(m Failpoint) (time.Duration, bool) {
	if w := t.Node.World; w.armed(m) {
		return w.FiresFor(m, t.Origin)
	}
	return 0, false
}
