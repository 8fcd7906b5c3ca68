package search

import (
	"fmt"
	"math"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
)

const (
	// mostProjectedEvents leaves a tenth of the limit for what faults add.
	mostProjectedEvents = world.MaxEvents * 9 / 10
	// heapPerEvent is about how many bytes a worker needs for each event of a run that it has to trace.
	heapPerEvent = 600
)

// projectEvents is about how many events the whole workload takes, given a run of the first requests of each load.
func projectEvents(spec *app.Spec, h *history.History) int64 {
	made, loadOf := make([]int, len(spec.Workload)), map[history.Name]int{}
	requests, lastRequest := 0, time.Duration(0)
	for _, e := range h.Events {
		if e.Kind == history.Request {
			made[e.Index()]++
			requests++
			loadOf[e.Key], lastRequest = e.Index(), e.At
		}
	}
	longer := max(float64(spec.LastRequest())/float64(lastRequest+1), 1)
	more := max(float64(spec.Requests())/float64(requests+1), 1)
	var events float64
	for _, e := range h.Events {
		switch load, requested := loadOf[e.Key]; {
		case requested:
			events += float64(len(spec.Workload[load].Keys)) / float64(made[load])
		case e.Message != 0: // it goes under a key of its own
			events += more
		case e.At <= lastRequest: // jobs and the brokers' own work go on as long as requests come
			events += longer
		default:
			events++
		}
	}
	return int64(math.Round(events))
}

// heapMiB is about what one worker needs.
func (b *baseline) heapMiB() uint64 { return 1 + uint64(b.events*heapPerEvent>>20) }

// refuseTooLarge keeps a job that has been surveyed from running for minutes only to meet a limit.
func (r *Runner) refuseTooLarge(job *Job) error {
	b, requests := &job.baseline, int64(job.Scenario.Spec.Requests())
	room := int64(mostProjectedEvents)
	if r.Watchdog.HeapMiB > 0 {
		room = min(room, int64(r.Watchdog.HeapMiB<<20/heapPerEvent))
	}
	if !b.partial || b.events <= room {
		return nil
	}
	problem, remedy := fmt.Sprintf("%d events, and a run may record %d, with those of its faults", b.events, world.MaxEvents), ""
	if b.events <= mostProjectedEvents {
		problem, remedy = fmt.Sprintf("%d MiB if a run has to be explained, and the heap may have %d", b.heapMiB(), r.Watchdog.HeapMiB), ", or raise --max-heap"
	}
	return fmt.Errorf("%s: its %d requests would take about %s\nuse at most %d requests%s",
		job.Name(), requests, problem, twoDigits(requests*room/b.events), remedy)
}

// twoDigits rounds down.
func twoDigits(n int64) int64 {
	if n < 100 {
		return n
	}
	return 10 * twoDigits(n/10)
}

// cores is how many workers the job gets. Unless that is given, it is no more than the heap has room for.
func (p *pool) cores() int {
	cores := p.Runner.cores()
	if p.Workers > 0 || p.Watchdog.HeapMiB == 0 {
		return cores
	}
	return int(max(min(uint64(cores), p.Watchdog.HeapMiB/p.job.baseline.heapMiB()), 1))
}
