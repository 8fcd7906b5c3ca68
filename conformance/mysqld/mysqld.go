// Package mysqld provides a real MySQL server to compare the model with: the one
// that $RMQSIM_MYSQL_DSN names, or else a private one, started from
// $RMQSIM_MYSQLD or the mysqld on the PATH. A private server listens only on a
// Unix socket. Close removes it and its files.
package mysqld

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"
)

// ErrUnavailable means that no server is named and none is installed.
var ErrUnavailable = errors.New("no MySQL server: put mysqld on the PATH, or set RMQSIM_MYSQLD or RMQSIM_MYSQL_DSN")

const startTimeout = 3 * time.Minute

// Server is a running server.
type Server struct {
	config    *driver.Config
	admin     *sql.DB
	databases []string

	dir     string // of a private server
	process *exec.Cmd
	exited  chan struct{}
}

// Start connects to the named server, or starts a private one with these extra
// mysqld flags. The caller must Close it.
func Start(ctx context.Context, flags ...string) (*Server, error) {
	s := &Server{}
	if err := s.start(ctx, flags); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, flags []string) (err error) {
	if dsn := os.Getenv("RMQSIM_MYSQL_DSN"); dsn == "" {
		err = s.launch(ctx, flags)
	} else if s.config, err = driver.ParseDSN(dsn); err != nil {
		err = fmt.Errorf("RMQSIM_MYSQL_DSN: %w", err)
	}
	if err != nil {
		return err
	}
	if s.admin, err = Open(s.config); err != nil {
		return err
	}
	if s.process == nil {
		return s.admin.PingContext(ctx)
	}
	return s.awaitReady(ctx)
}

func (s *Server) launch(ctx context.Context, flags []string) error {
	named := os.Getenv("RMQSIM_MYSQLD")
	program, err := exec.LookPath(cmp.Or(named, "mysqld"))
	switch {
	case err != nil && named == "":
		return ErrUnavailable
	case err != nil:
		return fmt.Errorf("RMQSIM_MYSQLD: %w", err)
	}
	if s.dir, err = os.MkdirTemp("", "rmqsim-mysqld-"); err != nil {
		return err
	}
	common := []string{"--no-defaults", "--datadir=" + s.path("data"), "--tmpdir=" + s.dir, "--log-error=" + s.path("log")}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	common = append(common, flags...)
	initialize := exec.CommandContext(ctx, program, slices.Concat(common, []string{"--initialize-insecure"})...)
	initialize.SysProcAttr = dieWithParent()
	if err := initialize.Run(); err != nil {
		return s.failure(err)
	}
	s.config = driver.NewConfig()
	s.config.User, s.config.Net, s.config.Addr = "root", "unix", s.path("socket")
	return s.spawn(program, append(common, "--skip-networking", "--mysqlx=OFF", "--socket="+s.config.Addr, "--pid-file="+s.path("pid")))
}

func (s *Server) spawn(program string, args []string) error {
	process := exec.Command(program, args...)
	process.SysProcAttr = dieWithParent()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // the parent that it dies with is this thread
		started <- process.Start()
		_ = process.Wait() // it ends by our kill, or awaitReady reports its log
		close(exited)
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = process, exited
	return nil
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) failure(err error) error {
	log, _ := os.ReadFile(s.path("log")) // there is none if it failed very early
	return fmt.Errorf("starting mysqld: %w\n%s", err, log)
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for s.admin.PingContext(ctx) != nil {
		select {
		case <-s.exited:
			return s.failure(errors.New("it exited"))
		case <-ctx.Done():
			return s.failure(ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// CreateDatabase makes a database with a name of its own and MySQL's default
// collation, runs schema in it, and returns how to connect to it. Close drops it.
func (s *Server) CreateDatabase(ctx context.Context, schema string) (*driver.Config, error) {
	const collation = "utf8mb4_0900_ai_ci"
	config := s.config.Clone()
	config.DBName, config.Collation = "rmqsim_"+strings.ToLower(rand.Text()), collation
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	if _, err := s.admin.ExecContext(ctx, "CREATE DATABASE "+config.DBName+" COLLATE "+collation); err != nil {
		return nil, err
	}
	s.databases = append(s.databases, config.DBName)
	return config, runScript(ctx, config, schema)
}

func runScript(ctx context.Context, config *driver.Config, script string) error {
	if strings.TrimSpace(script) == "" {
		return nil
	}
	config = config.Clone()
	config.MultiStatements = true
	db, err := Open(config)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}

// Close removes a private server, or drops the databases that were made in a
// named one. Connections to those must be closed first.
func (s *Server) Close() (err error) {
	for i := 0; s.process == nil && i < len(s.databases); i++ {
		_, dropped := s.admin.Exec("DROP DATABASE " + s.databases[i])
		err = errors.Join(err, dropped)
	}
	if s.admin != nil {
		err = errors.Join(err, s.admin.Close())
	}
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have exited already
		<-s.exited
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}
