package script

import (
	"slices"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/app"
)

// procedure is a function given to call or redis.atomic. It runs on a task of its
// own, as it may outlive its caller's.
type procedure struct {
	fn       starlark.Callable
	args     starlark.Tuple
	keywords []starlark.Tuple
	callLine int
	depth    int
	result   starlark.Value
}

func (t *task) newProcedure(fn starlark.Callable, a arguments) (*procedure, app.Procedure) {
	p := &procedure{fn: fn, args: slices.Clone(a.rest()), keywords: a.restNamed(), callLine: t.lineFor(fn), depth: t.depth + 1}
	return p, t.application.procedures.Add(fn.Name(), p)
}

func (a *application) RunAtomic(server app.RedisServer, id app.ProcedureID) error {
	t := a.begin(inAtomic, nil)
	t.server, a.atomic = server, t
	return a.runProcedure(t, id)
}

// Position is where the procedure is that RunAtomic runs.
func (a *application) Position() (file string, line int) { return a.atomic.Position() }

func (a *application) RunRemote(thread app.Thread, id app.ProcedureID) error {
	return a.runProcedure(a.begin(inRemote, thread), id)
}

func (a *application) DropRemote(id app.ProcedureID) { a.procedures.Take(id) }

func (a *application) runProcedure(t *task, id app.ProcedureID) (err error) {
	defer a.end(t)
	p := a.procedures.Take(id)
	t.callLine, t.depth = p.callLine, p.depth
	p.result, err = t.enter(p.fn, p.args, p.keywords)
	return err
}
