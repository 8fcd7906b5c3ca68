package memo_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/memo"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/scenarios"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

const (
	insertOrder = `db.exec("INSERT INTO orders VALUES (?)", msg.key)` + "\n"
	ship        = `db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)` + "\n"
	countOrders = `db.value("SELECT COUNT(*) FROM orders")`
)

// Each prints what it has gone by, so that a step which is taken wrongly shows in the history.
var shops = map[string]shop.Shop{
	"plain":               {},
	"rows":                {Consume: ship + `print(db.query("SELECT id FROM shipments"), db.exec("DELETE FROM shipments WHERE id = 'o-1'"))` + "\nreturn ACK"},
	"an id":               {Execute: insertOrder + "print(msg.transaction_id)\nreturn COMMIT", Check: "print(msg.born)\nreturn UNKNOWN"},
	"an id, now and then": {Request: "r = mq.send_in_transaction(\"t\", key)\nif chance(30):\n    print(r.transaction_id)\nprint(r.status, r.state)"},
	"an id by reflection": {Execute: insertOrder + "print(json.encode(msg))\nreturn COMMIT"},
	"counts of a message": {Check: "print(msg.check_times)\nreturn COMMIT if msg.check_times > 2 else UNKNOWN", Execute: "return UNKNOWN", Consume: "print(msg.reconsume_times)\nreturn ACK if chance(50) else RETRY"},
	"parts of a message": {
		Request: `mq.send("t", key, body=str(chance(50)), tag=str(chance(50)), properties={"p": str(chance(50))}, shard=key)`,
		Consume: "print(msg.body, msg.tag, msg.properties)\nreturn ACK",
	},
	"an argument that execute changes": {
		Request: "seen = []\nattempt(mq.send_in_transaction, \"t\", key, arg=seen)\nprint(seen)",
		Execute: "msg.arg.append(" + countOrders + ")\n" + insertOrder + "return COMMIT",
	},
	"a send inside execute": {Execute: "if msg.arg == None:\n    mq.send_in_transaction(\"t\", msg.key + \"b\", arg=1)\n" + insertOrder + "return COMMIT"},
	"two sessions": {
		Consume: "db.transaction(outer, msg.key)\nreturn ACK",
		More:    "def outer(key):\n    effect(\"a\", key)\n    db.transaction(inner, key, new=True)\n    if chance(30):\n        throw(\"no\")\ndef inner(key):\n    effect(\"b\", key)\n    print(" + countOrders + ")",
	},
	"memory":    {Consume: "memory[\"n\"] = memory.get(\"n\", 0) + 1\nprint(memory)\nreturn ACK"},
	"the clock": {Consume: ship + "sleep(\"1ms\")\nprint(now())\nreturn ACK"},
	"procedures": {
		Consume: "seen = []\nif chance(50):\n    call(seen.append, 1)\n    redis.atomic(lambda: seen.append(redis.incr(\"n\")))\nprint(seen)\nreturn ACK",
	},
	"MULTI": {Consume: `print(redis.incr("n") % 2)
attempt(redis.command, "WATCH", "n")
if attempt(redis.command, "MULTI") and attempt(redis.command, "SADD", "s", msg.key):
    print(attempt(redis.command, "EXEC").value)
print(sorted(redis.command("SMEMBERS", "s")), redis.get("n"))
return ACK`},
	"ground truth in Redis": {
		Set: []string{"services.shipping.consumer.effects=counted"}, Consume: "effect(\"a\", msg.key)\nredis.incr(msg.key)\nreturn ACK",
		More: "def counted(key):\n    return {\"b\": int(redis.get(key) or 0), \"c\": effects(key)}",
	},
	"an orderly consumer": {Set: []string{"services.shipping.consumer.orderly=true"}, Consume: "return ACK if chance(50) else SUSPEND"},
	"a batch consumer": {
		Set: []string{"services.shipping.consumer.consumeMessageBatchMaxSize=2", "workload.every=1us"}, Consume: "print(len(msg))\nreturn 0 if chance(50) else -1",
	},
	"two topics": {
		Set:     []string{"services.audit={consumer: {group: audit, topic: u, owed: none, effects: none}}"},
		Execute: "if msg.topic == \"t\":\n    mq.send_in_transaction(\"u\", msg.key)\nreturn UNKNOWN", Check: "print(msg.topic)\nreturn ROLLBACK",
	},
	"a status": {
		Set: []string{"broker.flushDiskType=SYNC_FLUSH", "broker.syncFlushTimeout=2"}, Request: `print(mq.send("t", key).status)`,
	},
	"nothing in Redis": {Consume: "print(repr(redis.get(\"k\")))\nredis.set(\"k\", \"\")\nredis.command(\"MULTI\")\nreturn ACK"},
	"a deploy of other code": {
		Set: []string{
			"services.next={producer: {group: pg, topic: t, execute: other}}", "workload.every=40s",
			"faults.script=[{do: deploy, target: orders, with: next, at: check}]",
		},
		Execute: insertOrder + "return UNKNOWN if chance(50) else COMMIT",
		More:    "def other(msg):\n    return ROLLBACK",
	},
	"a batch": {Request: `mq.send_batch("t", [key, key + "b"])`},
	"a job": {
		Set: []string{"services.orders.jobs=[{run: revive, every: 1m}]"}, Execute: "return UNKNOWN", Check: "return UNKNOWN if chance(85) else ROLLBACK",
		More: "def revive():\n    print(" + countOrders + ")\n    for half in mq.discarded()[:1]:\n        if chance(10):\n            mq.resume(half)",
	},
}

