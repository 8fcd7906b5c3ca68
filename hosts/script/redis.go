package script

import (
	"errors"
	"fmt"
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
		define("redis.command(name, *args)", inRun, (*task).redisCommand),
		define("redis.atomic(fn, *args, **kwargs)", onThread, (*task).redisAtomic),
	}
}

func (t *task) redis(name string, args []string) (reply redis.Reply, err error) {
	command := redis.Command{Name: name, Args: args, Conn: &t.redisConn}
	switch t.setting {
	case inTruth:
		if reply, err = t.truth.Redis(command); errors.Is(err, redis.ErrReadOnly) {
			return reply, fmt.Errorf("a Redis command that may write cannot be run %s", settingNames[inTruth])
		}
	case inAtomic:
		reply, err = t.server.Redis(command)
	default:
		if err := t.wait(); err != nil {
			return reply, err
		}
		reply, err = t.thread.Redis(command)
	}
	return reply, t.raiseRedis(err)
}

// raiseRedis lets a script catch all but what is not simulated.
func (t *task) raiseRedis(err error) error {
	if err == nil {
		return nil
	}
	if _, unsupported := errors.AsType[redis.Unsupported](err); unsupported {
		return err
	}
	if errors.Is(err, redis.ErrRefused) || errors.Is(err, redis.ErrTimeout) {
		t.redisConn.Reconnect()
	}
	return raise(err)
}

// redisDirect is for a function whose result could not stand for QUEUED.
func (t *task) redisDirect(a arguments, name string, args ...string) (redis.Reply, error) {
	if t.redisConn.Queues() {
		return redis.Reply{}, a.errorf("inside MULTI, use redis.command")
	}
	t.redisArgs = append(t.redisArgs[:0], args...)
	return t.redis(name, t.redisArgs)
}

func (t *task) redisCommand(a arguments) (starlark.Value, error) {
	var name string
	if err := a.unpack(&name); err != nil {
		return nil, err
	}
	args := make([]string, len(a.rest()))
	for i, v := range a.rest() {
		switch v := v.(type) {
		case starlark.String:
			args[i] = string(v)
		case starlark.Int, starlark.Float:
			args[i] = v.String()
		default:
			return nil, a.errorf("argument %d of %s: got %s, want string, int or float", i+1, name, v.Type())
		}
	}
	reply, err := t.redis(name, args)
	if err != nil {
		return nil, err
	}
	return fromRedis(reply)
}

// fromRedis fails with the first error among the replies of a transaction.
func fromRedis(reply redis.Reply) (_ starlark.Value, err error) {
	switch reply.Type {
	case redis.Status, redis.Bulk:
		return starlark.String(reply.Text), nil
	case redis.Integer:
		return starlark.MakeInt64(reply.Int), nil
	case redis.Failure:
		return nil, raise(redis.Error(reply.Text))
	case redis.Array:
		items := make([]starlark.Value, len(reply.Items))
		for i, item := range reply.Items {
			if items[i], err = fromRedis(item); err != nil {
				return nil, err
			}
		}
		return starlark.NewList(items), nil
	default:
		return starlark.None, nil
	}
}

func (t *task) redisGet(a arguments) (starlark.Value, error) {
	var key string
	if err := a.text(0, &key); err != nil {
		return nil, err
	}
	reply, err := t.redisDirect(a, "GET", key)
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
	reply, err := t.redisDirect(a, "SET", args...)
	return starlark.Bool(reply.Type != redis.Nil), err
}

func (t *task) redisDelete(a arguments) (starlark.Value, error) {
	var key string
	if err := a.text(0, &key); err != nil {
		return nil, err
	}
	reply, err := t.redisDirect(a, "DEL", key)
	return starlark.Bool(reply.Int > 0), err
}

func (t *task) redisIncr(a arguments) (starlark.Value, error) {
	key, by := "", int64(1)
	if err := a.unpack(&key, &by); err != nil {
		return nil, err
	}
	reply, err := t.redisDirect(a, "INCRBY", key, strconv.FormatInt(by, 10))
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
