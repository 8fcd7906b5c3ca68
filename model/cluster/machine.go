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

// Machine is a host and the program that a supervisor keeps running on it.
type Machine struct {
	Name history.Name
	Host *sim.Host
	// Service is the name of the service that it is an instance of, if any.
	Service string

	run     *Run
	program program
	node    *world.Node
	boots   int32
}

func (r *Run) addMachine(name string, bootAt time.Duration, p program) *Machine {
	m := &Machine{Name: r.History.Intern(name), Host: r.NewHost(name), run: r, program: p}
	r.Machines = append(r.Machines, m)
	r.After(bootAt, m.boot)
	return m
}

func (m *Machine) boot() {
	m.boots++
	node := m.run.Boot(m.Host, m.Name)
	m.node = node
	if node.Record(history.Event{Kind: history.Start, Count: m.boots}); !node.Dead() {
		m.program.boot(node)
	}
}

// Up reports whether its process is alive. Kill, Stop, PowerOff and Pause need that.
func (m *Machine) Up() bool { return m.node != nil && !m.node.Dead() }

// Kill is kill -9, with a new process after down.
func (m *Machine) Kill(down time.Duration) { m.end(history.Event{Kind: history.Kill}, down) }

// PowerOff cuts the machine's power for down.
func (m *Machine) PowerOff(down time.Duration) { m.end(history.Event{Kind: history.PowerLoss}, down) }

// Stop stops the process cleanly once its present event is over, with a new one
// after down. One that is frozen cannot answer the signal, and is killed.
func (m *Machine) Stop(down time.Duration) {
	node := m.node
	m.run.After(0, func() {
		if node.Dead() {
			return
		}
		if node.Paused() {
			m.Kill(down)
			return
		}
		m.program.stop(func() {
			if !node.Dead() {
				m.end(history.Event{Kind: history.Stop}, down)
			}
		})
	})
}

func (m *Machine) crash(why string) {
	m.end(history.Event{Kind: history.Kill, Text: m.run.History.Intern(why)}, supervisorDelay)
}

func (m *Machine) end(e history.Event, down time.Duration) {
	powerLost := e.Kind == history.PowerLoss
	if powerLost {
		m.Host.PowerOff()
	} else {
		m.node.Kill()
	}
	m.program.died(m.Host, powerLost)
	m.run.Disturb(down)
	m.run.After(down, m.boot)
	e.Actor = m.Name
	m.run.Record(e)
}

// Pause freezes the process for d.
func (m *Machine) Pause(d time.Duration) { m.node.Pause(d) }

// Skew moves the machine's clock.
func (m *Machine) Skew(by time.Duration) {
	m.Host.Skew += by
	if m == m.run.Broker && m.run.broker != nil {
		m.run.broker.ClockChanged()
	}
}
