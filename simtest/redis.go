package simtest

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
)

// Dialer connects to the simulated Redis, whatever the address.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// RedisDialer is for a client other than go-redis v9. Call it at boot. Runs repeat only if that
// client draws no random backoff, and never waits for a connection of its pool.
func (p *Process) RedisDialer() Dialer { return dialer(p.host.RedisDialer()) }

// NewRedisClient takes the place of [redis.NewClient]. Call it at boot. The database, timeouts and
// retries of options take effect; its address, password and pool do not.
func (p *Process) NewRedisClient(options *redis.Options) *redis.Client {
	return newRedisClient(options, p.RedisDialer())
}

// NewRedisClient returns a client for the functions of the ground truth. As their db
// does, it reads in no time and free of faults, and cannot write.
func (s *System) NewRedisClient(options *redis.Options) *redis.Client {
	return newRedisClient(options, dialer(s.definition.DialRedis))
}

func dialer(dial func() net.Conn) Dialer {
	return func(context.Context, string, string) (net.Conn, error) { return dial(), nil }
}

const (
	// redisPoolSize is more than a process uses at once. One that waits for a
	// connection takes a timer from a global pool, which two runs cannot share.
	redisPoolSize = 1024
	// redisBackoff is go-redis's default for the least wait before a retry.
	redisBackoff = 8 * time.Millisecond
)

func newRedisClient(options *redis.Options, dial Dialer) *redis.Client {
	o := *cmp.Or(options, &redis.Options{})
	o.Addr = "127.0.0.1:6379" // never dialled; a name would be looked up
	o.Dialer, o.Protocol, o.PoolSize, o.MinIdleConns = dial, 2, redisPoolSize, 0
	o.MinRetryBackoff = cmp.Or(o.MinRetryBackoff, redisBackoff)
	o.MaxRetryBackoff = o.MinRetryBackoff // it would draw from the global source
	return redis.NewClient(&o)
}
