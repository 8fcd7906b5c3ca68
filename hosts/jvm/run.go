package jvm

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/sim"
)

// run is the application, and the guest, of one run.
type run struct {
	*program
	guest.GroundTruth
	cluster *cluster.Run
	rand    sim.Rand
	brokers []string // each brokerName

	outbox frames // what goes ahead of the next command
	wakes  sim.Queue[wake]
	remote *process
	alive  []*process
	boots  int
	scopes []*scope
	calls  int
	// serving is the call of the JVM's last turn. If it is answered with no wait, its thread keeps its turn.
	serving   *call
	immediate frames
	callers   map[app.ProcedureID]*scope
	alarms    map[int]bool   // those that are still wanted
	leases    map[int]*lease // by the JVM's numbers
	ended     bool
}

// wake is a command for a process, which makes one of its threads run.
type wake struct {
	process *process
	frame   frames
}

func newRun(p *program, spec *app.Spec, seed uint64) *run {
	r := &run{
		program: p, GroundTruth: guest.GroundTruth{Definition: &p.definition, Spec: spec},
		rand: sim.NewRand(seed, "application"), alarms: map[int]bool{}, leases: map[int]*lease{}, callers: map[app.ProcedureID]*scope{},
	}
	for _, group := range spec.Layout().Groups {
		r.brokers = append(r.brokers, group.Name)
	}
	r.remote = newProcess(r, -1)
	return r
}

// RunUntil is that of a cluster.Guest.
func (r *run) RunUntil(c *cluster.Run, limit time.Duration) {
	if r.cluster == nil {
		r.cluster = c
		r.tell(nil)
	}
	for c.Err == nil {
		if r.wakes.Len() == 0 {
			if !c.Step(limit) {
				return
			}
		} else if w := r.wakes.Pop(); !w.process.dead() {
			r.deliver(w)
		}
	}
}

// deliver follows a process from its first frame on, which is its boot.
func (r *run) deliver(w wake) {
	if p := w.process; !p.known && p.spec != nil {
		p.known, p.skew = true, p.life.Skew()
		r.alive, w.frame = append(r.alive, p), append(w.frame, p.clockFrame()...)
	}
	r.tell(w.frame)
}

func (p *process) clockFrame() frames { return skewClock.frame().index(p.id).number(int64(p.skew)) }

// tell gives the JVM turns until all its threads are blocked.
func (r *run) tell(f frames) {
	for more := true; more && (r.cluster.Err == nil || r.ended); f, r.immediate = r.immediate, nil {
		r.noteMachines()
		r.outbox = append(r.outbox, f...)
		t, busy, err := r.link.exchange(int64(r.cluster.Now()), r.outbox)
		if r.outbox = r.outbox[:0]; err != nil {
			r.cluster.Abort(err)
			return
		}
		for len(t) > 0 {
			r.serve(&t)
		}
		more, r.serving = busy || r.immediate != nil, nil
	}
}

// noteMachines tells of each kill and each moved clock before any more code runs.
func (r *run) noteMachines() {
	r.alive = slices.DeleteFunc(r.alive, func(p *process) bool {
		if p.dead() {
			r.outbox = append(r.outbox, kill.frame().index(p.id)...)
		} else if skew := p.life.Skew(); skew != p.skew {
			p.skew = skew
			r.outbox = append(r.outbox, p.clockFrame()...)
		}
		return p.dead()
	})
}

// end kills what is left, and waits for its threads to unwind.
func (r *run) end() error {
	if r.cluster == nil {
		return nil
	}
	r.ended, r.alive, r.immediate = true, nil, nil
	r.affinity.chooseDuring(func() { r.tell(endRun.frame()) })
	return r.link.broken
}

func (r *run) serve(t *turn) {
	switch kind := r.next(t); kind {
	case nothing:
	case finish:
		r.scopes[t.index()].finish(t)
	case refuse:
		r.refuse(r.scopes[t.index()].process, t.position(), t.text())
	case exit:
		if s, why := r.scopes[t.index()], t.text(); !s.process.dead() {
			s.process.exit(s, why)
		}
	case use:
		s, where := r.scopes[t.index()], t.position()
		if !r.Use(app.Dependencies{Redis: t.flag(), Calls: t.flag()}) {
			r.refuse(s.process, where, "a run with no faults did not show that this is used: make its client at boot, so that its faults can be planned")
		}
	case expectWork:
		r.scopes[t.index()].expectWork(time.Duration(t.number()))
	case setAlarm:
		r.setAlarm(t.index(), r.scopes[t.index()], time.Duration(t.number()))
	case cancelAlarm:
		delete(r.alarms, t.index())
	case takeConnection:
		r.take(r.scopes[t.index()].process.newLease(t))
	case releaseConnection:
		r.release(t.index(), t.index())
	case closeConnection:
		r.close(t.index())
	case tellMySQL:
		if err := r.connections[t.index()].ServeForeseen(); err != nil {
			r.cluster.Abort(err)
		}
	default:
		r.begin(kind, t)
	}
}

// refuse ends the run with a mistake. One with no line of its own is its service's.
func (r *run) refuse(p *process, where guest.Position, cause string) {
	if where.File == "" && p.spec != nil {
		where = r.definition.ServiceAt(p.spec.Name)
	}
	if !p.dead() {
		r.cluster.Abort(where.Mistake("%s", cause))
	}
}

func (r *run) Boot(service int) app.Instance { return newProcess(r, service) }

// RunAtomic is never called: Java code sends its scripts as Lua.
func (r *run) RunAtomic(app.RedisServer, app.ProcedureID) error {
	panic("jvm: a Java service has no atomic procedures")
}

// hang blames the call into the application that has been blocked for longest, if that is half
// the time to settle. It passes over requests in a dry run: they may wait for a consumer.
func (r *run) hang() error {
	var first *scope
	for _, s := range r.scopes {
		if s.stuck && !s.sending && slices.Contains(r.alive, s.process) && (first == nil || s.active < first.active) {
			first = s
		}
	}
	if first == nil || r.DryRun.AllBooted() || r.cluster.Now()-first.active < r.Spec.Settle/2 {
		return nil
	}
	t, _, err := r.link.exchange(int64(r.cluster.Now()), locate.frame().index(first.id))
	if err != nil {
		return err
	}
	r.next(&t)
	return cmp.Or(t.position(), first.where).Mistake("this has been blocked for %v of virtual time, and nothing will wake it: "+
		"does it wait for a lock that was never released, or for a future that nobody completes?", (r.cluster.Now() - first.active).Round(time.Minute))
}
