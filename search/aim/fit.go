package aim

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// Rules says which faults a scenario's search may use.
type Rules struct {
	Spec   *app.Spec
	Policy *faults.Policy
	Lengths
}

// NewRules returns those of a deployment.
func NewRules(spec *app.Spec, policy *faults.Policy) *Rules {
	return &Rules{spec, policy, LengthsOf(spec, policy)}
}

// Allows reports whether the mix has that kind, and the application can suffer from it.
func (r *Rules) Allows(kind faults.Kind) bool {
	if r.Policy.Mix == faults.None || r.Policy.Mix == faults.Chosen && !slices.Contains(r.Policy.Kinds, kind) {
		return false
	}
	switch uses := r.Spec.Uses; kind {
	case faults.RedisError, faults.RedisTimeout:
		return uses.Redis
	case faults.RedisFailover:
		return uses.Redis && r.Policy.Mix != faults.Standard
	case faults.LoseDisk: // with no second copy there is nothing to find out
		return r.Policy.Mix == faults.Chosen || r.Policy.Mix == faults.Harsh && r.Replicated()
	case faults.CallError, faults.CallTimeout:
		return uses.Calls
	case faults.ReplicaLag:
		return uses.Replica
	case faults.Unregistered:
		return slices.ContainsFunc(r.Spec.Services, func(s app.Service) bool {
			return slices.ContainsFunc(s.Producers, func(p app.Producer) bool { return p.Transactional })
		})
	}
	if kind.Has(faults.OnlyListed) {
		return r.Policy.Mix == faults.Chosen
	}
	return !kind.Has(faults.OnlyHarsh) || r.Policy.Mix != faults.Standard
}

// Fitting lists the faults that fit a point. It leaves out those that would do just what
// one at an earlier point does, such as a kill after a step that changed nothing.
func (r *Rules) Fitting(p *Point) []faults.Fault {
	f := fitting{Rules: r, Point: p}
	switch e := p.Event; e.Kind.Source() {
	case history.FromBroker:
		f.inBroker()
	default:
		if p.Service == "" {
			break
		}
		if opensCall(e.Kind) {
			f.atOpening()
		}
		if CanStall(e) {
			f.holdUp()
		}
		f.failStep()
		f.endProcess()
	}
	f.byManner()
	if r.Spec.Cluster != nil {
		f.inCluster()
	}
	return f.found
}

// fitting collects the faults of one point.
type fitting struct {
	*Rules
	*Point
	found []faults.Fault
}

// add gives a fault each of those lengths, in the field that its kind takes.
func (f *fitting) add(fault faults.Fault, kind faults.Kind, lengths ...time.Duration) {
	fault.Do = kind
	if len(lengths) == 0 {
		f.keep(fault)
	}
	var tried time.Duration
	for _, length := range lengths {
		if length = min(length, max(f.LongestOf(&fault), f.Outage)); length <= tried {
			continue
		}
		sized := fault
		tried, sized.Long = length, length > f.Outage
		switch {
		case kind.Has(faults.Restarts):
			sized.Restart = length
		case kind.Has(faults.Lasts) && kind.Has(faults.Sized):
			sized.For, sized.By = length, length
		case kind.Has(faults.Sized | faults.MaybeSized):
			sized.By = length
		default:
			sized.For, sized.Step = length, 0
		}
		f.keep(sized)
	}
}

func (f *fitting) keep(fault faults.Fault) {
	if f.Allows(fault.Do) && (!fault.Long || !f.Policy.OnlyShort) {
		f.found = append(f.found, fault)
	}
}

// on aims a fault at another machine.
func (f *fitting) on(machine string) faults.Fault {
	fault := f.Elsewhere
	fault.Target = machine
	return fault
}

// forAll has a fault hit every instance of the service. If it spared one, that one's job or retry would do the work.
func forAll(fault faults.Fault) faults.Fault {
	fault.All = true
	return fault
}

// trap is for the nth fitting step of the point's call.
func (f *fitting) trap(nth int) faults.Fault {
	fault := f.Within
	if f.Call.Kind != history.Begin {
		fault.Step = nth
	}
	return fault
}

