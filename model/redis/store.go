// Package redis simulates one Redis server that has a replica. Each command, script and
// transaction takes effect at one instant of virtual time. The data types are miniredis's,
// and the language of scripts is gopher-lua's.
//
// It leaves out commands that wait, subscriptions, streams, eviction, accounts and Redis Cluster.
package redis

import (
	"maps"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/rmqsim/rmqsim/sim"
)

// Store is the server. It belongs to one goroutine at a time.
type Store struct {
	// Observe, if set, hears of each key that a command of Do looks at or writes, even from inside a script.
	Observe func(Access)

	start   time.Time // the date at virtual time 0
	rand    sim.Rand
	plain   plain
	engine  *engine // nil while plain has the data
	version uint64
	changed []string
	// compared counts the members of the values that commands of the engine have written to.
	compared int

	starts      int
	interpreter *interpreter                  // nil until it is needed
	scripts     map[string]*lua.FunctionProto // those that the server knows, by digest
	compiled    map[string]script             // by source, and kept from run to run

	log        []write
	logged     []string // holds the arguments of the log
	replicated int      // how much of the log the replica has confirmed
}

// Contents is what a key holds. That of a string is the string.
type Contents struct {
	Text   string
	Exists bool
}

// Access is what a command did with a key.
type Access struct {
	Key           string
	Args          []string // the command's
	Before, After Contents
	// Blind says that it did not look at what the key held.
	Blind bool
}

// New returns an empty store, whose virtual time 0 is start.
func New(start time.Time) *Store {
	return &Store{start: start, starts: 1, plain: plain{}, scripts: map[string]*lua.FunctionProto{}, compiled: map[string]script{}}
}

// Reset empties the store for another run, and keeps its memory.
func (s *Store) Reset(rand sim.Rand) {
	clear(s.plain)
	s.Restart()
	s.rand, s.engine, s.version = rand, nil, 0
	s.log, s.logged, s.replicated = s.log[:0], s.logged[:0], 0
}

// Restart keeps the data, as an append-only file does, and drops scripts and connections.
func (s *Store) Restart() {
	clear(s.scripts)
	s.starts++
	s.interpreter = nil
}

// Version moves whenever a value is made, changed or deleted. Expiry, a new time to
// live, and renewing a key with the value that it has do not count.
func (s *Store) Version() uint64 { return s.version }

// Changed lists the keys for which the last Do moved the Version. It is valid until the next.
func (s *Store) Changed() []string { return s.changed }

// Keys lists the keys that have a value, in order.
func (s *Store) Keys(now time.Duration) []string {
	if s.engine != nil {
		return s.engineAt(now).keys()
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.plain)), func(key string) bool {
		_, live := s.plain.live(now, key)
		return !live
	})
}

// Do runs a command. Its error is an Error, an Unsupported or ErrReset.
func (s *Store) Do(now time.Duration, c Command) (Reply, error) {
	s.changed = s.changed[:0]
	server := step{Store: s, now: now}
	var parsed plainCommand
	if s.engine == nil && c.Conn.isBare() && parsed.parse(&c) { // all that receive would come to
		c.Conn.reach(s)
		return server.applyToPlain(&parsed, c.Args)
	}
	return server.receive(c)
}

// Read is Do for an onlooker: it refuses to write, and has no bearing on any other reply.
func (s *Store) Read(now time.Duration, c Command) (Reply, error) {
	rand := s.rand
	reply, err := step{Store: s, now: now, readOnly: true, onlooker: true}.receive(c)
	s.rand = rand
	return reply, err
}

// step is the server while it handles one request.
type step struct {
	*Store
	now                time.Duration
	readOnly, onlooker bool
}

// run runs a command that is not queued.
func (s step) run(c Command) (Reply, error) {
	switch c.Name {
	case "EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO":
		return s.eval(c)
	case "SCRIPT":
		return s.script(c)
	case "WAIT":
		return s.wait(c)
	default:
		return s.apply(c)
	}
}

// apply runs a command on the data.
func (s step) apply(c Command) (Reply, error) {
	db := c.Conn.Database()
	var parsed plainCommand
	if s.engine == nil && db == 0 && parsed.parse(&c) {
		return s.applyToPlain(&parsed, c.Args)
	}
	return s.applyToEngine(db, c)
}

func (s step) applyToPlain(c *plainCommand, args []string) (Reply, error) {
	if c.name != "GET" {
		if s.readOnly {
			return Reply{}, ErrReadOnly
		}
		s.replicate(write{at: s.now, name: c.name, args: args})
	}
	access := Access{Key: c.key, Args: args, Blind: c.name == "SET" && !c.nx}
	reply, err := s.plain.do(s.now, c, &access.Before, &access.After)
	s.note(&access)
	return reply, err
}

func (s step) applyToEngine(db int, c Command) (Reply, error) {
	e, w := s.engineAt(s.now), write{at: s.now, db: db, name: c.Name, args: c.Args}
	if err := e.refusal(c); err != nil {
		return Reply{}, err
	}
	if drawsAtRandom(c.Name) {
		w.seed = s.rand.Uint64()
	}
	writes := e.mayWrite(c.Name)
	if writes && s.readOnly {
		return Reply{}, ErrReadOnly
	}
	if writes {
		s.replicate(w)
	} else if s.Observe == nil {
		return e.do(w)
	}
	places := e.placesOf(db, c)
	before := e.contents(places)
	reply, err := e.do(w)
	for i, after := range e.contents(places) {
		if writes {
			s.compared += before[i].members()
		}
		s.note(&Access{places[i].key, c.Args, before[i], after, isBlind(c)})
	}
	return reply, err
}

func isBlind(c Command) bool {
	if c.Name == "SET" {
		return !slices.ContainsFunc(after(2, c.Args), func(arg string) bool { return option([]string{"NX", "XX", "GET"}, arg) >= 0 })
	}
	return slices.Contains([]string{"SETEX", "PSETEX", "MSET"}, c.Name) || strings.HasPrefix(c.Name, "FLUSH")
}

func (s step) note(a *Access) {
	if a.Before != a.After {
		s.version++
		if !slices.Contains(s.changed, a.Key) {
			s.changed = append(s.changed, a.Key)
		}
	}
	if s.Observe != nil && !s.onlooker {
		s.Observe(*a)
	}
}

// engineAt moves the data to an engine for the rest of the run, and sets its clock.
func (s *Store) engineAt(now time.Duration) *engine {
	if s.engine == nil {
		s.engine = replay(s.start, s.log)
	}
	s.engine.advance(now)
	return s.engine
}

// Instant is a store whose clock stands still, as it does while a script runs.
type Instant struct {
	Store *Store
	At    time.Duration
}

// Now is the server's time.
func (i Instant) Now() time.Duration { return i.At }

// Redis runs a command at once.
func (i Instant) Redis(c Command) (Reply, error) { return i.Store.Do(i.At, c) }
