package script

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// Limits on one call into a script. They end endless loops: those that compute,
// those that wait for a server, and those that sleep.
const (
	maxSteps        = 10_000_000
	baseWaits       = 50_000
	waitsPerRequest = 50 // a reconciler may visit every order
	maxSleeps       = 50 // together with maxSlept
	maxSlept        = 3 * time.Hour
	maxStackDepth   = 1000
	maxCallDepth    = 16 // of remote calls

	stepsPerLook = 1000 // how often the steps and the stack are looked at
)

// setting is where a script's code runs, which decides what it may call.
type setting uint8

const (
	atTopLevel setting = 1 << iota
	inProcess
	inRemote
	inAtomic
	inTruth

	onThread = inProcess | inRemote
	inRun    = onThread | inAtomic | inTruth
)

var settingNames = map[setting]string{
	atTopLevel: "at the top level, outside any function",
	inRemote:   "inside call, which runs in another service",
	inAtomic:   "inside redis.atomic, which runs on the Redis server",
	inTruth:    "in owed, effects or an invariant, which can only read committed state",
}

// taskKey finds the task from its Starlark thread.
const taskKey = "task"

// task is one call into a script. An application reuses its tasks.
type task struct {
	application *application
	interpreter starlark.Thread
	call

	repeatsTopLevel bool

	params       [1]starlark.Value
	operands     starlark.Tuple // the arguments of the sites that are under way
	sqlArgs      []mysql.Value
	redisArgs    []string
	executeBound func(*app.Message) (history.Outcome, error) // t.execute, made once
}

// call is the part of a task that starts afresh at each use.
type call struct {
	setting setting
	process *process
	thread  app.Thread
	truth   app.Truth
	server  app.RedisServer // inside redis.atomic

	primary connection
	replica connection
	sending sending

	redisConn redis.Conn

	line          int // if not 0, where the task is, which its stack cannot tell
	callLine      int // where it is while no function of the script is on its stack
	depth         int // how many remote calls led here
	waits, sleeps int
	reports       int // of branches and strings
	returned      int // the line of the last return, in a traced run
	cancelled     error
	slept         time.Duration
}

func newTask(a *application) *task {
	t := &task{application: a, call: call{setting: atTopLevel}}
	t.executeBound = t.execute
	t.interpreter.SetLocal(taskKey, t)
	t.interpreter.SetMaxExecutionSteps(stepsPerLook)
	t.interpreter.OnMaxSteps = t.lookForRunaway
	t.interpreter.Print = t.print
	return t
}

func (t *task) lookForRunaway(thread *starlark.Thread) {
	limit, deepest := uint64(maxSteps), maxStackDepth
	if t.application != nil && t.application.program.edited {
		limit = maxEditedSteps
	}
	if t.isTraced() { // which has a frame for each site too
		deepest *= 2
	}
	switch {
	case thread.Steps >= limit && !t.isTraced() && !t.repeatsTopLevel: // either has ended before, with fewer probes
		t.cancel(fmt.Errorf("this call is over the limit of %d steps: is the loop endless?", limit))
	case thread.CallStackDepth() > deepest:
		t.cancel(fmt.Errorf("functions are nested over the limit of %d deep: is the recursion endless?", maxStackDepth))
	default:
		thread.SetMaxExecutionSteps(thread.Steps + stepsPerLook)
	}
}

// cancel stops the script from a hook that cannot return an error.
func (t *task) cancel(why error) {
	t.cancelled = why
	t.interpreter.Cancel(why.Error())
}

// reset readies the interpreter for another call.
func (t *task) reset() {
	if t.cancelled != nil {
		t.interpreter.Uncancel()
	}
	t.interpreter.Steps = 0
	t.interpreter.SetMaxExecutionSteps(stepsPerLook)
}

func (t *task) print(_ *starlark.Thread, line string) {
	if t.setting&onThread == 0 {
		return
	}
	if err := t.wait(); err != nil {
		t.cancel(err)
	}
	t.thread.Print(line)
	t.takeTurn()
}

