package mysql

import (
	"time"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
	"github.com/rmqsim/rmqsim/sim"
)

// maxRetired bounds the closed connections that are kept for the next run.
const maxRetired = 256

// Database is the data of one run, and the servers that give access to it.
type Database struct {
	*Server           // sees all databases as one
	servers []*Server // that one first

	schema   *Schema
	options  Options
	tracer   Tracer // may be nil
	catalog  *plan.Catalog
	tables   []*table       // by ID; those of dropped tables are stale or nil
	used     []*table       // by this run, so that a Reset costs nothing for the others
	replaced map[string]int // how often this run has altered or dropped a table of each name
	locks    lockManager
	history  history
	version  uint64
	random   sim.Rand // unless the options have a source

	open     []*connection
	opened   int
	peeker   *connection
	ready    []*connection // have a statement that can go on
	settling bool

	retired []*connection // their last Result may still be in use
	spare   []*connection
	records reuse.Arena[record]
	scratch []Value
}

// NewDatabase returns one that holds the schema's rows.
func NewDatabase(schema *Schema, options Options) *Database {
	db := &Database{schema: schema, options: options, replaced: map[string]int{}}
	db.locks.db = db
	if options.Random == nil {
		db.options.Random = db.random.Uint64
	}
	db.Server = db.AddServer("")
	db.peeker = newConnection(db)
	db.peeker.server = db.Server
	db.peeker.env.Random = db.random.Uint64 // so that a look at the data changes no run
	db.Reset()
	return db
}

// Reset goes back to the schema's rows and keeps the memory. All sessions die
// unobserved, and the old clock's callbacks must never run.
func (db *Database) Reset() {
	for _, c := range db.open {
		c.session.c = nil
		db.locks.discard(&c.tx)
	}
	db.spare = append(append(db.spare, db.open...), db.retired...)
	db.open, db.retired, db.ready = db.open[:0], db.retired[:0], db.ready[:0]
	db.opened, db.version, db.settling = 0, 0, false
	for _, s := range db.servers {
		s.clock = stoppedClock{}
	}
	db.locks.suspects = db.locks.suspects[:0]
	db.history.reset()
	db.random = sim.NewRand(0, "database")
	for _, t := range db.used {
		t.reset()
	}
	db.used = db.used[:0]
	db.records.Reset()
	if db.catalog != db.schema.catalog {
		db.restoreTables()
	}
}

// restoreTables undoes what a run has created, altered and dropped.
func (db *Database) restoreTables() {
	for id, base := range db.schema.tables {
		if base != nil && (id >= len(db.tables) || db.tables[id].base != base) {
			install(&db.tables, newTable(db, base))
		}
	}
	clear(db.replaced)
	before := db.catalog
	db.catalog = db.schema.catalog
	db.link(before)
}

func (db *Database) disconnect(c *connection) {
	last, _ := pop(&db.open)
	if last != c {
		db.open[c.position], last.position = last, c.position
	}
	if len(db.retired)+len(db.spare) < maxRetired {
		db.retired = append(db.retired, c)
	}
}

// Version is a counter that moves when committed data really changes.
func (db *Database) Version() uint64 { return db.version }

// Peek runs a query on the committed state. It takes no time and no locks, and
// is not observed. The Result is valid until the next Peek.
func (db *Database) Peek(st *Statement, args []Value, now time.Duration) (*Result, error) {
	if st.Kind != Read && st.Kind != LockingRead {
		return nil, value.Mistakef("only a SELECT is allowed here")
	}
	c := db.peeker
	c.reset(nil, false)
	if err := c.load(st, args, now); err != nil {
		return nil, err
	}
	if err := c.step(); err != nil {
		return nil, err
	}
	c.result.Basis = c.basis()
	return &c.result, nil
}

// settle runs statements until each is finished or waiting. What a done
// callback starts is queued here too, so the stack stays flat.
func (db *Database) settle() {
	if db.settling {
		return
	}
	db.settling = true
	for i := 0; ; i++ {
		db.locks.breakDeadlocks()
		if i >= len(db.ready) {
			break
		}
		if overtakes := db.options.Overtakes; overtakes != nil && i+1 < len(db.ready) && overtakes() {
			db.ready[i], db.ready[i+1] = db.ready[i+1], db.ready[i]
		}
		db.ready[i].proceed()
	}
	db.ready, db.settling = db.ready[:0], false
}
