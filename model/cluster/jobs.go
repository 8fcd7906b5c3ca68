package cluster

import (
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

// restlessRuns is how many runs a job gets to stop changing things once all else
// is over. One that takes a lock or writes a heartbeat never does.
const restlessRuns = 20

// jobState is what one instance's job has done since the cluster became calm.
type jobState struct {
	runs    int
	quiet   bool // its last run changed nothing
	version uint64
}

func (j *jobState) finished(version uint64) bool {
	return j.quiet && j.version == version || j.runs >= restlessRuns
}

func (p *process) scheduleJob(n int) {
	r, spec, state := p.run, &p.instance.service.Jobs[n], &p.instance.jobs[n]
	name := p.node.Intern(spec.Name)
	var start func()
	run := func(task *sim.Task) {
		calm, before := r.calm, r.version()
		t := p.wrap(p.node.NewThread(task, 0))
		if t.Record(history.Event{Kind: history.Job, Text: name}); t.Proceed() != nil {
			return
		}
		t.reportFailure(p.app.Job(t, n))
		if calm && r.calm {
			*state = jobState{runs: state.runs + 1, quiet: r.version() == before, version: before}
		}
		p.node.After(spec.Every, start)
	}
	start = func() { p.node.Go(run) }
	p.node.After(p.node.Host.Trip(spec.Every), start) // jitter takes the instances out of step
}
