package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// mostJobRuns is how many runs a job gets to stop changing things once all else is
// over. One that takes a lock or writes a heartbeat never does.
const mostJobRuns = 20

// mostTimerLinks is how long a chain of timers, each set by the listener of the last, is waited for. One may never end.
const mostTimerLinks = 20

// mostPaces is the most that an idle job is put off.
const mostPaces = 15

// The slowdowns.
const (
	afterLongFault     = 4
	awaitingReconciler = 16
)

// Status is what the system is doing.
type Status struct {
	// Calm says that nothing but background work is pending.
	Calm bool
	// InFlight says that packets are on their way.
	InFlight bool
	// Version moves whenever anything that lasts is changed.
	Version uint64
}

// settling is what decides when a run is over.
type settling struct {
	until time.Duration // when the last request has come and the last fault has healed
	calm  bool          // at the last look
	jobs  []Job
	// judged is the version of the state that Holds last rejected, at judgedAt. It first did so at rejectedAt, or never if that is 0.
	judged               uint64
	rejectedAt, judgedAt time.Duration
	// lingerUntil is zero until the run has first come to rest.
	lingerUntil              time.Duration
	lastStart, longestPeriod time.Duration // of the services, and of their jobs
	retryTime                time.Duration // 0 until a long fault has come
	// timerTime is what timers have added to the time to settle, in so many links, the last at timersSeen.
	timerTime, timersSeen time.Duration
	timerLinks            int
	// slowdown is 0 until hours may pass. An idle job then waits that part of the time for
	// which changedVersion has stood, since changedAt.
	slowdown       time.Duration
	changedAt      time.Duration
	changedVersion uint64
	// A guest alone has been at work since calmFrom, and has left quietVersion as it is since quietFrom.
	calmFrom, quietFrom time.Duration
	quietVersion        uint64
}

// Job is what one instance's job has done since the system became calm.
type Job struct {
	runs    int
	quiet   bool // its last run changed nothing
	version uint64
	absent  bool // its instance is not deployed
}

func (h *Harness) resetSettling() {
	h.settling = settling{jobs: h.jobs[:0]}
	for _, service := range h.spec.Services {
		h.lastStart = max(h.lastStart, service.StartsAt)
		for _, job := range service.Jobs {
			h.longestPeriod = max(h.longestPeriod, job.Every)
		}
		for range service.Instances * len(service.Jobs) {
			h.jobs = append(h.jobs, Job{absent: service.Standby})
		}
	}
}

// SetDeployed says whether the run must wait for the jobs of an instance.
func (h *Harness) SetDeployed(service, instance int, deployed bool) {
	for job := range h.spec.Services[service].Jobs {
		*h.Job(service, instance, job) = Job{absent: !deployed}
	}
}

// Job returns the state of a job on one instance.
func (h *Harness) Job(service, instance, job int) *Job {
	first := 0
	for _, earlier := range h.spec.Services[:service] {
		first += earlier.Instances * len(earlier.Jobs)
	}
	return &h.jobs[first+instance*len(h.spec.Services[service].Jobs)+job]
}

// RunJob counts one run of a job, which run makes, and returns how long to wait before the next.
func (h *Harness) RunJob(job *Job, every time.Duration, version func() uint64, run func()) time.Duration {
	calm, before := h.calm, version()
	run()
	if calm && h.calm {
		*job = Job{runs: job.runs + 1, quiet: version() == before, version: before, absent: job.absent}
	}
	now := h.System.Now()
	if after := version(); after != h.changedVersion {
		h.changedAt, h.changedVersion = now, after
	}
	if idle := now - h.changedAt; h.slowdown > 0 && h.Pace > 0 && idle >= h.Pace {
		return max(every, h.Pace, min(idle/h.slowdown, mostPaces*h.Pace, (h.Deadline()-now)/4))
	}
	return max(every, min(h.Pace, h.lingerUntil-now))
}

// LongFault says that hours may now pass. Jobs run ever less often while nothing changes, and
// the latest retries get their time.
func (h *Harness) LongFault() {
	h.retryTime, h.slowdown = 2*slices.Max(h.History.Facts.DelayLevels), afterLongFault
}

