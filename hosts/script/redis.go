package script

import (
	"time"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/redis"
)

func redisBuiltins() []*builtin {
	const writers = onThread | inAtomic
	return []*builtin{
		define("redis.get(key)", inRun, (*task).redisGet),
		define("redis.set(key, value, nx=, ttl=)", writers, (*task).redisSet),
		define("redis.delete(key)", writers, (*task).redisDelete),
		define("redis.incr(key, by=)", writers, (*task).redisIncr),
		define("redis.atomic(fn, *args, **kwargs)", onThread, (*task).redisAtomic),
	}
}

// command is what the Redis server does for one round trip.
type command func(store *redis.Store, now time.Duration) (starlark.Value, error)

func (t *task) redis(name, key string, do command) (result starlark.Value, err error) {
	switch t.setting {
	case inTruth:
		result, err = do(t.truth.Redis(), t.truth.Now())
	case inAtomic:
		result, err = do(t.store, t.storeAt)
	default:
		if err := t.wait(); err != nil {
			return nil, err
		}
		err = t.thread.Redis(name, key, func(store *redis.Store, now time.Duration) (err error) {
			result, err = do(store, now)
			return err
		})
	}
	return result, raise(err)
}

func (t *task) redisGet(a arguments) (starlark.Value, error) {
	var key string
	if err := a.unpack(&key); err != nil {
		return nil, err
	}
	return t.redis("GET", key, func(store *redis.Store, now time.Duration) (starlark.Value, error) {
		if value, found := store.Get(now, key); found {
			return starlark.String(value), nil
		}
		return starlark.None, nil
	})
}

func (t *task) redisSet(a arguments) (starlark.Value, error) {
	var (
		key, value string
		nx         bool
		ttl        duration
	)
	if err := a.unpack(&key, nil, &nx, &ttl); err != nil {
		return nil, err
	}
	switch v := a.at(1).(type) {
	case starlark.String:
		value = string(v)
	case starlark.Int:
		value = v.String()
	default:
		return nil, a.errorf("value: got %s, want string or int", v.Type())
	}
	if ttl == 0 && a.at(3) != starlark.None {
		return nil, a.errorf("ttl must be more than 0, or None for a key that never expires")
	}
	return t.redis("SET", key, func(store *redis.Store, now time.Duration) (starlark.Value, error) {
		return starlark.Bool(store.Set(now, key, value, nx, time.Duration(ttl))), nil
	})
}

func (t *task) redisDelete(a arguments) (starlark.Value, error) {
	var key string
	if err := a.unpack(&key); err != nil {
		return nil, err
	}
	return t.redis("DEL", key, func(store *redis.Store, now time.Duration) (starlark.Value, error) {
		return starlark.Bool(store.Delete(now, key)), nil
	})
}

func (t *task) redisIncr(a arguments) (starlark.Value, error) {
	key, by := "", int64(1)
	if err := a.unpack(&key, &by); err != nil {
		return nil, err
	}
	return t.redis("INCRBY", key, func(store *redis.Store, now time.Duration) (starlark.Value, error) {
		n, err := store.Incr(now, key, by)
		return starlark.MakeInt64(n), err
	})
}

// redisAtomic runs the function on a task of its own, as the server may get to it
// after this one has given up.
func (t *task) redisAtomic(a arguments) (starlark.Value, error) {
	var fn starlark.Callable
	if err := a.unpack(&fn); err != nil {
		return nil, err
	}
	application, line := t.application, t.lineFor(fn)
	return t.redis("EVAL", fn.Name(), func(store *redis.Store, now time.Duration) (starlark.Value, error) {
		server := application.begin(call{setting: inAtomic, store: store, storeAt: now, callLine: line})
		defer application.end(server)
		return server.enter(fn, a.rest(), a.restNamed())
	})
}
