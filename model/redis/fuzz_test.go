package redis_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/redis"
)

// answer runs a command, and requires that its reply can be sent, or that it is refused.
func (c *client) answer(t *testing.T, request redis.Command) string {
	request.Conn = &c.conn
	reply, err := redis.Fold(c.Do(c.now, request))
	if err != nil {
		_, refused := errors.AsType[redis.Unsupported](err)
		require.True(t, refused, err)
		return err.Error()
	}
	wire := reply.Append(nil)
	parsed, rest, err := redis.ParseReply(wire)
	require.NoError(t, err)
	require.Empty(t, rest)
	require.Equal(t, string(wire), string(parsed.Append(nil)))
	return string(wire)
}

// FuzzCommands requires the same answers of a store that begins on its map and one that begins on its engine.
// Each line is a command, or else a pause.
func FuzzCommands(f *testing.F) {
	for _, session := range []string{
		"SET k 1 PX 2;1ns;SET k 2 PX 2;2ms;GET k;1ns;INCRBY k -3;DEL k;SET k 01 NX",
		"SETEX k 1 ab;APPEND k c;SETRANGE k 5 d;GETRANGE k -3 -1;GETEX k PX 5;EXPIRE k 9 GT;TTL k;RENAME k l;COPY l k REPLACE;PERSIST k",
		"HSET h a 1 b 2;HINCRBYFLOAT h a 0.5;HVALS h;HRANDFIELD h -3 WITHVALUES;HSCAN h 0 MATCH [a-b]* COUNT 1;HDEL h a;HEXPIRE h 1 FIELDS 1 b",
		"RPUSH l a b c;LINSERT l BEFORE b x;LMOVE l m LEFT RIGHT;LPOS l c RANK -1;LTRIM l 0 1;LRANGE l 0 -1;LPOP l 2;LREM m 0 a",
		"SADD s a b c;SPOP s 2;SUNIONSTORE t s s;SINTERCARD 2 s t LIMIT 1;SMOVE s t a;SRANDMEMBER t -2;KEYS ?;SCAN 0 TYPE set;RANDOMKEY",
		"ZADD z NX 1 a 2 b;ZINCRBY z inf a;ZRANGE z (1 +inf BYSCORE LIMIT 0 1;ZUNIONSTORE y 2 z z WEIGHTS 1 2;ZPOPMIN y;ZRANGEBYLEX z - [b",
		"SETBIT b 9 1;BITOP NOT c b;BITPOS c 0;BITCOUNT c 0 -1;PFADD p a;PFMERGE q p;GEOADD g 13.4 38.1 a;GEORADIUS g 13 38 90 km WITHDIST",
		"SELECT 1;WATCH k;MULTI;INCR k;GET;EXEC;MULTI;MSET a 1 b 2;EXEC;WAIT 1 0;FLUSHALL;SCRIPT LOAD return;EVAL_RO return(KEYS) 1 k",
	} {
		f.Add(session)
	}
	f.Fuzz(func(t *testing.T, session string) {
		plain, engine := newClient(), newClient()
		engine.do("PING")
		for line := range strings.SplitSeq(session, ";") {
			if pause, err := time.ParseDuration(line); err == nil {
				plain.now += min(pause.Abs(), time.Hour)
				engine.now = plain.now
				continue
			}
			words := strings.Split(line, " ")
			request := redis.Command{Name: words[0], Args: words[1:]}
			require.Equal(t, engine.answer(t, request), plain.answer(t, request), line)
			require.Equal(t, engine.Version(), plain.Version(), line)
		}
		require.ElementsMatch(t, engine.Keys(engine.now), plain.Keys(plain.now))
	})
}

// FuzzLua requires that a script ends, that its answer depends on nothing else, and that the server lives on.
func FuzzLua(f *testing.F) {
	for _, source := range []string{
		"if redis.call('set', KEYS[1], ARGV[1], 'nx', 'px', 9) then return redis.status_reply('OK') end return redis.pcall('incr')",
		"local t = cjson.decode(ARGV[1]) t[#t + 1] = {a = cjson.null, [2] = 1.5} return cjson.encode(t)",
		"local t = {} for k, v in ARGV[1]:gmatch('\"(%w+)\":(%b{})') do table.insert(t, 1, k..v) end table.sort(t) return table.concat(t, ',')",
		"return {ARGV[1]:find('[^%d,]-(.)%1?$', -4), ARGV[1]:gsub('%f[%w]', '%0%0', 2), ('%5.1f %q %s'):format(math.random(), 'a', tostring({}))}",
		"local t = setmetatable({}, {__index = function(_, k) return k end}) rawset(t, 3, 1) return {t[2], select('#', unpack(t, 1, 3)), next(t)}",
		"return {pcall(loadstring('error({err = tonumber(\"1e2\")})')), redis.sha1hex(('ab'):rep(3):upper():sub(2, -2))}",
	} {
		f.Add(source, `[1, {"a":{"b":"é"}}]`)
	}
	f.Fuzz(func(t *testing.T, source, argument string) {
		first, second := newClient(), newClient()
		request := redis.Command{Name: "EVAL", Args: []string{source, "1", "k", argument}}
		require.Equal(t, first.answer(t, request), second.answer(t, request))
		require.Equal(t, "PONG", first.do("PING"))
	})
}
