package redis

import (
	"errors"
	"strings"

	"github.com/alicebob/miniredis/v2/server"
)

// The ways to get no reply. Each ends the connection's transaction.
var (
	ErrRefused = errors.New("redis: connection refused")
	ErrTimeout = errors.New("redis: command timed out")
	// ErrReset says that the server restarted between a connection's WATCH or MULTI and its EXEC,
	// or just before its WAIT.
	ErrReset = errors.New("redis: connection reset")
)

// Conn is what the server keeps for a connection. The zero Conn is a new one. Outside
// a transaction it outlives a restart, as a client would connect again.
type Conn struct {
	db     int
	starts int // the store's at its last command, or 0
	transaction
}

type transaction struct {
	watcher *server.Peer // nil unless keys are watched
	open    bool         // since MULTI
	spoiled bool         // a command could not be queued
	queue   []Command
}

// NewConn returns a connection that has selected that database.
func NewConn(db int) *Conn { return &Conn{db: db} }

// Reconnect drops its transaction and its watches.
func (c *Conn) Reconnect() { *c = Conn{db: c.db} }

// Queues reports whether it is inside MULTI.
func (c *Conn) Queues() bool { return c.open }

// isBare reports whether it is on database 0, and in no transaction.
func (c *Conn) isBare() bool { return c == nil || c.db == 0 && !c.open && c.watcher == nil }

// reach notes that it is connected to the server as that runs now.
func (c *Conn) reach(s *Store) {
	if c != nil {
		c.starts = s.starts
	}
}

// Database is the one that it has selected.
func (c *Conn) Database() int {
	if c == nil {
		return 0
	}
	return c.db
}

func (c *Conn) queuedKeys() (keys []string) {
	if c != nil {
		for _, queued := range c.queue {
			keys = append(keys, queued.Keys()...)
		}
	}
	return keys
}

// Handshake answers a command with which clients set a connection up, and which needs no
// server. Any password is right. HELLO fails as it did before RESP3, so clients speak RESP2.
func (c *Conn) Handshake(command Command) (reply Reply, answered bool) {
	if c.open {
		return reply, false
	}
	switch strings.ToUpper(command.Name) {
	case "HELLO":
		return Reply{Type: Failure, Text: "ERR unknown command 'HELLO'"}, true
	case "AUTH", "QUIT", "READONLY", "READWRITE":
		return replyOK, true
	case "CLIENT":
		return replyOK, option(first(1, command.Args), "SETNAME") == 0 || option(first(1, command.Args), "SETINFO") == 0
	case "SELECT":
		db, ok := parseInteger(strings.Join(command.Args, " "))
		if !ok || db < 0 || db >= databases {
			return Reply{Type: Failure, Text: "ERR DB index is out of range"}, true
		}
		c.db = int(db)
		return replyOK, true
	default:
		return reply, false
	}
}

// receive takes a command as it comes from a connection.
func (s step) receive(c Command) (Reply, error) {
	c.Name = strings.ToUpper(c.Name)
	conn := c.Conn
	if conn != nil {
		stale := conn.starts != 0 && conn.starts != s.starts
		if stale && (conn.open || conn.watcher != nil || c.Name == "WAIT") {
			conn.Reconnect()
			return Reply{}, ErrReset
		}
		if conn.reach(s.Store); conn.open {
			return s.inTransaction(c)
		}
	}
	if !aboutConnection(c.Name) {
		return s.run(c)
	}
	if conn == nil {
		return Reply{}, Unsupported(c.Name + " needs a connection, and there is none here")
	}
	switch c.Name {
	case "MULTI":
		conn.open = true
	case "WATCH":
		return s.watch(c)
	case "UNWATCH":
		conn.watcher = nil
	case "EXEC", "DISCARD":
		return Reply{}, Error("ERR " + c.Name + " without MULTI")
	default:
		if reply, answered := conn.Handshake(c); answered {
			return unfold(reply)
		}
		return Reply{}, Unsupported("the simulated Redis cannot run CLIENT, but to name a connection")
	}
	return replyOK, nil
}

func aboutConnection(name string) bool {
	switch name {
	case "MULTI", "EXEC", "DISCARD", "WATCH", "UNWATCH", "HELLO", "AUTH", "QUIT", "READONLY", "READWRITE", "CLIENT", "SELECT":
		return true
	default:
		return false
	}
}

func (s step) watch(c Command) (Reply, error) {
	e, conn := s.engineAt(s.now), c.Conn
	if conn.watcher == nil {
		conn.watcher = e.connect(conn.db)
	}
	return e.send(conn.watcher, c.Name, c.Args...)
}

func (s step) inTransaction(c Command) (Reply, error) {
	switch {
	case c.Name == "EXEC":
		return s.exec(c.Conn)
	case c.Name == "DISCARD":
		c.Conn.transaction = transaction{}
		return replyOK, nil
	case c.Name == "MULTI":
		return Reply{}, Error("ERR MULTI calls can not be nested")
	case c.Name == "WATCH":
		return Reply{}, Error("ERR WATCH inside MULTI is not allowed")
	case aboutConnection(c.Name):
		return Reply{}, Unsupported("the simulated Redis cannot run " + c.Name + " inside MULTI")
	default:
		return s.enqueue(c)
	}
}

// enqueue refuses a wrong number of arguments. Other errors wait for EXEC.
func (s step) enqueue(c Command) (Reply, error) {
	e := s.engineAt(s.now)
	if err := e.refusal(c); err != nil {
		return Reply{}, err
	}
	trial := e.connect(0)
	e.ask(trial, "MULTI")
	if _, err := e.send(trial, c.Name, c.Args...); errors.Is(err, wrongArity(c)) {
		c.Conn.spoiled = true
		return Reply{}, err
	}
	c.Conn.queue = append(c.Conn.queue, c)
	return Reply{Type: Status, Text: "QUEUED"}, nil
}

func (s step) exec(conn *Conn) (Reply, error) {
	t := conn.transaction
	if conn.transaction = (transaction{}); t.spoiled {
		return Reply{}, Error("EXECABORT Transaction discarded because of previous errors.")
	}
	if t.watcher != nil {
		e := s.engineAt(s.now)
		e.ask(t.watcher, "MULTI")
		if empty := e.ask(t.watcher, "EXEC"); empty.Type == NilArray {
			return empty, nil
		}
	}
	replies := Reply{Type: Array}
	for _, c := range t.queue {
		reply, err := Fold(s.run(c))
		if err != nil {
			return Reply{}, err
		}
		replies.Items = append(replies.Items, reply)
	}
	return replies, nil
}
