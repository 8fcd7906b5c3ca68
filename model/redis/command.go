package redis

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Command is a request as it goes over the wire.
type Command struct {
	Name string // in any case
	Args []string
}

// Key is the command's first argument, or "".
func (c Command) Key() string {
	if len(c.Args) == 0 {
		return ""
	}
	return c.Args[0]
}

// Reply is a value of RESP2. An error reply is an Error instead.
type Reply struct {
	Type  Type
	Text  string  // of a Status or a Bulk
	Int   int64   // of an Integer
	Items []Reply // of an Array
}

// Type is the type of a Reply.
type Type uint8

// The types.
const (
	Nil Type = iota
	Status
	Integer
	Bulk
	Array
)

// Error is an error reply, in the server's words.
type Error string

func (e Error) Error() string { return string(e) }

// The errors that name no command.
const (
	ErrNotInteger Error = "ERR value is not an integer or out of range"
	ErrOverflow   Error = "ERR increment or decrement would overflow"
	ErrSyntax     Error = "ERR syntax error"
	ErrExpiry     Error = "ERR invalid expire time in 'set' command"
	ErrReadOnly   Error = "READONLY You can't write against a read only replica."
)

// handler is a row of the server's command table.
type handler struct {
	minArgs, maxArgs int
	writes           bool
	run              func(s *Store, now time.Duration, args []string) (Reply, error)
}

var handlers = map[string]handler{
	"GET":    {1, 1, false, (*Store).doGet},
	"SET":    {2, math.MaxInt, true, (*Store).doSet},
	"DEL":    {1, math.MaxInt, true, (*Store).doDel},
	"INCRBY": {2, 2, true, (*Store).doIncrBy},
}

// Do runs a command. Its error is an Error.
func (s *Store) Do(now time.Duration, c Command) (Reply, error) {
	h, known := handlers[strings.ToUpper(c.Name)]
	switch {
	case !known:
		return Reply{}, Error(fmt.Sprintf("ERR unknown command '%s'", c.Name))
	case len(c.Args) < h.minArgs || len(c.Args) > h.maxArgs:
		return Reply{}, Error(fmt.Sprintf("ERR wrong number of arguments for '%s' command", strings.ToLower(c.Name)))
	}
	return h.run(s, now, c.Args)
}

// Read is Do, but refuses a command that may write.
func (s *Store) Read(now time.Duration, c Command) (Reply, error) {
	if handlers[strings.ToUpper(c.Name)].writes {
		return Reply{}, ErrReadOnly
	}
	return s.Do(now, c)
}

func (s *Store) doGet(now time.Duration, args []string) (Reply, error) {
	if value, found := s.Get(now, args[0]); found {
		return Reply{Type: Bulk, Text: value}, nil
	}
	return Reply{}, nil
}

// doSet is SET key value [NX] [PX milliseconds].
func (s *Store) doSet(now time.Duration, args []string) (Reply, error) {
	nx, ttl := false, time.Duration(0)
	for i := 2; i < len(args); i++ {
		switch option := strings.ToUpper(args[i]); {
		case option == "NX":
			nx = true
		case option == "PX" && i+1 < len(args):
			i++
			ms, err := strconv.ParseInt(args[i], 10, 64)
			if err != nil {
				return Reply{}, ErrNotInteger
			}
			if ms <= 0 || ms > (math.MaxInt64-now).Milliseconds() {
				return Reply{}, ErrExpiry
			}
			ttl = time.Duration(ms) * time.Millisecond
		default:
			return Reply{}, ErrSyntax
		}
	}
	if !s.Set(now, args[0], args[1], nx, ttl) {
		return Reply{}, nil
	}
	return Reply{Type: Status, Text: "OK"}, nil
}

func (s *Store) doDel(now time.Duration, keys []string) (Reply, error) {
	deleted := Reply{Type: Integer}
	for _, key := range keys {
		if s.Delete(now, key) {
			deleted.Int++
		}
	}
	return deleted, nil
}

func (s *Store) doIncrBy(now time.Duration, args []string) (Reply, error) {
	by, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return Reply{}, ErrNotInteger
	}
	n, err := s.Incr(now, args[0], by)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Type: Integer, Int: n}, nil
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
