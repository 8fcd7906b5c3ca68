package search

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/result"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

func TestAnyTextSurvivesAFailureFile(t *testing.T) {
	texts := rapid.OneOf(
		rapid.StringN(1, 20, -1),
		rapid.StringMatching(`[a订][a \t\n#:|"'\\-]{0,12}a\n`),
		rapid.SampledFrom([]string{"../x", "</script>", "a: #b", "1e3", "007", "null", "Null", "~", "- x", "*a", "yes", "true", "inf", "1s", "a ", "<<"}),
	)
	// Some digests look like numbers.
	digests := rapid.OneOf(rapid.Uint64(), rapid.SampledFrom([]uint64{0x12, 0x1234567890123456, 0x12e4567890123456, 0x1234567890123e10, 0x0b10101010101010}))
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		failure := &Failure{
			Format:    failureFormat,
			Date:      app.DefaultDate.Add(time.Duration(rapid.Uint32().Draw(t, "date")) * time.Millisecond),
			Violation: Violation{Kind: checker.LostMessage, Cause: diagnosis.UnknownCause, Key: text, Story: text},
			Plan:      faults.Plan{Seed: rapid.Uint64().Draw(t, "seed"), Faults: []faults.Fault{{Do: faults.LoseEnd, Key: text}}, Only: []string{text, text}},
			Digest:    result.Digest(digests.Draw(t, "digest")),
			Scenario:  &scenarios.Resolved{Source: scenarios.Source{Path: text}, Set: []string{text}, Text: text},
		}
		stored, err := failure.marshal()
		require.NoError(t, err)
		read, err := ParseFailure("f.yaml", stored)
		require.NoError(t, err, string(stored))
		require.Equal(t, failure, read, string(stored))
	})
}
