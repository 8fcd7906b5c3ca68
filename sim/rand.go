package sim

import (
	"math/bits"
	"time"
)

// Rand is a stream of random numbers (SplitMix64). Each component has its own,
// so that one drawing more or less leaves the others as they were. The algorithm
// is fixed here because stored seeds must mean the same in every release.
type Rand struct{ state uint64 }

// NewRand returns the stream of that name under seed.
func NewRand(seed uint64, name string) Rand {
	state := Scramble(seed)
	for i := range len(name) {
		state = (state ^ uint64(name[i])) * 0x100000001b3
	}
	return Rand{state}
}

// Scramble is a hash that loses nothing: the first number of the stream whose state is x.
func Scramble(x uint64) uint64 {
	r := Rand{x}
	return r.Uint64()
}

// Stream returns the stream of that name in this run.
func (s *Sim) Stream(name string) Rand { return NewRand(s.seed, name) }

// Uint64 draws any number.
func (r *Rand) Uint64() uint64 {
	r.state += 0x9e3779b97f4a7c15
	z := (r.state ^ r.state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Below draws from 0 to n-1.
func (r *Rand) Below(n int) int {
	scaled, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(scaled)
}

// Percent reports true that often.
func (r *Rand) Percent(percent int) bool { return r.Below(100) < percent }

// Between draws evenly from low to high, both included.
func (r *Rand) Between(low, high time.Duration) time.Duration {
	return low + time.Duration(r.Below(int(high-low)+1))
}
