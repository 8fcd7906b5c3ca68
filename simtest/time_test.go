package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/simtest"
)

func TestTheClockIsTheSimulations(t *testing.T) {
	inRequest(t, func(_ context.Context, p *simtest.Process) {
		assert.WithinDuration(t, time.Date(2030, 1, 1, 0, 0, 2, 0, time.UTC), time.Now(), time.Millisecond)
		time.Sleep(time.Hour)
		var server time.Time
		must(0, p.DB().QueryRow("SELECT NOW(6)").Scan(&server))
		assert.WithinDuration(t, time.Now(), server, 20*time.Millisecond)
	})
}

// dated notes the days that Go, MySQL and a message last told.
func dated(days map[string]string) shop {
	note := func(who string, at time.Time) { days[who] = at.UTC().Format(time.DateOnly) }
	sh := hasty
	sh.boot = func(p *simtest.Process) error {
		var server time.Time
		err := p.DB().QueryRow("SELECT NOW()").Scan(&server)
		note("mysql", server)
		note("go", time.Now())
		return err
	}
	sh.check = func(p *simtest.Process, m *primitive.MessageExt) primitive.LocalTransactionState {
		note("message", time.UnixMilli(m.BornTimestamp))
		return hasty.check(p, m)
	}
	return sh
}

func TestAllClocksFollowTheDate(t *testing.T) {
	t.Chdir(t.TempDir())
	days := map[string]string{}
	record(t, dated(days), append(scripted("{do: lose-end}"), simtest.Set("timing.date=2024-11-11"))...)
	assert.Equal(t, map[string]string{"go": "2024-11-11", "mysql": "2024-11-11", "message": "2024-11-11"}, days)
}

func TestASavedFailureOfFormatOneKeepsItsDate(t *testing.T) {
	t.Setenv("RMQSIM_REPLAY", "testdata/format-1.failure.yaml")
	days := map[string]string{}
	record(t, dated(days), calm...)
	assert.Equal(t, map[string]string{"go": "2000-01-01", "mysql": "2000-01-01", "message": "2000-01-01"}, days)
}

func TestASleepInTheListenerLetsTheCheckOvertakeIt(t *testing.T) {
	slow := shop{
		execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
			time.Sleep(time.Minute)
			store(p.DB(), m)
			return unknown
		},
	}
	assert.Equal(t, "racy-check", finds(t, "lost-message", slow.describe, calm...).Cause)
}

func everyTick(p *simtest.Process, period time.Duration, statement string) {
	go func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-p.Context().Done():
				return
			case <-ticks:
				_, _ = p.DB().Exec(statement)
			}
		}
	}()
}

func ignore(context.Context, *simtest.Process, *primitive.MessageExt) consumer.ConsumeResult {
	return consumer.ConsumeSuccess
}

func TestASlowTickerGetsItsChanceToMend(t *testing.T) {
	finds(t, "lost-effect", shop{consume: ignore}.describe, calm...)
	passes(t, shop{consume: ignore, boot: func(p *simtest.Process) error {
		everyTick(p, 3*time.Hour, "INSERT IGNORE INTO shipments VALUES ('o-1'), ('o-2'), ('o-3')")
		return nil
	}}.describe, calm...)
}

func TestASlowTickerGetsItsChanceToHarm(t *testing.T) {
	finds(t, "lost-effect", shop{boot: func(p *simtest.Process) error {
		everyTick(p, 20*time.Minute, "DELETE FROM shipments")
		return nil
	}}.describe, calm...)
}

func TestWorkThatOutlivesItsListenerIsWaitedFor(t *testing.T) {
	later := shop{consume: func(_ context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
		time.AfterFunc(time.Minute, func() { ship(p.DB(), m) })
		return consumer.ConsumeSuccess
	}}
	passes(t, later.describe, calm...)
	finds(t, "lost-effect", later.describe, scripted("{do: kill, target: shop, at: 30s}")...)
}

