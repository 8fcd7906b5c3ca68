package mysql

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// MaxSchemaBytes bounds a schema with its data.
const MaxSchemaBytes = plan.MaxSchemaBytes

// DefaultDatabase holds the tables for which nothing names one.
const DefaultDatabase = plan.DefaultDatabase

// Schema is the tables and rows with which every run starts, and the statements
// compiled against them. Workers may share it.
type Schema struct {
	dumps   []Dump
	start   time.Duration // virtual time 0, since the Unix epoch
	catalog *plan.Catalog
	tables  []*baseTable // by ID; nil for one that was dropped
}

// ParseSchema runs dumps in order on a scratch database, and keeps its tables and rows.
// date is virtual time 0, for them and for each run. Its error is a *DumpError.
func ParseSchema(date time.Time, dumps ...Dump) (*Schema, error) {
	start := time.Duration(date.UnixNano())
	db := NewDatabase(&Schema{start: start, catalog: &plan.Catalog{}}, Options{})
	session := db.Open()
	if err := plan.Load(db.catalog, dumps, func(st *Statement) (err error) {
		session.Exec(st, nil, func(_ *Result, failure error) { err = failure })
		return err
	}); err != nil {
		return nil, err
	}
	session.c.tx.end(true)
	s := &Schema{dumps: dumps, start: start, catalog: db.catalog, tables: make([]*baseTable, len(db.tables))}
	for _, definition := range db.catalog.Tables {
		var err error
		if s.tables[definition.ID], err = db.tables[definition.ID].freeze(); err != nil {
			return nil, &DumpError{Mistake: &Mistake{Line: 1, Cause: cause(err)}}
		}
	}
	return s, nil
}

// freeze returns a scratch table's rows as a base.
func (t *table) freeze() (*baseTable, error) {
	b := newBaseTable(t.Table)
	for row := range t.committed() {
		b.rows = append(b.rows, slices.Clone(row))
		if err := b.index(row); err != nil {
			return nil, err
		}
	}
	b.lastID, b.lastRow = t.lastID, t.lastRow
	return b, b.finish()
}

// Prepare compiles a statement, or finds it in a cache. It sees all databases as one. Its error is a *Mistake.
func (s *Schema) Prepare(sql string) (*Statement, error) { return s.PrepareIn("", sql) }

// PrepareIn is Prepare for a connection to that database.
func (s *Schema) PrepareIn(database, sql string) (*Statement, error) {
	return s.catalog.Prepare(database, sql)
}

// PrepareAnywhere is Prepare for a statement whose connection is not known yet.
func (s *Schema) PrepareAnywhere(sql string) (*Statement, error) {
	st, err := s.Prepare(sql)
	if err == nil || s.dumps[0].Database == "" {
		return st, err
	}
	for _, database := range s.Databases() {
		st, other := s.PrepareIn(database, sql)
		if other == nil {
			return st, nil
		}
		if !strings.HasPrefix(cause(other), plan.UnknownTable) {
			err = other
		}
	}
	return nil, err
}

// Databases lists those that the dumps have created or used, or put a table in.
func (s *Schema) Databases() []string { return s.catalog.Databases() }

// Dumps returns those that the schema was parsed from.
func (s *Schema) Dumps() []Dump { return s.dumps }

// Preloaded reports whether the schema has rows that are not in its Source.
func (s *Schema) Preloaded() bool {
	return slices.ContainsFunc(s.tables, func(b *baseTable) bool { return b != nil && len(b.templates) > 0 })
}

// stoppedClock is the clock of a database that has not been started. It stays at time 0.
type stoppedClock struct{}

func (stoppedClock) Now() time.Duration { return 0 }

func (stoppedClock) After(time.Duration, func()) {
	panic("mysql: a statement takes time, and Database.Start has not been called")
}
