package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/simtest"
)

// steps is a shop with an outbox. It creates three orders, and then pays o-1 and cancels o-2.
type steps struct {
	relays  string // the rows of steps that the relay sends
	applies string // the statement for a key and a tag
}

var soundSteps = steps{relays: "TRUE", applies: "INSERT INTO entries VALUES (?, ?, 1) ON DUPLICATE KEY UPDATE n = n"}

func (st steps) describe(s *simtest.System) {
	s.Schema(`CREATE TABLE steps (id VARCHAR(32), tag VARCHAR(16), sent BOOLEAN NOT NULL DEFAULT FALSE, PRIMARY KEY (id, tag));
		CREATE TABLE entries (id VARCHAR(32), tag VARCHAR(16), n INT NOT NULL, PRIMARY KEY (id, tag));`)
	s.Service("shop", 1, st.start)
	s.Workload(simtest.Workload{Service: "shop", Handler: "created", Requests: 3})
	s.Workload(simtest.Workload{Service: "shop", Handler: "paid", Keys: []string{"o-1"}, Start: 10 * time.Second})
	s.Workload(simtest.Workload{Service: "shop", Handler: "cancelled", Keys: []string{"o-2"}, Start: 20 * time.Second})
	s.OwedTags("cg", func(db *sql.DB, key string) ([]string, error) {
		return simtest.List("SELECT tag FROM steps WHERE id = '" + key + "'")(db)
	})
	for _, tag := range stepTags {
		s.Effect("cg", tag, simtest.Count("SELECT COALESCE(SUM(n), 0) FROM entries WHERE id = ? AND tag = '"+tag+"'"))
	}
}

var stepTags = []string{"created", "paid", "cancelled"}

func (st steps) start(p *simtest.Process) error {
	for _, tag := range stepTags {
		p.Handle(tag, func(_ context.Context, key string) error {
			_, err := p.DB().Exec("INSERT INTO steps (id, tag) VALUES (?, ?)", key, tag)
			return err
		})
	}
	sender, receiver := must(p.NewProducer(producer.WithGroupName("pg"))), must(p.NewPushConsumer(consumer.WithGroupName("cg")))
	apply := func(_ context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		if _, err := p.DB().Exec(st.applies, messages[0].GetKeys(), messages[0].GetTags()); err != nil {
			return consumer.ConsumeRetryLater, nil
		}
		return consumer.ConsumeSuccess, nil
	}
	go func() {
		for p.Context().Err() == nil {
			time.Sleep(30 * time.Second)
			var key, tag string
			for p.DB().QueryRow("SELECT id, tag FROM steps WHERE NOT sent AND "+st.relays).Scan(&key, &tag) == nil {
				m := primitive.NewMessage("orders", []byte(key)).WithKeys([]string{key}).WithTag(tag)
				if _, err := sender.SendSync(p.Context(), m); err != nil {
					break
				}
				_, _ = p.DB().Exec("UPDATE steps SET sent = TRUE WHERE id = ? AND tag = ?", key, tag)
			}
		}
	}()
	return errors.Join(receiver.Subscribe("orders", consumer.MessageSelector{}, apply), sender.Start(), receiver.Start())
}

func TestEachStepOfAnOrderIsJudged(t *testing.T) {
	fixedClient := simtest.Set("bugs={send-back-reply-ignored: false}")
	passes(t, soundSteps.describe, simtest.Seeds(100), fixedClient)

	lost := finds(t, "lost-message", steps{relays: "tag <> 'paid'", applies: soundSteps.applies}.describe, calm...)
	assert.Contains(t, lost.Story, `the "paid" message of order o-1`)

	doubling := steps{relays: "TRUE", applies: "INSERT INTO entries VALUES (?, ?, 1) ON DUPLICATE KEY UPDATE n = n + (tag = 'cancelled')"}
	findings := must(simtest.Search(doubling.describe, simtest.Seeds(100), fixedClient))
	assert.True(t, slices.ContainsFunc(findings, func(f simtest.Finding) bool { return f.Kind == "duplicate-effect" }))
	for _, f := range findings {
		assert.Contains(t, f.Story, `the "cancelled" message of order o-2`)
	}
}
