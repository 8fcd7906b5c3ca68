package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

// glance is how far a run goes past its next event before it looks again for pending work.
const glance = 250 * time.Millisecond

// settling is what decides when a run is over.
type settling struct {
	until   time.Duration // when the last request has come and the last fault has healed
	calm    bool          // nothing but jobs was pending at the last look
	calls   int           // remote calls under way
	effects uint64
	// judged is the version of the state that Holds last rejected, if rejected is set.
	judged   uint64
	rejected bool
	lull     lull
	lingered bool
}

// Extend keeps the run going until at least t.
func (r *Run) Extend(t time.Duration) { r.until = max(r.until, t) }

// finish runs until nothing is pending, or until the time to settle is up, and
// records the ground truth.
func (r *Run) finish() {
	patience := r.cluster.Spec.Settle + r.longestJobPeriod()
	for r.Err == nil {
		deadline := r.until + patience
		r.advance(min(max(r.until, min(r.Next(), deadline))+glance, deadline))
		switch {
		case r.Err != nil, r.Now() < r.until:
		case r.settled():
			return
		case r.Now() >= r.until+patience:
			r.recordPending()
			r.truth.recordFinal()
			return
		}
	}
}

func (r *Run) longestJobPeriod() time.Duration {
	var longest time.Duration
	for _, s := range r.services {
		for _, job := range s.Jobs {
			longest = max(longest, job.Every)
		}
	}
	return longest
}

// settled records the ground truth and reports true, if the run is over.
func (r *Run) settled() bool {
	r.calm = true
	for _, work := range pendingWork {
		if work.count(r) > 0 {
			r.calm = false
			break
		}
	}
	jobs, finished := r.jobsFinished()
	if !r.guestFinished() || !r.calm || !finished || r.InFlight() > 0 || r.rejected && r.judged == r.version() {
		return false
	}
	if r.plan.Linger > 0 && !r.lingered {
		r.lingered = true
		r.Extend(r.Now() + r.plan.Linger)
		return false
	}
	before := len(r.History.Events)
	r.truth.recordFinal()
	if jobs == 0 && r.guest == nil || r.holds == nil || r.Err != nil || r.holds(r.History) {
		return true
	}
	r.History.Events = r.History.Events[:before]
	r.After(r.cluster.Spec.Settle, func() {}) // idle time is skipped only on the way to an event
	r.rejected, r.judged = true, r.version()
	return false
}

// jobsFinished counts the jobs, and reports whether each has run once more and
// changed nothing. Any other work starts that over.
func (r *Run) jobsFinished() (jobs int, finished bool) {
	finished = true
	for _, s := range r.services {
		for _, inst := range s.instances {
			if !r.calm {
				clear(inst.jobs)
			}
			for i := range inst.jobs {
				jobs++
				finished = finished && inst.jobs[i].finished(r.version())
			}
		}
	}
	return jobs, finished
}

// version moves whenever anything that lasts is changed.
func (r *Run) version() uint64 {
	version := r.cluster.database.Version() + r.cluster.redis.Version() + r.effects
	if r.broker != nil {
		version += uint64(r.broker.Appends())
	}
	return version
}

func (r *Run) recordPending() {
	for _, work := range pendingWork {
		if count := work.count(r); count > 0 {
			e := history.Event{Kind: history.Unsettled, Text: r.History.Intern(work.name), Count: int32(count)}
			if work.name == history.PendingTransactions {
				e.Ref = slices.Min(r.idleTransactions())
				e.Key, e.Thread = r.History.Events[e.Ref].Key, r.History.Events[e.Ref].Thread
			}
			r.Record(e)
		}
	}
}

var pendingWork = []struct {
	name  string
	count func(*Run) int
}{
	{"open halves", onBroker(func(r *Run) int { return r.broker.OpenHalves() })},
	{"delayed messages", onBroker(func(r *Run) int { return r.broker.Delayed() })},
	{"records not yet dispatched", onBroker(func(r *Run) int { return r.broker.Undispatched() })},
	{history.PendingMessages, onBroker((*Run).unconsumed)},
	{"processes that are not up", (*Run).down},
	{"requests", perProcess(func(p *process) int { return p.requests.Pending() })},
	{"checks", perProcess(func(p *process) int { return p.client.Checks() })},
	{"remote calls", func(r *Run) int { return r.calls }},
	{history.PendingTransactions, func(r *Run) int { return len(r.idleTransactions()) }},
}

// idleTransactions lists the statement that began each transaction that a guest has
// left open: a handler's, or one of background work that has outlasted its period.
// A script's transactions end with the call that began them.
func (r *Run) idleTransactions() (began []history.Seq) {
	if r.guest == nil {
		return nil
	}
	for _, s := range r.cluster.connected {
		open := s.inTransaction && !s.waiting && s.thread != nil && !s.near.Closed()
		if open && (s.origin.Key != 0 || r.Now()-r.History.Events[s.since].At > r.guest.Period()) {
			began = append(began, s.began)
		}
	}
	return began
}

func onBroker(count func(*Run) int) func(*Run) int {
	return func(r *Run) int {
		if r.broker == nil {
			return 0
		}
		return count(r)
	}
}

// perProcess sums over the instances that are ready.
func perProcess(count func(*process) int) func(*Run) int {
	return func(r *Run) int {
		sum := 0
		for _, s := range r.services {
			for _, inst := range s.instances {
				if p := inst.process; p != nil && p.requests != nil {
					sum += count(p)
				}
			}
		}
		return sum
	}
}

func (r *Run) down() int {
	down := len(r.machines) - perProcess(func(*process) int { return 1 })(r)
	for _, m := range []*machine{r.brokerMachine, r.mysqlMachine} {
		if m.up() {
			down--
		}
	}
	return down
}

// unconsumed takes the larger of two views: the broker's offsets may be ahead of
// a client that is reading a queue again, or behind one that has finished.
func (r *Run) unconsumed() int {
	stored := 0
	for _, s := range r.services {
		for _, sub := range s.subscriptions {
			stored += r.broker.Lag(sub.Group, sub.Topic) + r.broker.Lag(sub.Group, sub.RetryTopic)
		}
	}
	end := func(_ history.Name, queue store.QueueID) int { return r.broker.QueueEnd(queue) }
	return max(stored, perProcess(func(p *process) int { return p.client.Unconsumed(end) })(r))
}
