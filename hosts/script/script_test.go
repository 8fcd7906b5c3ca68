package script_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

func TestExpressions(t *testing.T) {
	for expression, want := range map[string]string{
		`attempt(len, "abc").value, attempt(broken).value, bool(attempt(broken))`:                     "3 None False",
		`[(r.ok, r.error, r.code) for r in [attempt(len, ""), attempt(call, broken)]]`:                `[(True, "", 0), (False, "no", 0)]`,
		`attempt(db.transaction, call, lambda a, b: a - b, b=1, a=3, new=True).value`:                 "2",
		`call(lambda a, b: a + b, 1, 2)`:                                                              "3",
		`now(), sleep("1.5s"), now(), chance(49), chance(50)`:                                         "0 None 1500 False True",
		`redis.set("k", 1, nx=True), redis.set("k", 2, nx=True), redis.incr("k", by=4)`:               "True False 5",
		`redis.set("k", "v", ttl="1s"), redis.get("k"), sleep("2s"), redis.get("k")`:                  "True v None None",
		`redis.incr("k"), redis.delete("k"), redis.delete("k")`:                                       "1 True False",
		`redis.set("k", "v") and attempt(redis.incr, "k").error`:                                      "ERR value is not an integer or out of range",
		`redis.atomic(lambda k: redis.incr(k) + redis.incr(k), "k")`:                                  "3",
		`redis.command("HSET", "h", "a", 1, "b", 1.5), redis.command("hmget", "h", "b", "c")`:         `2 ["1.5", None]`,
		`redis.set("k", 4), redis.command("EVAL", "return redis.call('decr', KEYS[1])", 1, "k")`:      "True 3",
		`[redis.command(*c.split()) for c in ["MULTI", "INCR k", "GET k", "EXEC"]]`:                   `["OK", "QUEUED", "QUEUED", [1, "1"]]`,
		`redis.command("WATCH", "k"), redis.incr("k"), redis.command("MULTI"), redis.command("EXEC")`: "OK 1 OK None",
		`[attempt(redis.command, *c.split()).ok for c in ["MULTI", "SET k x", "INCR k", "EXEC"]]`:     "[True, True, True, False]",
		`redis.atomic(lambda: redis.command("SADD", "s", "a") + redis.command("SCARD", "s"))`:         "2",
		`json.decode(json.encode({"a": [1]}))`:                                                        `{"a": [1]}`,
		"COMMIT ==\nCOMMIT, COMMIT != ROLLBACK, {ACK: 1}[\nACK], dict(RETRY=RETRY)":                   `True True 1 {"RETRY": RETRY}`,
		`[(r.status, r.state) for r in [mq.send("audit", key)]]`:                                      `[("SEND_OK", None)]`,
		`mq.send_in_transaction("created", key, arg=ROLLBACK).state == ROLLBACK`:                      "True",
		`[(m.key, mq.resume(m)) for m in mq.discarded()]`:                                             `[("old", None)]`,
		`db.value("SELECT id FROM t"), db.query("SELECT id FROM t"), replica.value(SELECT)`:           "None [] None",
	} {
		w := newWorld(nil)
		require.NoError(t, request(t, w, "print("+expression+")", `SELECT = "SELECT 1"`, "def execute(msg): return msg.arg"), expression)
		assert.Equal(t, []string{want}, w.printed, expression)
	}
}

func decimal(t *testing.T, text string) mysql.Value {
	value, err := mysql.ParseDecimal(text)
	require.NoError(t, err)
	return value
}

func TestSQLValues(t *testing.T) {
	w := newWorld(map[int]error{2: &mysql.Error{Code: 1062, Message: "Duplicate entry"}})
	w.result = mysql.Result{Columns: []string{"a", "b", "c", "d", "e"}, Rows: [][]mysql.Value{
		{mysql.Int(-1), decimal(t, "12"), decimal(t, "1.50"), mysql.Null, mysql.DateTime(time.Date(2000, 1, 2, 3, 4, 5, 0, time.UTC))},
	}}
	require.NoError(t, request(t, w, `print(db.query("SELECT 1"), attempt(insert).code, db.value("SELECT ?, ?, ?, ?, ?", key, 2.5, True, None, 1 << 70))`))
	assert.Equal(t, []string{`[{"a": -1, "b": 12, "c": 1.5, "d": None, "e": "2000-01-02 03:04:05.000000"}] 1062 -1`}, w.printed)
	assert.Equal(t, []mysql.Value{mysql.Text("o-1"), decimal(t, "2.5"), mysql.Int(1), mysql.Null, decimal(t, "1180591620717411303424")}, w.args)
}

func TestSends(t *testing.T) {
	w := newWorld(nil)
	require.NoError(t, request(t, w, `mq.send("paid", key)
mq.send("paid", "k", body="b", tag="t", delay_level=3, properties={"z": "1", "a": "2"}, group="plain")
mq.send_in_transaction("audit", key)`, "def execute(msg): return COMMIT"))
	assert.Equal(t, "send by 2, send by 0, half by 1, end COMMIT", w.log())
	assert.Equal(t, []app.Message{
		{Topic: "paid", Key: "o-1", Body: "o-1"},
		{Topic: "paid", Key: "k", Body: "b", Tag: "t", DelayLevel: 3, Properties: []app.Property{{Name: "a", Value: "2"}, {Name: "z", Value: "1"}}},
	}, w.sent)
}

