package diagnosis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/draw"
)

// delivery is a scenario whose request and consume are chosen by name.
const delivery = `
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE stages (id VARCHAR(32) PRIMARY KEY, stage VARCHAR(16));
services:
  shop: {producer: {group: pg, topic: paid, declares_topic: true}}
  ship: {consumer: {group: cg, topic: paid}}
workload: {requests: 1}
settle: 10m
faults: {random: none}
app: |
  def request(key, **options):
      db.exec("INSERT IGNORE INTO orders VALUES (?)", key)
      mq.send("paid", key, **options)
  def in_transaction(key): mq.send_in_transaction("paid", key)
  def by_timer(key): request(key, deliver_in="5s")
  def by_long_timer(key): request(key, deliver_in="60h")
  def by_week_timer(key): attempt(request, key, deliver_in="168h")
  def one_way(key): request(key, mode="oneway")
  def by_shard(key): request(key, shard="all")
  def in_batch(key):
      db.exec("INSERT INTO orders VALUES ('a'), ('b'), ('c')")
      mq.send_batch("paid", ["a", "b", {"key": "c", "tag": "last"}])
  def two_steps(key, **options):
      request(key, tag="created", **options)
      mq.send("paid", key, tag="paid", **options)
  def two_sharded(key): two_steps(key, shard=key)
  def two_async(key): two_steps(key, shard=key, mode="async")
  def two_halves(key):
      for tag in both(key):
          mq.send_in_transaction("paid", key, tag=tag)
  def two_apart(key):
      attempt(request, key, tag="created", shard=key)
      sleep("40s")
      mq.send("paid", key, tag="paid", shard=key)
  def first_again(key):
      two_sharded(key)
      request(key, tag="created", shard=key)
  def batch_first(key):
      db.exec("INSERT INTO orders VALUES (?)", key)
      mq.send_batch("paid", [{"key": key, "tag": "created"}, {"key": "other", "tag": "created"}], shard=key)
      mq.send("paid", key, tag="paid", shard=key)
  def first_is_lost(key):
      request(key, tag="created", shard=key, mode="oneway")
      sleep("1s")
      for tag in reversed(both(key)):
          mq.send("paid", key, tag=tag, shard=key)
  def two_requests(key):
      db.exec("INSERT INTO orders VALUES (?)", key)
      mq.send("paid", key)
      sleep("3s")
      db.exec("INSERT INTO orders VALUES (?)", key + " paid")
      mq.send("paid", key)
  def staged_steps(key):
      steps = both(key) if owed(key + " paid") else ["created"]
      return {step: db.value("SELECT COUNT(*) FROM stages WHERE id = ?", step) for step in steps}
  def next_step(msg):
      db.exec("INSERT IGNORE INTO stages VALUES (?, '')", "paid" if owed(msg.key + " paid") else "created")
      return ACK
  def in_four_links(key): request(key, deliver_in="48h", body="3")
  def for_ever(key): request(key, deliver_in="1h", body="-1")
  def link(msg):
      if msg.body == "0":
          return consume(msg)
      mq.send("paid", msg.key, deliver_in="48h", body=str(int(msg.body) - 1))
      return ACK
  def both(key): return ["created", "paid"]
  def commit(msg):
      db.exec("INSERT IGNORE INTO orders VALUES (?)", msg.key)
      return COMMIT

  def execute(msg):
      db.exec("INSERT INTO orders VALUES (?)", msg.key)
      return UNKNOWN
  def check(msg): return UNKNOWN

  def consume(msg):
      effect("ship", msg.key)
      return ACK
  def refuse(msg): return RETRY if msg.key == "o-1" else consume(msg)
  def refuse_once(msg): return RETRY if msg.reconsume_times == 0 else consume(msg)
  def panic(msg): throw("nil map")
  def ignore(msg): return ACK
  def read(msg):
      db.value("SELECT 1")
      return consume(msg)
  def first_of(msgs):
      consume(msgs[0])
      return 0
  def each(msgs):
      for msg in msgs:
          consume(msg)
      return ACK
  def each_at_once(msgs): return db.transaction(each, msgs)
  def index_of_failed(msgs):
      for i, msg in enumerate(msgs):
          if not attempt(read, msg):
              return i
      return ACK
  def read_thrice(msg):
      for _ in range(3):
          if attempt(read, msg):
              return ACK
      return RETRY
  def once(msg):
      if db.exec("INSERT IGNORE INTO stages VALUES (?, '')", msg.key):
          consume(msg)
      return ACK
  def each_then_refuse(msgs):
      each(msgs[1:] if len(msgs) == 3 else msgs)
      return RETRY if len(msgs) == 3 else ACK
  def ack_all_for_first(msgs): return consume(msgs[0])
  def stage(msg):
      db.exec("INSERT INTO stages VALUES (?, ?) ON DUPLICATE KEY UPDATE stage = ?", msg.key, msg.tag, msg.tag)
      return ACK
  def stage_each(msgs): return [stage(msg) for msg in msgs][0]
  def stage_once(msgs):
      for msg in msgs:
          if db.exec("INSERT IGNORE INTO orders VALUES (?)", msg.key + msg.tag):
              db.exec("INSERT INTO stages VALUES ('all', ?) ON DUPLICATE KEY UPDATE stage = ?", msg.key + msg.tag, msg.key + msg.tag)
      return ACK
  def again_in_batch(key):
      two_sharded(key)
      sleep("5s")
      mq.send_batch("paid", [{"key": k, "tag": "created"} for k in ["x", key, "y", "z"]], shard=key)
  def both_of_first(key): return both(key) if key == "o-1" else None
  def stage_paid_first(msg): return stage(msg) if msg.tag == "paid" or db.value("SELECT 1 FROM stages") else RETRY
  def stage_or_not(msg):
      attempt(stage, msg)
      return ACK
  def by_tag(msg):
      effect(msg.tag, msg.key)
      return ACK
  def backwards(msgs): return [by_tag(msg) for msg in reversed(msgs)][0]
  def catch_up_backwards(msg):
      for step in reversed(both(msg.key)) if msg.tag == "paid" else []:
          effect(step, msg.key)
      return ACK
  def read_each(msgs):
      for msg in msgs:
          db.exec("INSERT IGNORE INTO stages VALUES (?, '')", msg.key + str(now()))
          if msg.key == "b" and db.exec("INSERT IGNORE INTO stages VALUES ('failed', '')"):
              return RETRY
      return ACK
  def refresh():
      if owed("o-1") and not memory.get("refreshed"):
          memory["refreshed"] = True
          effect("ship", "o-1")
  def redrive_late(msg):
      sleep("5s")
      mq.send("paid", msg.key, tag=msg.tag)
      return ACK
  def redrive(msg):
      mq.send(msg.properties["RETRY_TOPIC"], msg.key, tag="again")
      return ACK
  def resume(msg):
      mq.resume(msg)
      return ACK
  def commit_late(msg): return COMMIT if now() > 490000 else UNKNOWN
  def refuse_untagged(msg): return consume(msg) if msg.tag else RETRY

  def owed(key): return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None
`