func load(t *testing.T, s shop.Shop) *scenarios.Scenario {
	s.Set = append([]string{"workload.requests=3", "faults.random=standard"}, s.Set...)
	return s.Scenario(t)
}

func TestARunIsTheSameWithItAndWithout(t *testing.T) {
	for name, s := range shops {
		t.Run(name, func(t *testing.T) {
			scenario := load(t, s)
			source, c := shop.Source(scenario), cluster.New(scenario.Spec, scenario.NewApplication())
			defer c.Close()
			run := func(t *rapid.T, plan faults.Plan, direct bool) (uint64, []bool) {
				h, err := c.Run(&plan, cluster.Options{Direct: direct})
				require.NoError(t, err)
				return h.Digest(), slices.Clone(h.Reached)
			}
			rapid.Check(t, func(t *rapid.T) {
				plan := source.Plan(rapid.Uint64Range(1, 1<<20).Draw(t, "seed"))
				digest, reached := run(t, plan, true)
				for range 2 { // the first learns what the second recalls
					again, reachedAgain := run(t, plan, false)
					require.Equal(t, digest, again)
					require.Equal(t, reached, reachedAgain)
				}
			})
		})
	}
}

// counting counts the requests and deliveries that reach an application.
type counting struct {
	app.Application
	app.Memoizable
	calls int
}

type countingInstance struct {
	app.Instance
	of *counting
}

func (c *counting) Boot(service int) app.Instance {
	return countingInstance{c.Application.Boot(service), c}
}

func (i countingInstance) Request(t app.Thread, load int, key string) error {
	i.of.calls++
	return i.Instance.Request(t, load, key)
}

func (i countingInstance) Consume(t app.Thread, consumer int, m *app.Message) (history.Outcome, error) {
	i.of.calls++
	return i.Instance.Consume(t, consumer, m)
}

func TestOnlyWhatCannotBeRecalledIsCalledAgain(t *testing.T) {
	for name, want := range map[string]int{"plain": 0, "an id": 1, "the clock": 1, "memory": 2} {
		scenario := shops[name].Scenario(t)
		script := scenario.NewApplication()
		counted := &counting{Application: script, Memoizable: script.(app.Memoizable)}
		c, source := cluster.New(scenario.Spec, counted), shop.Source(scenario)
		calls := func(seed uint64, options cluster.Options) int {
			counted.calls = 0
			_, err := c.Run(new(source.Plan(seed)), options)
			require.NoError(t, err)
			return counted.calls
		}
		assert.Equal(t, 2, calls(1, cluster.Options{}), name)
		assert.Equal(t, want, calls(2, cluster.Options{}), name)
		assert.Equal(t, 2, calls(2, cluster.Options{Explain: true}), name)
		c.Close()
	}
}

func TestWhatIsKeptHasABound(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	scenario := shop.Shop{Request: `db.value("SELECT LENGTH(?), LENGTH(?)", key * 100000, (key * 100001)[:8])`, Set: []string{"workload.requests=300"}}.Scenario(t)
	c, before := cluster.New(scenario.Spec, scenario.NewApplication()), heap()
	defer c.Close()
	_, err := c.Run(new(shop.Source(scenario).Plan(1)), cluster.Options{})
	require.NoError(t, err)
	assert.Less(t, heap()-before, int64(40<<20), "of 140 MiB of arguments")
}

type panickingTruth struct{ app.Truth }

func (panickingTruth) Query(string, []mysql.Value) (*mysql.Result, error) { panic("in the world") }

func TestNoCoroutineIsLeft(t *testing.T) {
	scenario, before := shops["plain"].Scenario(t), runtime.NumGoroutine()
	a := memo.New(scenario.Spec, scenario.NewApplication())
	assert.PanicsWithValue(t, "in the world", func() { _, _ = a.Owed(panickingTruth{}, 1, 0, "o-1") })
	c := cluster.New(scenario.Spec, scenario.NewApplication())
	_, err := c.Run(new(shop.Source(scenario).Plan(1)), cluster.Options{})
	require.NoError(t, err)
	c.Close()
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}
