package history_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/history"
)

func TestNamesAreNumberedAfreshInEachRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := history.New(history.Facts{})
		for _, run := range rapid.SliceOfN(rapid.SliceOf(rapid.StringMatching(`[ab]{0,5}`)), 2, 4).Draw(t, "runs") {
			h.Reset()
			want := map[string]history.Name{"": 0}
			for _, text := range run {
				_, used := want[text]
				_, known := h.Lookup(text)
				require.Equal(t, used, known, text)
				if !used {
					want[text] = history.Name(len(want))
				}
				require.Equal(t, want[text], h.Intern(text), text)
			}
		}
	})
}
