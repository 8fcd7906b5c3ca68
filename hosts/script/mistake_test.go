package script_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/model/app"
)

func assertMistake(t *testing.T, err error, line int, cause, name string) {
	t.Helper()
	var mistake *app.Mistake
	if assert.ErrorAs(t, err, &mistake, name) {
		assert.Equal(t, line, mistake.Line, name)
		assert.Contains(t, mistake.Cause, cause, name)
	}
}

func TestMistakesInBranchesThatNeverRun(t *testing.T) {
	for statement, want := range map[string]string{
		`open("/etc/passwd")`:                     "undefined: open",
		`db.exce("SELECT 1")`:                     `db has no field exce; did you mean "exec"?`,
		`json.loads("1")`:                         "json has no field loads",
		`db.exec("DELETE FROM absent")`:           "absent",
		`db.exec("DELETE " + "FROM absent")`:      "absent",
		`attempt(db.exec, "DELET FROM t")`:        "db.exec: ",
		`db.value("SELECT 1 FROM t WHERE id=?")`:  "has 1 ? but is given 0 values",
		`db.query("DELETE FROM t")`:               "it needs db.exec",
		`replica.value(BY_ID, 1, 2)`:              "has 1 ? but is given 2 values",
		`sleep("2")`:                              `"2" is not a time`,
		`redis.set("k", 1, ex="1s")`:              "redis.set has no parameter ex",
		`attempt(redis.set, "k", 1, ex="1s")`:     "redis.set has no parameter ex",
		`redis.get("k", key="k")`:                 "given key twice",
		`mq.send("created")`:                      "is not given key",
		`f(1)`:                                    "f() is given too many arguments",
		`db.transaction(call, pair, 1, new=True)`: "pair(a, b) is not given b",
		`x = 1 +* 2`:                              "got '*'",
	} {
		_, err := compile(t, "def f():\n    if False:\n        "+statement+"\ndef pair(a, b): pass\nBY_ID = 'SELECT 1 FROM t WHERE id = ?'")
		assertMistake(t, err, 103, want, statement)
	}
}

func TestSoundCallsAreNotRefused(t *testing.T) {
	program, err := compile(t, `
def loose(a, b=1, *rest, c=2, **more): pass
def strict(a, *, c=2): pass
def check(msg, spare=None):
    loose(1, 2, 3, c=4, d=5)
    strict(c=1, a=2)
    strict(*[1])
    db.exec("DELETE FROM t WHERE id = ?", *[1])
    db.exec("DELETE FROM %s" % "t")
    msg = json.decode(msg.body)
    def sleep(n):
        return 1
    while msg.get("k"):
        sleep(2)
    return COMMIT`)
	require.NoError(t, err)
	assert.NoError(t, program.Check("check", script.Listener))
}

func TestMistakesAtTheTopLevel(t *testing.T) {
	for text, want := range map[string]string{
		`load("other.star", "x")`: "cannot load",
		`db.value("SELECT 1")`:    "db.value cannot be called at the top level",
		`memory["k"] = 1`:         "memory",
		`while True: pass`:        "is the loop endless?",
		`A = A + A; sleep(A)`:     "referenced before assignment",
	} {
		_, err := compile(t, text)
		assertMistake(t, err, 101, want, text)
	}
}

func TestMistakesInAStatementOfManyLines(t *testing.T) {
	_, err := compile(t, "def f():\n    db.exec(SQL)\nSQL = '''UPDATE t\n    SET id = 1\n    WHERE id = = 2'''")
	assertMistake(t, err, 105, "db.exec: ", "")
}

func TestFunctionsThatCannotPlayTheirRole(t *testing.T) {
	for _, c := range []struct {
		role *script.Role
		text string
		line int
		want string
	}{
		{script.Listener, "def f(): return COMMIT", 101, "f is called as f(msg)"},
		{script.Listener, "def f(m):\n    return COMMIT if m else 'ROLLBACK'", 102, "not a value of type string"},
		{script.Listener, "def f(m):\n    if m:\n        return\n    return COMMIT", 103, "not None"},
		{script.Consume, "def f(m):\n    return True", 102, "must return ACK or RETRY"},
		{script.Consume, "def f(m):\n    print(m.keys)\n    return ACK", 102, `m has no field keys; did you mean "key"?`},
		{script.Owed, "def f(key):\n    if key:\n        return True", 101, "can end with no return"},
		{script.Effects, "def f(key):\n    return True", 102, "must return a count"},
	} {
		program, err := compile(t, c.text)
		require.NoError(t, err)
		assertMistake(t, program.Check("f", c.role), c.line, c.want, c.text)
	}
}

