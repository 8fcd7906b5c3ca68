package sqldiff

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
)

// The scripts are those of the engine's own tests. A line is a statement, then
// " => " and its answer; -update writes the real server's answers there.
const scripts = "../../model/mysql/testdata/*.sql"

var isQuery = regexp.MustCompile(`^(/\*.*\*/ *)?\(*(SELECT|SHOW)`)

var update = flag.Bool("update", false, "record the real server's answers in the engine's scripts")

func TestRecordedAnswersAreTheRealServers(t *testing.T) {
	files, err := filepath.Glob(scripts)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			recorded, err := os.ReadFile(file)
			require.NoError(t, err)
			answered := answerScript(t, string(recorded))
			if *update {
				require.NoError(t, os.WriteFile(file, []byte(answered), 0o600))
				return
			}
			assert.Equal(t, string(recorded), answered)
		})
	}
}

func answerScript(t *testing.T, script string) string {
	conn := realDatabase(t, 1)[0]
	run(t, conn, fmt.Sprint("SET timestamp = ", mysqltest.Date.Unix()))
	lines := strings.Split(script, "\n")
	for i, line := range lines {
		if line == "" || strings.HasPrefix(line, "--") {
			continue
		}
		st := &mysql.Statement{}
		if st.SQL, _, _ = strings.Cut(line, " =>"); isQuery.MatchString(st.SQL) {
			st.Kind = mysql.Read
		}
		result, err := mysqld.Exec(t.Context(), conn, st, nil)
		lines[i] = strings.TrimSpace(st.SQL + " => " + mysqltest.Describe(result, err))
	}
	return strings.Join(lines, "\n")
}
