package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
)

func TestABrokerKilledBetweenTheCommitAndItsOpDeliversTwice(t *testing.T) {
	for _, set := range []string{"client=java", four} {
		r := shop{set: []string{set}, faults: []string{"{do: kill, target: broker, at: committed}"}}.run(t)
		assert.Equal(t, 1, r.count(history.Check), set)
		assert.Equal(t, 2, r.count(history.Consumed), set)
		assert.Empty(t, r.violations())
	}
}

func TestAKillReplaysDelaysReleasedSinceTheLastSave(t *testing.T) {
	for fault, deliveries := range map[string]int{
		"{do: kill, target: broker, at: 9s}":    2,
		"{do: kill, target: broker, at: 11s}":   1,
		"{do: restart, target: broker, at: 9s}": 1,
	} {
		r := shop{request: plainSend(", delay_level=2"), faults: []string{fault}}.run(t)
		assert.Equal(t, deliveries, r.count(history.Consumed), fault)
		assert.Empty(t, r.violations())
	}
}

func TestWhatAnAcknowledgedHalfSurvives(t *testing.T) {
	for _, c := range []struct {
		fault, flush, when string
		lost               bool
	}{
		{"kill", "ASYNC_FLUSH", "0s", false},
		{"restart", "ASYNC_FLUSH", "0s", false},
		{"power-loss", "ASYNC_FLUSH", "0s", true},
		{"power-loss", "ASYNC_FLUSH", "7s", true}, // light traffic waits for the thorough pass
		{"power-loss", "ASYNC_FLUSH", "8s", false},
		{"power-loss", "SYNC_FLUSH", "0s", false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := shop{set: []string{"broker.flushDiskType=" + c.flush}, faults: []string{
				"{do: lose-end}", fmt.Sprintf("{do: %s, target: broker, at: local-commit, after: %s}", c.fault, c.when),
			}}.run(t)
			assert.Equal(t, c.lost, r.count(history.RecordLost) > 0)
			assert.Equal(t, c.lost, r.count(history.Consumed) == 0)
		})
	}
}

func TestACleanStopOfFiveUsesUpACheck(t *testing.T) {
	for set, dropped := range map[string]int{"client=java": 1, four: 0} {
		r := shop{set: []string{set}, faults: []string{"{do: lose-end}", "{do: restart, target: broker, at: 12s}"}}.run(t)
		assert.Equal(t, dropped, r.count(history.CheckDropped), set)
	}
}

func TestAConsumerFindsARestartedBroker(t *testing.T) {
	for set, at := range map[string]time.Duration{"client=java": 9 * time.Second, four: 31 * time.Second} {
		r := shop{set: []string{set, "workload.start=9s"}, faults: []string{"{do: kill, target: broker, at: 2s}"}}.run(t)
		r.assertTimes(t, history.Consumed, 4*time.Second, at)
	}
}

func TestAKilledMySQLKeepsCommitsAndRollsBackTheRest(t *testing.T) {
	transaction := "db.begin()\ndb.exec(\"INSERT INTO orders VALUES (?)\", msg.key)\ndb.commit()\nreturn COMMIT"
	for at, deliveries := range map[string]int{"sql, nth: 2": 0, "local-commit": 1} {
		r := shop{execute: transaction, faults: []string{"{do: kill, target: mysql, at: " + at + "}"}}.run(t)
		assert.Equal(t, history.Unknown, r.all(history.LocalAnswer)[0].Outcome, at)
		assert.Equal(t, deliveries, r.count(history.Consumed), at)
		assert.Empty(t, r.violations(), at)
	}
}

func TestAnEffectSharesTheFateOfItsTransaction(t *testing.T) {
	r := shop{
		consume: "db.begin()\neffect(\"ship\", msg.key)\nsleep(\"1s\")\ndb.commit()\nreturn ACK",
		faults:  []string{"{do: kill, target: shipping, at: consumed, after: 500ms}"},
	}.run(t)
	assert.Equal(t, 2, r.count(history.Consumed))
	assert.Equal(t, 1, r.count(history.Effect))
}

