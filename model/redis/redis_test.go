package redis_test

import (
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/sim"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// client is one connection to a store, and the time.
type client struct {
	*redis.Store
	conn redis.Conn
	now  time.Duration
}

func newClient() *client { return &client{Store: redis.New(app.DefaultDate)} }

// command splits a line into words. What is between braces, as in EVAL {return 1} 0, is one.
func command(line string) redis.Command {
	words := strings.Fields(line)
	if from, to := strings.Index(line, "{"), strings.LastIndex(line, "}"); from >= 0 {
		words = append(append(strings.Fields(line[:from]), line[from+1:to]), strings.Fields(line[to+1:])...)
	}
	return redis.Command{Name: words[0], Args: words[1:]}
}

func show(reply redis.Reply, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case reply.Type == redis.Integer:
		return strconv.FormatInt(reply.Int, 10)
	case reply.Type == redis.Nil, reply.Type == redis.NilArray:
		return "nil"
	}
	for _, item := range reply.Items {
		reply.Text += " " + show(item, nil)
	}
	return strings.TrimSpace(reply.Text)
}

// do returns the reply to the last line.
func (c *client) do(lines ...string) (reply string) {
	for _, line := range lines {
		request := command(line)
		request.Conn = &c.conn
		reply = show(c.Do(c.now, request))
	}
	return reply
}

func TestAKeyOutlivesTheInstantOfItsExpiry(t *testing.T) {
	for _, lines := range [][]string{
		{"SET k 1 NX PX 1000"}, {"SET k 0 PX 1000", "INCRBY k 1"}, {"SETEX k 1 1"}, {"SET k 1", "EXPIRE k 1"},
		{"SET k 1", "EXPIREAT k 1893456061"}, {"SET k 1 PX 1000", "PING"}, {"EVAL {redis.call('set', 'k', 1, 'ex', 1)} 0"},
	} {
		c := newClient()
		c.now = time.Minute
		c.do(lines...)
		c.now += time.Second
		assert.Equal(t, "1", c.do("GET k"), lines)
		c.now++
		assert.Empty(t, c.Keys(c.now), lines)
		assert.Equal(t, "nil", c.do("GET k"), lines)
	}
}

func TestOnlyANewExpiryMovesTheOldOne(t *testing.T) {
	for line, moves := range map[string]bool{
		"SET k 1 PX 1000": true, "SET k 1 XX GET EX 1": true, "SETEX k 1 1": true, "PSETEX k 1000 1": true, "GETEX k EX 1": true, "EXPIRE k 1": true, "PEXPIRE k 1000 XX": true,
		"SET k 1 NX PX 1000": false, "SET k 1 KEEPTTL": false, "SET k 1 PX x": false, "GETEX k": false, "EXPIRE k 1 NX": false, "INCRBY k 0": false,
	} {
		c := newClient()
		c.do("PING", "SET k 1 PX 1000")
		c.now++
		c.do(line)
		c.now += time.Second
		assert.Equal(t, moves, c.do("GET k") == "1", line)
		c.now++
		assert.Equal(t, "nil", c.do("GET k"), line)
	}
}

func TestTimeIsVirtual(t *testing.T) {
	c := newClient()
	c.do("SET k 1 EX 60")
	c.now = 2 * time.Millisecond
	assert.Equal(t, "1893456000 2000", c.do("TIME"))
	assert.Equal(t, "60", c.do("TTL k"))
	assert.Equal(t, "59998", c.do("PTTL k"))
}

