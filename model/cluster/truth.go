package cluster

import (
	"time"

	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// committedState is a harness.State.
type committedState struct {
	now      func() time.Duration
	database *mysql.Database
	redis    *redis.Store
}

func (s *committedState) Now() time.Duration  { return s.now() }
func (s *committedState) RedisKeys() []string { return s.redis.Keys(s.now()) }

func (s *committedState) Redis(c redis.Command) (redis.Reply, error) { return s.redis.Read(s.now(), c) }

func (s *committedState) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	statement, err := s.database.Prepare(sql)
	if err != nil {
		return nil, err
	}
	return s.database.Peek(statement, args, s.now())
}

func (s *committedState) Tables(sql string) []string {
	if statement, err := s.database.Prepare(sql); err == nil {
		return statement.Tables
	}
	return nil
}

func (c *Cluster) initialState() harness.State {
	if c.initial == nil {
		c.initial = &committedState{
			now: func() time.Duration { return 0 }, database: mysql.NewDatabase(c.Spec.Schema, mysql.Options{}), redis: redis.New(c.Spec.Date),
		}
	}
	return c.initial
}
