package redisdiff

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/redis"
)

// server answers a command, as text.
type server func(words []string) string

func model(t require.TestingT) server {
	store, conn := redis.New(app.DefaultDate), &redis.Conn{}
	return func(words []string) string {
		reply, err := redis.Fold(store.Do(0, redis.Command{Name: words[0], Args: words[1:], Conn: conn}))
		require.NoError(t, err, words)
		return show(words[0], reply)
	}
}

func realServer(t *testing.T) server {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("RMQSIM_REDIS"), "redis-server"))
	if err != nil && os.Getenv("RMQSIM_REDIS") == "" {
		t.Skip("no Redis server: put redis-server on the PATH, or set RMQSIM_REDIS")
	}
	require.NoError(t, err)
	dir := t.TempDir()
	socket := filepath.Join(dir, "s")
	process := exec.CommandContext(t.Context(), program, "--port", "0", "--unixsocket", socket, "--dir", dir, "--save", "")
	require.NoError(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() }) // the test's end kills it
	var conn net.Conn
	require.Eventually(t, func() bool {
		conn, err = (&net.Dialer{}).DialContext(t.Context(), "unix", socket)
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	return func(words []string) string {
		request := redis.Reply{Type: redis.Array}
		for _, word := range words {
			request.Items = append(request.Items, redis.Reply{Type: redis.Bulk, Text: word})
		}
		_, err := conn.Write(request.Append(nil))
		require.NoError(t, err)
		for wire, part := []byte(nil), make([]byte, 4096); ; {
			n, err := conn.Read(part)
			require.NoError(t, err)
			wire = append(wire, part[:n]...)
			if reply, _, err := redis.ParseReply(wire); !errors.Is(err, io.ErrUnexpectedEOF) {
				require.NoError(t, err)
				return show(words[0], reply)
			}
		}
	}
}

// unordered commands promise no order.
var unordered = strings.Fields("HGETALL HKEYS HVALS KEYS SDIFF SINTER SMEMBERS SUNION")

// show gives an error by its first word, which is what clients go by.
func show(command string, r redis.Reply) string {
	switch r.Type {
	case redis.Status:
		return r.Text
	case redis.Failure:
		return "error " + strings.Fields(r.Text)[0]
	case redis.Integer:
		return strconv.FormatInt(r.Int, 10)
	case redis.Bulk:
		return strconv.Quote(r.Text)
	case redis.Array:
		items := make([]string, len(r.Items))
		for i, item := range r.Items {
			items[i] = show("", item)
		}
		if slices.Contains(unordered, command) {
			slices.Sort(items)
		}
		return "[" + strings.Join(items, " ") + "]"
	default:
		return "nil"
	}
}
