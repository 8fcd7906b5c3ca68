package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

func (r *Run) machine(name history.Name) *machine {
	return r.machines[slices.IndexFunc(r.machines, func(m *machine) bool { return m.name == name })]
}

// Up is that of a faults.System.
func (r *Run) Up(machine history.Name) bool { return r.machine(machine).up() }

// Hold is that of a faults.System.
func (r *Run) Hold(load int, key string) (release func()) { return r.harness.Hold(load, key) }

// Apply is that of a faults.System.
func (r *Run) Apply(f *faults.Fault, name history.Name, peers []history.Name, length time.Duration) (undo func()) {
	m := r.machine(name)
	if f.Do.Has(faults.Lasts) {
		r.Disturb(length)
	}
	switch f.Do {
	case faults.ClockSkew:
		m.skew(f.By)
		return func() { m.skew(-f.By) }
	case faults.SlowDisk:
		r.DiskDelay += f.By
		return func() { r.DiskDelay -= f.By }
	case faults.ReplicaLag:
		r.addReplicaLag(f.By)
		return func() { r.addReplicaLag(-f.By) }
	case faults.Unregistered:
		r.Unlisted = append(r.Unlisted, name)
		return func() {
			i := slices.Index(r.Unlisted, name)
			r.Unlisted = slices.Delete(r.Unlisted, i, i+1)
		}
	case faults.Partition, faults.NetworkDelay, faults.Reset:
		if peers == nil {
			r.impair(f, m.host, nil)
		}
		for _, peer := range peers {
			r.impair(f, m.host, r.machine(peer).host)
		}
	default:
		if m.up() { // a fault at the Fault event may have been quicker
			interruptions[f.Do](m, length)
		}
	}
	return nil
}

var interruptions = map[faults.Kind]func(*machine, time.Duration){
	faults.Kill: (*machine).kill, faults.Restart: (*machine).stop,
	faults.PowerLoss: (*machine).powerOff, faults.Pause: (*machine).pause,
}

func (r *Run) impair(f *faults.Fault, host, peer *sim.Host) {
	if f.Do == faults.Reset {
		host.ResetConns(peer)
		return
	}
	r.Impair(sim.Impairment{From: host, To: peer, Blocks: f.Do == faults.Partition, Delay: f.By}, f.For)
	if !f.OneWay {
		r.Impair(sim.Impairment{From: peer, To: host, Blocks: f.Do == faults.Partition, Delay: f.By}, f.For)
	}
}

// addReplicaLag moves the read replica further behind, or with a negative lag, back.
func (r *Run) addReplicaLag(lag time.Duration) {
	r.replicaLag += lag
	r.After(0, func() { r.cluster.database.SetReplicaLag(r.replicaLag) })
}