// Each mistake is on line 104, and is made under attempt and inside a listener
// whose client swallows errors.
func TestNothingCatchesAMistakeInARun(t *testing.T) {
	for statement, want := range map[string]string{
		`1 + "a"`:                                             "unknown binary op",
		`{}["k"]`:                                             "not in dict",
		`SEEN.append(1)`:                                      "frozen",
		`db.exec("DELETE FROM %s" % "u")`:                     "db.exec: ",
		`db.value("SELECT ?", [])`:                            "? number 1: got list",
		`db.commit()`:                                         "no transaction is open",
		`db.begin(); db.begin()`:                              "open already",
		`db.transaction(db.rollback)`:                         "db.transaction is in charge",
		`sleep(2)`:                                            "want a time with its unit",
		`chance(101)`:                                         "not a percentage",
		`redis.command("SADD", "k", None)`:                    "argument 2 of SADD: got NoneType",
		`attempt(redis.command, "BLPOP", "k", 0)`:             "cannot run BLPOP",
		`attempt(redis.command, "GTE", "k")`:                  "knows no such command",
		`redis.command("MULTI") and redis.set("k", 1)`:        "inside MULTI, use redis.command",
		`redis.set("k", [])`:                                  "want string or int",
		`redis.set("k", 1, ttl="0s")`:                         "ttl must be more than 0",
		`redis.atomic(lambda: sleep("1s"))`:                   "inside redis.atomic",
		`call(lambda: mq.discarded())`:                        "inside call",
		`call(lambda: 1 // 0)`:                                "division by zero",
		`call(mq.discarded)`:                                  "inside call",
		`wrong()`:                                             "limit of 1000 deep",
		`attempt(db.transaction, wrong)`:                      "limit of 1000 deep",
		`while True: print(1)`:                                "limit of 50000 statements",
		`call(wrong)`:                                         "limit of 16 deep",
		`mq.send("create", "k")`:                              `did you mean "created"?`,
		`mq.send("audit", "")`:                                "the key is empty",
		`mq.send_in_transaction("audit", "k", group="plain")`: "no transactional producer of the group plain",
		`mq.send("audit", "k", properties={"TIMER_DEL_UNIQKEY": "1"})`: "not modelled",
		`mq.send("audit", "k", properties={"n": 1})`:                   "properties are strings",
		`mq.resume("k")`:                   "mq.discarded()",
		`while True: pass`:                 "limit of 10000000 steps",
		`while True: sleep("1ms")`:         "limit of 50000 statements",
		`while True: sleep("5s")`:          "use a job",
		`while True: db.value("SELECT 1")`: "limit of 50000 statements",
	} {
		err := request(t, newWorld(nil), `attempt(mq.send_in_transaction, "created", key)`,
			"def wrong():\n    "+statement, "def execute(msg): attempt(wrong); return COMMIT", "SEEN = []")
		assertMistake(t, err, 104, want, statement)
	}
}

func TestAnApplicationOutlivesAnEndlessLoop(t *testing.T) {
	instance := deploy(t, "def request(key):\n    while key: pass").Boot(0)
	require.Error(t, instance.Request(newWorld(nil), 0, "endless"))
	assert.NoError(t, instance.Request(newWorld(nil), 0, ""))
}

func TestWrongAnswersInARun(t *testing.T) {
	instance := deploy(t, "def check(msg):\n    if msg.key:\n        return other(msg)\ndef other(msg):\n    return msg.arg if msg.tag else ACK").Boot(0)
	_, err := instance.Check(newWorld(nil), 1, &app.Message{})
	assertMistake(t, err, 101, "is a return missing?", "")
	_, err = instance.Check(newWorld(nil), 1, &app.Message{Key: "k"})
	assertMistake(t, err, 105, "check must return COMMIT, ROLLBACK or UNKNOWN, not ACK", "")
	_, err = instance.Check(newWorld(nil), 1, &app.Message{Key: "k", Tag: "t"})
	assertMistake(t, err, 105, "only in execute", "")
}

func TestGroundTruthOnlyReads(t *testing.T) {
	for expression, want := range map[string]string{
		`db.exec("DELETE FROM t")`:   "can only read",
		`redis.incr("k")`:            "can only read",
		`redis.command("LPOP", "k")`: "can only read",
		`replica.value("SELECT 1")`:  "can only read",
		`sleep("1s")`:                "can only read",
		`mq.send("audit", key)`:      "can only read",
		`chance(1)`:                  "can only read",
		`key in memory`:              "ground truth cannot use",
		`bool(memory.get(key))`:      "ground truth cannot use",
		`throw("no")`:                "no",
		`len(key)`:                   "owed must return True, False, None or a list of tags, not 1",
	} {
		_, err := deploy(t, "def owed(key): return "+expression).Owed(truth{newWorld(nil)}, 0, 0, "k")
		assertMistake(t, err, 101, want, expression)
	}
	for _, expression := range []string{"-1", "None", `{"a": "1"}`, "{1: 1}"} {
		err := deploy(t, "def effects(key): return "+expression).Effects(truth{newWorld(nil)}, 0, 0, "k", func(string, int) {})
		assertMistake(t, err, 101, "effects must return a count", expression)
	}
}

func TestProbesDoNotCountAgainstTheTopLevelsSteps(t *testing.T) {
	application := deploy(t, `
def count():
    n = 0
    while n < 500000:
        n = n + 1
    return n
N = count()
def owed(key): return N == 500000`)
	due, err := application.Owed(nil, 0, 0, "o-1")
	require.NoError(t, err)
	assert.Equal(t, app.DueIf(true), due)
}
