package launch

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzArguments requires that each word of go test's is kept, as a flag or as a package, and means the same when it is passed on.
func FuzzArguments(f *testing.F) {
	f.Add("-v -run TestOrders ./_rmqsim -tags a,b --race", "-mod=mod")
	f.Add("./... -test.count=1 -args -cover x", "")
	f.Add("-modfile x", "-cover")
	f.Fuzz(func(t *testing.T, line, goFlags string) {
		words := strings.Fields(line)
		a, err := parseArguments(words, goFlags)
		if err != nil {
			require.ErrorContains(t, err, "cannot be given")
			return
		}
		if len(a.flags) == len(words) {
			words = append(words, "./...")
		}
		passed := slices.Concat(a.patterns, a.flags)
		require.ElementsMatch(t, words, passed)
		require.Subset(t, a.flags, a.selectors)
		again, err := parseArguments(passed, goFlags)
		require.NoError(t, err)
		require.Equal(t, a, again)
	})
}
