package search

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzVary requires that the rows of a comparison set each path once, and lose nothing of a list but spaces.
func FuzzVary(f *testing.F) {
	f.Add("broker.transactionCheckMax=3, 5,15", `faults.random=[kill, pause],{a: "],"},'订,单'`)
	f.Fuzz(func(t *testing.T, first, second string) {
		vary := []string{first, second}
		rows, err := combine(vary)
		if err != nil {
			require.Regexp(t, "--vary|limited", err.Error())
			return
		}
		count := 1
		for i, entry := range vary {
			path, list, _ := strings.Cut(entry, "=")
			values := splitValues(list)
			require.Equal(t, withoutSpaces(list), withoutSpaces(strings.Join(values, ",")))
			for _, row := range rows {
				require.Contains(t, values, strings.TrimPrefix(row[i], path+"="))
			}
			count *= len(values)
		}
		require.Len(t, rows, count)
		require.LessOrEqual(t, count, mostVariants)
	})
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }
