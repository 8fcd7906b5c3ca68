// Package golang makes a scenario out of Go code, and is the simulator that its runs are
// made on.
package golang

import (
	"database/sql"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/hosts/golang/redisconn"
	"github.com/rmqsim/rmqsim/hosts/golang/source"
	"github.com/rmqsim/rmqsim/model/app"
)

// ErrEither is the answer of an Owed function that has no opinion.
var ErrEither = errors.New("either is fine")

// Definition is what a test declares. Each run has a new one, so that nothing which
// its functions close over is left from the run before.
type Definition struct {
	Schemas    []Declared[string]
	Databases  []Declared[Database]
	Services   []Declared[Service]
	Workload   []Declared[Load]
	Owed       []Declared[func(db *sql.DB, key string) (app.Due, error)] // by group or group/topic
	Effects    []Declared[Effect]                                        // the same
	Keys       []Declared[func(db *sql.DB) ([]string, error)]            // the same
	Idle       []Declared[bool]                                          // the same
	Invariants []Declared[func(db *sql.DB) error]

	asked app.Truth // while a function of the ground truth runs
}

// DialRedis returns a connection for the functions of the ground truth.
func (d *Definition) DialRedis() net.Conn {
	return redisconn.DialTruth(func() app.Truth { return d.asked })
}

// Declared is a part of a Definition, its name, and the line that declared it.
type Declared[T any] struct {
	Name  string
	Where source.Site
	Value T
}

func find[T any](list []Declared[T], name string) *Declared[T] {
	if i := slices.IndexFunc(list, func(d Declared[T]) bool { return d.Name == name }); i >= 0 {
		return &list[i]
	}
	return nil
}

// covers reports whether d is declared for that subscription.
func (d *Declared[T]) covers(group, topic string) bool {
	declaredGroup, declaredTopic, named := strings.Cut(d.Name, "/")
	return declaredGroup == group && (!named || declaredTopic == topic)
}

func covering[T any](list []Declared[T], group, topic string) *Declared[T] {
	if i := slices.IndexFunc(list, func(d Declared[T]) bool { return d.covers(group, topic) }); i >= 0 {
		return &list[i]
	}
	return nil
}

// Database is its tables, and the services that connect to it.
type Database struct {
	Schema   string
	Services []string
}

// Service is a program.
type Service struct {
	Instances int
	Boot      func(*Process) error
}

// Load is a stream of requests to a handler of the service that it is named for.
type Load struct {
	Handler        string
	Requests       int
	Keys           []string
	Start, Every   time.Duration
	MayFail, Exact bool
}

// Effect counts how often a message has had one of its effects.
type Effect struct {
	Name  string
	Count func(db *sql.DB, key string) (int, error)
}
