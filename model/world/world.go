// Package world is what all parts of the model share in one run: the clock, the
// history that they write, and the failpoints that they ask about.
package world

import (
	"fmt"
	"time"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/sim"
)

// MaxEvents is the most events that one run may record.
const MaxEvents = 16_000_000

// LimitError says that a run went past its limit of events.
type LimitError struct {
	At     time.Duration
	Events history.Seq
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the run reached the limit of %d events after %s of virtual time", e.Events, e.At)
}

// Latencies is how long things take when nothing is wrong.
type Latencies struct {
	Network  time.Duration // one way between a client, the broker and the NameServer
	SQL      time.Duration // one way to MySQL or Redis
	Call     time.Duration // one way to a remote service
	Flush    time.Duration // forcing the commit log to disk
	Dispatch time.Duration // from an append until it is indexed
}

// World is one run.
type World struct {
	*sim.Sim
	History *history.History
	Profile settings.BrokerProfile
	// Stock, which may be nil, has memory that the next run takes over.
	Stock *reuse.Stock
	Latencies
	// Explain asks for notes on the events.
	Explain bool
	// EventLimit, if not 0, is a lower limit than MaxEvents.
	EventLimit history.Seq
	Failpoints
	// Err is why the run was aborted.
	Err error

	watchers [history.KindCount][]func(history.Seq)
	threads  int32
}

// Watch calls fn with each event of that kind, as it is recorded. fn may kill or
// pause any process, even the one that is recording.
func (w *World) Watch(kind history.Kind, fn func(history.Seq)) {
	w.watchers[kind] = append(w.watchers[kind], fn)
}

// Record adds e to the history, at the present time.
func (w *World) Record(e history.Event) history.Seq { return w.add(&e, e.Actor, e.Thread, 0) }

// add records e with its time and its origin, and tells its watchers. A key of its own stands.
func (w *World) add(e *history.Event, actor history.Name, thread int32, key history.Name) history.Seq {
	if e.Key != 0 {
		key = e.Key
	}
	added := w.History.Append(e)
	added.At, added.Actor, added.Thread, added.Key = w.Now(), actor, thread, key
	seq := w.History.Last()
	if seq == MaxEvents || seq == w.EventLimit || len(w.watchers[e.Kind]) > 0 {
		w.announce(e.Kind, seq)
	}
	return seq
}

func (w *World) announce(kind history.Kind, seq history.Seq) {
	if seq == MaxEvents || seq == w.EventLimit {
		w.Abort(&LimitError{At: w.Now(), Events: seq})
	}
	for _, watcher := range w.watchers[kind] {
		watcher(seq)
	}
}

// RecordFor adds an actor's event on behalf of a thread, which may be gone, with its key unless e has another.
func (w *World) RecordFor(actor history.Name, origin *Origin, e *history.Event) history.Seq {
	return w.add(e, actor, origin.ID, origin.Key)
}

// Abort ends the run with no verdict. The first reason stands.
func (w *World) Abort(reason error) {
	if w.Err == nil {
		w.Err = reason
	}
	w.Halt()
}

// Node is a process under its name in the history.
type Node struct {
	*sim.Process
	World *World
	Name  history.Name
}

// Boot starts a process on host.
func (w *World) Boot(host *sim.Host, name history.Name) *Node {
	return &Node{Process: host.Boot(), World: w, Name: name}
}

// Record adds an event of this process. A dead process records nothing.
func (n *Node) Record(e history.Event) history.Seq { return n.Add(&e) }

// Add is Record for an event that was built in place.
func (n *Node) Add(e *history.Event) history.Seq {
	if n.Dead() {
		return 0
	}
	return n.World.add(e, n.Name, e.Thread, 0)
}

// Intern returns the name of text in this run.
func (n *Node) Intern(text string) history.Name { return n.World.History.Intern(text) }

// Text is the inverse of Intern.
func (n *Node) Text(name history.Name) string { return n.World.History.Text(name) }

// Millis is the host's clock as Java reads it, in whole milliseconds.
func (n *Node) Millis() time.Duration { return n.Clock().Truncate(time.Millisecond) }
