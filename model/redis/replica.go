package redis

import (
	"slices"
	"time"
)

// write is a command as the replica gets it. Scripts and transactions are sent as their commands.
type write struct {
	at   time.Duration
	db   int
	name string
	args []string
	seed uint64 // of what it draws at random
}

// replicate copies the arguments, which their sender may use again.
func (s *Store) replicate(w write) {
	s.logged = append(s.logged, w.args...)
	w.args = s.logged[len(s.logged)-len(w.args):]
	s.log = append(s.log, w)
}

// replay returns an engine that has run the log.
func replay(start time.Time, log []write) *engine {
	e := newEngine(start)
	for _, w := range log {
		e.advance(w.at)
		_, _ = e.do(w) // one that failed fails again
	}
	return e
}

// wait is WAIT numreplicas timeout. The one replica confirms all that there is.
func (s step) wait(c Command) (Reply, error) {
	if len(c.Args) != 2 {
		return Reply{}, wrongArity(c)
	}
	replicas, ok := parseInteger(c.Args[0])
	if !ok {
		return Reply{}, ErrNotInteger
	}
	if replicas > 0 && !s.onlooker {
		s.replicated = len(s.log)
	}
	return integer(1), nil
}

// FailOver promotes a replica that lacks the writes of the last lag, but for those
// that WAIT has confirmed. It returns the keys that are no longer as they were.
func (s *Store) FailOver(now, lag time.Duration) (reverted []Access) {
	s.Restart()
	kept := len(s.log)
	for kept > s.replicated && s.log[kept-1].at >= now-lag {
		kept--
	}
	if s.replicated = kept; kept == len(s.log) {
		return nil
	}
	master := s.engineAt(now)
	s.log, s.engine = s.log[:kept], nil
	promoted := s.engineAt(now)
	places := master.places()
	for _, p := range promoted.places() {
		if !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	before := master.contents(places)
	for i, after := range promoted.contents(places) {
		if before[i] != after {
			s.version++
			reverted = append(reverted, Access{Key: places[i].key, Before: before[i], After: after, Blind: true})
		}
	}
	return reverted
}