// Position is the line that the task is at, or that calls the wrapper which it is in. Once a function has returned, it is
// the line of its answer or failure, and 0 if it gave neither.
func (t *task) Position() (file string, line int) {
	line = t.line
	wrapped := 0
	for depth := 0; line == 0 && depth < t.interpreter.CallStackDepth(); depth++ {
		line = int(t.interpreter.CallFrame(depth).Pos.Line)
		if t.application != nil && t.application.program.outline.inWrapper(line) {
			line, wrapped = 0, line
		}
	}
	if line = cmp.Or(line, wrapped, t.callLine); line == 0 {
		return "", 0
	}
	return t.application.program.source.File, line
}

// lineFor is the callLine of a task that will run fn for this one. A
// built-in has no line of its own, so it takes that of the call.
func (t *task) lineFor(fn starlark.Callable) (line int) {
	if _, own := fn.(*starlark.Function); !own {
		_, line = t.Position()
	}
	return line
}

// takeTurn comes wherever the script's own code goes on, as other tasks may have run meanwhile.
func (t *task) takeTurn() {
	if t.application != nil {
		t.application.running = t
	}
}

// apply is starlark.Call.
func (t *task) apply(fn starlark.Value, args starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error) {
	t.takeTurn()
	base := len(t.operands)
	result, err := starlark.Call(&t.interpreter, fn, args, keywords)
	t.operands = t.operands[:base] // a failure may have left a site half filled
	return result, err
}

// invoke calls one of the script's functions with at most one argument.
func (t *task) invoke(fn, arg starlark.Value) (starlark.Value, error) {
	var args starlark.Tuple
	if arg != nil {
		t.params[0] = arg
		args = t.params[:]
	}
	return t.enter(fn, args, nil)
}

// enter calls fn for the world outside, and so returns the errors of app.Application.
func (t *task) enter(fn starlark.Value, args starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error) {
	result, err := t.apply(fn, args, keywords)
	if err == nil {
		return result, nil
	}
	if errors.Is(err, app.ErrKilled) {
		return nil, app.ErrKilled
	}
	line := cmp.Or(t.line, t.callLine)
	if t.cancelled != nil && !isFatal(err) {
		return nil, t.application.program.mistake(lineOfError(err, line), "%v", t.cancelled)
	}
	if failed := asFailure(err); failed != nil && t.setting != inTruth {
		t.line = lineOfError(err, line)
		return nil, failed.cause
	}
	return nil, t.application.program.asMistake(err, line)
}

var errEndless = errors.New("is the loop endless?")

// wait counts a step that blocks or adds to the history.
func (t *task) wait() error {
	if t.waits++; t.waits > t.application.maxWaits {
		return fmt.Errorf("this call is over the limit of %d statements, sends, sleeps and prints: %w", t.application.maxWaits, errEndless)
	}
	return nil
}

// failure is what the real application would see as an exception.
type failure struct{ cause error }

func (f *failure) Error() string { return f.cause.Error() }
func (f *failure) Unwrap() error { return f.cause }

// code is MySQL's number for the failure, or 0.
func (f *failure) code() int {
	if f != nil {
		if refused, ok := errors.AsType[*mysql.Error](f.cause); ok {
			return refused.Code
		}
	}
	return 0
}

func asFailure(err error) *failure {
	failed, _ := errors.AsType[*failure](err)
	return failed
}

// raise turns an error of the world outside into what the script sees: a
// failure, unless nothing may catch it.
func raise(err error) error {
	if err == nil || isFatal(err) {
		return err
	}
	if mistake, ok := errors.AsType[*mysql.Mistake](err); ok {
		return errors.New(mistake.Cause)
	}
	return &failure{err}
}

func isFatal(err error) bool {
	_, mistaken := errors.AsType[*app.Mistake](err)
	return mistaken || errors.Is(err, app.ErrKilled)
}