func TestALockTimeoutUndoesOnlyItsStatement(t *testing.T) {
	r := shop{
		execute: "db.begin()\ndb.exec(\"INSERT INTO orders VALUES (?)\", msg.key)\n" +
			"print(attempt(db.exec, \"INSERT INTO orders VALUES ('other')\").code)\ndb.commit()\nreturn COMMIT",
		faults: []string{"{do: lock-timeout, at: sql, nth: 2, by: 2s}"},
	}.run(t)
	assert.Equal(t, []string{"1205"}, r.texts(history.Print, text))
	r.assertTimes(t, history.LocalCommit, 10*ms, 5*time.Second)
	assert.EqualValues(t, 1, r.all(history.LocalCommit)[0].Rows())
}

func TestARemoteCallOutlivesItsCaller(t *testing.T) {
	ship := "call(effect, \"ship\", msg.key)\nreturn ACK"
	for fault, effects := range map[string]int{
		"{do: call-error}": 1, "{do: call-timeout}": 2, "{do: call-timeout, by: 5m}": 2,
		"{do: kill, target: shipping, at: call}": 1, "{do: kill, target: shipping, at: call, after: 1ms}": 2,
	} {
		r := shop{consume: ship, faults: []string{fault}}.run(t)
		assert.Equal(t, 2, r.count(history.Consumed), fault)
		assert.Equal(t, effects, r.count(history.Effect), fault)
	}
}

func TestWorkThatNeverEndsIsUnsettled(t *testing.T) {
	r := shop{consume: "sleep(\"3h\")\nreturn ACK", set: []string{"settle=10m"}}.run(t)
	assert.Equal(t, []string{"unconsumed messages"}, r.texts(history.Unsettled, text))
}

func TestACleanStopWaitsForListenersAsLongAsItIsTold(t *testing.T) {
	for _, c := range []struct {
		wait, takes string
		stop        time.Duration
		deliveries  int
	}{
		{"0", "600ms", 3100 * ms, 2},
		{"1000", "600ms", 3600 * ms, 1},
		{"1000", "2s", 4100 * ms, 2},
		{"1000", "1ms", 3100 * ms, 1},
	} {
		r := shop{
			consume: "sleep(\"" + c.takes + "\")\nreturn ACK", set: []string{"services.shipping.consumer.awaitTerminationMillisWhenShutdown=" + c.wait},
			faults: []string{"{do: restart, target: shipping, at: 3100ms}"},
		}.run(t)
		r.assertTimes(t, history.Stop, 20*ms, c.stop)
		assert.Equal(t, c.deliveries, r.count(history.Consumed), c)
	}
}

func TestACallerGivesUpOnASlowCalleeThatGoesOn(t *testing.T) {
	for takes, want := range map[time.Duration]struct {
		ok    string
		ended time.Duration
	}{2 * time.Second: {"True", 5 * time.Second}, time.Minute: {"False", 6 * time.Second}} {
		r := shop{
			consume: "print(attempt(call, pack, msg.key).ok)\nsleep(\"2m\")\nreturn ACK",
			more:    fmt.Sprintf("def pack(key):\n    sleep(%q)\n    effect(\"pack\", key)", takes),
		}.run(t)
		assert.Equal(t, []string{want.ok}, r.texts(history.Print, text))
		r.assertTimes(t, history.CallDone, 50*ms, want.ended)
		r.assertTimes(t, history.Effect, 50*ms, 3*time.Second+takes)
		r.assertTimes(t, history.ConsumeAnswer, 50*ms, want.ended+2*time.Minute)
	}
}

func TestACalleesStatementsHaveTheirOwnLines(t *testing.T) {
	const call, insert = "call(db.transaction, pack, msg.key)", `db.exec("INSERT INTO shipments VALUES (?)", key)`
	s := shop{consume: call + "\nreturn ACK", more: "def pack(key):\n    " + insert}
	r, lines := s.run(t), strings.Split(s.yaml(), "\n")
	var code []string
	for seq, e := range r.Events {
		if e.Kind == history.SQL && r.Text(e.Actor) == history.Remote {
			code = append(code, strings.TrimSpace(lines[r.Notes[history.Seq(seq)].Line-1]))
		}
	}
	assert.Equal(t, []string{call, insert, call}, code, "BEGIN, INSERT and COMMIT")
}
