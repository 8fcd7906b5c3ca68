package jvm

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asTurn is what a JVM with no more work writes.
func asTurn(t *testing.T, f frames) []byte {
	var out bytes.Buffer
	require.NoError(t, (&link{out: &out}).write(0, f))
	return out.Bytes()
}

// copyFields reads a field of each of those kinds, and writes it again.
func copyFields(t *turn, kinds []byte) (copied frames, err error) {
	defer catchForeign(&err)
	for _, kind := range kinds {
		switch kind % 4 {
		case 0:
			copied = copied.number(t.number())
		case 1:
			copied = copied.bytes(t.bytes())
		case 2:
			copied = copied.texts(t.texts())
		case 3:
			where := t.position()
			copied = copied.text(where.File).index(where.Line)
		}
	}
	return copied, nil
}

// FuzzFrames requires that a turn arrives whole or is an error, and that its fields are the bytes that they were read from.
func FuzzFrames(f *testing.F) {
	f.Add([]byte(frames(nil).number(int64(declare)).text("service").text("Shop.java").index(7).texts([]string{"订单", "2"})), []byte{0, 1, 3, 2})
	f.Add([]byte(frames(nil).number(int64(hang)).text("Shop.java").index(7).text("it loops")), []byte{0, 3, 1})
	f.Fuzz(func(t *testing.T, sent, kinds []byte) {
		wire := asTurn(t, sent)
		_, _, err := (&link{in: bytes.NewReader(wire[:len(kinds)%len(wire)])}).read()
		require.ErrorIs(t, err, errGone)

		got, more, err := (&link{in: bytes.NewReader(wire)}).read()
		if len(sent) > 0 && (len(sent) < 8 || report(binary.BigEndian.Uint64(sent)) == hang) {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		require.False(t, more)
		copied, err := copyFields(&got, kinds)
		if err == nil {
			require.Equal(t, string(sent), string(slices.Concat([]byte(copied), got)))
		}
	})
}

func TestForeignInputIsAnError(t *testing.T) {
	declaration := frames(nil).number(int64(declare)).text("set").text("Shop.java").index(7)
	for _, input := range [][]byte{
		[]byte("Picked up JAVA_TOOL_OPTIONS"),
		asTurn(t, frames("abc")),
		asTurn(t, declaration),
		asTurn(t, slices.Clone(declaration).number(1<<40)),
		asTurn(t, slices.Clone(declaration).index(1).number(-1)),
	} {
		assert.ErrorIs(t, Serve(bytes.NewReader(input), io.Discard), errForeign, "%q", input)
	}
}
