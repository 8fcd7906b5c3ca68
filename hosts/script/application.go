package script

import (
	"maps"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/internal/recent"
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// Bindings names the script's function for each part of an app.Spec, by the same
// indexes. Each has passed Program.Check, or is empty where the part has none.
type Bindings struct {
	Services []ServiceBindings
	// Requests has the function of each load. With none, a request sends one
	// message with the service's first transactional producer.
	Requests []string
}

// ServiceBindings is the functions of one service. The Spec names its jobs.
type ServiceBindings struct {
	Start     string
	Producers []ProducerBindings
	Consumers []ConsumerBindings
}

// ProducerBindings is a producer's transaction listener.
type ProducerBindings struct{ Execute, Check string }

// ConsumerBindings is a consumer's listener and its ground truth.
type ConsumerBindings struct {
	Consume, Owed, Effects string
	Keys                   string `json:",omitzero"`
}

// application is a script on one worker.
type application struct {
	program  *Program
	spec     *app.Spec
	bindings *Bindings
	topics   []string
	maxWaits int
	idle     []*task
	running  *task // whose turn it is

	// Its markers and sites are its own, and so then are its functions.
	predeclared starlark.StringDict
	globals     [branchProbes + 1]starlark.StringDict
	reached     []bool
	probes      probes // of the processes that boot from now on
	atomic      *task  // the last to run on the Redis server

	readIdentity bool

	procedures app.ProcedureTable[*procedure]
	prepared   mysql.Prepared
	strings    recent.Table[starlark.Value]
	stock      reuse.Stock
}

// What a run takes from the stock. Only memory can keep a value, and that dies with its process.
var (
	sentKind       = reuse.NewKind[app.Message]()
	messageKind    = reuse.NewKind[message]()
	sendResultKind = reuse.NewKind[sendResult]()
)

// Forget makes it an app.Reusing.
func (a *application) Forget() { a.stock.Reset() }

// IsPure makes it an app.Memoizable. The globals are frozen, so only memory could keep anything.
func (a *application) IsPure() bool { return !a.program.Names("memory") }

func (a *application) TakeIdentityRead() (read bool) {
	read, a.readIdentity = a.readIdentity, false
	return read
}

// identity is a value that tells one sending of a message from another.
func (a *application) identity(v starlark.Value) (starlark.Value, error) {
	a.readIdentity = true
	return v, nil
}

// NewApplication returns the application of one worker. Calls into it may overlap,
// but only one may run at a time: they take turns inside a Thread or a Session.
func (p *Program) NewApplication(spec *app.Spec, bindings *Bindings) app.Application {
	a := &application{program: p, spec: spec, bindings: bindings, topics: topicsOf(spec), maxWaits: baseWaits + waitsPerRequest*spec.Requests()}
	a.predeclared, a.reached = p.markers()
	for i, s := range p.sites {
		a.predeclared[siteName(i)] = s.firstHole(a)
	}
	for with := noProbes; with <= branchProbes; with++ { // now, or the first run would reach what the top level does
		a.globals[with] = p.instantiateAgain(with, a.predeclared)
	}
	a.Trace(false)
	return a
}

// string is a starlark.String. It spares the allocation for one that was made a moment ago, as keys and states are.
func (a *application) string(text string) starlark.Value {
	slot := a.strings.Slot(text)
	if old, is := (*slot).(starlark.String); !is || string(old) != text {
		*slot = starlark.String(text)
	}
	return *slot
}

// begin takes a task. Its thread is nil unless the setting is onThread.
func (a *application) begin(where setting, thread app.Thread) *task {
	var t *task
	if last := len(a.idle) - 1; last >= 0 {
		t, a.idle = a.idle[last], a.idle[:last]
	} else {
		t = newTask(a)
	}
	t.call = call{}
	if t.setting, t.thread = where, thread; thread != nil {
		thread.Locate(t)
	}
	return t
}

// end gives back the task's connections, which rolls back what it has left open.
func (a *application) end(t *task) {
	t.primary.release()
	t.replica.release()
	t.reset()
	a.idle = append(a.idle, t)
}

func (a *application) Boot(service int) app.Instance {
	return &process{
		application: a, globals: a.processGlobals(),
		service: &a.spec.Services[service], bindings: &a.bindings.Services[service],
	}
}

// processGlobals returns the globals of a new process. Only a script that uses
// memory pays for a copy of its own.
func (a *application) processGlobals() starlark.StringDict {
	if a.IsPure() {
		return a.globals[a.probes]
	}
	predeclared := maps.Clone(a.predeclared)
	predeclared["memory"] = new(starlark.Dict)
	return a.program.instantiateAgain(a.probes, predeclared)
}

// ask calls a ground-truth function.
func (a *application) ask(truth app.Truth, name string, arg starlark.Value) (starlark.Value, error) {
	t := a.begin(inTruth, nil)
	t.truth = truth
	defer a.end(t)
	return t.invoke(a.globals[noProbes][name], arg)
}

func (a *application) Owed(truth app.Truth, service, consumer int, key string) (app.Due, error) {
	name := a.bindings.Services[service].Consumers[consumer].Owed
	switch result, err := a.ask(truth, name, a.string(key)); {
	case err != nil:
		return app.Due{}, err
	case result == starlark.True:
		return app.Due{Outcome: history.Yes}, nil
	case result == starlark.False:
		return app.Due{Outcome: history.No}, nil
	case result == starlark.None:
		return app.Due{Outcome: history.Either}, nil
	default:
		tags, err := a.texts(name, Owed, result)
		return app.DueTags(tags), err
	}
}

func (a *application) Effects(truth app.Truth, service, consumer int, key string, count func(name string, n int)) error {
	name := a.bindings.Services[service].Consumers[consumer].Effects
	result, err := a.ask(truth, name, a.string(key))
	if err != nil {
		return err
	}
	if n, ok := asCount(result); ok {
		count("", n)
		return nil
	}
	return a.countEach(name, result, count)
}

// countEach reads a count for each name of an effect.
func (a *application) countEach(name string, result starlark.Value, count func(name string, n int)) error {
	counts, ok := result.(*starlark.Dict)
	if !ok {
		return a.wrongResult(name, Effects, result)
	}
	for effect, value := range counts.Entries() {
		text, isText := effect.(starlark.String)
		n, isCount := asCount(value)
		if !isText || !isCount {
			return a.wrongResult(name, Effects, result)
		}
		count(string(text), n)
	}
	return nil
}

func (a *application) Keys(truth app.Truth, service, consumer int) (keys []string, err error) {
	name := a.bindings.Services[service].Consumers[consumer].Keys
	result, err := a.ask(truth, name, nil)
	if err != nil {
		return nil, err
	}
	return a.texts(name, Keys, result)
}

// texts reads the list of keys or tags that a function has returned.
func (a *application) texts(name string, role *Role, result starlark.Value) (texts []string, err error) {
	list, ok := result.(starlark.Iterable)
	if _, isDict := result.(starlark.Mapping); !ok || isDict {
		return nil, a.wrongResult(name, role, result)
	}
	for item := range starlark.Elements(list) {
		if text, ok := item.(starlark.String); ok {
			texts = append(texts, string(text))
		} else if _, isInt := item.(starlark.Int); isInt && role == Keys {
			texts = append(texts, item.String())
		} else {
			return nil, a.wrongResult(name, role, starlark.NewList([]starlark.Value{item}))
		}
	}
	return texts, nil
}

func asCount(v starlark.Value) (int, bool) {
	integer, ok := v.(starlark.Int)
	if !ok {
		return 0, false
	}
	n, ok := integer.Int64()
	return int(n), ok && n >= 0 && n <= math.MaxInt32
}

func (a *application) Invariant(truth app.Truth, invariant int) (holds bool, why string, err error) {
	name := a.spec.Invariants[invariant]
	result, err := a.ask(truth, name, nil)
	switch result := result.(type) {
	case nil:
		return false, "", err
	case starlark.Bool:
		return bool(result), "", nil
	case starlark.String:
		return false, string(result), nil
	}
	return false, "", a.wrongResult(name, Invariant, result)
}

// wrongResult blames the line of the answer, if the result is one, or else the function.
func (a *application) wrongResult(name string, role *Role, result starlark.Value) error {
	line := a.program.source.Line
	if wrong, ok := result.(*answer); ok && wrong.line != 0 {
		line = wrong.line
	} else if fn, ok := a.program.globals[name].(*starlark.Function); ok {
		line = int(fn.Position().Line)
	}
	if result == starlark.None {
		return a.program.wrongResult(line, name, role, "None: is a return missing?")
	}
	return a.program.wrongResult(line, name, role, result.String())
}

// process is a script inside one instance of a service.
type process struct {
	*application
	globals  starlark.StringDict
	service  *app.Service
	bindings *ServiceBindings
}

func (p *process) begin(thread app.Thread) *task {
	t := p.application.begin(inProcess, thread)
	t.process = p
	return t
}

func (p *process) run(thread app.Thread, name string, arg starlark.Value) error {
	t := p.begin(thread)
	defer p.end(t)
	_, err := t.invoke(p.globals[name], arg)
	return err
}

func (p *process) Start(thread app.Thread) error { return p.run(thread, p.bindings.Start, nil) }

func (p *process) Job(thread app.Thread, job int) error {
	return p.run(thread, p.service.Jobs[job].Name, nil)
}

func (p *process) Request(thread app.Thread, load int, key string) error {
	if name := p.application.bindings.Requests[load]; name != "" {
		return p.run(thread, name, p.string(key))
	}
	t := p.begin(thread)
	defer p.end(t)
	producer := 0
	for !p.service.Producers[producer].Transactional {
		producer++
	}
	m := sentKind.New(&p.stock)
	m.Topic, m.Key, m.Body = p.service.Producers[producer].Topic, key, key
	_, err := t.sendInTransaction(producer, m, starlark.None)
	return err
}

func (p *process) Check(thread app.Thread, producer int, m *app.Message) (history.Outcome, error) {
	t := p.begin(thread)
	defer p.end(t)
	return t.answer(p.bindings.Producers[producer].Check, Listener, p.message(m))
}

func (p *process) Consume(thread app.Thread, consumer int, m *app.Message) (history.Outcome, error) {
	t := p.begin(thread)
	defer p.end(t)
	name := p.bindings.Consumers[consumer].Consume
	if m.Context == nil {
		return t.answer(name, Consume, p.delivered(m))
	}
	role := ConsumeRole(&p.service.Consumers[consumer], p.spec.ProfileOf(p.service).HasAckIndex)
	if role == orderly {
		return t.answer(name, role, p.delivered(m))
	}
	return t.consumeBatch(name, role, m.Context)
}

func (p *process) message(m *app.Message) *message {
	own := messageKind.New(&p.stock)
	own.Message, own.key, own.reader = m, p.string(m.Key), p.application
	return own
}

func (p *process) delivered(m *app.Message) *message {
	delivered := p.message(m)
	delivered.discarded = m.Topic == history.DiscardTopic
	return delivered
}

func (t *task) consumeBatch(name string, role *Role, context *app.ConsumeContext) (history.Outcome, error) {
	batch := make([]starlark.Value, len(context.Batch))
	for i, m := range context.Batch {
		batch[i] = t.process.delivered(m)
	}
	result, err := t.invoke(t.process.globals[name], starlark.NewList(batch))
	if err != nil {
		return history.None, err
	}
	if role == indexedBatch && starlark.AsInt(result, &context.AckIndex) == nil {
		t.line = t.returned
		return history.Ack, nil
	}
	return t.outcomeOf(result, name, role)
}

// answer calls a listener.
func (t *task) answer(name string, role *Role, m *message) (history.Outcome, error) {
	result, err := t.invoke(t.process.globals[name], m)
	if err != nil {
		return history.None, err
	}
	return t.outcomeOf(result, name, role)
}

func (t *task) outcomeOf(result starlark.Value, name string, role *Role) (history.Outcome, error) {
	given, ok := result.(*answer)
	if !ok || !slices.Contains(role.results, given.String()) {
		return history.None, t.application.wrongResult(name, role, result)
	}
	t.line = given.line
	return given.outcome, nil
}
