package mysql_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorded returns the scripts in testdata, as pairs of a statement and a real server's answer.
func recorded(t testing.TB) map[string][][2]string {
	files, err := filepath.Glob("testdata/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	scripts := map[string][][2]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
				sql, answer, ok := strings.Cut(line, " =>")
				require.True(t, ok, "no answer is recorded for %s", line)
				scripts[file] = append(scripts[file], [2]string{sql, strings.TrimSpace(answer)})
			}
		}
	}
	return scripts
}

func TestAnswersAreThoseOfARealServer(t *testing.T) {
	for file, script := range recorded(t) {
		t.Run(file, func(t *testing.T) {
			s := start(t, "")
			for range 2 { // the second run reuses the first one's memory
				c := s.client()
				for _, line := range script {
					assert.Equal(t, line[1], c.do(line[0]), line[0])
				}
				s.Reset()
				s.Start(s)
			}
		})
	}
}
