package harness

import "github.com/rmqsim/rmqsim/model/history"

// RequestThreads is how many requests an instance handles at once, as in Tomcat.
const RequestThreads = 200

// Request is one key of one load.
type Request struct {
	Load  int
	Key   string
	index int
}

// Event is that of an instance taking r up.
func (r Request) Event() history.Event { return history.Event{Kind: history.Request}.WithIndex(r.Load) }

// workload has, for each service, the requests that wait for its first instance to be ready.
type workload struct {
	opened []bool
	early  [][]Request
	late   []*lateKey
}

func (h *Harness) startWorkload() {
	h.workload = workload{opened: make([]bool, len(h.spec.Services)), early: make([][]Request, len(h.spec.Services))}
	var only map[string]bool
	if len(h.Only) > 0 {
		only = make(map[string]bool, len(h.Only))
		for _, key := range h.Only {
			only[key] = true
		}
	}
	for load := range h.spec.Workload {
		h.startLoad(load, only)
	}
	h.Extend(h.spec.LastRequest())
}

// startLoad keeps one timer going, for the load's next request.
func (h *Harness) startLoad(n int, only map[string]bool) {
	load, index := &h.spec.Workload[n], -1
	var arrive func()
	schedule := func() {
		for index++; index < len(load.Keys); index++ {
			if only == nil || only[load.Keys[index]] {
				h.System.After(load.At(index)-h.System.Now(), arrive)
				return
			}
		}
	}
	arrive = func() {
		h.arrive(Request{n, load.Keys[index], index})
		schedule()
	}
	schedule()
}

// Ready says that an instance of the service takes requests.
func (h *Harness) Ready(service int) {
	early := h.early[service]
	h.opened[service], h.early[service] = true, nil
	for _, request := range early {
		h.deliver(request)
	}
}

// deliver is the load balancer. Request i goes to instance i, or the next that is ready.
func (h *Harness) deliver(r Request) {
	n, key := h.spec.Workload[r.Load].Service, h.History.Intern(r.Key)
	h.keys.requested.add(key)
	h.keys.add(key)
	if !h.opened[n] {
		h.early[n] = append(h.early[n], r)
		return
	}
	service := &h.spec.Services[n]
	for i := range service.Instances {
		if h.System.Submit(n, (r.index+i)%service.Instances, r) {
			return
		}
	}
	refused := r.Event()
	refused.Actor, refused.Key = h.History.Intern(service.Name), key
	h.System.Record(history.Event{
		Kind: history.RequestDone, Actor: refused.Actor, Key: key, Cause: h.System.Record(refused), Outcome: history.Failed,
	}.WithText(h.History.Intern("no instance is up")))
}
