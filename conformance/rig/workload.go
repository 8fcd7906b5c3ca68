package rig

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// requestThreads is how many requests a process handles at once, as in Tomcat and in the simulator.
const requestThreads = 200

func (r *run) schedule(load int) {
	l := &r.spec.Workload[load]
	for i, key := range l.Keys {
		if len(r.plan.Only) == 0 || slices.Contains(r.plan.Only, key) {
			r.after(l.At(i)-r.now(), func() { r.deliver(load, i) })
		}
	}
}

// deliver gives request i to instance i, or the next that is ready. Requests wait for a service's first start.
func (r *run) deliver(load, i int) {
	l := &r.spec.Workload[load]
	service, key := &r.spec.Services[l.Service], l.Keys[i]
	r.keys[key] = true
	for !r.opened[service] {
		r.waiting(func() { time.Sleep(pollEvery) })
	}
	first := slices.IndexFunc(r.instances, func(in *instance) bool { return in.service == service })
	for next := range service.Instances {
		if p := r.instances[first+(i+next)%service.Instances].current; p != nil && p.serving {
			r.request(p, load, key)
			return
		}
	}
	refused := history.Event{Kind: history.Request, Actor: r.name(service.Name), Key: r.name(key)}
	refused.Ref, refused.Kind = r.add(refused), history.RequestDone
	refused.Outcome, refused.Text = history.Failed, r.name("no instance is up")
	r.add(refused)
}

func (r *run) request(p *process, load int, key string) {
	r.waiting(func() { p.requests <- struct{}{} })
	defer func() { <-p.requests }()
	t := r.newThread(p, key)
	if t.alive() != nil {
		return
	}
	request := t.add(history.Event{Kind: history.Request})
	if err := p.app.Request(t, load, key); t.survived(err) {
		t.add(t.failedIf(history.Event{Kind: history.RequestDone, Ref: request, Outcome: history.OK}, err))
	}
}