func TestOnlyAChangedValueIsAWrite(t *testing.T) {
	for line, changed := range map[string]string{
		"SET k a": "", "SET k b": "k", "SET k b NX": "", "EXPIRE k 9": "", "EXPIRE k 0": "k", "DEL x k s": "k s", "INCRBY k 1": "",
		"SADD s a": "", "SADD s b": "s", "HSET h f v": "", "HSET h f w": "h", "ZADD z 1 m": "", "ZADD z 2 m": "z", "RENAME k x": "k x",
		"SUNIONSTORE x s": "x", "MSET k a x y": "x", "FLUSHALL": "h k s z", "LPOP x": "", "PFADD x a": "x",
		"EVAL {redis.call('get', KEYS[1]) redis.call('lpush', 'x', 1)} 1 k": "x",
	} {
		c := newClient()
		c.do("SET k a", "SADD s a", "HSET h f v", "ZADD z 1 m")
		before := c.Version()
		c.do(line)
		assert.Equal(t, changed, strings.Join(c.Changed(), " "), line)
		assert.Equal(t, changed != "", c.Version() != before, line)
	}
}

func TestACommandNamesItsKeys(t *testing.T) {
	for line, keys := range map[string]string{
		"hget a f": "a", "MSET a 1 b 2": "a b", "EVALSHA f00 2 a b c": "a b", "EVAL x 9 a": "a", "EVAL x -1 a": "", "EVAL": "",
		"ZUNIONSTORE a 1 b WEIGHTS 2": "a b", "BITOP AND a b": "a b", "KEYS *": "", "SMOVE a b m": "a b", "EXEC": "",
	} {
		assert.Equal(t, keys, strings.Join(command(line).Keys(), " "), line)
	}
}

func TestAnObserverSeesInsideScriptsAndTransactions(t *testing.T) {
	c := newClient()
	var seen []string
	c.Observe = func(a redis.Access) {
		seen = append(seen, a.Key+":"+a.Before.Text+">"+a.After.Text+":"+strconv.FormatBool(a.Blind))
	}
	c.do("SET a 1", "MULTI", "EVAL {redis.call('sadd', 'b', redis.call('get', 'a'))} 0", "EXEC")
	_, err := c.Read(0, command("GET a"))
	require.NoError(t, err)
	assert.Equal(t, []string{"a:>1:true", "a:1>1:false", `b:>set "1":false`}, seen)
}

func TestAnswersDependOnlyOnTheSeed(t *testing.T) {
	answers := func(seed uint64, watched bool) (all []string) {
		c := newClient()
		c.Reset(sim.NewRand(seed, ""))
		c.do("SADD s a b c d e f g h i j k l", "SADD t a b c d e f g h i x y z", "HSET h a 9 b 8 c 7 d 6 e 5 f 4", "ZADD z 1 a 1 b 1 c 1 d", "MSET u 1 v 1 w 1")
		for _, line := range []string{
			"SMEMBERS s", "SINTER s t", "SUNION s t", "SDIFF s t", "HGETALL h", "HVALS h", "KEYS *", "SCAN 0", "SSCAN s 0", "RANDOMKEY", "SRANDMEMBER s 5",
			"HRANDFIELD h 3", "ZRANDMEMBER z 2", "ZUNION 2 z s", "ZDIFF 2 s z", "ZINTER 2 s t", "SPOP s 4", "EVAL {return {math.random(1e6), tostring({}), tostring(math.random())}} 0",
			`EVAL {local all = '' for k in pairs(cjson.decode('{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6}')) do all = all .. k end return all} 0`,
		} {
			if watched {
				_, _ = c.Read(0, command(line)) // some are refused
			}
			all = append(all, c.do(line))
		}
		return all
	}
	first := answers(1, false)
	for i := range 10 {
		assert.Equal(t, first, answers(1, i%2 == 0))
	}
	assert.NotEqual(t, first, answers(2, false))
	assert.Equal(t, "9 8 7 6 5 4", first[5])
}

