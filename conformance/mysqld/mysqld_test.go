package mysqld_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// private rules out a named server, and returns the folder in which a private one is made.
func private(t *testing.T) string {
	dir, err := os.MkdirTemp("", "t") // t.TempDir is too long for a socket's path
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.Remove(dir), "the server left files behind") })
	t.Setenv("TMPDIR", dir)
	t.Setenv("RMQSIM_MYSQL_DSN", "")
	return dir
}

func TestPrivateServerAnswersInTheModelsTerms(t *testing.T) {
	private(t)
	server, err := mysqld.Start(t.Context())
	if errors.Is(err, mysqld.ErrUnavailable) {
		t.Skip(err)
	}
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Close()) }()
	config, err := server.CreateDatabase(t.Context(), "CREATE TABLE t (id VARCHAR(8) PRIMARY KEY, n INT); INSERT INTO t VALUES ('a', 7)")
	require.NoError(t, err)
	db, err := mysqld.Open(config)
	require.NoError(t, err)
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	defer func() { assert.NoError(t, errors.Join(conn.Close(), db.Close())) }()

	args := []mysql.Value{mysql.Text("A")}
	result, err := mysqld.Exec(t.Context(), conn, &mysql.Statement{SQL: "SELECT * FROM t WHERE id = ?", Kind: mysql.Read}, args)
	require.NoError(t, err)
	assert.Equal(t, [][]mysql.Value{{mysql.Text("a"), mysql.Int(7)}}, result.Rows)
	_, err = mysqld.Exec(t.Context(), conn, &mysql.Statement{SQL: "INSERT INTO t VALUES (?, 1)", Kind: mysql.Write}, args)
	var failure *mysql.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, mysql.CodeDuplicateKey, failure.Code)
}

func TestNoServerIsUnavailableButAWrongNameIsAnError(t *testing.T) {
	dir := private(t)
	t.Setenv("PATH", dir)
	t.Setenv("RMQSIM_MYSQLD", "")
	_, err := mysqld.Start(t.Context())
	require.ErrorIs(t, err, mysqld.ErrUnavailable)
	t.Setenv("RMQSIM_MYSQLD", filepath.Join(dir, "missing"))
	_, err = mysqld.Start(t.Context())
	require.ErrorContains(t, err, "RMQSIM_MYSQLD")
	require.NotErrorIs(t, err, mysqld.ErrUnavailable)
}
