package cluster

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// supervisorDelay is how long a process that crashed by itself stays down.
const supervisorDelay = 5 * time.Second

// program is what runs on a machine.
type program interface {
	boot(*world.Node)
	// stop is the program's part of a clean stop, which may take time.
	stop(stopped func())
	// died is called the instant that its process ends, for any reason.
	died(host *sim.Host, powerLost bool)
}

// machine is a host and the program that a supervisor keeps running on it.
type machine struct {
	name     history.Name
	host     *sim.Host
	run      *Run
	program  program
	node     *world.Node
	boots    int32
	stopping bool
	absent   bool // it is not deployed, and does not boot
}

func (r *Run) addMachine(name string, bootAt time.Duration, p program) *machine {
	m := r.newMachine(name, p)
	r.machines = append(r.machines, m)
	r.After(bootAt, m.boot)
	return m
}

func (r *Run) newMachine(name string, p program) *machine {
	return machineKind.Place(r.Stock, machine{name: r.History.Intern(name), host: r.NewHost(name), run: r, program: p})
}

func (m *machine) boot() {
	if m.absent || m.up() {
		return
	}
	m.boots++
	node := m.run.Boot(m.host, m.name)
	m.node = node
	if node.Record(history.Event{Kind: history.Start}.WithAttempt(int(m.boots))); !node.Dead() {
		m.program.boot(node)
	}
}

// up reports whether its process is alive. kill, stop and pause need that.
func (m *machine) up() bool { return m.node != nil && !m.node.Dead() }

// kill is kill -9, with a new process after down.
func (m *machine) kill(down time.Duration) { m.end(history.Event{Kind: history.Kill}, down) }

// powerOff cuts the machine's power for down. One that is down already boots when it was going to.
func (m *machine) powerOff(down time.Duration) {
	if m.up() {
		m.end(history.Event{Kind: history.PowerLoss}, down)
		return
	}
	m.host.PowerOff()
	m.program.died(m.host, true)
	m.run.Record(history.Event{Kind: history.PowerLoss, Actor: m.name})
}

// loseDisk kills a broker, which returns empty after down. One that is down already boots when it was going to.
func (m *machine) loseDisk(down time.Duration) {
	if m.up() {
		m.kill(down)
	}
	m.run.After(0, func() { // its code may still be running
		if m.up() { // its boot was due at this instant
			m.kill(down)
		}
		m.program.(*brokerProgram).disk.Lose()
	})
}

// stop stops the process cleanly once its present event is over, with a new one
// after down. One that is frozen cannot answer the signal, and is killed.
func (m *machine) stop(down time.Duration) {
	node := m.node
	m.run.After(0, func() {
		if node.Dead() {
			return
		}
		if node.Paused() {
			m.kill(down)
			return
		}
		m.stopping = true
		m.program.stop(func() {
			if !node.Dead() {
				m.end(history.Event{Kind: history.Stop}, down)
			}
		})
	})
}

func (m *machine) crash(why string) {
	m.end(history.Event{Kind: history.Kill}.WithText(m.run.History.Intern(why)), supervisorDelay)
}

func (m *machine) end(e history.Event, down time.Duration) {
	powerLost := e.Kind == history.PowerLoss
	if powerLost {
		m.host.PowerOff()
	} else {
		m.node.Kill()
	}
	m.stopping = false
	m.program.died(m.host, powerLost)
	m.run.Disturb(min(down, time.Minute)) // after that it is just as dead, until its boot disturbs again
	m.run.After(down, m.boot)
	e.Actor = m.name
	m.run.Record(e)
}

// pause freezes the process for d.
func (m *machine) pause(d time.Duration) { m.node.Pause(d) }

// skew moves the machine's clock.
func (m *machine) skew(by time.Duration) {
	m.host.Skew += by
	if p, is := m.program.(*brokerProgram); is && p.running != nil {
		p.running.ClockChanged()
	}
}
