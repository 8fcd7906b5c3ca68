package result

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
)

// Tally is the part of a scenario's result that adds up over seeds. The zero
// Tally has seen none.
type Tally struct {
	Seeds    int64 `json:"seeds"`
	Requests int64 `json:"requests"`
	Events   int64 `json:"events"`
	// Digest is the sum of a hash of each seed and its history.
	Digest Digest `json:"digest"`
	// Violations and Doubts are in the order of their first seeds.
	Violations []Finding `json:"violations"`
	Doubts     []Doubt   `json:"doubts,omitempty"`
	// Reruns is how many seeds were run twice, to see that they repeat.
	Reruns  int64   `json:"reruns"`
	Figures Figures `json:"figures"`
	Groups  []Group `json:"groups,omitempty"`
	// Fired is how many faults of each kind took effect.
	Fired map[string]int64 `json:"faults_fired,omitempty"`
	// ScriptFired is in how many seeds each fault of Setup.Script did.
	ScriptFired []int64 `json:"script_fired,omitempty"`
	// Probes is in how many seeds each checker.Probe was reached, by its name.
	Probes map[string]int64 `json:"probes,omitempty"`
	// Exhaustive is nil if nothing was enumerated. Such runs add to none of the counts above but Events and Groups.
	Exhaustive *Exhaustive `json:"exhaustive,omitempty"`
	// Abandoned counts the runs that got no verdict, as the application kept trying through a long fault.
	Abandoned int64 `json:"abandoned,omitempty"`
	// Unreached has the file:line of each statement of the script that no run reached.
	Unreached []string `json:"unreached,omitempty"`
}

// Figures is what operators watch, summed over all seeds.
type Figures struct {
	// Latency is the time from a producer's commit to the first delivery.
	Latency Histogram `json:"latency"`
	// Owed counts keys for each consumer group. Of them, Lost never had their
	// effect, Duplicated had it more than once, and Mended had it from a job, as
	// their message was lost.
	Owed        int64 `json:"owed"`
	Lost        int64 `json:"lost"`
	Duplicated  int64 `json:"duplicated"`
	Mended      int64 `json:"mended"`
	Parked      int64 `json:"parked"` // orders that a long fault left where an operator finds them
	Sends       int64 `json:"sends"`
	FailedSends int64 `json:"failed_sends"` // those that did not end with SEND_OK, after all retries
	Deliveries  int64 `json:"deliveries"`
	Repeats     int64 `json:"repeats"` // deliveries of a key that the group had been given before
	Checks      int64 `json:"checks"`
	Discards    int64 `json:"discards"`
	DeadLetters int64 `json:"dead_letters"`
	Appends     int64 `json:"appends"`
	Changes     int64 `json:"changes"` // commits, effects, writes to Redis and remote calls
	// PeakPending is the most halves that were pending at once, in any one run.
	PeakPending int64 `json:"peak_pending"`
}

// Add counts the figures of one run.
func (f *Figures) Add(v *checker.Verdict) {
	for _, latency := range v.Figures.Latencies {
		f.Latency.Add(latency)
	}
	for i := range v.Violations {
		switch v.Violations[i].Kind {
		case checker.LostMessage, checker.LostEffect, checker.DeadLetter:
			f.Lost++
		case checker.DuplicateEffect:
			f.Duplicated++
		}
	}
	for _, group := range v.Groups {
		f.Owed, f.Mended = f.Owed+int64(group.Owed), f.Mended+int64(group.Mended)
	}
	f.merge(&Figures{
		Parked: int64(v.Parked), Changes: int64(v.Figures.Changes), Deliveries: int64(v.Figures.Deliveries), Repeats: int64(v.Figures.Repeats),
		Sends: int64(v.Figures.Sends), FailedSends: int64(v.Figures.Sends - v.Figures.Acked),
		Checks: int64(v.Figures.Checks), Discards: int64(v.Figures.Discards), DeadLetters: int64(v.Figures.DeadLetters),
		Appends: int64(v.Figures.Appends), PeakPending: int64(v.Figures.PeakPending),
	})
}

