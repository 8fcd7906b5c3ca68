// Package simtest runs a team's own RocketMQ listeners and consumers in a test,
// against a simulated broker and MySQL, on a virtual clock and under faults. It
// finds the runs in which an order is lost, invented or applied twice.
//
// A test describes a [System] and passes it to [Run]. Under simrun test, code that is
// written for rocketmq-client-go, database/sql and go-redis runs unchanged. Under plain
// go test it must be handed its clients by a [Process]. docs/go.md is the manual.
package simtest

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"

	"github.com/rmqsim/rmqsim/hosts/golang"
	"github.com/rmqsim/rmqsim/hosts/golang/source"
	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// System is the services under test, their workload and their ground truth.
//
// A test's function describes it anew for each run. Variables of that function are
// the world outside the services, such as the state of a stand-in: they start
// afresh in each run, and outlive kills.
type System struct{ definition *golang.Definition }

// Schema gives the CREATE TABLE and INSERT statements that MySQL starts with. A
// system whose services make their own tables needs none.
func (s *System) Schema(sql string) { guest.Declare(&s.definition.Schemas, "", source.CallSite(), sql) }

// Database adds a database that fails on its own, and connects those services to it.
// schema is as in [System.Schema], and may be empty. The ground truth reads all
// databases, and writes name.table for a table that several have.
func (s *System) Database(name, schema string, services ...string) {
	guest.Declare(&s.definition.Databases, name, source.CallSite(), guest.Database{Schema: schema, Services: services})
}

// ReplicaAt says that a data source name with that address, such as "db-ro:3306", leads to
// the read replica under simrun test. Any other leads to the service's database.
func (s *System) ReplicaAt(address string) {
	s.definition.Replicas = append(s.definition.Replicas, address)
}

// KeyOf says which order a message belongs to, such as by an id in its body. The ground truth
// is asked about those keys. Where key returns "", the message goes by its own key, or if
// it has none, by that of the request or message that is being handled.
func (s *System) KeyOf(key func(*primitive.Message) string) { s.definition.KeyOf = key }

// Service adds a program that runs as that many processes.
//
// boot is its main function. It is called at each start of each process, builds
// everything anew, starts the clients and returns. If it fails the process exits,
// and is started again after five seconds.
func (s *System) Service(name string, instances int, boot func(*Process) error) {
	if boot != nil {
		s.definition.Boots[name] = func(p *golang.Process) error { return boot(&Process{p}) }
	}
	guest.Declare(&s.definition.Services, name, source.CallSite(), instances)
}

// Workload is a stream of requests, each with a key, that the instances of a
// service take in turn.
type Workload struct {
	Service string
	// Handler is a name that the service passes to [Process.Handle].
	Handler string
	// Requests is how many there are, by default 20. Their keys are o-1, o-2 and so on.
	Requests int
	// Keys takes the place of Requests.
	Keys []string
	// Start is when the first comes, by default at 2s, and Every the time from each to
	// the next, by default 200ms.
	Start, Every time.Duration
	// MayFail says that most requests are meant to fail even with no fault, as in a flash sale.
	MayFail bool
	// Exact keeps the search from moving these requests to later times.
	Exact bool
}

// Workload adds a stream of requests.
func (s *System) Workload(w Workload) {
	load := guest.Load{Handler: w.Handler, Requests: w.Requests, Keys: w.Keys, Start: w.Start, Every: w.Every, MayFail: w.MayFail, Exact: w.Exact}
	guest.Declare(&s.definition.Workload, w.Service, source.CallSite(), load)
}

// ErrEither is returned by the function of [System.Owed] for a key that may or may
// not be delivered.
var ErrEither = errors.New("either is fine")

// Owed says whether a consumer group should get a message for a key. Each group
// needs it; a nil function turns off the checks for lost, phantom and early messages.
// A group that subscribes to several topics needs it for each, as "group/topic".
//
// Here and in Effect and Invariant, db reads what is committed, in no time and free
// of faults and locks. It cannot write.
func (s *System) Owed(group string, owed func(db *sql.DB, key string) (bool, error)) {
	guest.Declare(&s.definition.Owed, group, source.CallSite(), due(s, owed, app.DueIf))
}

