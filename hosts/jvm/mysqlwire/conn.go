// Package mysqlwire is the server's end of a connection that a real MySQL driver has made: bytes of
// the protocol come in, statements go to the simulation, and bytes go out. There is no socket.
//
// Connecting is slow, so a connection outlives runs. It therefore keeps its variables itself, and
// borrows a session of the simulation only from its first statement on data until it is released.
// It leaves out TLS, compression, LOAD DATA and warnings, and lets anybody log in.
package mysqlwire

import (
	"errors"
	"iter"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// Thread is the part of a cluster.Proxy on which statements run. Its sessions must be app.Configurable.
type Thread interface {
	Open(app.Server) app.Session
	Adopt(app.Session)
}

// ErrNoThread is the answer to a statement that needs the simulation and comes outside a run.
var ErrNoThread = errors.New("a statement on data came outside a run")

// Server accepts the connections to one database. It belongs to one worker.
type Server struct {
	wire *server.Server
	// local has the schema's tables. It takes no time, and is no part of any run.
	local *mysql.Server
	setUp []Exchange // of the connection that was marked last
}

// NewServer returns the server of a database, or of all as one if that is "".
func NewServer(schema *mysql.Schema, database string) *Server {
	wire := server.NewServerWithAuth(plan.ServerVersion, textCollation, protocol.AUTH_NATIVE_PASSWORD, nil, nil, anybody{})
	if err := errors.Join(
		wire.SetCapability(protocol.CLIENT_FOUND_ROWS|protocol.CLIENT_MULTI_STATEMENTS),
		wire.SetInitialStatus(protocol.SERVER_STATUS_AUTOCOMMIT),
	); err != nil {
		panic(err)
	}
	return &Server{wire: wire, local: mysql.NewDatabase(schema, mysql.Options{}).AddServer(database)}
}

// Conn is one connection.
type Conn struct {
	session
	origin   *Server
	setUp    []Exchange // so far, until the Mark
	foreseen []Exchange // what the client has been told of, and has not yet written
	socket   socket
	wire     *server.Conn // nil until the client has logged in
	// resumeLogin runs the library's handshake until it wants more bytes, and reports whether it does.
	resumeLogin     func() (struct{}, bool)
	abandonLogin    func()
	database        string // as the client calls it
	multiStatements bool
	failure         error // what has ended the connection
}

// Connect opens a connection, and returns what the server says first.
func (s *Server) Connect() (c *Conn, greeting []byte) {
	c = &Conn{session: newSession(s.local), origin: s}
	c.resumeLogin, c.abandonLogin = iter.Pull(func(yield func(struct{}) bool) {
		c.socket.await = func() bool { return yield(struct{}{}) }
		wire, err := s.wire.NewCustomizedConn(&c.socket, anybody{}, handler{c})
		if c.socket.await = nil; err != nil {
			c.failure = errors.Join(app.ErrConnection, err)
			return
		}
		c.wire = wire
		c.local.SetFoundRows(wire.HasCapability(protocol.CLIENT_FOUND_ROWS))
		c.multiStatements = wire.HasCapability(protocol.CLIENT_MULTI_STATEMENTS)
	})
	c.resumeLogin()
	return c, c.socket.takeOutput()
}

// Serve takes what the client has written and returns what it is to read, which is valid until the next
// Serve. Statements block t, which is nil outside a run. MySQL's own errors are part of the reply.
//
// Any other error closes the connection: app.ErrConnection, app.ErrKilled, ErrNoThread or a *mysql.Mistake.
func (c *Conn) Serve(t Thread, request []byte) (reply []byte, err error) {
	c.thread = t
	c.socket.input.Write(request)
	for c.failure == nil && c.socket.admit() {
		if c.wire == nil {
			c.resumeLogin()
		} else if err := c.wire.HandleCommand(); err != nil && c.failure == nil {
			c.failure = errors.Join(app.ErrConnection, err)
		} else if c.wire.Closed() {
			c.Close()
			return nil, nil
		}
	}
	if c.failure != nil {
		c.Close()
		return nil, c.failure
	}
	reply = c.socket.takeOutput()
	c.remember(request, reply)
	return reply, nil
}

// Close rolls back what is open, and ends the connection.
func (c *Conn) Close() {
	c.abandonLogin()
	c.Release()
	c.local.Close()
	if c.failure == nil {
		c.failure = app.ErrConnection
	}
}

// anybody accepts any user with any password.
type anybody struct{}

func (anybody) Authenticate(*server.Conn, string, []byte) error { return nil }
func (anybody) Validate(string) bool                            { return true }
func (anybody) OnAuthSuccess(*server.Conn) error                { return nil }
func (anybody) OnAuthFailure(*server.Conn, error)               {}

func (anybody) GetCredential(string) (server.Credential, bool, error) {
	return server.Credential{Passwords: []string{""}, AuthPluginName: protocol.AUTH_NATIVE_PASSWORD}, true, nil
}