func TestAKillEndsTheContextTheTransactionAndARetryLoop(t *testing.T) {
	var killed time.Time
	var unwound, boots int
	stubborn := shop{
		boot: func(p *simtest.Process) error {
			if boots++; boots == 1 {
				context.AfterFunc(p.Context(), func() { killed = time.Now() })
			}
			return nil
		},
		request: func(_ context.Context, p *simtest.Process, key string) error {
			if key != "o-3" {
				return nil
			}
			defer func() { unwound++ }()
			tx := must(p.DB().Begin())
			defer func() { _ = tx.Rollback() }()
			must(tx.Exec("INSERT INTO things (id) VALUES (1)"))
			time.Sleep(10 * time.Second)
			for err := tx.Commit(); err != nil; {
				_, err = p.DB().Exec("INSERT INTO things (id) VALUES (1)")
			}
			return nil
		},
	}
	passes(t, func(s *simtest.System) {
		boots, unwound = 0, 0
		stubborn.describe(s)
		s.Invariant("nothing_from_the_dead", func(db *sql.DB) error {
			if count(db, "things") > 0 {
				return errors.New("a dead process wrote")
			}
			return nil
		})
	}, scripted("{do: kill, target: shop, at: 5s}")...)
	assert.Equal(t, [2]int{2, 1}, [2]int{boots, unwound})
	assert.WithinDuration(t, time.Date(2030, 1, 1, 0, 0, 5, 0, time.UTC), killed, time.Millisecond)
}

func TestAPausedProcessMakesNoCall(t *testing.T) {
	var woke time.Time
	passes(t, shop{request: func(_ context.Context, p *simtest.Process, _ string) error {
		time.Sleep(5 * time.Second)
		return p.DB().QueryRow("SELECT NOW()").Scan(&woke)
	}}.describe, scripted("{do: pause, target: shop, at: 4s, for: 20s}")...)
	assert.Equal(t, 24, woke.Second())
}

func TestARemoteCallCanTakeEffectAfterItsCallerGaveUp(t *testing.T) {
	describe := func(s *simtest.System) {
		charges := map[string]int{}
		var charge func(context.Context, string) (int, error)
		s.Effect("cg", "charge", func(_ *sql.DB, key string) (int, error) { return charges[key], nil })
		shop{
			boot: func(p *simtest.Process) error {
				charge = simtest.Remote(p, "charge", func(_ context.Context, key string) (int, error) {
					charges[key]++
					return 7, nil
				})
				return nil
			},
			consume: func(ctx context.Context, p *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				if receipt, err := charge(ctx, string(m.Body)); err != nil || receipt != 7 {
					return consumer.ConsumeRetryLater
				}
				return ship(p.DB(), m)
			},
		}.describe(s)
	}
	passes(t, describe, calm...)
	passes(t, describe, scripted("{do: call-error, key: o-2}")...)
	finds(t, "duplicate-effect", describe, scripted("{do: call-timeout, key: o-2}")...)
}

func TestACallerGivesUpOnASlowStandIn(t *testing.T) {
	var slow func(context.Context, string) (string, error)
	var failure error
	var began, gaveUp, applied time.Time
	passes(t, shop{
		boot: func(p *simtest.Process) error {
			slow = simtest.Remote(p, "slow", func(_ context.Context, key string) (string, error) {
				time.Sleep(time.Minute)
				applied = time.Now()
				return key, nil
			})
			return nil
		},
		request: func(ctx context.Context, _ *simtest.Process, key string) error {
			if key == "o-1" {
				began = time.Now()
				_, failure = slow(ctx, key)
				gaveUp = time.Now()
			}
			return nil
		},
	}.describe, calm...)
	require.ErrorContains(t, failure, "timed out")
	assert.WithinDuration(t, began.Add(3*time.Second), gaveUp, 50*time.Millisecond)
	assert.WithinDuration(t, began.Add(time.Minute), applied, 50*time.Millisecond)
}
