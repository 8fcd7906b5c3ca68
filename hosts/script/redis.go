package script

import (
	"strconv"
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

func (t *task) redis(name string, args ...string) (reply redis.Reply, err error) {
	command := redis.Command{Name: name, Args: args}
	switch t.setting {
	case inTruth:
		reply, err = t.truth.Redis(command)
	case inAtomic:
		reply, err = t.server.Redis(command)
	default:
		if err := t.wait(); err != nil {
			return reply, err
		}
		reply, err = t.thread.Redis(command)
	}
	return reply, raise(err)
}

func (t *task) redisGet(a arguments) (starlark.Value, error) {
	var key string
	if err := a.unpack(&key); err != nil {
		return nil, err
	}
	reply, err := t.redis("GET", key)
	if reply.Type == redis.Nil {
		return starlark.None, err
	}
	return starlark.String(reply.Text), err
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
	args := append(make([]string, 0, 5), key, value)
	if nx {
		args = append(args, "NX")
	}
	if ttl > 0 {
		roundedUp := time.Duration(ttl) + time.Millisecond - 1
		args = append(args, "PX", strconv.FormatInt(roundedUp.Milliseconds(), 10))
	}
	reply, err := t.redis("SET", args...)
	return starlark.Bool(reply.Type != redis.Nil), err
}

func (t *task) redisDelete(a arguments) (starlark.Value, error) {
	var key string
	if err := a.unpack(&key); err != nil {
		return nil, err
	}
	reply, err := t.redis("DEL", key)
	return starlark.Bool(reply.Int > 0), err
}

func (t *task) redisIncr(a arguments) (starlark.Value, error) {
	key, by := "", int64(1)
	if err := a.unpack(&key, &by); err != nil {
		return nil, err
	}
	reply, err := t.redis("INCRBY", key, strconv.FormatInt(by, 10))
	return starlark.MakeInt64(reply.Int), err
}

func (t *task) redisAtomic(a arguments) (starlark.Value, error) {
	var fn starlark.Callable
	if err := a.unpack(&fn); err != nil {
		return nil, err
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	body, procedure := t.newProcedure(fn, a)
	err := t.thread.RedisAtomic(procedure)
	t.application.procedures.Take(procedure.ID) // the server may have been down
	return body.result, raise(err)
}