const (
	staged          = "orderly: true, consume: stage, effects: none"
	stagedInPairs   = "orderly: true, consumeMessageBatchMaxSize: 2, consume: stage_each, effects: none, owed: none"
	paidFirst       = "orderly: true, consume: stage_paid_first, effects: none"
	broadcast       = "messageModel: BROADCASTING"
	linking         = "services.ship.producer={group: pl, topic: paid, transactional: false}"
	killAfterCommit = "{do: kill, target: ship, at: db-commit, after: 10ms}"
)

func reader(topic, more string) string {
	return fmt.Sprintf(`services.repair={producer: {group: pr, topic: paid, transactional: false}, consumer: {group: cr, topic: "%s", %s}}`, topic, more)
}

func script(faults string) string { return "faults.script=[" + faults + "]" }

var killAfterRelease = script("{do: kill, target: broker, at: released, after: 10ms}")

var deliveryCases = []struct {
	name, request, consumer string
	set                     []string
	want                    string // kinds and causes, over some seeds
}{
	{"a shard key keeps the order", "two_sharded", staged, []string{script("{do: stall, target: ship, at: consumed, by: 5s}")}, ""},
	{"no shard key", "two_steps", staged, []string{script("{do: stall, target: ship, at: consumed, by: 5s}")}, "out-of-order different-queues"},
	{"a concurrent group promises no order", "two_steps", "consume: stage, effects: none", []string{script("{do: stall, target: ship, at: consumed, by: 5s}")}, ""},
	{"asynchronous sends", "two_async", staged, nil, "out-of-order sends-overtook"},
	{"a half that waits for its check", "two_halves", staged,
		[]string{"services.shop.producer.execute=commit", "services.shop.producer.check=commit", script("{do: lose-end}")}, "out-of-order half-overtaken"},
	{"a group leaves the route", "two_apart", staged, []string{"cluster.groups=2", script("{do: kill, target: broker, at: stored, after: 1us, restart: 1m}")}, "out-of-order queue-list-changed"},
	{"an owner that outlives its lock", "two_sharded", staged, []string{"services.ship.instances=2", script("{do: pause, target: ship, at: consumed, for: 5m}")}, "out-of-order two-owners"},
	{"the first is sent again", "first_again", staged + ", owed: both", nil, "out-of-order late-repeat"},
	{"an owner of a batch that outlives its lock", "batch_first", stagedInPairs, []string{"services.ship.instances=2", "services.ship.starts_at=5s", script("{do: pause, target: ship, at: consumed, for: 5m}")},
		"out-of-order two-owners"},
	{"the first comes again in a batch", "again_in_batch", "orderly: true, effects: none, consumeMessageBatchMaxSize: 4, consume: stage_each, owed: both_of_first", nil, "out-of-order late-repeat"},
	{"a batch skips it, and writes a row of all orders", "again_in_batch", "orderly: true, effects: none, consumeMessageBatchMaxSize: 4, consume: stage_once, owed: both_of_first", nil, ""},
	{"a batch in reverse", "two_sharded", "orderly: true, consumeMessageBatchMaxSize: 2, consume: backwards, owed: both", []string{"services.ship.starts_at=5s"}, "out-of-order listener-reordered"},
	{"catching up in reverse", "two_sharded", "orderly: true, consume: catch_up_backwards, owed: both", nil, "out-of-order listener-reordered"},
	{"an ignored retry that a restart makes up for", "two_sharded", paidFirst, []string{"client=go", "workload.start=10s", script(killAfterCommit)}, "out-of-order late-retry"},
	{"a dead letter that is sent again late", "two_sharded", paidFirst + ", maxReconsumeTimes: 1, owed: both", []string{reader("%DLQ%cg", "consume: redrive_late")}, "out-of-order late-retry"},
	{"a failure that is accepted, and read again", "two_sharded", "orderly: true, effects: none, consume: stage_or_not",
		[]string{"services.ship.starts_at=5s", script("{do: sql-error, target: ship}, " + killAfterCommit)}, "out-of-order late-retry"},
	{"a lost message that is sent again late", "first_is_lost", staged + ", owed: both", []string{script("{do: broker-busy}")}, "out-of-order late-retry"},
	{"a queue that is read again", "two_sharded", staged, []string{script("{do: kill, target: ship, at: 4s}")}, ""},
	{"a poison message blocks its queue", "by_shard", "orderly: true, consume: refuse", []string{"workload.requests=2"},
		"lost-effect queue-blocked, lost-message queue-blocked, unsettled queue-blocked"},
	{"an orderly Go listener panics", "request", "orderly: true, consume: panic, effects: none", []string{"client=go"}, "lost-effect queue-blocked, unsettled queue-blocked"},
	{"an orderly Java listener is retried", "request", "orderly: true, consume: refuse_once", nil, ""},
	{"an orderly Go listener is not", "request", "orderly: true, consume: refuse_once", []string{"client=go"}, "lost-effect retry-later-ignored"},

	{"each instance applies a broadcast", "request", broadcast, []string{"services.ship.instances=3"}, ""},
	{"one instance fails on it", "request", broadcast + ", consume: read", []string{"services.ship.instances=2", script("{do: sql-error, target: ship/2}")}, "lost-effect broadcast-dropped"},
	{"a cache is not filled", "request", broadcast + ", consume: read, effects: none", []string{"services.ship.instances=2", script("{do: sql-error, target: ship/2}")}, "lost-effect broadcast-dropped"},
	{"a Go instance panics", "request", broadcast + ", consume: read", []string{"client=go", "settle=1h", "services.ship.instances=2", script("{do: sql-error, target: ship/2}")}, "lost-effect broadcast-dropped"},
	{"an orderly instance uses up its retries", "request", broadcast + ", orderly: true, maxReconsumeTimes: 1, consume: read",
		[]string{"services.ship.instances=2", script("{do: sql-error, target: ship/2, at: 1s, for: 9s}")}, "lost-effect broadcast-dropped"},
	{"a cache is filled again", "request", broadcast + ", effects: none", []string{"services.ship.instances=2", script("{do: kill, target: ship/2, at: 4s}")}, ""},
	{"one instance applies it again", "request", broadcast, []string{"services.ship.instances=2", script("{do: kill, target: ship/2, at: 4s}")}, "duplicate-effect no-dedupe"},
	{"a job applies it again", "request", broadcast, []string{"services.ship.instances=2", "services.ship.jobs=[{run: refresh, every: 5s}]"}, "duplicate-effect repeat-without-redelivery"},
	{"one instance drops the rest of a batch", "in_batch", broadcast + ", consumeMessageBatchMaxSize: 3, consume: read_each, effects: none, consumeFromWhere: CONSUME_FROM_FIRST_OFFSET",
		[]string{"services.ship.instances=2", "services.ship.starts_at=5s"}, "lost-effect broadcast-dropped"},
	{"one instance is replaced", "request", broadcast, []string{"services.ship.instances=2", script("{do: deploy, target: ship/2, at: 1500ms, restart: 5s}")}, "lost-message start-offset"},
	{"one instance restarts with its file", "request", broadcast, []string{"services.ship.instances=2", script("{do: kill, target: ship/2, at: 1500ms, restart: 5s}")}, ""},

	{"a late group on a young topic", "request", "", []string{"services.ship.starts_at=30s"}, ""},
	{"a late group on an old one", "request", "", []string{"services.ship.starts_at=30s", "old_topics=[paid]"}, "lost-message start-offset"},
	{"from the first offset", "request", "consumeFromWhere: CONSUME_FROM_FIRST_OFFSET", []string{"services.ship.starts_at=30s", "old_topics=[paid]"}, ""},
	{"from a recent time", "request", "consumeFromWhere: CONSUME_FROM_TIMESTAMP", []string{"services.ship.starts_at=29m", "old_topics=[paid]"}, ""},
	{"from too late a time", "request", "consumeFromWhere: CONSUME_FROM_TIMESTAMP", []string{"services.ship.starts_at=31m", "old_topics=[paid]"}, "lost-message start-offset"},
	{"a stored offset of 0 wins", "request", "", []string{"old_topics=[paid]", "workload.start=70s", script("{do: kill, target: ship, at: 60s, restart: 20s}")}, ""},

	{"one id at one address", "request", "instanceName: x", []string{"services.ship.instances=2", "workload.requests=4"},
		"duplicate-effect shared-client-id, lost-message shared-client-id, unsettled shared-client-id"},
	{"one name at two addresses", "request", "instanceName: x", []string{"services.ship.instances=2", "workload.requests=4", "services.ship.own_ip=true"}, ""},

	{"a timer that outlasts settle", "by_long_timer", "", nil, ""},
	{"a chain of timers", "in_four_links", "consume: link", []string{linking}, ""},
	{"a chain that never ends", "for_ever", "consume: link, effects: none", []string{linking}, "unsettled still-pending"},
	{"the clock goes back as a slot is released", "by_timer", "", []string{"workload.requests=3", "workload.every=1ms", script("{do: clock-skew, target: broker, at: released, by: -3s, for: 10s}")}, ""},
	{"a timer on 4.9", "by_timer", "", []string{`rocketmq="4.9"`}, "early-delay timer-ignored"},
	{"a kill while a timer waits", "by_timer", "", []string{script("{do: kill, target: broker, at: 4s}")}, ""},
	{"a kill as it is released", "by_timer", "", []string{script("{do: kill, target: broker, at: released}")}, "duplicate-effect delay-replay"},
	{"a kill before it is in the checkpoint", "by_timer", "", []string{script("{do: kill, target: broker, at: delayed, after: 200ms, restart: 1s}")}, "duplicate-effect delay-replay"},
	{"a kill soon after it is released", "by_timer", "", []string{killAfterRelease}, "duplicate-effect delay-replay"},
	{"a kill after the next checkpoint", "by_timer", "", []string{script("{do: kill, target: broker, at: released, after: 6s}")}, ""},
	{"a timer over the limit", "by_week_timer", "", nil, "lost-message timer-refused"},
	{"a timer within a raised limit", "by_week_timer", "", []string{"broker.timerMaxDelaySec=604800"}, ""},
	{"a busy store", "by_timer", "", []string{script("{do: broker-busy, target: broker, at: 6s, for: 5s}")}, "lost-message timer-dropped"},
	{"a clean stop", "by_timer", "", []string{script("{do: restart, target: broker, at: delayed, after: 200ms}")}, ""},
	{"a one-way send to a busy broker", "one_way", "", []string{script("{do: broker-busy}")}, "lost-message unconfirmed-send"},

	{"an ackIndex has the rest retried", "in_batch", "consumeMessageBatchMaxSize: 3, consume: first_of", []string{"services.ship.starts_at=5s"}, ""},
	{"two copies in one batch", "by_shard", "consumeMessageBatchMaxSize: 3, consume: each",
		[]string{"services.ship.starts_at=5s", "workload.requests=", "workload.keys=[o-1, o-1]"}, "duplicate-effect repeat-in-batch"},
	{"two steps of an order in one batch", "two_sharded", "orderly: true, consumeMessageBatchMaxSize: 3, consume: each, owed: both", []string{"services.ship.starts_at=5s"}, ""},
	{"two steps in one transaction", "two_sharded", "consumeMessageBatchMaxSize: 3, consume: each_at_once, owed: both", []string{"services.ship.starts_at=5s"}, ""},
	{"ACK accepts the whole batch", "in_batch", "consumeMessageBatchMaxSize: 3, consume: ack_all_for_first", []string{"services.ship.starts_at=5s"}, "lost-effect ack-without-effect"},

	{"a dead letter that is applied", "request", "maxReconsumeTimes: 0, consume: refuse", []string{reader("%DLQ%cg", "consume: consume")}, ""},
	{"a dead letter that is sent again", "request", "maxReconsumeTimes: 0, consume: refuse_untagged", []string{reader("%DLQ%cg", "consume: redrive")}, ""},
	{"a dead letter that is only read", "request", "maxReconsumeTimes: 0, consume: refuse", []string{reader("%DLQ%cg", "consume: ignore")}, "dead-letter poison-message"},
	{"a dead letter that is not mended", "request", "maxReconsumeTimes: 0, consume: refuse", []string{reader("%DLQ%cg", "consume: ignore, mends: true")}, "dead-letter not-mended"},
	{"a discard that is applied", "in_transaction", "", []string{reader("TRANS_CHECK_MAX_TIME_TOPIC", "consume: consume")}, ""},
	{"a discard that is applied on a retry", "in_transaction", "", []string{"settle=20m", reader("TRANS_CHECK_MAX_TIME_TOPIC", "consume: refuse_once")}, ""},
	{"a discard that is resumed", "in_transaction", "",
		[]string{"settle=20m", "services.shop.producer.check=commit_late", reader("TRANS_CHECK_MAX_TIME_TOPIC", "consume: resume, mends: true")}, ""},
	{"a discard that is not mended", "in_transaction", "", []string{reader("TRANS_CHECK_MAX_TIME_TOPIC", "consume: ignore, mends: true")}, "lost-message not-mended"},
}

