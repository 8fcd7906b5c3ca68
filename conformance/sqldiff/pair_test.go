package sqldiff

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
)

var (
	server    *mysqld.Server
	serverErr error
)

func TestMain(m *testing.M) {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Nothing here needs to outlive a crash, so the private server never syncs.
	// The binary log stays on, as by default: without it an UPDATE that changes nothing still writes the row.
	server, serverErr = mysqld.Start(ctx,
		"--sync-binlog=0", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--innodb-flush-log-at-trx-commit=0",
		"--innodb-file-per-table=OFF", "--innodb-stats-persistent=OFF", "--innodb-log-writer-threads=OFF",
		"--loose-innodb-native-foreign-keys=ON") // as in MySQL 8; 9.6 has moved them out of InnoDB
	finished := make(chan int)
	go func() { finished <- m.Run() }()
	code := 1
	select {
	case code = <-finished:
	case <-ctx.Done():
	}
	stop()
	if serverErr == nil {
		if err := server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// realDatabase returns connections to a new, empty database.
func realDatabase(t *testing.T, connections int) []*sql.Conn {
	if errors.Is(serverErr, mysqld.ErrUnavailable) {
		t.Skip(serverErr)
	}
	require.NoError(t, serverErr)
	config, err := server.CreateDatabase(t.Context(), "")
	require.NoError(t, err)
	config.MultiStatements = true
	db, err := mysqld.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	conns := make([]*sql.Conn, connections)
	for i := range conns {
		conns[i], err = db.Conn(t.Context())
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, conns[i].Close()) })
	}
	return conns
}

func run(t require.TestingT, conn *sql.Conn, script string) {
	_, err := conn.ExecContext(context.Background(), script)
	require.NoError(t, err, script)
}

// frozenClock never moves, so no lock wait of the model times out.
type frozenClock struct{}

func (frozenClock) Now() time.Duration          { return 0 }
func (frozenClock) After(time.Duration, func()) {}

// model returns the engine. Each bit of races decides one race between woken statements.
func model(t require.TestingT, schemaSQL string, races int) *mysql.Database {
	schema, err := mysql.ParseSchema(mysqltest.Date, mysql.Dump{SQL: schemaSQL})
	require.NoError(t, err)
	db := mysql.NewDatabase(schema, mysql.Options{Overtakes: func() bool {
		overtakes := races%2 == 1
		races /= 2
		return overtakes
	}})
	db.Start(frozenClock{})
	return db
}

// describe spells out all of an answer that is compared. Without ORDER BY, the order of rows is not.
func describe(st *mysql.Statement, result *mysql.Result, err error) string {
	answer := mysqltest.Describe(result, err)
	if err != nil || result.Columns == nil {
		return answer
	}
	rows := strings.Split(answer, ";")
	if !strings.Contains(st.SQL, "ORDER BY") {
		slices.Sort(rows)
	}
	return fmt.Sprint(result.Columns, rows)
}
