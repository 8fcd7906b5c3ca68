package mysql

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// Schema is the tables and rows with which every run starts, and the statements
// compiled against them. Workers may share it.
type Schema struct {
	source  string
	catalog *plan.Catalog
	tables  []*baseTable
}

// ParseSchema reads CREATE TABLE, CREATE INDEX and INSERT statements. Its error is a *Mistake.
func ParseSchema(sql string) (*Schema, error) {
	catalog, seeds, err := plan.ParseSchema(sql)
	if err != nil {
		return nil, err
	}
	s := &Schema{source: sql, catalog: catalog}
	for _, definition := range catalog.Tables {
		s.tables = append(s.tables, newBaseTable(definition))
	}
	if err := s.seed(seeds); err != nil {
		return nil, err
	}
	return s, nil
}

// Prepare compiles a statement, or finds it in a cache. Its error is a *Mistake.
func (s *Schema) Prepare(sql string) (*Statement, error) { return s.catalog.Prepare(sql) }

// Source returns the SQL that the schema was parsed from.
func (s *Schema) Source() string { return s.source }

// Preloaded reports whether the schema has rows that are not in its Source.
func (s *Schema) Preloaded() bool {
	return slices.ContainsFunc(s.tables, func(b *baseTable) bool { return len(b.templates) > 0 })
}

// seed runs the schema's INSERTs on a scratch database, and keeps the rows.
func (s *Schema) seed(seeds []plan.Seed) (err error) {
	db := NewDatabase(s, Options{})
	session := db.Open()
	for _, seed := range seeds {
		session.Exec(seed.Statement, nil, func(_ *Result, failure error) { err = failure })
		if err != nil {
			return &Mistake{Line: seed.Line, Cause: cause(err)}
		}
	}
	for _, t := range db.tables {
		if err := t.freeze(); err != nil {
			return &Mistake{Line: 1, Cause: cause(err)}
		}
	}
	return nil
}

// freeze moves a scratch table's rows into its base.
func (t *table) freeze() error {
	b := t.base
	for row := range t.indexes[0].own.all() {
		b.rows = append(b.rows, row.newest.values)
		if err := b.index(row.newest.values); err != nil {
			return err
		}
	}
	b.lastID, b.lastRow = t.lastID, t.lastRow
	return b.finish()
}

// stoppedClock is the clock of a database that has not been started. It stays at time 0.
type stoppedClock struct{}

func (stoppedClock) Now() time.Duration { return 0 }

func (stoppedClock) After(time.Duration, func()) {
	panic("mysql: a statement takes time, and Database.Start has not been called")
}
