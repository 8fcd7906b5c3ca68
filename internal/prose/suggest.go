// Package prose has the small pieces of English that messages are made of.
package prose

import (
	"strings"
	"unicode"
)

// Suggest returns the end of an error about an unknown name: `; did you mean "x"?`,
// or "" if no candidate is near.
func Suggest(name string, candidates []string) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return `; did you mean "` + nearest + `"?`
	}
	return ""
}

// Nearest returns the candidate that name most likely misspells. Case and
// punctuation are free, and about one letter in four may be wrong. Of equally
// near candidates the first wins.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	letters := []rune(Fold(name))
	return nearestWithin(letters, candidates, min(1+len(letters)/5, 4, len(letters)-1))
}

func nearestWithin(letters []rune, candidates []string, edits int) (nearest string, ok bool) {
	for _, candidate := range candidates {
		other := []rune(Fold(candidate))
		if max(len(other)-len(letters), len(letters)-len(other)) > edits {
			continue
		}
		if d := distance(letters, other); d <= edits {
			nearest, ok, edits = candidate, true, d-1
		}
	}
	return nearest, ok
}

// Fold keeps a name's letters and digits, in lower case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