func (f *Figures) merge(other *Figures) {
	f.Latency.Merge(&other.Latency)
	f.Owed += other.Owed
	f.Lost += other.Lost
	f.Duplicated += other.Duplicated
	f.Mended += other.Mended
	f.Parked += other.Parked
	f.Changes += other.Changes
	f.Sends += other.Sends
	f.FailedSends += other.FailedSends
	f.Deliveries += other.Deliveries
	f.Repeats += other.Repeats
	f.Checks += other.Checks
	f.Discards += other.Discards
	f.DeadLetters += other.DeadLetters
	f.Appends += other.Appends
	f.PeakPending = max(f.PeakPending, other.PeakPending)
}

// LossRate is the share of owed keys that were lost, from 0 to 1.
func (f *Figures) LossRate() float64 { return ratio(f.Lost, f.Owed) }

// DuplicateRate is the share of owed keys that had an effect more than once.
func (f *Figures) DuplicateRate() float64 { return ratio(f.Duplicated, f.Owed) }

// FailureRate is the share of sends that failed.
func (f *Figures) FailureRate() float64 { return ratio(f.FailedSends, f.Sends) }

// RepeatRate is the share of deliveries that were repeats.
func (f *Figures) RepeatRate() float64 { return ratio(f.Repeats, f.Deliveries) }

// PerRequest is a total, such as Figures.Appends, for one request on average.
func (t *Tally) PerRequest(total int64) float64 { return ratio(total, t.Requests) }

func ratio(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Merge adds the tally of other seeds.
func (t *Tally) Merge(other *Tally) {
	t.mergeUnreached(other)
	t.Exhaustive = mergeExhaustive(t.Exhaustive, other.Exhaustive)
	t.Abandoned += other.Abandoned
	t.Seeds += other.Seeds
	t.Requests += other.Requests
	t.Events += other.Events
	t.Digest += other.Digest
	t.Reruns += other.Reruns
	t.Figures.merge(&other.Figures)
	for i := range other.Violations {
		t.AddFinding(&other.Violations[i])
	}
	for _, group := range other.Groups {
		t.addGroup(group)
	}
	for _, doubt := range other.Doubts {
		t.AddDoubt(doubt)
	}
	t.Fired = mergeCounts(t.Fired, other.Fired)
	t.Probes = mergeCounts(t.Probes, other.Probes)
	for i, n := range other.ScriptFired {
		if i == len(t.ScriptFired) {
			t.ScriptFired = append(t.ScriptFired, 0)
		}
		t.ScriptFired[i] += n
	}
}

func mergeCounts(into, from map[string]int64) map[string]int64 {
	for name, n := range from {
		if into == nil {
			into = map[string]int64{}
		}
		into[name] += n
	}
	return into
}

// AddFinding counts f's runs under its kind and cause.
func (t *Tally) AddFinding(f *Finding) {
	i := slices.IndexFunc(t.Violations, func(old Finding) bool { return old.Kind == f.Kind && old.Suggested() == f.Suggested() })
	if i < 0 {
		t.Violations = append(t.Violations, *f)
	} else {
		old := &t.Violations[i]
		seeds, enumerated, onlyPowerLoss := old.Seeds+f.Seeds, old.Enumerated+f.Enumerated, old.OnlyPowerLoss && f.OnlyPowerLoss
		first := min(old.FirstSeed, f.FirstSeed)
		if f.toldBefore(old) {
			*old = *f
		}
		old.Seeds, old.Enumerated, old.FirstSeed, old.OnlyPowerLoss = seeds, enumerated, first, onlyPowerLoss
	}
	slices.SortFunc(t.Violations, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.FirstSeed, b.FirstSeed), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Suggested(), b.Suggested()))
	})
}

// AddDoubt counts d's seeds under its kind. The lowest seed's text is kept.
func (t *Tally) AddDoubt(d Doubt) {
	if i := slices.IndexFunc(t.Doubts, func(old Doubt) bool { return old.Kind == d.Kind }); i >= 0 {
		old := t.Doubts[i]
		t.Doubts = slices.Delete(t.Doubts, i, i+1)
		seeds := old.Seeds + d.Seeds
		if old.FirstSeed <= d.FirstSeed {
			d = old
		}
		d.Seeds = seeds
	}
	t.Doubts = append(t.Doubts, d)
	slices.SortFunc(t.Doubts, func(a, b Doubt) int {
		return cmp.Or(cmp.Compare(a.FirstSeed, b.FirstSeed), cmp.Compare(a.Kind, b.Kind))
	})
}