// fail adds a trap that fires once, and for a listener, each time that it is called: until
// its last chance, and then on that too.
func (f *fitting) fail(fault faults.Fault, kind faults.Kind) {
	f.add(fault, kind)
	var limit int
	switch {
	case fault.Nth > 0 && f.Call.Kind != history.Job:
		return
	case f.Call.Kind == history.Consumed:
		limit = f.MostRetries + 1
	case f.Call.Kind == history.Check:
		limit = f.MostChecks
	case f.Call.Kind == history.Job:
		fault.Long, fault.Times = true, mostTries
		f.add(fault, kind)
	}
	for fault.Long, fault.Times = true, max(limit-1, 2); fault.Times <= limit; fault.Times++ {
		f.add(fault, kind)
	}
}

// atOpening has the faults that last, and so cover all the steps of a call.
func (f *fitting) atOpening() {
	database := f.on(f.Spec.MySQLOf(f.Service))
	f.add(database, faults.Kill, f.Blip, f.Outage, f.Longest)
	f.add(database, faults.Pause, f.Outage)
	f.add(database, faults.ReplicaLag, f.Outage, f.Longest)
	f.add(f.At, faults.Restart, f.Blip)
	f.add(f.At, faults.Deploy, f.Blip)
	f.add(f.At, faults.Partition, f.Outage)
	f.add(f.At, faults.NetworkDelay, f.Outage/8)
	f.skew(f.At)
}

func (f *fitting) skew(fault faults.Fault) {
	for _, by := range []time.Duration{f.Outage, -f.Outage} {
		fault.Do, fault.For, fault.By = faults.ClockSkew, f.Outage, by
		f.keep(fault)
	}
}

func (f *fitting) holdUp() {
	if f.Event.Kind == history.SQL && f.Allows(faults.SlowSQL) {
		f.add(f.trap(f.passed.statements), faults.SlowSQL, f.Outage, f.Longest)
	} else {
		f.add(f.trap(f.passed.steps), faults.Stall, f.Outage, f.Longest)
	}
}

// Hold is a fault that holds the thread up just before the point, whatever the mix.
func (p *Point) Hold(by time.Duration) faults.Fault {
	fault := (&fitting{Point: p}).trap(p.passed.steps)
	fault.Do, fault.By = faults.Stall, by
	return fault
}

// Persisting has a step that has just failed go on failing in that way, until a loop of retries gives up.
func (r *Rules) Persisting(p *Point) []faults.Fault {
	const lockWaitTimeout = 1205
	f := fitting{Rules: r, Point: p}
	persist := func(kind faults.Kind) {
		fault := p.At
		fault.Do, fault.For = kind, r.Outage
		f.keep(fault)
	}
	switch e := p.Event; {
	case e.Outcome != history.Failed || p.Service == "" || p.Faults == 0:
	case e.Kind == history.SQL && e.ErrorCode() == lockWaitTimeout:
		persist(faults.LockTimeout)
	case e.Kind == history.SQL:
		persist(faults.SQLError)
	case e.Kind == history.Redis:
		persist(faults.RedisError)
	case e.Kind == history.CallDone:
		persist(faults.CallError)
		persist(faults.CallTimeout)
	}
	return f.found
}

