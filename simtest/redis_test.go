package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/simtest"
)

// withRedis is a shop whose first request does that, with a client of those options.
func withRedis(options redis.Options, do func(context.Context, *redis.Client)) func(*simtest.System) {
	return func(s *simtest.System) {
		var client *redis.Client
		shop{
			boot: func(p *simtest.Process) error { client = p.NewRedisClient(&options); return nil },
			request: func(ctx context.Context, _ *simtest.Process, key string) error {
				if key == "o-1" {
					do(ctx, client)
				}
				return nil
			},
		}.describe(s)
	}
}

func TestGoRedisRunsOnTheVirtualClock(t *testing.T) {
	ran := false
	passes(t, withRedis(redis.Options{Addr: "cache:6379", Password: "secret", DB: 2}, func(ctx context.Context, c *redis.Client) {
		assert.True(t, c.SetNX(ctx, "mark", 1, time.Minute).Val())
		assert.False(t, c.SetNX(ctx, "mark", 1, time.Minute).Val())
		assert.WithinDuration(t, time.Now(), c.Time(ctx).Val(), 10*time.Millisecond)
		time.Sleep(time.Minute)
		assert.Equal(t, redis.Nil, c.Get(ctx, "mark").Err())

		c.HSet(ctx, "订单", "state", "已付")
		assert.Equal(t, map[string]string{"state": "已付"}, c.HGetAll(ctx, "订单").Val())
		assert.True(t, redis.HasErrorPrefix(c.Get(ctx, "订单").Err(), "WRONGTYPE"))
		c.ZAdd(ctx, "due", redis.Z{Score: 1.5, Member: "o-1"})
		assert.Equal(t, []redis.Z{{Score: 1.5, Member: "o-1"}}, c.ZRangeWithScores(ctx, "due", 0, -1).Val())
		assert.EqualValues(t, 5, redis.NewScript("return redis.call('incrby', KEYS[1], ARGV[1])").Run(ctx, c, []string{"n"}, 5).Val())

		for meanwhile, want := range [...]error{nil, redis.TxFailedErr} {
			assert.Equal(t, want, c.Watch(ctx, func(tx *redis.Tx) error {
				for range meanwhile {
					c.Incr(ctx, "n")
				}
				_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.IncrBy(ctx, "n", 10).Err() })
				return err
			}, "n"))
		}
		ran = assert.Equal(t, "16", c.Get(ctx, "n").Val())
	}), calm...)
	assert.True(t, ran)
}

func TestGoRedisRetriesACommandThatHasTimedOut(t *testing.T) {
	var count int64
	var err error
	incr := func(ctx context.Context, c *redis.Client) { count, err = c.Incr(ctx, "n").Result() }
	passes(t, withRedis(redis.Options{}, incr), scripted("{do: redis-timeout}")...)
	require.NoError(t, err)
	assert.EqualValues(t, 2, count)

	passes(t, withRedis(redis.Options{MaxRetries: -1, ReadTimeout: time.Second}, incr), scripted("{do: redis-timeout}")...)
	failure, _ := errors.AsType[*net.OpError](err)
	require.NotNil(t, failure)
	assert.True(t, failure.Timeout())
}

func TestACommandThatIsNotSimulatedIsAMistakeAtItsLine(t *testing.T) {
	_, err := simtest.Search(withRedis(redis.Options{}, func(ctx context.Context, c *redis.Client) {
		c.BLPop(ctx, time.Second, "jobs") // <- blocks
	}), calm...)
	require.ErrorContains(t, err, lineOf(t, "redis_test.go", "blocks"))
	require.ErrorContains(t, err, "cannot run BLPOP")
}

// points is a consumer whose effect is in Redis alone.
type points func(ctx context.Context, c *redis.Client, key string) error

func (grant points) describe(s *simtest.System) {
	s.Schema(schema)
	s.Service("shop", 2, func(p *simtest.Process) error {
		client := p.NewRedisClient(&redis.Options{DB: 1})
		return shop{consume: func(ctx context.Context, _ *simtest.Process, m *primitive.MessageExt) consumer.ConsumeResult {
			if grant(ctx, client, string(m.Body)) != nil {
				return consumer.ConsumeRetryLater
			}
			return consumer.ConsumeSuccess
		}, check: func(p *simtest.Process, m *primitive.MessageExt) primitive.LocalTransactionState {
			if _, err := p.DB().Exec("INSERT IGNORE INTO orders VALUES (?)", m.Body); err != nil {
				return unknown
			}
			return commit
		}}.start(p)
	})
	s.Workload(simtest.Workload{Service: "shop", Handler: "place", Requests: 3})
	truth := s.NewRedisClient(&redis.Options{DB: 1})
	s.Owed("cg", simtest.Exists("SELECT 1 FROM orders WHERE id = ?"))
	s.Effect("cg", "points", func(_ *sql.DB, key string) (int, error) {
		n, err := truth.HGet(context.Background(), "points", key).Int()
		if errors.Is(err, redis.Nil) {
			return 0, nil
		}
		return n, err
	})
}

var grantOnce = redis.NewScript(`if redis.call('sadd', KEYS[1], ARGV[1]) == 1 then redis.call('hincrby', KEYS[2], ARGV[1], 1) end return 0`)

func TestADedupeInLuaHoldsAndRepeatsUnderFaults(t *testing.T) {
	passes(t, points(func(ctx context.Context, c *redis.Client, key string) error {
		return grantOnce.Run(ctx, c, []string{"seen", "points"}, key).Err()
	}).describe, simtest.Seeds(100), simtest.Set("faults.random=[kill, restart, redis-error, redis-timeout]"))
}

func TestAFailoverIsBlamedOnTheWriteThatItLost(t *testing.T) {
	grant := points(func(ctx context.Context, c *redis.Client, key string) error {
		return grantOnce.Run(ctx, c, []string{"seen", "points"}, key).Err() // <- lost
	})
	passes(t, grant.describe, scripted("{do: kill, target: redis, at: consume-answer, key: o-2}")...)
	finding := finds(t, "lost-effect", grant.describe, scripted("{do: redis-failover, at: consume-answer, key: o-2, by: 50ms}")...)
	assert.Equal(t, "redis-failover", finding.Cause)
	assert.Equal(t, lineOf(t, "redis_test.go", "lost"), finding.Where)
}

func TestAnEffectInRedisThatTheClientRepeatsIsFound(t *testing.T) {
	finding := finds(t, "duplicate-effect", points(func(ctx context.Context, c *redis.Client, key string) error {
		return c.HIncrBy(ctx, "points", key, 1).Err() // <- twice
	}).describe, scripted("{do: redis-timeout}")...)
	assert.Equal(t, lineOf(t, "redis_test.go", "twice"), finding.Where)
}

func TestTheGroundTruthCannotWriteToRedis(t *testing.T) {
	_, err := simtest.Search(func(s *simtest.System) {
		shop{}.describe(s)
		truth := s.NewRedisClient(nil)
		s.Invariant("counted", func(*sql.DB) error { return truth.Incr(context.Background(), "n").Err() })
	}, calm...)
	require.ErrorContains(t, err, "can only read from Redis")
}
