package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
	"github.com/rmqsim/rmqsim/model/history"
)

const owedSteps = `return ["created", "paid"] if db.value("SELECT 1 FROM orders WHERE id = ?", key) else []`

func kindsIn(t *testing.T, s shop.Shop) (kinds []checker.Kind) {
	for _, v := range checker.New().Judge(s.Open(t, false)(1)).Violations {
		kinds = append(kinds, v.Kind)
	}
	return kinds
}

func TestAHalfThatWasRolledBackPrecedesNothing(t *testing.T) {
	assert.Empty(t, kindsIn(t, shop.Shop{
		Set: []string{"client=go", "services.shipping.consumers=[{group: cg-ship, topic: orders, orderly: true}]"},
		Code: shop.With(shop.Code{
			"request(key)": `for tag in ["paid", "created", "paid"]: mq.send_in_transaction("orders", key, tag=tag, shard=key); sleep("1s")`,
			"execute(msg)": `if msg.tag == "created": place(msg.key) | return COMMIT if owed(msg.key) else ROLLBACK`,
			"consume(msg)": `effect(msg.tag, msg.key) | return ACK`,
			"owed(key)":    owedSteps, "effects(key)": "",
		}),
	}))
}

func TestTheMessagesOfABatchSendAreInOrder(t *testing.T) {
	for listener, want := range map[string][]checker.Kind{"batch": nil, "reversed(batch)": {checker.OutOfOrder}} {
		s := batchShop("", "", "")
		s.Code["request(key)"] = `place(key) | mq.send_batch("orders", [{"key": key, "tag": "created"}, {"key": key, "tag": "paid"}])`
		s.Code["consume(batch)"] = "for msg in " + listener + ": effect(msg.tag, msg.key) | return ACK"
		assert.Equal(t, want, kindsIn(t, s), listener)
	}
}

func TestSendsThatMerelyBeginTogetherHaveNoOrder(t *testing.T) {
	s := batchShop("", "", "")
	s.Code["request(key)"] = `place(key) | mq.send_batch("orders", [{"key": key, "tag": "created"}, {"key": key, "tag": "paid"}])`
	s.Code["consume(batch)"] = "for msg in reversed(batch): effect(msg.tag, msg.key) | return ACK"
	h := s.Open(t, false)(1)
	for i, e := range h.Events { // as two goroutines of one request send them
		if e.Kind == history.Sent {
			h.Events[i] = e.WithManner(history.Manner{})
		}
	}
	assert.Empty(t, checker.New().Judge(h).Violations)
}

func TestAnEffectThatIsNamedAfterATagIsThatMessages(t *testing.T) {
	s := batchShop("created paid", "", "")
	s.Code["consume(batch)"] = "for msg in reversed(batch): effect(msg.tag, msg.key) | return ACK"
	h := s.Open(t, false)(1)
	found := checker.New().Judge(h).Violations
	require.Len(t, found, 1)
	assert.Equal(t, "created", h.Text(h.TagOf(&h.Events[found[0].At])))
	assert.Equal(t, "paid", h.Text(h.TagOf(&h.Events[found[0].Overtaker])))
}

func TestACommitDoesNotApplyWhatItsBatchRefuses(t *testing.T) {
	s := batchShop("", "", "")
	s.Code["request(key)"] = `place(key) | mq.send("orders", key, tag="created", shard="a") | mq.send("orders", "other", tag="viewed", shard="b") | mq.send("orders", key, tag="paid", shard="b")`
	s.Code["owed(key)"] = `return None if key == "other" else ["created", "paid"] if db.value("SELECT 1 FROM orders WHERE id = ?", key) else []`
	s.Code["done(tag)"] = `return db.value("SELECT COUNT(*) FROM marks WHERE id = ?", tag)`
	s.Code["effects(key)"] = `return {} if key == "other" or not owed(key) else {tag: done(tag) for tag in ["created", "paid"]}`
	s.Code["consume(batch)"] = `for msg in batch: |   if msg.tag == "created": sleep("500ms") |   if msg.tag == "paid" and not done("created"): return SUSPEND |   fresh(msg) | return ACK`
	assert.Empty(t, kindsIn(t, s))
}

func TestAMemberOfABroadcastIsMendedByItsOwnJob(t *testing.T) {
	for mends, want := range map[string][]checker.Kind{"True": nil, `db.exec("INSERT IGNORE INTO marks VALUES ('one')")`: {checker.LostEffect}} {
		assert.Equal(t, want, kindsIn(t, shop.Shop{
			Set: []string{
				"services.shipping.instances=2", "services.shipping.jobs=[{run: refresh, every: 5s}]", "settle=1m",
				"services.shipping.consumers=[{group: cg-ship, topic: orders, messageModel: BROADCASTING}]",
			},
			Code: shop.Code{
				"consume(msg)": `if not memory.get("warm"): return RETRY | effect("cached", msg.key) | return ACK`,
				"refresh()":    `if not memory.get("warm") and ` + mends + `: effect("cached", "o-1") | memory["warm"] = True`,
				"effects(key)": "",
			},
		}), mends)
	}
}