func TestTheOtherWaysToSendAndConsume(t *testing.T) {
	for _, c := range deliveryCases {
		t.Run(c.name, func(t *testing.T) {
			var found []string
			replayDelivery(t, c.request, c.consumer, c.set, func(h *history.History, verdict checker.Verdict) {
				for _, v := range verdict.Violations {
					found = append(found, fmt.Sprint(v.Kind, " ", diagnosis.Explain(h, v).Cause))
				}
			})
			slices.Sort(found)
			assert.Equal(t, c.want, strings.Join(slices.Compact(found), ", "))
		})
	}
}

func TestAnExplanationFitsTheWayOfDelivery(t *testing.T) {
	const batches, late, two = "consumeMessageBatchMaxSize: 3, consume: ", "services.ship.starts_at=5s", "services.ship.instances=2"
	for _, c := range []struct {
		name, request, consumer string
		set, says               []string
	}{
		{"a timer over the limit", "by_week_timer", "", nil, []string{"168h0m0s is over timerMaxDelaySec", "Raise timerMaxDelaySec"}},
		{"no timer wheel", "by_week_timer", "", []string{"broker.timerWheelEnable=false"}, []string{"Set timerWheelEnable=true"}},
		{"a timer comes again", "by_timer", "", []string{killAfterRelease}, []string{"before it saved its timers' checkpoint"}},
		{"a repeat in a broadcast", "request", broadcast, []string{two, script("{do: kill, target: ship/2, at: 4s}")}, []string{"mark for each instance"}},
		{"a mark that instances share", "request", broadcast + ", consume: once", []string{two}, []string{"the same message by ship/", "mark for each instance"}},
		{"a listener that retries", "request", broadcast + ", consume: read_thrice", []string{script("{do: sql-error, target: ship, at: 2s, for: 5s}"), "workload.start=3s"},
			[]string{"own retries had run out"}},
		{"only the first of a batch", "in_batch", batches + "ack_all_for_first", []string{late},
			[]string{"in a batch of 3. The listener's answer accepted it", "Apply every message", ", number "}},
		{"an ackIndex that is one too high", "in_batch", batches + "index_of_failed", []string{late, script("{do: sql-error, target: ship}")},
			[]string{"number 1 in a batch of 3", "An ackIndex accepts"}},
		{"a batch that is retried", "in_batch", batches + "each_then_refuse", []string{late}, []string{"was not acknowledged, and was retried"}},
		{"a Go batch has no shard key", "batch_first", staged + ", owed: none", []string{"client=go"}, []string{"Go client sends a batch with no shard key", "consumes o-1 with tag created"}},
		{"a replaced instance was at work on it", "request", broadcast + ", consume: read, effects: none", []string{two, script("{do: slow-sql, target: ship/2, by: 1m}, {do: deploy, target: ship/2, at: 3s, restart: 1s}")},
			[]string{"handed to ship/2 of cg, which never accepted it", "ship/2 went down before", "ship/2 consumes o-1"}},
		{"a later step is skipped", "two_requests", broadcast + ", consume: next_step, effects: staged_steps, keys: none", []string{script("{do: deploy, target: ship, at: 3s, restart: 10s}")},
			[]string{"no message has reached cg since", "with no offset stored"}},
		{"sharded messages show their tags", "two_async", staged, nil, []string{"consumes o-1 with tag paid"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			told := 0
			replayDelivery(t, c.request, c.consumer, c.set, func(h *history.History, verdict checker.Verdict) {
				for _, v := range verdict.Violations {
					d := diagnosis.Explain(h, v)
					for _, part := range c.says {
						assert.Contains(t, spell(h, d)+d.Remedy, part)
					}
					told++
				}
			})
			assert.Positive(t, told)
		})
	}
}

