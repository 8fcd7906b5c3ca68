package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

func TestEachProbeIsReachedByItsSituationAlone(t *testing.T) {
	slow := func(wait, check string) shop.Code {
		return shop.With(shop.Code{"execute(msg)": `sleep("` + wait + `") | place(msg.key) | return COMMIT`, "check(msg)": check})
	}
	slowConsumer := `sleep("1s") | return ACK`
	untested := ^checker.ProbeSet(0)
	for _, c := range []struct {
		want    []string
		variant shop.Shop
	}{
		{nil, shop.Shop{}},
		{[]string{"orphan-half"}, shop.Shop{Faults: "{do: lose-send-reply}", Code: shop.Code{"check(msg)": "return ROLLBACK"}}},
		{[]string{"death-in-local", "check-of-successor"}, shop.Shop{Faults: "{do: kill, target: orders, at: local-commit}"}},
		{[]string{"death-in-local", "check-without-producer", "discard"}, shop.Shop{Faults: "{do: kill, target: orders, at: local-commit, restart: 1m}"}},
		{[]string{"unknown-commit"}, shop.Shop{Faults: "{do: ambiguous-commit}"}},
		{[]string{"end-lost"}, shop.Shop{Faults: shop.LoseEnd}},
		{[]string{"check-during-local", "check-after-end", "second-commit", "redelivery"}, shop.Shop{Code: slow("6s", shop.UsualCode["check(msg)"])}},
		{[]string{"check-during-local", "commit-after-rollback"}, shop.Shop{Code: slow("6s", shop.Racy)}},
		{[]string{"check-during-local", "discard", "commit-after-discard"}, shop.Shop{Code: slow("1m", "return UNKNOWN")}},
		{[]string{"concurrent-delivery"}, shop.Shop{Set: []string{shop.Plain}, Code: shop.With(shop.Code{"request(key)": shop.ShipTwice, "consume(msg)": slowConsumer})}},
		{[]string{"death-in-consume"}, shop.Shop{Faults: "{do: kill, target: shipping, at: consumed}"}},
		{[]string{"send-back-failed", "dead-letter"}, shop.Shop{Faults: "{do: lose-send-back}", Code: shop.Code{"consume(msg)": "return RETRY"}}},
		{[]string{"redelivery", "delay-replayed"}, shop.Shop{
			Set: []string{shop.Plain}, Faults: "{do: kill, target: broker, at: consume-answer}",
			Code: shop.Code{"request(key)": `mq.send("orders", key, delay_level=1)`},
		}},
		{[]string{"stale-read"}, shop.Shop{
			Faults: "{do: replica-lag, for: 1m, by: 30s}", Code: shop.Code{"consume(msg)": `replica.value("SELECT COUNT(*) FROM orders") | return ACK`},
		}},
		{[]string{"lock-wait"}, shop.Shop{Set: []string{"workload.requests=2"}, Code: shop.Code{
			"request(key)": `db.begin() | db.exec("INSERT IGNORE INTO shipments VALUES ('x')") | sleep("1s") | db.commit()`,
		}}},
		{[]string{"record-lost"}, shop.Shop{Faults: "{do: power-loss, target: broker, at: local-begin}"}},
	} {
		reached := checker.New().Judge(c.variant.Open(t, false)(1)).Probes
		assert.Equal(t, c.want, probeNames(reached), c.variant.Faults)
		untested &^= reached
	}
	assert.Empty(t, probeNames(untested))
}
