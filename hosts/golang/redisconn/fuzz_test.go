package redisconn_test

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/hosts/golang/redisconn"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/redis"
)

// echo answers each command with its words, which is the command as it goes over the wire.
type echo struct{ app.Truth }

func (echo) Redis(c redis.Command) (redis.Reply, error) {
	reply := redis.Reply{Type: redis.Array}
	for _, word := range slices.Concat([]string{c.Name}, c.Args) {
		reply.Items = append(reply.Items, redis.Reply{Type: redis.Bulk, Text: word})
	}
	return reply, nil
}

// echoed writes in pieces of a size, and returns all that was answered.
func echoed(t *testing.T, wire []byte, size int) (answers []byte, err error) {
	conn := redisconn.DialTruth(func() app.Truth { return echo{} })
	for piece := range slices.Chunk(wire, size) {
		_, err := conn.Write(piece)
		require.NoError(t, err)
		answer, err := io.ReadAll(conn)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer...)
	}
	return answers, conn.Close()
}

// FuzzRESP requires that values are parsed only when they are whole, and that a connection finds the same
// commands in its bytes however they are cut.
func FuzzRESP(f *testing.F) {
	f.Add([]byte("*3\r\n$3\r\nSET\r\n$0\r\n\r\n$5\r\n\r\n订\r\n*1\r\n$4\r\nPING\r\n*"), uint8(0))
	f.Add([]byte("*4\r\n+OK\r\n-ERR no\r\n*2\r\n:-12\r\n$-1\r\n*-1\r\n"), uint8(6))
	f.Fuzz(func(t *testing.T, wire []byte, size uint8) {
		if value, rest, err := redis.ParseReply(wire); err == nil {
			again, left, err := redis.ParseReply(value.Append(nil))
			require.NoError(t, err)
			require.Empty(t, left)
			require.Equal(t, value, again)
			_, _, err = redis.ParseReply(wire[:int(size)%(len(wire)-len(rest))])
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}

		commands, _, parseErr := new(redis.Conn).ParseCommands(wire)
		answers, err := echoed(t, wire, 1+int(size))
		require.ErrorIs(t, err, parseErr)
		var want []byte
		for _, c := range commands {
			if _, isHandshake := new(redis.Conn).Handshake(c); isHandshake {
				return // which is not echoed
			}
			reply, _ := echo{}.Redis(c)
			want = reply.Append(want)
		}
		require.Equal(t, want, answers)
	})
}
