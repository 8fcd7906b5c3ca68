package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/simtest"
)

func hasNoVerdict(t *testing.T, reason string, describe func(*simtest.System)) {
	t.Helper()
	_, err := simtest.Search(describe, calm...)
	require.Error(t, err)
	assert.Contains(t, strings.Join(strings.Fields(err.Error()), " "), reason)
}

func TestATransactionThatIsLeftOpenIsAFindingWithItsLine(t *testing.T) {
	leaky := shop{consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
		tx := must(p.DB().Begin()) // <- leak
		must(tx.Exec("SELECT 1"))
		return ship(p.DB(), m)
	}}
	finding := finds(t, "leaked-transaction", leaky.describe, calm...)
	assert.Equal(t, "transaction-left-open", finding.Cause)
	assert.Equal(t, lineOf(t, "verdict_test.go", "leak"), finding.Where)
	t.Chdir(t.TempDir())
	assert.NotContains(t, record(t, leaky, calm...).output, "library code")
}

func TestAnEffectThatIsNeverCommittedIsBlamedOnItsTransaction(t *testing.T) {
	findings, err := simtest.Search(shop{consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
		tx := must(p.DB().Begin()) // <- uncommitted
		must(tx.Exec("INSERT INTO shipments VALUES (?)", m.Body))
		return consumer.ConsumeSuccess
	}}.describe, calm...)
	require.NoError(t, err)
	require.Len(t, findings, 2)
	for _, f := range findings {
		assert.Equal(t, "transaction-left-open", f.Cause, f.Kind)
		assert.Equal(t, lineOf(t, "verdict_test.go", "uncommitted"), f.Where)
	}
}

func TestAPollerThatIsAlwaysInATransactionLeaksNone(t *testing.T) {
	passes(t, shop{boot: func(p *simtest.Process) error {
		go func() {
			for p.Context().Err() == nil {
				if tx, err := p.DB().Begin(); err == nil {
					time.Sleep(time.Minute)
					_ = tx.Commit()
				}
			}
		}()
		return nil
	}}.describe, calm...)
}

func TestInsertsThatAlwaysFailAreToldWithTheirLine(t *testing.T) {
	broken := shop{execute: func(p *simtest.Process, _ *primitive.Message) primitive.LocalTransactionState {
		if _, err := p.DB().Exec("INSERT INTO orders VALUES (NULL)"); err != nil { // <- null
			return rollback
		}
		return commit
	}}
	hasNoVerdict(t, "3 of 3 requests to shop fail with no fault, most often at "+lineOf(t, "verdict_test.go", "null")+": Error 1048", broken.describe)
}

func TestATickerThatAlwaysFailsIsNoPass(t *testing.T) {
	hasNoVerdict(t, "runs of a statement in the background fail with no fault", shop{boot: func(p *simtest.Process) error {
		everyTick(p, time.Minute, "INSERT INTO orders VALUES (NULL)")
		return nil
	}}.describe)
}

func TestATickerWithAnAgeThresholdGetsItsTime(t *testing.T) {
	finds(t, "lost-effect", shop{boot: func(p *simtest.Process) error {
		everyTick(p, time.Minute, "DELETE FROM shipments WHERE NOW() > '2030-01-01 05:00:00'")
		return nil
	}}.describe, calm...)
}

func TestAChargeInAStandInForAnOrderThatFailedIsAPhantom(t *testing.T) {
	finds(t, "phantom-effect", func(s *simtest.System) {
		charged := map[string]int{}
		s.Effect("cg", "charge", func(_ *sql.DB, key string) (int, error) { return charged[key], nil })
		shop{execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
			if charged[string(m.Body)]++; string(m.Body) == "o-2" {
				return rollback
			}
			return store(p.DB(), m)
		}}.describe(s)
	}, calm...)
}

func TestKeysThatTheCodeMakesUpAreJudged(t *testing.T) {
	numbered := func(keys func(*simtest.System)) func(*simtest.System) {
		return func(s *simtest.System) {
			s.Schema(schema)
			s.Service("shop", 1, shop{
				request: func(_ context.Context, p *simtest.Process, key string) error {
					must(p.DB().Exec("INSERT INTO things (id) VALUES (?)", key[2:]))
					if key == "o-3" {
						return errors.New("the send is forgotten")
					}
					return nil
				},
				send: func(m *primitive.Message) {
					m.Body = append([]byte("T"), m.Body[2:]...)
					m.WithKeys([]string{string(m.Body)})
				},
				execute: func(*simtest.Process, *primitive.Message) primitive.LocalTransactionState { return commit },
			}.start)
			s.Workload(simtest.Workload{Service: "shop", Handler: "place", Requests: 3})
			s.Owed("cg", simtest.Exists("SELECT 1 FROM things WHERE CONCAT('T', id) = ?"))
			s.Effect("cg", "shipment", simtest.Count("SELECT COUNT(*) FROM shipments WHERE order_id = ?"))
			keys(s)
		}
	}
	hasNoVerdict(t, `owed keys such as "T1"`, numbered(func(*simtest.System) {}))
	finding := finds(t, "lost-message", numbered(func(s *simtest.System) { s.Keys("cg", simtest.List("SELECT CONCAT('T', id) FROM things")) }), calm...)
	assert.Contains(t, finding.Story, "T3")
	passes(t, numbered(func(s *simtest.System) { s.Keys("cg", nil) }), calm...)
}

func TestAGroupThatGetsNothingIsNoPassUnlessThatIsIntended(t *testing.T) {
	withIdleGroup := func(s *simtest.System) {
		shop{}.describe(s)
		s.Service("refunds", 1, func(p *simtest.Process) error {
			receiver := must(p.NewPushConsumer(consumer.WithGroupName("cg-refund")))
			return errors.Join(receiver.Subscribe("refunds", consumer.MessageSelector{}, listeners{p: p}.Consume), receiver.Start())
		})
		s.Owed("cg-refund", simtest.Exists("SELECT 1 FROM things WHERE name = ?"))
		s.Effect("cg-refund", "refund", nil)
	}
	hasNoVerdict(t, "cg-refund on refunds was never owed", withIdleGroup)
	passes(t, func(s *simtest.System) { withIdleGroup(s); s.MayIdle("cg-refund") }, calm...)
}

func TestASystemWithAnInvariantAndNoConsumerCanPass(t *testing.T) {
	passes(t, func(s *simtest.System) {
		s.Schema(schema)
		s.Service("shop", 1, func(p *simtest.Process) error {
			p.Handle("place", func(_ context.Context, key string) error {
				_, err := p.DB().Exec("INSERT INTO orders VALUES (?)", key)
				return err
			})
			return nil
		})
		s.Workload(simtest.Workload{Service: "shop", Handler: "place"})
		s.Invariant("few", func(db *sql.DB) error {
			if count(db, "orders") > 20 {
				return errors.New("too many")
			}
			return nil
		})
	}, simtest.Seeds(10))
}

func TestASavedFailureOutlivesAnEditThatMovesItsFault(t *testing.T) {
	t.Chdir(t.TempDir())
	careless := func(reads int) shop {
		return shop{consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
			for range reads {
				if _, err := p.DB().Exec("SELECT 1"); err != nil {
					return consumer.ConsumeRetryLater
				}
			}
			ship(p.DB(), m)
			return consumer.ConsumeSuccess
		}}
	}
	require.True(t, record(t, careless(0), simtest.Seeds(50), simtest.Set("faults.random=[sql-error]")).failed)

	edited := record(t, careless(3), calm...)

	assert.True(t, edited.failed)
	assert.Contains(t, edited.output, "as recorded, and near that")
}