func TestListenersSeeTheMessageAndTellWhereTheyAnswered(t *testing.T) {
	instance := deploy(t, `def check(msg):
    print(msg.key, msg.body, msg.tag, msg.topic, msg.properties, msg.transaction_id, msg.born, msg.check_times, msg.reconsume_times)
    if msg.check_times > 1:
        return ROLLBACK
    return UNKNOWN
def consume(msg):
    broken()`).Boot(0)
	w := newWorld(nil)
	outcome, err := instance.Check(w, 1, &app.Message{
		Key: "k", Body: "b", Tag: "t", Topic: "p", Properties: []app.Property{{Name: "n", Value: "v"}},
		TransactionID: "id", Born: time.Second, CheckTimes: 2, ReconsumeTimes: 3,
	})
	require.NoError(t, err)
	assert.Equal(t, []string{`k b t p {"n": "v"} id 1000 2 3`}, w.printed)
	file, line := w.locator.Position()
	assert.Equal(t, []any{history.Rollback, "app.star", 104}, []any{outcome, file, line})

	_, err = instance.Consume(w, 0, &app.Message{})
	assert.Equal(t, errors.New("no"), err)
	_, line = w.locator.Position()
	assert.Equal(t, 100, line)
}

func TestMemoryBelongsToOneProcess(t *testing.T) {
	application := deploy(t, "def request(key):\n    memory[key] = memory.get(key, 0) + 1\n    print(memory[key])")
	first, second, w := application.Boot(0), application.Boot(0), newWorld(nil)
	for _, instance := range []app.Instance{first, first, second, first} {
		require.NoError(t, instance.Request(w, 0, "k"))
	}
	assert.Equal(t, []string{"1", "2", "1", "3"}, w.printed)
}

func TestGroundTruth(t *testing.T) {
	application := deploy(t, `def owed(key):
    return {"a": True, "b": False}.get(key)
def effects(key):
    return 2 if key == "a" else {"mail": 1, "stock": 0}
def invariant():
    return redis.get("why") or db.value("SELECT 1") == None`)
	w := truth{newWorld(nil)}
	for key, want := range map[string]history.Outcome{"a": history.Yes, "b": history.No, "c": history.Either} {
		got, err := application.Owed(w, 0, 0, key)
		require.NoError(t, err)
		assert.Equal(t, want, got.Outcome)
	}
	var counts []any
	for _, key := range []string{"a", "b"} {
		require.NoError(t, application.Effects(w, 0, 0, key, func(name string, n int) { counts = append(counts, name, n) }))
	}
	assert.Equal(t, []any{"", 2, "mail", 1, "stock", 0}, counts)

	holds, why, err := application.Invariant(w, 0)
	assert.Equal(t, []any{true, "", nil}, []any{holds, why, err})
	_, err = w.store.Do(0, redis.Command{Name: "SET", Args: []string{"why", "oversold"}})
	require.NoError(t, err)
	holds, why, err = application.Invariant(w, 0)
	assert.Equal(t, []any{false, "oversold", nil}, []any{holds, why, err})
}

func TestTheManualsExampleCompiles(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/scripts.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(page), "```python\n")
	example, _, _ = strings.Cut(example, "```")
	program, err := compile(t, strings.ReplaceAll(example, "orders", "t"))
	require.NoError(t, err)
	assert.True(t, program.Defines("execute"))
}

// still is a world that takes no time, so that a benchmark measures the host alone.
type still struct{ *world }

func (s still) Open(app.Server) app.Session                       { return s }
func (s still) Exec(string, []mysql.Value) (*mysql.Result, error) { return &s.result, nil }
func (s still) Release()                                          {}

func (s still) SendInTransaction(_ int, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (app.SendResult, error) {
	state, err := execute(m)
	return app.SendResult{State: state}, err
}

type stillTruth struct{ truth }

func (s stillTruth) Query(string, []mysql.Value) (*mysql.Result, error) { return &s.result, nil }

// BenchmarkOrder makes the five calls of an order that meets no fault.
func BenchmarkOrder(b *testing.B) {
	application := deploy(b, `def execute(msg):
    db.exec("INSERT INTO t VALUES (?)", msg.key)
    return COMMIT
def consume(msg):
    db.exec("INSERT IGNORE INTO t VALUES (?)", msg.key)
    return ACK
def owed(key):
    return db.value("SELECT 1 FROM t WHERE id = ?", key) != None
def effects(key):
    return db.value("SELECT COUNT(*) FROM t WHERE id = ?", key)`)
	w := newWorld(nil)
	w.result.Rows = [][]mysql.Value{{mysql.Int(1)}}
	instance, m, thread, state := application.Boot(0), &app.Message{Key: "o-1"}, still{w}, stillTruth{truth{w}}
	b.ReportAllocs()
	for b.Loop() {
		requested := instance.Request(thread, 1, m.Key)
		_, visible := application.Owed(state, 0, 0, m.Key)
		_, consumed := instance.Consume(thread, 0, m)
		_, final := application.Owed(state, 0, 0, m.Key)
		if err := errors.Join(requested, visible, consumed, final, application.Effects(state, 0, 0, m.Key, func(string, int) {})); err != nil {
			b.Fatal(err)
		}
	}
}
