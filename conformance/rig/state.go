package rig

import (
	"context"

	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// committedState is a harness.State. It reads without letting the application run, on a connection of its own.
type committedState struct{ *run }

func (s committedState) RedisKeys() []string { return s.redis.Keys(s.Now()) }

func (s committedState) Redis(c redis.Command) (redis.Reply, error) { return s.redis.Read(s.Now(), c) }

func (s committedState) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	statement, err := s.spec.Schema.Prepare(sql)
	if err != nil {
		return nil, err
	}
	return mysqld.Exec(context.Background(), s.truthConn, statement, args)
}

func (s committedState) Tables(sql string) []string {
	if statement, err := s.spec.Schema.Prepare(sql); err == nil {
		return statement.Tables
	}
	return nil
}
