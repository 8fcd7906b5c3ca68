package harness

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// reads is where a function of the ground truth has looked.
type reads struct {
	tables   []string
	patterns []keyPattern
	lastSQL  string
}

// keyPattern is how a Redis key, or a member of a collection, is made from an order's key, such as "order:" + key.
type keyPattern struct {
	prefix, suffix string
	within         collection // the zero one for a key
}

// collection is a hash, a set or a sorted set.
type collection struct {
	kind, key string
	db        int
}

// kindAskedBy has the commands that name members after their key.
var kindAskedBy = map[string]string{
	"HGET": "hash", "HMGET": "hash", "HEXISTS": "hash", "HSTRLEN": "hash",
	"SISMEMBER": "set", "SMISMEMBER": "set",
	"ZSCORE": "zset", "ZMSCORE": "zset", "ZRANK": "zset", "ZREVRANK": "zset",
}

func (c collection) members(state State) (names []string) {
	var list redis.Command
	switch c.kind {
	case "":
		return state.RedisKeys()
	case "hash":
		list = redis.Command{Name: "HKEYS", Args: []string{c.key}}
	case "set":
		list = redis.Command{Name: "SMEMBERS", Args: []string{c.key}}
	default:
		list = redis.Command{Name: "ZRANGE", Args: []string{c.key, "0", "-1"}}
	}
	list.Conn = redis.NewConn(c.db)
	reply, _ := state.Redis(list) // a key of another type has none
	for _, item := range reply.Items {
		names = append(names, item.Text)
	}
	return names
}

// trackedState notes what is read while key is asked about.
type trackedState struct {
	State
	reads *reads
	key   string
	looks int         // at MySQL, Redis or the clock
	basis mysql.Basis // of the last query
}

func (s *trackedState) Now() time.Duration {
	s.looks++
	return s.State.Now()
}

func (s *trackedState) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	if r := s.reads; sql != r.lastSQL {
		r.lastSQL = sql
		for _, table := range s.Tables(sql) {
			if !slices.Contains(r.tables, table) {
				r.tables = append(r.tables, table)
			}
		}
	}
	result, err := s.State.Query(sql, args)
	if s.looks++; err == nil {
		s.basis = result.Basis
	}
	return result, err
}

func (s *trackedState) Redis(c redis.Command) (redis.Reply, error) {
	s.looks++
	s.notePatterns(collection{}, c.Keys())
	if kind, asks := kindAskedBy[strings.ToUpper(c.Name)]; asks && len(c.Args) > 1 {
		s.notePatterns(collection{kind, c.Args[0], c.Conn.Database()}, c.Args[1:])
	}
	return s.State.Redis(c)
}

func (s *trackedState) notePatterns(within collection, names []string) {
	r := s.reads
	for _, name := range names {
		prefix, suffix, found := strings.Cut(name, s.key)
		if p := (keyPattern{prefix, suffix, within}); found && !slices.Contains(r.patterns, p) {
			r.patterns = append(r.patterns, p)
		}
	}
}

// inRedis lists the orders that Redis has a key or a member for, by the patterns that were read.
func (r *reads) inRedis(state State) (keys []string) {
	for _, p := range r.patterns {
		for _, stored := range p.within.members(state) {
			rest, begins := strings.CutPrefix(stored, p.prefix)
			if key, ends := strings.CutSuffix(rest, p.suffix); begins && ends {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