func TestABroadcastThatAllDropIsToldOfOneMember(t *testing.T) {
	replayDelivery(t, "request", broadcast+", consume: refuse, effects: none", []string{"services.ship.instances=3"}, func(h *history.History, verdict checker.Verdict) {
		require.Len(t, verdict.Violations, 1)
		evidence := diagnosis.Explain(h, verdict.Violations[0]).Evidence
		for _, seq := range evidence {
			assert.Equal(t, h.Events[evidence[0]].Actor, h.Events[seq].Actor)
		}
	})
}

func TestAVerdictSaysWhereOrderWasNotJudged(t *testing.T) {
	for _, c := range []struct {
		request, consumer string
		unchecked         bool
	}{{"two_sharded", "consume: stage, effects: none", true}, {"two_sharded", staged, false}, {"request", "", false}} {
		replayDelivery(t, c.request, c.consumer, nil, func(_ *history.History, verdict checker.Verdict) {
			assert.Equal(t, c.unchecked, verdict.Groups[0].OrderUnchecked, c)
		})
	}
}

// replayDelivery shows the traced history of each of a few seeds.
func replayDelivery(t *testing.T, request, consumer string, set []string, show func(*history.History, checker.Verdict)) {
	text := strings.Replace(delivery, "cg, topic: paid}", strings.TrimSuffix("cg, topic: paid, "+consumer, ", ")+"}", 1)
	s, err := scenarios.Parse("s.yaml", []byte(text), scenarios.Options{Set: append(set, "workload.run="+request)})
	require.NoError(t, err)
	c := cluster.New(s.Spec, s.NewApplication())
	defer c.Close()
	for seed := range uint64(8) {
		plan := draw.Plan(s.Spec, &s.Faults, seed+1)
		h, err := c.Run(&plan, cluster.Options{})
		require.NoError(t, err)
		verdict := *checker.New().Judge(h)
		h, err = c.Run(&plan, cluster.Options{Explain: true, Trace: diagnosis.Questions(h, verdict.Violations)})
		require.NoError(t, err)
		show(h, verdict)
	}
}
