package harness

import (
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// reads is where a function of the ground truth has looked.
type reads struct {
	tables   []string
	patterns []keyPattern
	lastSQL  string
}

// keyPattern is how a Redis key is made from an order's, such as "order:" + key.
type keyPattern struct{ prefix, suffix string }

// trackedState notes what is read while key is asked about.
type trackedState struct {
	State
	reads *reads
	key   string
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
	return s.State.Query(sql, args)
}

func (s *trackedState) Redis(c redis.Command) (redis.Reply, error) {
	r := s.reads
	for _, key := range c.Keys() {
		if prefix, suffix, found := strings.Cut(key, s.key); found && !slices.Contains(r.patterns, keyPattern{prefix, suffix}) {
			r.patterns = append(r.patterns, keyPattern{prefix, suffix})
		}
	}
	return s.State.Redis(c)
}

// inRedis lists the orders that Redis has a key for, by the patterns that were read.
func (r *reads) inRedis(state State) (keys []string) {
	if len(r.patterns) == 0 {
		return nil
	}
	for _, stored := range state.RedisKeys() {
		for _, p := range r.patterns {
			rest, begins := strings.CutPrefix(stored, p.prefix)
			if key, ends := strings.CutSuffix(rest, p.suffix); begins && ends {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