// Extend keeps the run going until at least t.
func (h *Harness) Extend(t time.Duration) { h.until = max(h.until, t) }

// Until is the earliest time at which the run can be over.
func (h *Harness) Until() time.Duration { return h.until }

// Deadline is when the time to settle is up.
func (h *Harness) Deadline() time.Duration {
	return max(h.until, h.lastStart) + h.spec.Settle + h.longestPeriod + h.retryTime + h.timerTime
}

// AllowForTimers adds the longest timer since its last call to the Deadline, and reports whether that moved it.
func (h *Harness) AllowForTimers() bool {
	var longest time.Duration
	for i := len(h.History.Events) - 1; i >= 0 && h.History.Events[i].At >= h.timersSeen && h.timerLinks < mostTimerLinks; i-- {
		if e := &h.History.Events[i]; e.Kind == history.Delayed {
			longest = max(longest, e.Timer())
		}
	}
	h.timerTime, h.timersSeen, h.timerLinks = h.timerTime+longest, h.System.Now(), h.timerLinks+1
	return longest > 0
}

// Settled records the ground truth and reports true, if the run is over.
func (h *Harness) Settled(s Status) bool {
	h.calm = s.Calm
	jobs, guest := h.jobsFinished(s.Version), h.guestFinished(s.Version)
	impatient := h.rejectedAt > 0 && h.Patience > 0 && h.System.Now() >= h.rejectedAt+h.Patience
	if !s.Calm || s.InFlight || !jobs || !guest || h.staysRejected(s.Version) && !impatient {
		return false
	}
	if h.Linger > 0 && h.lingerUntil == 0 {
		h.lingerUntil = h.System.Now() + h.Linger
		h.Extend(h.lingerUntil)
		return false
	}
	if h.releaseAll() {
		return false
	}
	before := len(h.History.Events)
	if h.recordFinal(); len(h.jobs) == 0 && h.Guest == nil || h.Holds == nil || h.failed || impatient || h.Holds(h.History) {
		return true
	}
	h.History.Events = h.History.Events[:before]
	h.System.After(h.spec.Settle, func() {}) // a simulation skips idle time only on the way to an event
	h.rejectedAt, h.judged, h.slowdown = cmp.Or(h.rejectedAt, h.System.Now()), s.Version, cmp.Or(h.slowdown, awaitingReconciler)
	h.judgedAt = h.System.Now()
	return false
}

// staysRejected reports whether it is too soon to ask Holds again. That reads the whole history, so while
// a job changes something in each of its runs, the pauses grow with the wait.
func (h *Harness) staysRejected(version uint64) bool {
	const waitPerPause = 8
	return h.rejectedAt > 0 && (h.judged == version || h.System.Now() < h.judgedAt+(h.judgedAt-h.rejectedAt)/waitPerPause)
}

// CutOff ends a run that has reached its Deadline, with an Unsettled event for each
// sort of pending work.
func (h *Harness) CutOff(pending []history.Event) {
	for _, e := range pending {
		h.System.Record(e)
	}
	h.recordFinal()
}

// jobsFinished reports whether each job has run once more and changed nothing. Any
// other work starts that over.
func (h *Harness) jobsFinished(version uint64) bool {
	for i := 0; i < len(h.jobs) && !h.calm; i++ {
		h.jobs[i] = Job{absent: h.jobs[i].absent}
	}
	for _, job := range h.jobs {
		if unchanged := job.quiet && job.version == version; !unchanged && job.runs < mostJobRuns && !job.absent {
			return false
		}
	}
	return true
}

// guestFinished is jobsFinished for a guest: a whole period has changed nothing.
func (h *Harness) guestFinished(version uint64) bool {
	if h.Guest == nil {
		return true
	}
	now, period := h.System.Now(), h.Guest.Period()
	if !h.calm || h.calmFrom == 0 {
		h.calmFrom = now
	}
	if h.calmFrom == now || h.quietVersion != version {
		h.quietFrom, h.quietVersion = now, version
	}
	return now-h.quietFrom >= period || now-h.calmFrom >= mostJobRuns*period
}
