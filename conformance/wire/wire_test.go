package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// echoServer answers each request with its own code.
func echoServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		for f, err := readFrame(conn); err == nil; f, err = readFrame(conn) {
			_, _ = conn.Write(encode(Header{Code: f.Code, Opaque: f.Opaque, Flag: responseFlag}, nil))
		}
	}()
	return listener.Addr().String()
}

func TestProxyLosesOnlyTheChosenFrames(t *testing.T) {
	proxy, err := Listen("127.0.0.1:0", echoServer(t), func(f, request *Frame) Fate {
		switch {
		case request == nil && f.Code == EndTransaction:
			return Drop
		case request != nil && request.Code == SendMessage:
			return Break
		}
		return Pass
	})
	require.NoError(t, err)
	defer proxy.Close()
	conn, err := net.Dial("tcp", proxy.Address())
	require.NoError(t, err)
	for opaque, code := range []int{EndTransaction, Heartbeat, SendMessage} {
		_, err := conn.Write(encode(Header{Code: code, Opaque: opaque}, nil))
		require.NoError(t, err)
	}

	reply, err := readFrame(conn)
	require.NoError(t, err)
	assert.Equal(t, Heartbeat, reply.Code)
	_, err = readFrame(conn)
	assert.ErrorIs(t, err, io.EOF)
}

func TestCallReportsARefusal(t *testing.T) {
	_, err := Call(echoServer(t), CreateTopic, nil, nil)
	assert.ErrorContains(t, err, "refused with code 17")
}

func storedRecord(topic string, body []byte) []byte {
	data := make([]byte, atBody)
	binary.BigEndian.PutUint32(data[atMagic:], recordMagic)
	data = append(binary.BigEndian.AppendUint32(data, uint32(len(body))), body...)
	data = append(append(data, byte(len(topic))), topic...)
	const properties = "KEYS\x01o-1\x02TAGS\x01paid"
	data = append(binary.BigEndian.AppendUint16(data, uint16(len(properties))), properties...)
	binary.BigEndian.PutUint32(data, uint32(len(data)))
	return data
}

func TestTailWaitsForAWholeRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SliceOf(rapid.Byte()).Draw(t, "body")
		data := storedRecord("orders", body)
		segment := make([]byte, 2*len(data))
		tail := Tail{Segment: bytes.NewReader(segment)}

		copy(segment, data[:rapid.IntRange(0, len(data)-1).Draw(t, "written")])
		_, ok := tail.Next()
		require.False(t, ok)

		copy(segment, data)
		record, ok := tail.Next()
		require.True(t, ok)
		assert.Equal(t, "orders", record.Topic)
		assert.True(t, bytes.Equal(body, record.Body))
		assert.Equal(t, map[string]string{"KEYS": "o-1", "TAGS": "paid"}, record.Properties)
		_, ok = tail.Next()
		assert.False(t, ok)
	})
}
