package checker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// batchShop hands its listener the steps of one order in one batch. The order is owed all but "viewed".
func batchShop(sent, listener, faults string) shop.Shop {
	return shop.Shop{
		Set: []string{
			shop.Plain, "services.shipping.starts_at=5s",
			"services.shipping.consumers=[{group: cg-ship, topic: orders, orderly: true, consumeMessageBatchMaxSize: 8}]",
		},
		Faults: faults,
		Code: shop.With(shop.Code{
			"request(key)":   fmt.Sprintf(`place(key) | for tag in %q.split(): mq.send("orders", key, tag=tag, shard=key)`, sent),
			"owed(key)":      owedSteps,
			"effects(key)":   "",
			"consume(msg)":   "",
			"consume(batch)": `sleep("10ms") | for msg in batch: |   ` + listener + " | return ACK",
			"fresh(msg)":     `return db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.tag) == 1`,
			"fail_once(msg)": `if msg.tag == "paid" and msg.reconsume_times == 0: throw("not yet")`,
			"same(msg)":      `effect("post", msg.key)`,
			"own(msg)":       `effect("reserve" if msg.tag == "created" else "charge", msg.key)`,
			"both(msg)":      `own(msg) | same(msg)`,
		}),
	}
}

func TestAnEffectInABatchGoesToTheMessageThatExplainsIt(t *testing.T) {
	const steps, killAfterAnswer = "created paid", "{do: kill, target: shipping, at: consume-answer, after: 1ms}"
	for name, c := range map[string]struct {
		sent, listener, faults string
		want                   []string
	}{
		"the same effect for each":            {steps, "same(msg)", "", nil},
		"another effect for each":             {steps, "own(msg)", "", nil},
		"two effects for each":                {steps, "both(msg)", "", nil},
		"a retry skips what is done":          {steps, "fail_once(msg); fresh(msg) and same(msg)", "", nil},
		"a retry skips two effects":           {steps, "fail_once(msg); fresh(msg) and both(msg)", "", nil},
		"a repeat skips all":                  {steps, "fresh(msg) and own(msg)", killAfterAnswer, nil},
		"a copy is skipped":                   {"created created paid", "fresh(msg) and both(msg)", "", nil},
		"one that is not owed is passed over": {"viewed created paid", `msg.tag != "viewed" and both(msg)`, "", []string{"phantom-message viewed"}},

		"a retry does the first again": {steps, "fail_once(msg); same(msg)", "", []string{"duplicate-effect created"}},
		"a repeat does each again":     {steps, "own(msg)", killAfterAnswer, []string{"duplicate-effect created", "duplicate-effect paid"}},
		"a copy is applied":            {"created created paid", "same(msg)", "", []string{"duplicate-effect created"}},
		"the last is passed over":      {steps, `msg.tag != "paid" and same(msg)`, "", []string{"lost-effect paid"}},
	} {
		var found []string
		for _, v := range checker.New().Judge(batchShop(c.sent, c.listener, c.faults).Open(t, false)(1)).Violations {
			found = append(found, fmt.Sprint(v.Kind, " ", v.Tag))
		}
		assert.ElementsMatch(t, c.want, found, name)
	}
}

func TestACopyThatTheListenerSkipsTakesNoEffectOfAnother(t *testing.T) {
	for _, c := range []struct {
		sent    string
		orderly bool
	}{{"a b c d b e", true}, {"a b b e", false}} {
		s := batchShop(c.sent, "fresh(msg) and apply(msg)", "")
		s.Set = append(s.Set, "services.shipping.consumers[0].consumeMessageBatchMaxSize=2", fmt.Sprint("services.shipping.consumers[0].orderly=", c.orderly))
		s.Code["owed(key)"] = fmt.Sprintf("return sorted({tag: 1 for tag in %q.split()})", c.sent)
		s.Code["apply(msg)"] = `if msg.tag == "b": sleep("50ms") | effect("log" if msg.tag in "ae" else "mail", msg.key) | same(msg)`
		assert.Empty(t, kindsIn(t, s), c.sent)
	}
}

func TestAListenerThatAppliesEachMessageOnceIsNeverBlamed(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var steps, sent []string
		names, pool := "{", strings.Fields("post log mail a b c d e f g h i")[:rapid.IntRange(3, 12).Draw(r, "names")]
		for i := range rapid.IntRange(4, 24).Draw(r, "steps") {
			step := fmt.Sprint("step", i)
			own := rapid.SliceOfNDistinct(rapid.SampledFrom(pool), 1, 3, rapid.ID).Draw(r, step)
			names += fmt.Sprintf("%q: %q.split(), ", step, strings.Join(own, " "))
			steps, sent = append(steps, step), append(sent, step)
			if rapid.IntRange(0, 9).Draw(r, "copy") == 9 {
				sent = append(sent, rapid.SampledFrom(steps).Draw(r, "of"))
			}
		}
		s := batchShop(strings.Join(sent, " "), "db.transaction(apply, msg)", "{do: kill, target: shipping, at: consume-answer}")
		s.Set = append(s.Set, "timing={}",
			fmt.Sprint("services.shipping.consumers[0].consumeMessageBatchMaxSize=", rapid.IntRange(2, 24).Draw(r, "size")),
			fmt.Sprint("services.shipping.consumers[0].orderly=", rapid.Bool().Draw(r, "orderly")))
		s.Code["owed(key)"] = fmt.Sprintf("return %q.split()", strings.Join(steps, " "))
		s.Code["apply(msg)"] = `if msg.reconsume_times < 5 and chance(15): throw("not now") | if fresh(msg): |   for name in ` + names + `}[msg.tag]: effect(name, msg.key)`
		assert.Empty(r, checker.New().Judge(s.Open(t, false)(rapid.Uint64().Draw(r, "seed"))).Violations)
	})
}
