//nolint:testifylint // inside a simulated request, require would end a goroutine that is not the test's
package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	mqerrors "github.com/apache/rocketmq-client-go/v2/errors"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/simtest"
)

func TestEveryListenerSeesTheMessageThatWasSent(t *testing.T) {
	for _, keys := range []string{"", "x o-3"} {
		var sent string
		var checked, consumed *primitive.MessageExt
		passes(t, shop{
			send: func(m *primitive.Message) {
				if string(m.Body) == "o-3" {
					m.WithTag("paid").WithKeys([]string{keys}).WithProperty("region", "华东")
				}
			},
			execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
				if sent = m.TransactionId; store(p.DB(), m) == commit && m.GetTags() == "" {
					return commit
				}
				return unknown
			},
			check: func(_ *simtest.Process, m *primitive.MessageExt) primitive.LocalTransactionState {
				checked = m
				return commit
			},
			consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
				consumed = m
				return ship(p.DB(), m)
			},
		}.describe, calm...)
		for _, m := range []*primitive.MessageExt{checked, consumed} {
			assert.Equal(t, []string{"orders", "o-3", keys, "paid", "华东", sent, sent},
				[]string{m.Topic, string(m.Body), m.GetKeys(), m.GetTags(), m.GetProperty("region"), m.TransactionId, m.MsgId})
			assert.WithinDuration(t, time.Date(2030, 1, 1, 0, 0, 2, 4e8, time.UTC), time.UnixMilli(m.BornTimestamp), 50*time.Millisecond)
		}
		assert.Equal(t, "1", checked.GetProperty(primitive.PropertyTranscationCheckTimes))
	}
}

func TestAListenerSendsADelayedMessage(t *testing.T) {
	var sent, came time.Time
	passes(t, func(s *simtest.System) {
		var plain rocketmq.Producer
		s.Owed("cg-timeout", nil)
		s.Effect("cg-timeout", "", nil)
		shop{
			boot: func(p *simtest.Process) error {
				plain, _ = p.NewProducer(producer.WithGroupName("plain"), producer.WithInstanceName("other"))
				timeouts, _ := p.NewPushConsumer(consumer.WithGroupName("cg-timeout"), consumer.WithInstance("other"))
				return errors.Join(timeouts.Subscribe("timeouts", consumer.MessageSelector{}, func(context.Context, ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
					came = time.Now()
					return consumer.ConsumeSuccess, nil
				}), plain.Start(), timeouts.Start())
			},
			execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
				sent = time.Now()
				assert.Equal(t, primitive.SendOK, must(plain.SendSync(context.Background(), primitive.NewMessage("timeouts", m.Body).WithDelayTimeLevel(5))).Status)
				return store(p.DB(), m)
			},
		}.describe(s)
	}, calm...)
	assert.WithinDuration(t, sent.Add(time.Minute), came, time.Second)
}

func TestChecksReachOnlyTheFirstClientOfAnInstanceName(t *testing.T) {
	second := shop{boot: func(p *simtest.Process) error {
		_, err := p.NewProducer(producer.WithGroupName("made-first"))
		return err
	}}
	finds(t, "lost-message", second.describe, scripted("{do: lose-end, key: o-2}")...)
	second.producerOptions = []producer.Option{producer.WithInstanceName("own")}
	passes(t, second.describe, scripted("{do: lose-end, key: o-2}")...)
}

func TestOneGroupUnderTwoInstanceNames(t *testing.T) {
	checked, consumed := map[string]bool{}, map[string]bool{}
	twin := shop{
		check: func(_ *simtest.Process, m *primitive.MessageExt) primitive.LocalTransactionState {
			checked[string(m.Body)] = true
			return commit
		},
		consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
			consumed[string(m.Body)] = true
			return ship(p.DB(), m)
		},
	}
	passes(t, shop{
		boot: func(p *simtest.Process) error {
			l, name := listeners{twin, p}, fmt.Sprint(p.Rand().Uint64())
			sender := must(p.NewTransactionProducer(l, producer.WithGroupName("pg"), producer.WithInstanceName(name)))
			receiver := must(p.NewPushConsumer(consumer.WithGroupName("cg"), consumer.WithInstance(name)))
			return errors.Join(receiver.Subscribe("orders", consumer.MessageSelector{}, l.Consume), sender.Start(), receiver.Start())
		},
		execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
			store(p.DB(), m)
			return unknown
		},
	}.describe, append(calm, simtest.Set("workload.requests=8", "timing.scan_phase=20s"))...)
	assert.Len(t, checked, 4, "the two take checks in turn")
	assert.Len(t, consumed, 4, "and have two queues each")
}

func TestTheClientsOptionsTakeEffect(t *testing.T) {
	var tries int32
	finds(t, "dead-letter", shop{
		consumerOptions: []consumer.Option{consumer.WithMaxReconsumeTimes(2), consumer.WithTrace(nil)},
		consume: func(_ context.Context, _ *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
			tries = m.ReconsumeTimes
			return consumer.ConsumeRetryLater
		},
	}.describe, calm...)
	assert.Equal(t, int32(2), tries)

	var took time.Duration
	var failure error
	timed := func(ctx context.Context, request, reply any, next primitive.Invoker) error {
		began := time.Now()
		err := next(ctx, request, reply)
		if err != nil {
			took, failure = time.Since(began), err
		}
		return err
	}
	passes(t, shop{producerOptions: []producer.Option{producer.WithRetry(1), producer.WithSendMsgTimeout(time.Second), producer.WithInterceptor(timed)}}.describe,
		scripted("{do: pause, target: broker, at: 2300ms, for: 10s}")...)
	assert.ErrorIs(t, failure, mqerrors.ErrRequestTimeout)
	assert.InDelta(t, 6*time.Second, took, float64(time.Millisecond), "v2.1.2 ignores WithSendMsgTimeout")
}

