package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// echoServer answers each request with its own code.
func echoServer(t *testing.T) (dial func() (net.Conn, error)) {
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
	return func() (net.Conn, error) { return net.Dial("tcp", listener.Addr().String()) }
}

// through returns a connection to an echo server by way of the proxy.
func through(t *testing.T, proxy *Proxy) net.Conn {
	proxy.Dial, proxy.Out, proxy.Back = echoServer(t), &Path{}, &Path{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go proxy.Serve(listener)
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	return conn
}

func TestProxyLosesOnlyTheChosenFrames(t *testing.T) {
	conn := through(t, &Proxy{Filter: func(f, request *Frame) Fate {
		switch {
		case request == nil && f.Code == EndTransaction:
			return Drop
		case request != nil && request.Code == SendMessage:
			return Break
		}
		return Pass
	}})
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
	_, err := Call(through(t, &Proxy{}), ResumeHalf, nil, nil)
	assert.ErrorContains(t, err, "refused with code 323")
}

func TestARequestIsSeenWhenItIsSentAndArrivesWhenThePathOpens(t *testing.T) {
	seen := make(chan *Frame, 2)
	proxy := &Proxy{Filter: func(f, _ *Frame) Fate {
		seen <- f
		return Pass
	}}
	conn := through(t, proxy)
	first, second := proxy.Out.Hold(), proxy.Out.Hold()
	_, err := conn.Write(encode(Header{Code: Heartbeat}, nil))
	require.NoError(t, err)
	assert.False(t, (<-seen).IsResponse())

	first()
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err = readFrame(conn)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	second()
	require.NoError(t, conn.SetReadDeadline(time.Time{}))
	reply, err := readFrame(conn)
	require.NoError(t, err)
	assert.Equal(t, Heartbeat, reply.Code)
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

func TestOnlyAWholeRecordIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SliceOf(rapid.Byte()).Draw(t, "body")
		data := storedRecord("orders", body)
		segment := make([]byte, 2*len(data))
		log := bytes.NewReader(segment)

		copy(segment, data[:rapid.IntRange(0, len(data)-1).Draw(t, "written")])
		_, _, ok := RecordAt(log, 0)
		require.False(t, ok)

		copy(segment, data)
		record, size, ok := RecordAt(log, 0)
		require.True(t, ok)
		assert.Equal(t, "orders", record.Topic)
		assert.True(t, bytes.Equal(body, record.Body))
		assert.Equal(t, map[string]string{"KEYS": "o-1", "TAGS": "paid"}, record.Properties)
		_, _, ok = RecordAt(log, size)
		assert.False(t, ok)
	})
}

func TestABatchSendIsReadMessageByMessage(t *testing.T) {
	first, second := primitive.NewMessage("t", []byte("one")), primitive.NewMessage("t", []byte("two"))
	body := producer.MarshalMessageBatch(first.WithTag("a"), second.WithTag("b"))
	assert.Equal(t, []map[string]string{{"TAGS": "a"}, {"TAGS": "b"}}, BatchProperties(body))
	assert.Len(t, BatchProperties(body[:len(body)-1]), 1)

	reply := Header{Fields: map[string]string{"msgId": "7F00000100002A9F0000000000000010,7F00000100002A9F00000000000000FF"}}
	assert.Equal(t, []int64{16, 255}, reply.LogOffsets())
}
