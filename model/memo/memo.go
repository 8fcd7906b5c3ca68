// Package memo spares a pure application the work that it has done before. A sweep makes the same
// calls in run after run, and they mostly get the same answers. So what a call does is kept as a
// tree of steps, with a branch for each answer, and is done again from there without the application.
// At an answer that has no branch, the application makes the call after all: it is given the answers
// so far, with no effect on the world, and goes on from there.
//
// A run's history is the same with it and without.
package memo

import (
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// Application stands in front of another, and belongs to one goroutine.
type Application struct {
	app.Application
	// Off has every call go straight to the application, which alone knows its lines.
	Off bool

	pure    app.Memoizable
	reached []bool

	services []service

	room      int               // in bytes, for further steps
	texts     map[string]string // one copy of each that the steps hold
	tolerance int               // the greatest deficit of a routine that is still looked up
	calls     []*call
	idle      []*runner
	stock     reuse.Stock
}

// service has the routines of one, by the indexes of the Spec. A deploy may give any load to it.
type service struct{ requests, checks, consumers, jobs, owed, effects []routine }

const (
	// capacity is enough for some thousands of orders. Those that come later are not kept.
	capacity = 16 << 20
	// A routine misses with each order at first, and then with each rare answer.
	deficitPerRequest = 30
	furtherDeficit    = 5000
)

// New returns an Application that is Off for good, unless the application is pure.
func New(spec *app.Spec, application app.Application) *Application {
	a := &Application{Application: application, room: capacity, texts: map[string]string{}, tolerance: furtherDeficit + deficitPerRequest*spec.Requests()}
	if pure, is := application.(app.Memoizable); is && pure.IsPure() {
		a.pure, a.reached = pure, pure.Reached()
	}
	for i := range spec.Services {
		a.services = append(a.services, a.newService(i, &spec.Services[i], spec.Workload))
	}
	return a
}

func (a *Application) newService(index int, spec *app.Service, workload []app.Load) service {
	return service{
		requests:  routines(workload, func(n int, in arguments) result { return result{err: in.instance.Request(in.thread, n, in.key)} }),
		checks:    routines(spec.Producers, func(n int, in arguments) result { return verdict(in.instance.Check(in.thread, n, in.message)) }),
		consumers: routines(spec.Consumers, func(n int, in arguments) result { return verdict(in.instance.Consume(in.thread, n, in.message)) }),
		jobs:      routines(spec.Jobs, func(n int, in arguments) result { return result{err: in.instance.Job(in.thread, n)} }),
		owed: routines(spec.Consumers, func(n int, in arguments) (r result) {
			r.Due, r.err = a.Application.Owed(in.truth, index, n, in.key)
			return r
		}),
		effects: routines(spec.Consumers, func(n int, in arguments) result {
			return result{err: a.Application.Effects(in.truth, index, n, in.key, in.count)}
		}),
	}
}

// Forget makes it an app.Reusing.
func (a *Application) Forget() {
	if reusing, is := a.Application.(app.Reusing); is {
		reusing.Forget()
	}
	a.stock.Reset()
}

// Close ends its coroutines. No call may be under way.
func (a *Application) Close() {
	for _, r := range a.idle {
		r.stop()
	}
	a.idle = nil
}

// Boot is that of an app.Application.
func (a *Application) Boot(service int) app.Instance {
	booted := a.Application.Boot(service)
	if a.pure == nil {
		return booted
	}
	return &instance{booted, a, &a.services[service]}
}

// Owed is that of an app.Application.
func (a *Application) Owed(truth app.Truth, service, consumer int, key string) (app.Due, error) {
	r := a.call(&a.services[service].owed[consumer], &arguments{truth: truth, key: key})
	return r.Due, r.err
}

// Effects is that of an app.Application.
func (a *Application) Effects(truth app.Truth, service, consumer int, key string, count func(name string, n int)) error {
	return a.call(&a.services[service].effects[consumer], &arguments{truth: truth, key: key, count: count}).err
}

type instance struct {
	app.Instance
	memo    *Application
	service *service
}

func (i *instance) Request(t app.Thread, load int, key string) error {
	return i.memo.call(&i.service.requests[load], &arguments{instance: i.Instance, thread: t, key: key}).err
}

func (i *instance) Job(t app.Thread, job int) error {
	return i.memo.call(&i.service.jobs[job], &arguments{instance: i.Instance, thread: t}).err
}

func (i *instance) Check(t app.Thread, producer int, m *app.Message) (history.Outcome, error) {
	return i.listen(&i.service.checks[producer], t, m)
}

func (i *instance) Consume(t app.Thread, consumer int, m *app.Message) (history.Outcome, error) {
	if m.Context != nil { // the listener may write to it
		return i.Instance.Consume(t, consumer, m)
	}
	return i.listen(&i.service.consumers[consumer], t, m)
}

func (i *instance) listen(listener *routine, t app.Thread, m *app.Message) (history.Outcome, error) {
	r := i.memo.call(listener, &arguments{instance: i.Instance, thread: t, key: m.Key, message: m})
	return r.Outcome, r.err
}
