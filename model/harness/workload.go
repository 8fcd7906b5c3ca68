package harness

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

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
	if len(h.Only) > 0 && !slices.Equal(h.Only, h.chosen.keys) {
		h.choose()
	}
	for load := range h.spec.Workload {
		h.startLoad(load)
	}
}

// chosen has, for each load, the indexes of the requests for some keys. Thousands of runs in a row have the same.
type chosen struct {
	keys    []string
	indexes [][]int
}

func (h *Harness) choose() {
	h.chosen = chosen{slices.Clone(h.Only), make([][]int, len(h.spec.Workload))}
	wanted := make(map[string]bool, len(h.Only))
	for _, key := range h.Only {
		wanted[key] = true
	}
	for n := range h.spec.Workload {
		for i, key := range h.spec.Workload[n].Keys {
			if wanted[key] {
				h.chosen.indexes[n] = append(h.chosen.indexes[n], i)
			}
		}
	}
}

// startLoad keeps one timer going, for the load's next request.
func (h *Harness) startLoad(n int) {
	load := &h.spec.Workload[n]
	count, indexOf := len(load.Keys), func(i int) int { return i }
	if len(h.Only) > 0 {
		indexes := h.chosen.indexes[n]
		count, indexOf = len(indexes), func(i int) int { return indexes[i] }
	}
	if count == 0 {
		return
	}
	next := 0
	var arrive func()
	schedule := func() { h.System.After(load.At(indexOf(next))-h.System.Now(), arrive) }
	arrive = func() {
		h.arrive(Request{n, load.Keys[indexOf(next)], indexOf(next)})
		if next++; next < count {
			schedule()
		}
	}
	schedule()
	h.Extend(load.At(indexOf(count - 1)))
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