func (f *fitting) failStep() {
	switch e := f.Event; e.Kind {
	case history.SQL:
		f.fail(f.trap(f.passed.statements), faults.SQLError)
		if e.Has(history.Writes | history.Locks) {
			f.add(f.trap(f.passed.locking), faults.LockTimeout)
		}
	case history.LocalCommit, history.DBCommit:
		if e.Rows() > 0 {
			f.add(f.trap(f.passed.commits), faults.AmbiguousCommit)
		}
	case history.Redis:
		f.fail(f.trap(f.passed.commands), faults.RedisError)
		f.add(forAll(f.Within), faults.RedisError, f.Outage, f.Longest)
		if e.Has(history.Writes) {
			f.fail(f.trap(f.passed.served), faults.RedisTimeout)
			failover := f.on(history.RedisServer)
			failover.By = f.Blip
			f.add(failover, faults.RedisFailover, f.Blip)
		}
	case history.Call:
		f.fail(f.trap(f.passed.calls), faults.CallError)
		f.add(forAll(f.Within), faults.CallError, f.Outage, f.Longest)
		f.fail(f.trap(f.passed.calls), faults.CallTimeout)
		f.add(f.trap(f.passed.calls), faults.CallTimeout, f.Outage)
	case history.HalfSent, history.Sent:
		f.add(f.At, faults.LoseSendReply)
		f.add(f.At, faults.LoseSendReply, f.Blip)
		f.add(f.At, faults.BrokerBusy, f.Blip)
		f.add(forAll(f.At), faults.BrokerBusy, f.Outage, f.Longest)
		f.add(f.on(history.Broker), faults.SlowDisk, f.Outage/8)
		if f.facts.SyncFlush { // for the record to be unflushed still, when its sender has gone on
			f.add(f.on(history.Broker), faults.SlowDisk, f.Outage)
		}
	case history.SendAcked:
		if e.Outcome == history.Failed {
			f.loseWarned()
		}
	case history.LocalBegin:
		f.add(f.At, faults.AnswerUnknown)
	case history.Check:
		f.fail(f.At, faults.AnswerUnknown)
	case history.EndSent:
		f.add(f.At, faults.Reset)
		if f.Call.Kind == history.Check {
			f.fail(f.At, faults.LoseAnswer)
		} else {
			f.add(f.At, faults.LoseEnd)
		}
	case history.SendBack:
		f.add(f.At, faults.LoseSendBack)
		f.add(f.At, faults.BrokerBusy)
		f.add(f.At, faults.BrokerBusy, f.Outage)
	}
}

// offsetsSaved is how long a consumer's progress takes to reach the broker's disk, by default.
const offsetsSaved = 11 * time.Second

// loseWarned takes a record that was stored with a warning, once nothing would make its sender send it again.
func (f *fitting) loseWarned() {
	later := f.on(faults.Master)
	later.After = offsetsSaved
	f.add(later, faults.PowerLoss, f.Blip)
	f.add(later, faults.LoseDisk, f.Blip)
}

// endProcess has the faults that come just after the world outside the process has changed.
func (f *fitting) endProcess() {
	e := f.Event
	if !e.MayChange() && !slices.Contains([]history.Kind{history.SendAcked, history.Call, history.Check, history.Consumed, history.SendBack}, e.Kind) {
		return
	}
	f.add(f.At, faults.Kill, f.Blip)
	f.add(f.At, faults.PowerLoss, f.Blip)
	all := forAll(f.At)
	if f.Call.Kind == history.Consumed {
		f.add(all, faults.Kill, f.Outage, f.Longest)
	} else {
		f.add(all, faults.Kill, f.Outage, f.Checks, f.Longest)
	}
	if e.MayChange() {
		f.add(f.At, faults.Pause, f.Outage, f.Longest)
		f.add(f.on(history.Broker), faults.Kill, f.Outage)
		f.add(f.on(history.Broker), faults.PowerLoss, f.Blip)
	}
}

func (f *fitting) inBroker() {
	broker := f.on(history.Broker)
	switch kind := f.Event.Kind; {
	case kind == history.CheckSent:
		f.add(f.At, faults.LoseCheck)
	case kind == history.Immune:
		f.add(broker, faults.Pause, f.Blip, f.Outage/4, f.Outage)
		f.add(broker, faults.Kill, f.Blip)
	case kind == history.HalfStored:
		f.add(f.At, faults.Unregistered, f.Outage)
		f.add(broker, faults.Restart, f.Blip)
		f.add(broker, faults.Kill, f.Checks)
		fallthrough
	case kind.IsAppend():
		f.add(broker, faults.Kill, f.Blip)
		f.add(broker, faults.Pause, f.Outage)
		f.add(broker, faults.PowerLoss, f.Blip)
		f.skew(broker)
	}
}
