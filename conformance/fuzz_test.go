package conformance_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/conformance"
	"github.com/rmqsim/rmqsim/model/history"
)

// FuzzRecording requires that a recording is refused with its line, or else is written back with all that it says.
func FuzzRecording(f *testing.F) {
	for _, name := range []string{"5.5/cases/lost-end.jsonl", "4.9/cases/lost-send-back.jsonl"} {
		data, err := os.ReadFile("recordings/" + name)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Add([]byte(`{"format":2}` + "\n" + `{"us":1,"event":"consumed","copy":-6}`))
	f.Add([]byte(`{"format":2}` + "\n" + `{"us":1,"event":"half-stored","cause":-6}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		recording, err := conformance.DecodeRecording(data, history.Facts{})
		if err != nil {
			require.Regexp(t, `^line \d+: `, err.Error())
			return
		}
		var written bytes.Buffer
		require.NoError(t, recording.Write(&written))
		again, err := conformance.DecodeRecording(written.Bytes(), history.Facts{})
		require.NoError(t, err)
		require.Equal(t, recording.History.Events, again.History.Events)
	})
}
