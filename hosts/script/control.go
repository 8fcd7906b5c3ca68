package script

import (
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/app"
)

func controlBuiltins() []*builtin {
	return []*builtin{
		define("attempt(fn, *args, **kwargs)", inRun, (*task).attempt),
		define("throw(text)", inRun, (*task).throw),
		define("call(fn, *args, **kwargs)", onThread, (*task).callRemote),
		define("effect(name, key)", onThread, (*task).effect),
		define("sleep(duration)", onThread, (*task).sleep),
		define("now()", inRun, (*task).now),
		define("chance(percent)", onThread, (*task).chance),
	}
}

func (t *task) attempt(a arguments) (starlark.Value, error) {
	fn, err := a.function()
	if err != nil {
		return nil, err
	}
	value, err := t.apply(fn, a.rest(), a.restNamed())
	if failed := asFailure(err); failed != nil {
		if witness, is := t.thread.(app.Witness); is {
			witness.Caught(t.helpers())
		}
		return &attempted{value: starlark.None, failed: failed}, nil
	}
	return &attempted{value: value}, err
}

func (t *task) throw(a arguments) (starlark.Value, error) {
	var text string
	if err := a.unpack(&text); err != nil {
		return nil, err
	}
	return nil, &failure{errors.New(text)}
}

func (t *task) callRemote(a arguments) (starlark.Value, error) {
	fn, err := a.function()
	if err != nil {
		return nil, err
	}
	if t.depth == maxCallDepth {
		return nil, a.errorf("remote calls are nested over the limit of %d deep", maxCallDepth)
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	callee, procedure := t.newProcedure(fn, a)
	err = t.thread.Call(procedure)
	return callee.result, raise(err)
}

func (t *task) effect(a arguments) (starlark.Value, error) {
	var name, key string
	if err := a.unpack(&name, &key); err != nil {
		return nil, err
	}
	if t.primary.lost() {
		return starlark.None, nil // its transaction has been rolled back already
	}
	t.thread.Effect(name, key, t.primary.session)
	return starlark.None, t.wait()
}

func (t *task) sleep(a arguments) (starlark.Value, error) {
	var d duration
	if err := a.unpack(&d); err != nil {
		return nil, err
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	t.sleeps++
	if t.slept += time.Duration(d); t.sleeps > maxSleeps && t.slept > maxSlept {
		return nil, fmt.Errorf("sleep: this call is over the limit of %d sleeps and %.0f hours: %w For work that repeats forever, use a job",
			maxSleeps, maxSlept.Hours(), errEndless)
	}
	return starlark.None, raise(t.thread.Sleep(time.Duration(d)))
}

func (t *task) now(arguments) (starlark.Value, error) {
	switch t.setting {
	case inTruth:
		return milliseconds(t.truth.Now()), nil
	case inAtomic:
		return milliseconds(t.server.Now()), nil
	default:
		return milliseconds(t.thread.Now()), nil
	}
}

func (t *task) chance(a arguments) (starlark.Value, error) {
	var percent int
	if err := a.unpack(&percent); err != nil {
		return nil, err
	}
	if percent < 0 || percent > 100 {
		return nil, a.errorf("%d is not a percentage from 0 to 100", percent)
	}
	return starlark.Bool(t.thread.Chance(percent)), nil
}
