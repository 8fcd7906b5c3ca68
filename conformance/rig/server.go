package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rmqsim/rmqsim/conformance/stack"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// server is a NameServer, a controller or a broker, through all its lives.
type server struct {
	*machine
	ports   []int
	launch  func() (*stack.Process, error)
	broker  *broker        // nil for the others
	process *stack.Process // nil while it is down or on its way down
	serving bool
	boots   int
	pauses  int
}

// addServer returns it with its place on the stack.
func (r *run) addServer(name string, port int, keys map[string]string) (*server, stack.Server) {
	s := &server{machine: r.newMachine(name), ports: []int{port}}
	r.servers = append(r.servers, s)
	return s, stack.Server{
		Network: s.network, Home: r.home(name), Port: port,
		Settings: keys, JVM: stack.QuickStart, Log: func(line string) { r.readLog(s, line) },
	}
}

func (r *run) home(machine string) string {
	return filepath.Join(r.Scratch, strings.ReplaceAll(machine, "/", "-"))
}

// startServers starts each kind once those that it needs are up, and returns when the cluster is whole.
func (r *run) startServers() error {
	layout, all := r.spec.Layout(), ServerSettings(r.spec)
	var addresses []string
	var nameServers []*stack.Server
	for i, name := range layout.NameServers {
		s, place := r.addServer(name, stack.NameServerPort+i, all[settings.LoneNameServer])
		s.launch = func() (*stack.Process, error) { return r.RocketMQ.StartNameServer(&place) }
		addresses, nameServers = append(addresses, stack.Address(place.Port)), append(nameServers, &place)
	}
	r.nameServers = strings.Join(addresses, ";")
	if layout.Failover == settings.ControllerFailover {
		s, place := r.addServer(settings.ControllerName, stack.ControllerPort, all[settings.ControllerName])
		s.launch = func() (*stack.Process, error) { return r.RocketMQ.StartController(&place) }
	}
	stages := [3][]*server{r.servers} // those, the masters, and the slaves
	for _, group := range layout.Groups {
		for id, replica := range group.Replicas {
			stage := &stages[1+min(id, 1)]
			*stage = append(*stage, r.addBroker(group.Name, id, replica.Name, all[replica.Name]).server)
		}
	}
	for _, from := range r.servers {
		for _, to := range r.servers {
			if from != to {
				r.connect(from.machine, to, nil)
			}
		}
	}
	for _, stage := range stages {
		if err := errors.Join(r.failure, r.startTogether(stage), r.awaitRoles(stage, nameServers)); err != nil {
			return err
		}
	}
	return r.awaitSlaves()
}

func (r *run) startTogether(servers []*server) error {
	processes, errs := make([]*stack.Process, len(servers)), make([]error, len(servers))
	r.waiting(func() {
		var starting sync.WaitGroup
		for i, s := range servers {
			starting.Go(func() { processes[i], errs[i] = s.launch() })
		}
		starting.Wait()
	})
	for i, s := range servers {
		if errs[i] != nil {
			return fmt.Errorf("%s: %w", s.name, errs[i])
		}
		s.process = processes[i]
		r.setServing(s, true)
	}
	return nil
}

// awaitRoles returns when the brokers among the servers have taken up their roles, and all NameServers know it.
func (r *run) awaitRoles(servers []*server, nameServers []*stack.Server) error {
	for _, s := range servers {
		b := s.broker
		if b == nil || b.process == nil {
			continue
		}
		err := r.await(b.name+" to take up its role", func() (listed bool) {
			r.waiting(func() {
				time.Sleep(10 * pollEvery)
				listed = !slices.ContainsFunc(nameServers, func(ns *stack.Server) bool { return !ns.Lists(&b.Broker) })
			})
			return listed && b.scans == (b.ID == 0)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// await is for the steps before a run.
func (r *run) await(what string, done func() bool) error {
	const limit = 2 * time.Minute
	for giveUp := time.Now().Add(limit); !done(); r.waiting(func() { time.Sleep(pollEvery) }) {
		if time.Now().After(giveUp) {
			return fmt.Errorf("waited %v in vain for %s", limit, what)
		}
	}
	return nil
}

func (s *server) event(r *run, e history.Event) history.Seq {
	e.Actor = r.name(s.name)
	return r.Record(e)
}

func (r *run) serverStarted(s *server) {
	s.boots++
	if s.broker != nil || s.boots > 1 {
		s.event(r, history.Event{Kind: history.Start}.WithAttempt(s.boots))
	}
	if s.broker != nil {
		r.brokerStarted(s.broker)
	}
}

// endServer kills a server or has it stop, and starts it again once it has been down for so long.
func (r *run) endServer(s *server, how faults.Kind, down time.Duration) {
	process := s.process
	if s.process = nil; process == nil {
		return
	}
	signal, event := os.Kill, history.Kill
	if how == faults.Restart && s.pauses == 0 {
		signal, event = syscall.SIGTERM, history.Stop
	}
	r.abort("ending "+s.name, process.Signal(signal))
	r.setServing(s, false) // a clean stop too closes its port first
	if s.pauses = 0; event == history.Kill {
		r.serverEnded(s, event)
	}
	r.work(0, func() {
		if r.waiting(func() { <-process.Gone }); event == history.Stop {
			r.serverEnded(s, event)
		}
		if s.broker != nil {
			r.brokerGone(s.broker, how)
		}
		r.work(down, func() {
			r.abort("restarting a server", r.startTogether([]*server{s}))
			r.serverStarted(s)
		})
	})
}

func (r *run) serverEnded(s *server, event history.Kind) {
	r.readCommitLogs()
	s.event(r, history.Event{Kind: event})
}

func (r *run) pauseServer(s *server) (undo func()) {
	process := s.process
	if process == nil {
		return nil
	}
	s.pauses++
	r.abort("pausing "+s.name, process.Signal(stack.Freeze))
	return func() {
		if s.process != process {
			return
		}
		if s.pauses--; s.pauses == 0 {
			r.abort("waking "+s.name, process.Signal(stack.Thaw))
		}
	}
}
