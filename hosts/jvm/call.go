package jvm

import (
	"fmt"
	"time"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
)

// mostCalls bounds a run whose code polls with no pause.
const mostCalls = 2_000_000

// status is the first field of a reply, in the order of Reply.java.
type status int64

const (
	ok status = iota
	failed
	timedOut
	threw    // the remote service's own code did
	executes // the listener of a transactional send is to run, and another reply follows
	refused  // the test has a mistake, at the line that waits
)

// call is work that a Java thread waits for.
type call struct {
	*process
	id    int
	scope *scope
	where guest.Position
}

// begin serves the call that ends a turn.
func (r *run) begin(kind report, t *turn) {
	c := &call{id: t.index(), scope: r.scopes[t.index()], where: t.position()}
	c.process, r.serving = c.scope.process, c
	switch kind {
	case startProducer:
		c.startProducer(t)
	case startConsumer:
		c.startConsumer(t)
	case send:
		c.send(t)
	case listQueues:
		c.listQueues(c.clients[t.index()], t.text())
	case acquireConnection:
		c.acquire(c.newLease(t), time.Duration(t.number()))
	case connectMySQL:
		c.connect(t.index())
	case callMySQL:
		c.callMySQL(t)
	case callRedis:
		c.callRedis(t.index(), t.index(), t.bytes())
	case callRemote:
		c.callRemote(app.Procedure{Service: t.text(), Name: t.text(), ID: app.ProcedureID(t.number())})
	default:
		panic(fmt.Sprint("jvm: unknown frame ", kind))
	}
}

// branch runs work on a thread of the simulation, under the name of the call's scope.
func (c *call) branch(work func(cluster.Proxy)) {
	r, s := c.run, c.scope
	if c.dead() {
		return
	}
	if r.calls++; r.calls > mostCalls {
		c.refuse("one run has made over %d calls, the last of them here: does this loop lack a pause?", mostCalls)
		return
	}
	if s.running {
		s.active, s.where = r.cluster.Now(), c.where
	} else if r.DryRun != nil {
		if err := r.DryRun.NoteBackground(c.where, s.active, r.cluster.Now()); err != nil {
			r.cluster.Abort(err)
		}
	}
	s.thread.Branch(func(t cluster.Proxy) {
		t.Locate(&c.where)
		work(t)
	})
}

// refuse leaves it to the JVM to find the line, in a run where calls do not say theirs.
func (c *call) refuse(format string, args ...any) {
	if c.where.File == "" {
		c.fail(refused, fmt.Errorf(format, args...))
		return
	}
	c.run.refuse(c.process, c.where, fmt.Sprintf(format, args...))
}

func replyTo(id int, immediate bool, s status, fields frames) frames {
	return make(frames, 0, 40+len(fields)).number(int64(reply)).index(id).flag(immediate).number(int64(s)).bytes(fields)
}

func (c *call) reply(s status, fields frames) {
	switch r := c.run; {
	case c.dead():
	case r.serving == c:
		r.immediate = replyTo(c.id, true, s, fields)
	default:
		r.wakes.Push(wake{c.process, replyTo(c.id, false, s, fields)})
	}
}

func (c *call) fail(s status, err error) { c.reply(s, frames(nil).text(err.Error())) }

// setAlarm wakes a thread after d, or once its process is no longer paused.
func (r *run) setAlarm(id int, s *scope, d time.Duration) {
	if s.process.dead() {
		return
	}
	r.alarms[id] = true
	s.thread.After(d, func() {
		if r.alarms[id] {
			delete(r.alarms, id)
			r.wakes.Push(wake{s.process, replyTo(id, false, timedOut, nil)})
		}
	})
}
