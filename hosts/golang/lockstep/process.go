package lockstep

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/hosts/golang/source"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
)

// mostRefusals is how many calls the code of a dead process may make as it unwinds.
const mostRefusals = 100

// Process is the goroutines of one simulated process.
type Process struct {
	loop *Loop
	ctx  context.Context
	kill context.CancelFunc
	boot *scope // its first, which stands in for goroutines that carry no label

	diedAt   atomic.Pointer[time.Time]
	refusals atomic.Int32
}

// NewProcess follows the process of t until it dies. Simulation.
func (l *Loop) NewProcess(t cluster.Proxy) *Process {
	p := &Process{loop: l}
	p.ctx, p.kill = context.WithCancel(context.Background())
	l.processes = append(l.processes, p)
	t.Branch(func(life cluster.Proxy) {
		_ = life.Park() // only a kill ends it
		l.wakes.Push(p.die)
	})
	return p
}

func (p *Process) die() {
	p.diedAt.CompareAndSwap(nil, new(time.Now()))
	p.kill()
}

// Calendar is what the bubble's clock says at that virtual time.
func (p *Process) Calendar(virtual time.Duration) time.Time { return p.loop.start.Add(virtual) }

// Context ends when the process dies.
func (p *Process) Context() context.Context { return p.ctx }

// Dead reports whether the process was killed. Goroutine.
func (p *Process) Dead() bool { return p.diedAt.Load() != nil }

// Admit returns app.ErrKilled to the code of a dead process. If that code goes on
// trying, it ends the goroutine, so its caller must hold no lock. Goroutine.
func (p *Process) Admit() error {
	died := p.diedAt.Load()
	if died == nil {
		return nil
	}
	if p.refusals.Add(1) > mostRefusals || !time.Now().Equal(*died) {
		runtime.Goexit()
	}
	return app.ErrKilled
}

// Refuse ends the run with a mistake at the caller's line, and returns it. Goroutine.
func (p *Process) Refuse(format string, args ...any) error {
	return p.Blame(source.Caller().Mistake(format, args...))
}

// Blame ends the run with a mistake, unless the process is dead, and returns it. Goroutine.
func (p *Process) Blame(mistake *app.Mistake) error {
	if !p.Dead() {
		p.loop.fail(mistake)
	}
	return mistake
}

// Remote runs callee in the remote service, subject to the faults of a call. It may
// run after Remote has returned. Goroutine.
func (p *Process) Remote(ctx context.Context, name string, callee func() error) error {
	if err := p.Admit(); err != nil {
		return err
	}
	return p.Do(Call{Context: ctx, About: name, Serve: func(t *ActiveCall) error {
		return t.Call(p.loop.standIns.Add(name, callee))
	}})
}

// DropRemote is that of an app.Application. Simulation.
func (l *Loop) DropRemote(id app.ProcedureID) { l.standIns.Take(id) }

// RunRemote is that of an app.Application. Simulation.
func (l *Loop) RunRemote(t cluster.Proxy, id app.ProcedureID) error {
	if l.remote == nil {
		l.remote = l.NewProcess(t)
	}
	err := l.remote.Enter(t, "", l.standIns.Take(id))
	if crash, is := errors.AsType[*Panic](err); is {
		return crash.Where.Mistake("the stand-in for a remote service panicked: %v", crash.Value)
	}
	return err
}