func TestAConsumersInterceptorIsCalled(t *testing.T) {
	swallow := func(context.Context, any, any, primitive.Invoker) error { return nil }
	finds(t, "lost-effect", shop{consumerOptions: []consumer.Option{consumer.WithInterceptor(swallow)}}.describe, calm...)
}

func TestADeadlineDoesNotCutTheListenerShort(t *testing.T) {
	inRequest(t, func(ctx context.Context, p *simtest.Process) {
		slow := listeners{p: p, shop: shop{execute: func(*simtest.Process, *primitive.Message) primitive.LocalTransactionState {
			time.Sleep(5 * time.Second)
			return rollback
		}}}
		sender := must(p.NewTransactionProducer(slow, producer.WithGroupName("lazy")))
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		message := primitive.NewMessage("other", []byte("x"))
		_, err := sender.SendMessageInTransaction(ctx, message)
		assert.ErrorIs(t, err, mqerrors.ErrNotRunning)
		assert.NoError(t, sender.Start())
		assert.Equal(t, rollback, must(sender.SendMessageInTransaction(ctx, message)).State)
		_, err = sender.SendMessageInTransaction(ctx, message)
		assert.ErrorIs(t, err, mqerrors.ErrRequestTimeout)
	})
}

func TestAnAsynchronousSendCallsBack(t *testing.T) {
	inRequest(t, func(ctx context.Context, p *simtest.Process) {
		plain, done := must(p.NewProducer()), make(chan error)
		assert.NoError(t, plain.Start())
		assert.ErrorIs(t, must(p.NewProducer()).Start(), mqerrors.ErrProducerCreated)
		assert.NoError(t, plain.SendAsync(ctx, func(_ context.Context, _ *primitive.SendResult, err error) { done <- err }, primitive.NewMessage("other", []byte("x"))))
		assert.NoError(t, <-done)
	})
}

func TestPanicsActAsInTheRealClient(t *testing.T) {
	var boots, checks, deliveries int
	var redelivered time.Time
	passes(t, func(s *simtest.System) {
		boots, checks, deliveries = 0, 0, 0
		shop{
			boot: func(*simtest.Process) error { boots++; return nil },
			execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
				store(p.DB(), m)
				panic("no end request is sent")
			},
			check: func(*simtest.Process, *primitive.MessageExt) primitive.LocalTransactionState {
				if checks++; checks == 1 {
					panic("the process ends")
				}
				return commit
			},
			consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
				if deliveries++; deliveries == 1 {
					panic("nothing is sent back")
				}
				redelivered = time.Now()
				return ship(p.DB(), m)
			},
		}.describe(s)
	}, append(calm, simtest.Set("workload.0.may_fail=true"))...)
	assert.Equal(t, 2, boots)
	assert.GreaterOrEqual(t, redelivered.Minute(), 15)
}

func TestEitherIsFine(t *testing.T) {
	passes(t, func(s *simtest.System) {
		s.Schema(schema)
		s.Service("shop", 1, shop{execute: func(_ *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
			return map[string]primitive.LocalTransactionState{"a": commit, "b": commit, "c": rollback}[string(m.Body)]
		}}.start)
		s.Workload(simtest.Workload{Service: "shop", Handler: "place", Keys: []string{"a", "b", "c"}})
		s.Effect("cg", "", nil)
		s.Owed("cg", func(_ *sql.DB, key string) (bool, error) {
			if key == "a" {
				return true, nil
			}
			return key == "c", simtest.ErrEither
		})
	}, calm...)
}

func TestAGroupWithSeveralTopics(t *testing.T) {
	describe := func(refunds string) func(*simtest.System) {
		return func(s *simtest.System) {
			seen := map[string]int{}
			listen := func(topic string) func(context.Context, ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
				return func(_ context.Context, m ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
					if m[0].ReconsumeTimes == 0 {
						return consumer.ConsumeRetryLater, nil
					}
					seen[topic+m[0].Topic+string(m[0].Body)]++
					return consumer.ConsumeSuccess, nil
				}
			}
			s.Service("shop", 1, func(p *simtest.Process) error {
				plain, receiver := must(p.NewProducer()), must(p.NewPushConsumer(consumer.WithGroupName("cg")))
				p.Handle("send", func(ctx context.Context, key string) error {
					_, err := plain.SendSync(ctx, primitive.NewMessage(key, []byte(key)))
					return err
				})
				return errors.Join(plain.Start(), receiver.Subscribe("pay", consumer.MessageSelector{}, listen("pay")),
					receiver.Start(), receiver.Subscribe("refund", consumer.MessageSelector{}, listen("refund")))
			})
			s.Workload(simtest.Workload{Service: "shop", Handler: "send", Keys: []string{"pay", "refund"}})
			for _, part := range [][2]string{{"cg/pay", "pay"}, {refunds, "refund"}} {
				s.Owed(part[0], func(_ *sql.DB, key string) (bool, error) { return key == part[1], nil })
				s.Effect(part[0], "seen", func(_ *sql.DB, key string) (int, error) { return seen[part[1]+part[1]+key], nil })
			}
		}
	}
	passes(t, describe("cg/refund"), calm...)
	refused(t, "", `"cg/refund"`, describe("cg"))
}
