package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
)

func TestEachProbeIsReachedByItsSituationAlone(t *testing.T) {
	slow := func(wait, check string) code {
		return with(code{"execute(msg)": `sleep("` + wait + `") | place(msg.key) | return COMMIT`, "check(msg)": check})
	}
	slowConsumer := `sleep("1s") | return ACK`
	untested := ^checker.ProbeSet(0)
	for _, c := range []struct {
		want    []string
		variant shop
	}{
		{nil, shop{}},
		{[]string{"orphan-half"}, shop{faults: "{do: lose-send-reply}", code: code{"check(msg)": "return ROLLBACK"}}},
		{[]string{"death-in-local", "check-of-successor"}, shop{faults: "{do: kill, target: orders, at: local-commit}"}},
		{[]string{"death-in-local", "check-without-producer", "discard"}, shop{faults: "{do: kill, target: orders, at: local-commit, restart: 1m}"}},
		{[]string{"unknown-commit"}, shop{faults: "{do: ambiguous-commit}"}},
		{[]string{"end-lost"}, shop{faults: loseEnd}},
		{[]string{"check-during-local", "check-after-end", "second-commit", "redelivery"}, shop{code: slow("6s", usualCode["check(msg)"])}},
		{[]string{"check-during-local", "commit-after-rollback"}, shop{code: slow("6s", racy)}},
		{[]string{"check-during-local", "discard", "commit-after-discard"}, shop{code: slow("1m", "return UNKNOWN")}},
		{[]string{"concurrent-delivery"}, shop{set: []string{plain}, code: with(code{"request(key)": shipTwice, "consume(msg)": slowConsumer})}},
		{[]string{"death-in-consume"}, shop{faults: "{do: kill, target: shipping, at: consumed}"}},
		{[]string{"send-back-failed", "dead-letter"}, shop{faults: "{do: lose-send-back}", code: code{"consume(msg)": "return RETRY"}}},
		{[]string{"redelivery", "delay-replayed"}, shop{
			set: []string{plain}, faults: "{do: kill, target: broker, at: consume-answer}",
			code: code{"request(key)": `mq.send("orders", key, delay_level=1)`},
		}},
		{[]string{"stale-read"}, shop{
			faults: "{do: replica-lag, for: 1m, by: 30s}", code: code{"consume(msg)": `replica.value("SELECT COUNT(*) FROM orders") | return ACK`},
		}},
		{[]string{"lock-wait"}, shop{set: []string{"workload.requests=2"}, code: code{
			"request(key)": `db.begin() | db.exec("INSERT IGNORE INTO shipments VALUES ('x')") | sleep("1s") | db.commit()`,
		}}},
		{[]string{"record-lost"}, shop{faults: "{do: power-loss, target: broker, at: local-begin}"}},
	} {
		reached := checker.New().Judge(c.variant.open(t, false)(1)).Probes
		assert.Equal(t, c.want, probeNames(reached), c.variant.faults)
		untested &^= reached
	}
	assert.Empty(t, probeNames(untested))
}
