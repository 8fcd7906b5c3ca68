package jvm

import (
	"cmp"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

// program is the test's scenario on one date.
type program struct {
	guest.Program
	*host
}

func (p *program) newSimulator(s *scenarios.Scenario) search.Simulator {
	made := &simulator{program: p, spec: s.Spec}
	made.cluster = cluster.New(s.Spec, &made.current)
	return made
}

// simulator is a search.Restorer: the JVM keeps each context from run to run, and puts its state back.
type simulator struct {
	*program
	spec    *app.Spec // the program's, perhaps with other settings
	cluster *cluster.Cluster
	current struct{ app.Application } // that of whichever run is on
}

func (s *simulator) Close() { s.cluster.Close() }

func (s *simulator) Run(plan *faults.Plan, o cluster.Options) (*history.History, error) {
	return s.simulate(plan, o, s.afresh)
}

func (s *simulator) RunAfresh(plan *faults.Plan, o cluster.Options) (*history.History, error) {
	return s.simulate(plan, o, true)
}

func (s *simulator) Leak() string {
	return "Something outlives a kill or a run that should not, such as a cache inside a framework, or the order of a HashMap depends on " +
		"keys that have no hashCode. Turn that cache off, or call Simulation.freshContexts, which is slow."
}

func (s *simulator) simulate(plan *faults.Plan, o cluster.Options, afresh bool) (*history.History, error) {
	r := newRun(s.program, s.spec, plan.Seed)
	s.current.Application, o.Guest = r, r
	r.outbox = beginRun.frame().number(s.spec.Date.UnixMilli()).number(int64(r.rand.Uint64())).flag(o.Explain || s.DryRun != nil).flag(afresh)
	h, err := s.cluster.Run(plan, o)
	if err == nil {
		err = r.hang()
	}
	return h, cmp.Or(err, r.end())
}
