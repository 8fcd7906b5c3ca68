package mysql

import (
	"time"
)

// Server is a way to one database, with a process and a replica of its own. The servers
// of a Database share its tables and locks, so a qualified name reaches any table.
type Server struct {
	db       *Database
	id       int
	database string
	clock    Clock
	prepared Prepared
}

// AddServer returns a new server for that database. Call it before any is started.
func (db *Database) AddServer(database string) *Server {
	s := &Server{db: db, id: len(db.servers), database: database, clock: stoppedClock{}}
	db.servers, db.history.replicas = append(db.servers, s), append(db.history.replicas, replica{})
	return s
}

// Start runs the server on a clock: after NewDatabase, Reset or Crash.
func (s *Server) Start(clock Clock) { s.clock = clock }

// Crash kills each of its sessions and rolls back its transaction. Statements under
// way are never answered. Committed data stays.
func (s *Server) Crash() {
	for i := len(s.db.open) - 1; i >= 0; i-- {
		if c := s.db.open[i]; c.server == s {
			c.close()
		}
	}
	s.db.settle() // sessions of other servers may have waited for them
}

// Prepare is Schema.PrepareIn, but also sees the tables created at run time.
func (s *Server) Prepare(sql string) (*Statement, error) {
	return s.prepared.in(s.db.catalog, s.database, sql)
}

// Open returns a new session on the primary.
func (s *Server) Open() *Session { return s.connect(false) }

// OpenReplica returns a new session on the replica, which takes no locks and refuses writes.
func (s *Server) OpenReplica() *Session { return s.connect(true) }

func (s *Server) connect(replica bool) *Session {
	db := s.db
	c, ok := pop(&db.spare)
	if !ok {
		c = newConnection(db)
	}
	db.opened++
	c.server, c.foundRows = s, db.options.FoundRows
	c.reset(&Session{c: c, id: db.opened}, replica)
	c.position, db.open = len(db.open), append(db.open, c)
	return c.session
}

// SetReplicaLag sets how long a commit takes to reach the replica. The replica
// never goes back: when the lag grows, it stands still.
func (s *Server) SetReplicaLag(lag time.Duration) {
	h := &s.db.history
	h.replicate(&h.replicas[s.id], s.clock.Now())
	h.replicas[s.id].lag = lag
}
