package faults

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
)

// injection is one fault of a plan during a run.
type injection struct {
	*Fault
	index   int
	run     *cluster.Run
	horizon time.Duration

	targets []*cluster.Machine
	ownOnly bool // only the targets' own events set it off
	seen    int
	cause   history.Seq
	key     string // what it is narrowed to
	thread  int32  // the same, or 0
}

// prepare waits for the fault's time or event.
func (in *injection) prepare(spec *app.Spec) {
	in.targets, in.key = in.resolve(in.target()), in.Key
	if in.At.Event == history.Begin {
		in.fireAfter(in.At.Time + in.After)
		return
	}
	in.ownOnly = in.WaitsForOwnEvent(spec)
	in.run.Watch(in.At.Event, in.observe)
}

// target fills in the only possible target. Empty stands for every instance.
func (in *injection) target() string {
	switch shape := in.Do.shape() & onAny; {
	case shape == onBroker:
		return history.Broker
	case shape == onMySQL:
		return history.MySQL
	case in.Do == BrokerBusy && in.Target == history.Broker:
		return ""
	}
	return in.Target
}

func (in *injection) resolve(name string) []*cluster.Machine {
	var machines []*cluster.Machine
	for _, m := range in.run.Machines {
		if m.Service != "" && (name == "" || name == m.Service) || name == in.run.History.Text(m.Name) {
			machines = append(machines, m)
		}
	}
	return machines
}

// WaitsForOwnEvent reports whether only events of f's target set it off: the target
// is a service or an instance, which can have such events itself.
func (f *Fault) WaitsForOwnEvent(spec *app.Spec) bool {
	service, _, _ := strings.Cut(f.Target, "/")
	for i := range spec.Services {
		if spec.Services[i].Name == service {
			return canHave(&spec.Services[i], f.At.Event)
		}
	}
	return false
}

// canHave reports whether an instance of the service can be the actor of such an event.
func canHave(s *app.Service, event history.Kind) bool {
	switch {
	case event >= history.HalfSent && event < history.CheckDropped:
		return len(s.Producers) > 0
	case event >= history.Assigned && event <= history.SendBackFailed:
		return len(s.Consumers) > 0
	case event == history.Job:
		return len(s.Jobs) > 0
	}
	return event == history.Start || event == history.Print || event >= history.SQL && event < history.Effect
}

func (in *injection) observe(seq history.Seq) {
	if in.cause != 0 {
		return
	}
	h := in.run.History
	e := &h.Events[seq]
	if in.Key != "" && h.Text(e.Key) != in.Key || in.Background && !changesInBackground(e) {
		return
	}
	own := slices.IndexFunc(in.targets, func(m *cluster.Machine) bool { return m.Name == e.Actor })
	if own < 0 && in.ownOnly {
		return
	}
	if in.seen++; in.seen < in.Nth {
		return
	}
	in.cause = seq
	if own >= 0 && !in.All && (in.Target != "" || !in.Do.is(trap)) {
		in.targets = in.targets[own : own+1]
	}
	if in.For == 0 {
		in.key = h.Text(e.Key)
	}
	if in.Background && in.For == 0 {
		in.thread = e.Thread
	}
	if in.After > 0 {
		in.fireAfter(in.After)
	} else if in.inTime(0) {
		in.fire()
	}
}

// changesInBackground leaves out the steps of a job that finds nothing to do.
func changesInBackground(e *history.Event) bool {
	switch {
	case e.Key != 0:
		return false
	case e.Kind == history.SQL:
		return e.Queue&history.SQLWrites != 0 && e.Count > 0
	case e.Kind == history.Redis:
		return e.Count > 0
	}
	return true
}

// inTime reports whether the fault may still start d from now.
func (in *injection) inTime(d time.Duration) bool {
	return !in.Drawn || in.horizon == 0 || in.run.Now()+d <= in.horizon
}

func (in *injection) fireAfter(d time.Duration) {
	if in.inTime(d) {
		in.run.Extend(in.run.Now() + d)
		in.run.After(d, in.fire)
	}
}