func TestWhatIsNotSimulatedIsRefusedByName(t *testing.T) {
	for line, why := range map[string]string{
		"BLPOP k 0": "BLPOP", "SUBSCRIBE c": "SUBSCRIBE", "XADD k * a b": "streams", "FETCH k": "FETCH", "MULTI": "connection",
		"SET k 1 PX 9223372036854775807": "250 years", "EXPIRE k 9999999999": "250 years",
		"LPOS k a RANK 1 COUNT 99999999999":     "a million",
		"SRANDMEMBER k -99999999999":            "a million",
		"EVAL {return string.rep('x', 1e11)} 0": "512 MiB", "EVAL {return ('x'):rep(1e11)} 0": "512 MiB",
		"EVAL {while true do pcall(function() while true do end end) end} 0": "endless",
		"EVAL {pcall(redis.call, 'brpop', 'k', 1) return 1} 0":               "BRPOP",
		"EVAL {return cmsgpack.pack(1)} 0":                                   "cmsgpack",
	} {
		_, err := newClient().Do(0, command(line))
		var unsupported redis.Unsupported
		require.ErrorAs(t, err, &unsupported, line)
		assert.Contains(t, unsupported, why, line)
	}
}

func TestAnAssignmentEvaluatesAllBeforeItAssigns(t *testing.T) {
	for source, want := range map[string]string{
		"local a, b = 1, 2 a, b = b, a return {a, b}":                          "2 1",
		"local a, b = 1, 1 for i = 1, 5 do a, b = b, a + b end return b":       "13",
		"local t, i = {1, 2}, 1 i, t[i], t[2] = 2, t[2], t[i] return t":        "2 1",
		"local t, a, b = {} t.x, a, b = unpack({1, 2}) return {t.x, a, not b}": "1 2 1",
	} {
		assert.Equal(t, want, newClient().do("EVAL {"+source+"} 0"), source)
	}
}

func TestNoAnswerHasAnAddress(t *testing.T) {
	for source, want := range map[string]string{
		"return ('%d%% %s'):format(1, {})": "string expected",
		"return ('%s'):format(tostring)":   "string expected",
		"local none return none[{}]":       "with key 'table'",
	} {
		assert.Contains(t, newClient().do("EVAL {"+source+"} 0"), want, source)
	}
}

func TestATableThatHoldsItselfIsAnError(t *testing.T) {
	for _, use := range []string{"t", "cjson.encode(t)"} {
		assert.Contains(t, newClient().do("EVAL {local t = {} t[1], t[2] = t, t return "+use+"} 0"), "ERR ")
	}
}

func TestReadRefusesToWrite(t *testing.T) {
	c := newClient()
	for _, line := range []string{"set a 1", "SADD s a", "FLUSHALL", "EVAL {return redis.call('incr', 'n')} 0"} {
		_, err := c.Read(0, command(line))
		require.ErrorIs(t, err, redis.ErrReadOnly, line)
	}
	assert.Equal(t, "0", show(c.Read(0, command("EVAL {return redis.call('dbsize')} 0"))))
}

func TestAnotherClientsWriteOrAnExpiryAbortsATransaction(t *testing.T) {
	for line, want := range map[string]string{"GET k": "2", "SET k 1": "nil", "FLUSHDB": "nil", "SET other 1": "2", "PEXPIRE k 1": "nil"} {
		c := newClient()
		c.do("SET k 1", "WATCH k")
		(&client{Store: c.Store}).do(line)
		assert.Equal(t, want, c.do("MULTI", "INCR k", "EXEC"), line)
	}
	c := newClient()
	c.do("SET k 1 PX 1", "WATCH k")
	c.now = time.Second
	assert.Equal(t, "nil", c.do("MULTI", "INCR k", "EXEC"))
}

func TestARestartKeepsTheDataAlone(t *testing.T) {
	c := newClient()
	digest := c.do("SELECT 2", "SET k 1", "SCRIPT LOAD {return 1}")
	c.do("WATCH k")
	c.Restart()
	assert.Equal(t, redis.ErrReset.Error(), c.do("MULTI"))
	assert.Equal(t, "1", c.do("GET k"))
	assert.Equal(t, redis.ErrNoScript.Error(), c.do("EVALSHA "+digest+" 0"))
	c.Restart()
	assert.Equal(t, redis.ErrReset.Error(), c.do("WAIT 1 0"), "it must not vouch for the writes to another server")
}

