package script_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// world is a Thread and a Truth that logs what a script does, and fails the steps
// that a test picks.
type world struct {
	application app.Procedures

	steps    []string
	failures map[int]error // by the step's number, from 1
	result   mysql.Result  // of every statement
	args     []mysql.Value // of the last one
	printed  []string
	sent     []app.Message
	store    *redis.Store
	locator  app.Locator
	sessions int // opened
	held     int // and not released
	now      time.Duration
}

func newWorld(failures map[int]error) *world {
	return &world{failures: failures, store: redis.New(app.DefaultDate)}
}

func (w *world) step(format string, args ...any) error {
	w.steps = append(w.steps, fmt.Sprintf(format, args...))
	return w.failures[len(w.steps)]
}

func (w *world) log() string { return strings.Join(w.steps, ", ") }

func (w *world) Now() time.Duration       { return w.now }
func (w *world) Chance(percent int) bool  { return percent >= 50 }
func (w *world) Print(line string)        { w.printed = append(w.printed, line) }
func (w *world) Locate(where app.Locator) { w.locator = where }

func (w *world) Sleep(d time.Duration) error {
	w.now += d
	return w.step("sleep")
}

func (w *world) Open(server app.Server) app.Session {
	w.sessions++
	w.held++
	return &session{w, fmt.Sprint([]string{"db", "replica"}[server], w.sessions)}
}

func (w *world) Redis(c redis.Command) (redis.Reply, error) {
	if err := w.step("%s", c.Name); err != nil {
		return redis.Reply{}, err
	}
	return w.store.Do(w.now, c)
}

func (w *world) RedisAtomic(p app.Procedure) error {
	if err := w.step("EVAL"); err != nil {
		return err
	}
	return w.application.RunAtomic(redis.Instant{Store: w.store, At: w.now}, p.ID)
}

func (w *world) Call(p app.Procedure) error {
	if err := w.step("call %s", p.Name); err != nil {
		w.application.DropRemote(p.ID)
		return err
	}
	return w.application.RunRemote(w, p.ID)
}

func (w *world) Effect(name, key string, _ app.Session) { _ = w.step("effect %s %s", name, key) }

func (w *world) Send(producer int, m *app.Message) (app.SendResult, error) {
	w.sent = append(w.sent, *m)
	return app.SendResult{Status: app.SendOK}, w.step("send by %d", producer)
}

// SendInTransaction swallows every error of execute, as the Java client does.
func (w *world) SendInTransaction(producer int, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (app.SendResult, error) {
	if err := w.step("half by %d", producer); err != nil {
		return app.SendResult{}, err
	}
	state, err := execute(m)
	if err != nil {
		state = history.Unknown
	}
	return app.SendResult{Status: app.SendOK, State: state, TransactionID: "tx"}, w.step("end %s", state)
}

func (w *world) Discarded() ([]*app.Message, error) {
	return []*app.Message{{Key: "old"}}, w.step("discarded")
}

func (w *world) Resume(m *app.Message) error { return w.step("resume %s", m.Key) }

type session struct {
	*world
	name string
}

func (s *session) Release() { s.held-- }

func (s *session) Exec(sql string, args []mysql.Value) (*mysql.Result, error) {
	s.args = args
	verb, _, _ := strings.Cut(sql, " ")
	return &s.result, s.step("%s %s", s.name, verb)
}

type truth struct{ *world }

func (t truth) Redis(c redis.Command) (redis.Reply, error) { return t.store.Read(t.now, c) }

func (t truth) Query(string, []mysql.Value) (*mysql.Result, error) {
	return &t.result, t.step("truth")
}

// prelude ends on line 100, so that a script's own first line is 101.
const prelude = `def insert(*args):
    return db.exec("INSERT INTO t VALUES (1)")
def broken(*args):
    throw("no")
`

func compile(t testing.TB, text string) (*script.Program, error) {
	schema, err := mysql.ParseSchema(app.DefaultDate, mysql.Dump{SQL: "CREATE TABLE t (id INT PRIMARY KEY)"})
	require.NoError(t, err)
	return script.Compile(script.Source{File: "app.star", Line: 97, Text: prelude + text}, schema)
}

// deploy binds each function by its usual name.
func deploy(t testing.TB, text string) app.Application {
	program, err := compile(t, text)
	require.NoError(t, err)
	spec := &app.Spec{Invariants: []string{"invariant"}, Services: []app.Service{{
		Name: "orders",
		Producers: []app.Producer{
			{Group: "plain", Topic: "audit"},
			{Group: "first", Topic: "created", Transactional: true},
			{Group: "second", Topic: "paid", Transactional: true},
		},
	}}}
	listener := script.ProducerBindings{Execute: "execute", Check: "check"}
	return program.NewApplication(spec, &script.Bindings{Requests: []string{"request", ""}, Services: []script.ServiceBindings{{
		Producers: []script.ProducerBindings{{}, listener, listener},
		Consumers: []script.ConsumerBindings{{Consume: "consume", Owed: "owed", Effects: "effects"}},
	}}})
}

// request runs a body, whose first line is 102, as request(key).
func request(t *testing.T, w *world, body string, functions ...string) error {
	text := "def request(key):\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n" + strings.Join(functions, "\n")
	application := deploy(t, text)
	w.application = application
	err := application.Boot(0).Request(w, 0, "o-1")
	require.Zero(t, w.held, "sessions that were not released")
	return err
}
