package mysqlwire_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// served gives a new connection some bytes in pieces of a size, and returns the statements that reached the simulation.
func served(t *testing.T, w *world, wire []byte, size int) []string {
	conn, _ := w.server.Connect()
	defer conn.Close()
	for piece := range slices.Chunk(wire, size) {
		reply, err := conn.Serve(w, piece)
		if _, isMistake := errors.AsType[*mysql.Mistake](err); err != nil && !isMistake {
			require.ErrorIs(t, err, app.ErrConnection)
		}
		for len(reply) > 0 {
			require.GreaterOrEqual(t, len(reply), 4)
			length := 4 + int(reply[0]) + int(reply[1])<<8 + int(reply[2])<<16
			require.GreaterOrEqual(t, len(reply), length, "a reply is whole packets")
			reply = reply[length:]
		}
	}
	return w.statements
}

// FuzzConn begins with what a real driver writes. Any bytes must be answered or end the connection, and mean the same however they are cut.
func FuzzConn(f *testing.F) {
	for _, session := range []func(*client){
		func(c *client) {
			c.exec("BEGIN", "INSERT INTO orders (code) VALUES ('a'); SELECT * FROM orders", "SET autocommit = 0")
		},
		func(c *client) {
			require.NoError(f, c.try("INSERT INTO kinds (i, u, f, t, at, bits, j) VALUES (?, ?, ?, ?, ?, ?, ?)", -1, uint64(1<<63), 0.5, "订", time.Unix(1e9, 0), true, nil))
			require.NoError(f, c.try("SELECT * FROM kinds WHERE i < ?", 0))
		},
	} {
		c := newWorld(f).connect(f, "multiStatements=true")
		session(c)
		f.Add(c.written, uint8(6))
	}
	f.Fuzz(func(t *testing.T, wire []byte, size uint8) {
		require.Equal(t, served(t, newWorld(t), wire, 1+len(wire)), served(t, newWorld(t), wire, 1+int(size)))
	})
}
