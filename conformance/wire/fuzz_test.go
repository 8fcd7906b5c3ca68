package wire

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzWire reads any bytes as a frame, as the body of a pull's reply and as a commit log.
func FuzzWire(f *testing.F) {
	records := slices.Concat(storedRecord("orders", []byte("订单")), storedRecord("%RETRY%cg", nil))
	f.Add(records)
	f.Add(encode(Header{Code: PullMessage, Flag: responseFlag, Fields: map[string]string{"msgId": "7F00000100002A9F00000000000001F4"}}, records))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := bytes.NewReader(data)
		if frame, err := readFrame(in); err == nil {
			require.Equal(t, data[:len(data)-in.Len()], frame.raw, "a proxy passes on what it has read")
			again, err := readFrame(bytes.NewReader(encode(frame.Header, frame.Body)))
			require.NoError(t, err)
			require.Equal(t, frame.Header, again.Header)
			require.Equal(t, frame.Body, again.Body)
			require.Equal(t, frame.LogOffsets(), again.LogOffsets())
		}
		pulled := DecodeRecords(data)
		for i, offset := 0, int64(0); ; i++ {
			record, size, ok := RecordAt(bytes.NewReader(data), offset)
			if !ok {
				return
			}
			require.Greater(t, len(pulled), i)
			require.Equal(t, pulled[i], record)
			offset += size
		}
	})
}
