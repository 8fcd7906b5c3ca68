package guest

import (
	"errors"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// GroundTruth is the part of an app.Application that a Definition answers. A function
// that fails is a mistake in the test.
type GroundTruth struct {
	Definition *Definition
	Spec       *app.Spec
}

// Owed is that of an app.Application.
func (g GroundTruth) Owed(truth app.Truth, service, consumer int, key string) (app.Due, error) {
	c := &g.Spec.Services[service].Consumers[consumer]
	declared := covering(g.Definition.Owed, c.Group, c.Topic)
	due, err := declared.Value(truth, key)
	return due, failed(declared.Where, err)
}

// Effects is that of an app.Application.
func (g GroundTruth) Effects(truth app.Truth, service, consumer int, key string, count func(name string, n int)) error {
	c := &g.Spec.Services[service].Consumers[consumer]
	for _, declared := range g.Definition.Effects {
		if !declared.covers(c.Group, c.Topic) {
			continue
		}
		n, err := declared.Value.Count(truth, key)
		if err != nil {
			return failed(declared.Where, err)
		}
		count(declared.Value.Name, n)
	}
	return nil
}

// Keys is that of an app.Application.
func (g GroundTruth) Keys(truth app.Truth, service, consumer int) ([]string, error) {
	c := &g.Spec.Services[service].Consumers[consumer]
	declared := covering(g.Definition.Keys, c.Group, c.Topic)
	keys, err := declared.Value(truth)
	return keys, failed(declared.Where, err)
}

// Invariant is that of an app.Application.
func (g GroundTruth) Invariant(truth app.Truth, invariant int) (holds bool, why string, err error) {
	declared := find(g.Definition.Invariants, g.Spec.Invariants[invariant])
	holds, why, err = declared.Value(truth)
	return holds, why, failed(declared.Where, err)
}

func failed(where Site, err error) error {
	if err == nil {
		return nil
	}
	cause := err.Error()
	if inSQL, is := errors.AsType[*mysql.Mistake](err); is && inSQL.Line == 1 {
		cause = inSQL.Cause
	}
	return where.Position().Mistake("the ground truth failed: %s", cause)
}
