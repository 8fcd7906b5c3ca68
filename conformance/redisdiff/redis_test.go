package redisdiff

import (
	"encoding/csv"
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "record the real server's answers")

const session = "testdata/session.txt"

// play returns the recorded session, and the same with that server's answers.
func play(t *testing.T, s server) (recorded, played string) {
	t.Helper()
	text, err := os.ReadFile(session)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		command, _, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if command == "" || command[0] == '#' {
			played += line
			continue
		}
		reader := csv.NewReader(strings.NewReader(command))
		reader.Comma = ' '
		words, err := reader.Read()
		require.NoError(t, err, line)
		played += command + " => " + s(words) + "\n"
	}
	return string(text), played
}

func TestTheRecordedAnswersAreTheRealServers(t *testing.T) {
	recorded, played := play(t, realServer(t))
	if *update {
		require.NoError(t, os.WriteFile(session, []byte(played), 0o600))
		return
	}
	assert.Equal(t, recorded, played)
}

func TestTheModelGivesTheRecordedAnswers(t *testing.T) {
	recorded, played := play(t, model(t))
	assert.Equal(t, recorded, played)
}

// In a form, k stands for a key, v for a value and n for a number.
var forms = strings.Split(`GET k,SET k v,SET k v NX,SET k v XX,SET k v GET,SET k v EX 100000,SET k v KEEPTTL,SETNX k v,SETEX k 100000 v,GETSET k v,GETDEL k,`+
	`MGET k k,MSET k v k v,MSETNX k v k v,INCR k,DECR k,INCRBY k n,DECRBY k n,APPEND k v,STRLEN k,`+
	`DEL k,DEL k k,UNLINK k,EXISTS k k,TYPE k,EXPIRE k 100000,EXPIRE k 0,EXPIRE k 100000 NX,PERSIST k,RENAME k k,RENAMENX k k,KEYS *,DBSIZE,`+
	`HSET k v v,HSET k v v v v,HSETNX k v v,HGET k v,HMGET k v v,HDEL k v,HEXISTS k v,HINCRBY k v n,HGETALL k,HKEYS k,HVALS k,HLEN k,`+
	`SADD k v v,SREM k v,SISMEMBER k v,SMEMBERS k,SCARD k,SMOVE k k v,SINTER k k,SUNION k k,SDIFF k k,SUNIONSTORE k k k,`+
	`LPUSH k v,RPUSH k v v,LPOP k,RPOP k,LLEN k,LRANGE k n n,LINDEX k n,LREM k n v,LTRIM k n n,RPOPLPUSH k k,`+
	`ZADD k n v,ZADD k NX n v,ZADD k XX CH n v,ZINCRBY k n v,ZREM k v,ZSCORE k v,ZRANK k v,ZCARD k,ZCOUNT k n n,ZRANGE k n n WITHSCORES,`+
	`ZREVRANGE k n n,ZRANGEBYSCORE k n +inf LIMIT 0 2,ZREMRANGEBYSCORE k n n,ZPOPMIN k`, ",")

func TestRandomCommandsGetTheRealServersAnswers(t *testing.T) {
	actual, random := realServer(t), rand.New(rand.NewPCG(1, 1))
	choices := map[string][]string{"k": {"a", "b", "c"}, "v": {"1", "7", "x", ""}, "n": {"-2", "-1", "0", "1", "3"}}
	for range 500 {
		actual([]string{"FLUSHALL"})
		simulated := model(t)
		var sent [][]string
		for range 40 {
			words := strings.Fields(forms[random.IntN(len(forms))])
			for i, word := range words {
				if some := choices[word]; some != nil {
					words[i] = some[random.IntN(len(some))]
				}
			}
			if sent = append(sent, words); !assert.Equal(t, actual(words), simulated(words), "%q", sent) {
				break
			}
		}
	}
}
