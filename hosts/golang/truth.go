package golang

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/rmqsim/rmqsim/hosts/golang/redisconn"
	"github.com/rmqsim/rmqsim/hosts/golang/source"
	"github.com/rmqsim/rmqsim/hosts/golang/sqldriver"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

func (r *run) Owed(truth app.Truth, service, consumer int, key string) (app.Due, error) {
	c := &r.Scenario.Spec.Services[service].Consumers[consumer]
	declared, due := covering(r.definition.Owed, c.Group, c.Topic), app.Due{Outcome: history.Either}
	err := r.queryTruth(truth, declared.Where, func(db *sql.DB) error {
		answer, err := declared.Value(db, key)
		if errors.Is(err, ErrEither) {
			return nil
		}
		due = answer
		return err
	})
	return due, err
}

func (r *run) Effects(truth app.Truth, service, consumer int, key string, count func(name string, n int)) error {
	c := &r.Scenario.Spec.Services[service].Consumers[consumer]
	for _, declared := range r.definition.Effects {
		if !declared.covers(c.Group, c.Topic) {
			continue
		}
		err := r.queryTruth(truth, declared.Where, func(db *sql.DB) error {
			n, err := declared.Value.Count(db, key)
			count(declared.Value.Name, n)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) Keys(truth app.Truth, service, consumer int) (keys []string, err error) {
	c := &r.Scenario.Spec.Services[service].Consumers[consumer]
	declared := covering(r.definition.Keys, c.Group, c.Topic)
	err = r.queryTruth(truth, declared.Where, func(db *sql.DB) (err error) {
		keys, err = declared.Value(db)
		return err
	})
	return keys, err
}

func (r *run) Invariant(truth app.Truth, invariant int) (holds bool, why string, err error) {
	declared := find(r.definition.Invariants, r.Scenario.Spec.Invariants[invariant])
	err = r.queryTruth(truth, declared.Where, func(db *sql.DB) error {
		breach := declared.Value(db)
		_, badSQL := errors.AsType[*mysql.Mistake](breach)
		_, badCommand := errors.AsType[redis.Unsupported](breach)
		if badSQL || badCommand || errors.Is(breach, sqldriver.ErrReadOnly) || errors.Is(breach, redisconn.ErrReadOnly) {
			return breach
		}
		if holds = breach == nil; !holds {
			why = breach.Error()
		}
		return nil
	})
	return holds, why, err
}

// queryTruth runs a function of the ground truth, whose failure is a mistake in the test.
func (r *run) queryTruth(truth app.Truth, where source.Site, ask func(*sql.DB) error) (err error) {
	if r.truths[truth] == nil {
		r.truths[truth] = sqldriver.OpenTruth(truth)
		r.keep(r.truths[truth])
	}
	r.definition.asked = truth
	defer func(began time.Time) {
		r.definition.asked = nil
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic at %v: %v", source.Caller(), cause)
		} else if !time.Now().Equal(began) {
			err = errors.New("it must not sleep or wait")
		}
		if err != nil {
			err = where.Position().Mistake("the ground truth failed: %v", err)
		}
	}(time.Now())
	return ask(r.truths[truth])
}
