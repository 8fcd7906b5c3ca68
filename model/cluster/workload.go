package cluster

import (
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

// request is one key of one load.
type request struct {
	load, index int
}

func (r *Run) startWorkload() {
	var only map[string]bool
	if len(r.plan.Only) > 0 {
		only = make(map[string]bool, len(r.plan.Only))
		for _, key := range r.plan.Only {
			only[key] = true
		}
	}
	for load := range r.cluster.Spec.Workload {
		r.startLoad(load, only)
	}
	r.Extend(r.cluster.Spec.LastRequest())
}

// startLoad keeps one timer going, for the load's next request.
func (r *Run) startLoad(n int, only map[string]bool) {
	load, index := &r.cluster.Spec.Workload[n], -1
	var arrive func()
	schedule := func() {
		for index++; index < len(load.Keys); index++ {
			if only == nil || only[load.Keys[index]] {
				r.After(load.At(index)-r.Now(), arrive)
				return
			}
		}
	}
	arrive = func() {
		r.deliver(request{n, index})
		schedule()
	}
	schedule()
}

// deliver is the load balancer. Request i goes to instance i, or the next that is ready.
func (r *Run) deliver(req request) {
	load := &r.cluster.Spec.Workload[req.load]
	s, key := r.services[load.Service], r.History.Intern(load.Keys[req.index])
	r.truth.requested(key)
	if !s.opened {
		s.early = append(s.early, req)
		return
	}
	for i := range s.instances {
		if p := s.instances[(req.index+i)%len(s.instances)].process; p != nil && p.requests != nil {
			p.requests.Submit(req)
			return
		}
	}
	actor := r.History.Intern(s.Name)
	refused := r.Record(history.Event{Kind: history.Request, Actor: actor, Key: key, Count: int32(req.load)})
	r.Record(history.Event{
		Kind: history.RequestDone, Actor: actor, Key: key, Ref: refused,
		Outcome: history.Failed, Text: r.History.Intern("no instance is up"),
	})
}

func (p *process) handle(task *sim.Task, req request) {
	if task.Proceed() != nil {
		return
	}
	key := p.run.cluster.Spec.Workload[req.load].Keys[req.index]
	t := p.wrap(p.node.NewThread(task, p.node.Intern(key)))
	began := t.Record(history.Event{Kind: history.Request, Count: int32(req.load)})
	if t.Proceed() != nil {
		return
	}
	err := p.run.screen(p.app.Request(t, req.load, key))
	if err == nil {
		t.Where = nil
	}
	t.Record(history.Event{Kind: history.RequestDone, Ref: began, Outcome: outcomeOf(err), Text: t.Failure(err)})
}
