package mysqlwire

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

var (
	// What drivers and pools ask as they connect, or once in a JVM's life. A run must not show whether they did.
	asksAboutServer = regexp.MustCompile(`(?i)@@|^\s*SHOW\s+(?:\w+\s+)?(?:VARIABLES|WARNINGS)|INFORMATION_SCHEMA\.KEYWORDS`)
	asksForInsertID = regexp.MustCompile(`(?i)identity|last_insert_id`)
)

// session decides where each statement runs. JDBC has no BEGIN, but turns autocommit off. The
// simulation sees that as BEGIN, so that a transaction has the same history in every language.
type session struct {
	server  *mysql.Server
	local   *mysql.Session  // holds the variables
	initial mysql.Variables // what Reset goes back to
	marked  bool
	varies  bool // a statement has called a function, so its replies may not be another connection's

	thread      Thread           // of the current Serve
	remote      app.Configurable // or nil
	configured  bool             // remote has the variables
	transaction transaction
}

// transaction is the state of the remote session.
type transaction uint8

const (
	none  transaction = iota
	empty             // autocommit was turned off, and a real server has begun nothing yet
	stale             // it is empty, and the isolation level or READ ONLY has changed since
	open
)

func newSession(server *mysql.Server) session {
	local := server.Open()
	return session{server: server, local: local, initial: local.Variables()}
}

// Release gives the simulation's session back, which rolls back what is open.
func (s *session) Release() {
	if s.remote != nil {
		s.remote.Release()
	}
	s.remote, s.transaction = nil, none
}

// Reset readies a connection whose process is dead, or whose run is over, for the next. Prepared statements stay.
func (c *Conn) Reset() {
	if c.remote, c.transaction = nil, none; c.failure == nil && c.marked {
		c.local.SetVariables(c.initial)
	}
}

func (s *session) autocommit() bool { return s.local.Variables().Autocommit }

func (s *session) exec(sql string, args []mysql.Value) (*mysql.Result, error) {
	st, err := s.server.Prepare(sql)
	if err != nil && s.thread == nil {
		return nil, err
	} else if err != nil {
		st = &mysql.Statement{SQL: sql} // the run may have made its table
	}
	s.varies = s.varies || st.Calls
	if _, sets := st.Action.(*plan.Set); sets {
		return s.set(st, args)
	}
	switch {
	case st.Kind == mysql.Read && len(st.Tables) == 0 && (s.thread == nil || asksAboutServer.MatchString(sql) && !asksForInsertID.MatchString(sql)):
		return s.execLocally(st, args)
	case (st.Kind == mysql.Commit || st.Kind == mysql.Rollback) && s.transaction == none:
		return &mysql.Result{}, nil
	}
	return s.execRemotely(st, args)
}

func (s *session) execLocally(st *mysql.Statement, args []mysql.Value) (result *mysql.Result, err error) {
	s.local.Exec(st, args, func(r *mysql.Result, failure error) { result, err = r, failure })
	return result, err
}

func (s *session) set(st *mysql.Statement, args []mysql.Value) (*mysql.Result, error) {
	before := s.local.Variables()
	result, err := s.execLocally(st, args)
	after := s.local.Variables()
	s.configured = false
	switch {
	case before.Autocommit && !after.Autocommit && s.transaction == none && s.marked && s.thread != nil:
		return result, s.begin()
	case !before.Autocommit && after.Autocommit && s.transaction != none:
		s.transaction = none
		return s.send("COMMIT", nil)
	case s.transaction == empty && (before.NextIsolation != after.NextIsolation || before.NextReadOnly != after.NextReadOnly || before.Isolation != after.Isolation):
		s.transaction = stale
	}
	return result, err
}

func (s *session) begin() error {
	if s.transaction == stale {
		if _, err := s.send("ROLLBACK", nil); err != nil {
			return err
		}
	}
	_, err := s.send("BEGIN", nil)
	s.transaction = empty
	return err
}

func (s *session) execRemotely(st *mysql.Statement, args []mysql.Value) (*mysql.Result, error) {
	_, defines := st.Action.(*plan.Define)
	ends := defines || st.Kind == mysql.Commit || st.Kind == mysql.Rollback
	if !ends && (s.transaction == stale || s.transaction == none && !s.autocommit() && st.Kind != mysql.Begin) {
		if err := s.begin(); err != nil {
			return nil, err
		}
	}
	result, err := s.send(st.SQL, args)
	refusal, _ := errors.AsType[*mysql.Error](err)
	switch {
	case ends, refusal != nil && refusal.Code == mysql.CodeDeadlock:
		s.transaction = none
	case st.Kind == mysql.Begin, s.transaction == empty:
		s.transaction = open
	}
	return result, err
}

func (s *session) send(sql string, args []mysql.Value) (*mysql.Result, error) {
	switch {
	case s.thread == nil:
		return nil, fmt.Errorf("%w: %s", ErrNoThread, sql)
	case s.remote == nil:
		s.remote, s.configured = s.thread.Open(app.Primary).(app.Configurable), false
	default:
		s.thread.Adopt(s.remote)
	}
	if !s.configured {
		s.configure()
	}
	return s.remote.Exec(sql, args)
}

// configure hands the variables over, and with them what SET TRANSACTION has said of the next transaction alone.
func (s *session) configure() {
	remote, local := s.local.Variables(), s.local.Variables()
	remote.Autocommit, local.NextIsolation, local.NextReadOnly = true, local.Isolation, local.ReadOnly
	s.remote.Configure(remote)
	s.local.SetVariables(local)
	s.configured = true
}
