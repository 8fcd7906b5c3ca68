package redis_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/redis"
)

func command(line string) redis.Command {
	words := strings.Fields(line)
	return redis.Command{Name: words[0], Args: words[1:]}
}

func TestCommandsGiveTheServersReplies(t *testing.T) {
	store, ok := redis.New(), redis.Reply{Type: redis.Status, Text: "OK"}
	for _, step := range []struct {
		ms    time.Duration
		line  string
		reply redis.Reply
	}{
		{0, "GET a", redis.Reply{}},
		{0, "set a 1 nx px 10", ok},
		{5, "SET a 2 NX", redis.Reply{}},
		{5, "INCRBY a 4", redis.Reply{Type: redis.Integer, Int: 5}},
		{10, "GET a", redis.Reply{Type: redis.Bulk, Text: "5"}},
		{11, "SET b x", ok},
		{11, "DEL a b c", redis.Reply{Type: redis.Integer, Int: 1}},
	} {
		reply, err := store.Do(step.ms*time.Millisecond, command(step.line))
		require.NoError(t, err, step.line)
		assert.Equal(t, step.reply, reply, step.line)
	}
}

func TestARefusedCommandChangesNothing(t *testing.T) {
	store := redis.New()
	for line, want := range map[string]redis.Error{
		"GET":                            "ERR wrong number of arguments for 'get' command",
		"FETCH a":                        "ERR unknown command 'FETCH'",
		"SET a 1 PX":                     redis.ErrSyntax,
		"SET a 1 PX soon":                redis.ErrNotInteger,
		"SET a 1 PX 0":                   redis.ErrExpiry,
		"SET a 1 PX 9223372036854775807": redis.ErrExpiry,
		"INCRBY a 1.5":                   redis.ErrNotInteger,
	} {
		_, err := store.Do(0, command(line))
		require.ErrorIs(t, err, want, line)
	}
	_, err := store.Read(0, command("set a 1"))
	require.ErrorIs(t, err, redis.ErrReadOnly)
	assert.Zero(t, store.Version())
}