// OwedTags is [System.Owed] for orders that have several messages, such as "created" and
// "paid". It lists the tags of those that the group should get. Name an Effect for each tag.
func (s *System) OwedTags(group string, owed func(db *sql.DB, key string) ([]string, error)) {
	guest.Declare(&s.definition.Owed, group, source.CallSite(), due(s, owed, app.DueTags))
}

func due[T any](s *System, owed func(*sql.DB, string) (T, error), convert func(T) app.Due) func(app.Truth, string) (app.Due, error) {
	if owed == nil {
		return nil
	}
	return perKey(s, func(db *sql.DB, key string) (app.Due, error) {
		answer, err := owed(db, key)
		if errors.Is(err, ErrEither) {
			return app.Due{Outcome: history.Either}, nil
		}
		return convert(answer), err
	})
}

func perKey[T any](s *System, ask func(*sql.DB, string) (T, error)) func(app.Truth, string) (T, error) {
	if ask == nil {
		return nil
	}
	return func(truth app.Truth, key string) (T, error) {
		return golang.Ask(s.definition, truth, func(db *sql.DB) (T, error) { return ask(db, key) })
	}
}

// Effect says how many times a group's message for a key has had the named effect,
// which should be once. Each group needs at least one; a nil function turns off the
// checks for lost and duplicate effects.
func (s *System) Effect(group, name string, count func(db *sql.DB, key string) (int, error)) {
	guest.Declare(&s.definition.Effects, group, source.CallSite(), guest.Effect{Name: name, Count: perKey(s, count)})
}

// Keys lists further keys to judge for a group, such as order numbers that the code
// makes up and no column holds. Those that were requested or sent, and the other values
// of the columns that hold them, are judged anyway. A nil function turns the latter off.
func (s *System) Keys(group string, keys func(db *sql.DB) ([]string, error)) {
	var list func(app.Truth) ([]string, error)
	if keys != nil {
		list = func(truth app.Truth) ([]string, error) { return golang.Ask(s.definition, truth, keys) }
	}
	guest.Declare(&s.definition.Keys, group, source.CallSite(), list)
}

// MayIdle says that a group is not meant to be owed or given any key under this workload.
func (s *System) MayIdle(group string) {
	guest.Declare(&s.definition.Idle, group, source.CallSite(), true)
}

// Invariant adds a check of the state that each run ends in. An error is a
// violation whose kind is name.
func (s *System) Invariant(name string, check func(db *sql.DB) error) {
	guest.Declare(&s.definition.Invariants, name, source.CallSite(), func(truth app.Truth) (bool, string, error) {
		return golang.AskInvariant(s.definition, truth, check)
	})
}

// Exists makes a function for [System.Owed] from a query, whose one ? is the key.
// The key is owed if there is a row.
func Exists(query string) func(db *sql.DB, key string) (bool, error) {
	alwaysTrue := plan.AlwaysHasRow(query)
	return func(db *sql.DB, key string) (bool, error) {
		if alwaysTrue {
			return false, errors.New("simtest.Exists asks whether there is a row, and this query always gives one: write SELECT 1 FROM")
		}
		rows, err := db.Query(query, key)
		if err != nil {
			return false, err
		}
		return rows.Next(), rows.Close()
	}
}

// Count makes a function for [System.Effect] from a query, whose one ? is the key
// and whose answer is one number.
func Count(query string) func(db *sql.DB, key string) (int, error) {
	return func(db *sql.DB, key string) (n int, err error) {
		err = db.QueryRow(query, key).Scan(&n)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, fmt.Errorf("simtest.Count needs a query that always gives the number of times, such as SELECT COUNT(*): %w", err)
		}
		return n, err
	}
}

// List makes a function for [System.Keys] from a query of one column.
func List(query string) func(db *sql.DB) ([]string, error) {
	return func(db *sql.DB) (keys []string, err error) {
		rows, err := db.Query(query)
		if err != nil {
			return nil, err
		}
		for err == nil && rows.Next() {
			keys = append(keys, "")
			err = rows.Scan(&keys[len(keys)-1])
		}
		return keys, cmp.Or(err, rows.Close())
	}
}
