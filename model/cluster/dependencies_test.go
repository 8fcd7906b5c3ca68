package cluster_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestARemoteCallOutlivesItsCaller(t *testing.T) {
	ship := "call(effect, \"ship\", msg.key)\nreturn ACK"
	for fault, effects := range map[string]int{
		"{do: call-error}": 1, "{do: call-timeout}": 2, "{do: call-timeout, by: 5m}": 2,
		"{do: kill, target: shipping, at: call}": 1, "{do: kill, target: shipping, at: call, after: 1ms}": 2,
	} {
		r := shop.Shop{Consume: ship, Faults: []string{fault}}.Run(t)
		assert.Equal(t, 2, r.Count(history.Consumed), fault)
		assert.Equal(t, effects, r.Count(history.Effect), fault)
	}
}

func TestACallerGivesUpOnASlowCalleeThatGoesOn(t *testing.T) {
	for takes, want := range map[time.Duration]struct {
		ok    string
		ended time.Duration
	}{2 * time.Second: {"True", 5 * time.Second}, time.Minute: {"False", 6 * time.Second}} {
		r := shop.Shop{
			Consume: "print(attempt(call, pack, msg.key).ok)\nsleep(\"2m\")\nreturn ACK",
			More:    fmt.Sprintf("def pack(key):\n    sleep(%q)\n    effect(\"pack\", key)", takes),
		}.Run(t)
		assert.Equal(t, []string{want.ok}, r.Texts(history.Print, shop.Text))
		r.AssertTimes(t, history.CallDone, 50*ms, want.ended)
		r.AssertTimes(t, history.Effect, 50*ms, 3*time.Second+takes)
		r.AssertTimes(t, history.ConsumeAnswer, 50*ms, want.ended+2*time.Minute)
	}
}

func TestACalleesStatementsHaveTheirOwnLines(t *testing.T) {
	const call, insert = "call(db.transaction, pack, msg.key)", `db.exec("INSERT INTO shipments VALUES (?)", key)`
	s := shop.Shop{Consume: call + "\nreturn ACK", More: "def pack(key):\n    " + insert}
	r, lines := s.Run(t), strings.Split(s.YAML(), "\n")
	var code []string
	for seq, e := range r.Events {
		if e.Kind == history.SQL && r.Text(e.Actor) == history.Remote {
			code = append(code, strings.TrimSpace(lines[r.Notes[history.Seq(seq)].Line-1]))
		}
	}
	assert.Equal(t, []string{call, insert, call}, code, "BEGIN, INSERT and COMMIT")
}

func TestARedisCommandThatTimesOutIsAppliedAndOneThatFailsIsNot(t *testing.T) {
	for fault, want := range map[string]struct {
		count string
		ended time.Duration
	}{"redis-error": {"1", 3 * time.Second}, "redis-timeout": {"2", 6 * time.Second}} {
		r := shop.Shop{Request: "print(attempt(redis.incr, key).ok)\nprint(redis.incr(key))", Faults: []string{"{do: " + fault + "}"}}.Run(t)
		assert.Equal(t, []string{"False", want.count}, r.Texts(history.Print, shop.Text))
		r.AssertTimes(t, history.Redis, 50*ms, want.ended, want.ended)
		assert.Equal(t, want.count, strconv.Itoa(r.All(history.Redis)[1].Version()))
	}
}
