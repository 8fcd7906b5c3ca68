package draw

import (
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
)

// A job may have an age threshold, and show what it does only long after all else is
// over. To let it run that long in every seed would cost many times the rest of the
// sweep. So the more often jobs run, the fewer seeds linger.
const (
	// lingerShare is how many runs of jobs each length of lingering adds to the average seed.
	lingerShare = 25
	// briefLinger is the part of settle that the shorter length is: 45 minutes by default.
	briefLinger = 8
	// mostBackground bounds the runs of jobs while one seed lingers.
	mostBackground = 250_000
)

// Lingering is the time to settle, or as much of it as that many runs of jobs take.
func Lingering(spec *app.Spec, runs int64) time.Duration {
	switch {
	case spec.Background == 0:
		return 0
	case int64(spec.Settle/spec.Background) <= runs:
		return spec.Settle
	}
	return spec.Background * time.Duration(runs)
}

// linger goes by the seed's remainder, so that the first seed always lingers longest
// and every range of seeds gets its share.
func linger(spec *app.Spec, policy *faults.Policy, seed uint64) time.Duration {
	whole := Lingering(spec, mostBackground)
	if whole == 0 || policy.Pinned() {
		return whole
	}
	for _, length := range []time.Duration{whole, whole / briefLinger} {
		if every := 1 + uint64(length/spec.Background)/lingerShare; (seed-1)%every == 0 {
			return length
		}
	}
	return 0
}