func TestAFailoverLosesTheLastWritesThatWAITHasNotConfirmed(t *testing.T) {
	for last, lost := range map[string]string{"PING": "new old", "WAIT 0 0": "new old", "WAIT 1 0": ""} {
		c := newClient()
		c.do("SET old 1", "SADD s a b c d e f g h", "SPOP s 4", "SET brief 1 PX 1500")
		members := c.do("SMEMBERS s")
		c.now = time.Second
		c.do("SET new 1", "DEL old", last)
		c.now = 2 * time.Second
		var reverted []string
		for _, a := range c.FailOver(c.now, 1500*time.Millisecond) {
			reverted = append(reverted, a.Key)
		}
		assert.Equal(t, lost, strings.Join(reverted, " "), last)
		assert.Equal(t, map[bool]string{true: "new s", false: "old s"}[lost == ""], c.do("KEYS *"), last)
		assert.Equal(t, members, c.do("SMEMBERS s"))
	}
}

func TestTheCommonCommandsAnswerAlikeWithAndWithoutTheEngine(t *testing.T) {
	lines := strings.Split("GET k,DEL k,SET k 1,SET k 01,SET k +1,SET k -01,SET k -1,SET k 0,SET k {},SET k -0 NX,SET k 9223372036854775807,SET k 5 NX PX 2,SET k 5 PX 1,INCRBY k 0,INCRBY k -3,INCRBY k 1,PING", ",")
	rapid.Check(t, func(t *rapid.T) {
		plain, engine := newClient(), newClient()
		engine.do("PING")
		for _, line := range rapid.SliceOf(rapid.SampledFrom(lines)).Draw(t, "lines") {
			plain.now += rapid.SampledFrom([]time.Duration{0, 1, time.Millisecond}).Draw(t, "pause")
			engine.now = plain.now
			require.Equal(t, engine.do(line), plain.do(line), line)
			require.Equal(t, engine.Version(), plain.Version(), line)
			require.ElementsMatch(t, engine.Keys(engine.now), plain.Keys(plain.now))
		}
	})
}

func TestNoArgumentsPanicOrHang(t *testing.T) {
	names := strings.Fields("SET GETEX GETRANGE LRANGE LPOP LPOS SPOP SRANDMEMBER HRANDFIELD ZRANDMEMBER ZRANGE ZUNION ZINTERSTORE ZMPOP LMPOP SCAN HSCAN BITOP EVAL SCRIPT MULTI EXEC WATCH WAIT SELECT HEXPIRE COPY SADD RPUSH ZADD HSET")
	rapid.Check(t, func(t *rapid.T) {
		c := newClient()
		for range 30 {
			args := rapid.SliceOfN(rapid.SampledFrom([]string{"k", "", "0", "1", "-1", "2", "COUNT", "EX", "LIMIT"}), 0, 5).Draw(t, "args")
			_, _ = c.Do(0, redis.Command{Name: rapid.SampledFrom(names).Draw(t, "name"), Args: args, Conn: &c.conn}) // most fail
		}
		require.Equal(t, "PONG", (&client{Store: c.Store}).do("PING"))
	})
}

func TestACommandIsParsedOnlyWhenItIsWhole(t *testing.T) {
	wire := []byte("*3\r\n$3\r\nSET\r\n$0\r\n\r\n$5\r\n\r\n订\r\n*")
	for n := range len(wire) - 1 {
		_, _, err := redis.ParseCommand(wire[:n])
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, n)
	}
	c, rest, err := redis.ParseCommand(wire)
	require.NoError(t, err)
	assert.Equal(t, redis.Command{Name: "SET", Args: []string{"", "\r\n订"}}, c)
	assert.Equal(t, "*", string(rest))
	for _, bad := range []string{"PING\r\n", "\r\n", "\x00\r\n", "*x\r\n", "*0\r\n", "*1\r\n:1\r\n", "*1\r\n$1\r\nabc", strings.Repeat("*1\r\n", 1000)} {
		_, _, err = redis.ParseCommand([]byte(bad))
		require.ErrorContains(t, err, "protocol", bad)
	}
}
