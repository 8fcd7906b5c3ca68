package mysql

import (
	"github.com/rmqsim/rmqsim/internal/recent"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// Prepared is the statements that one worker has used lately. It spares the lock and the
// hash of the cache that all workers share. The zero Prepared is empty.
type Prepared struct{ recent recent.Table[preparedFor] }

type preparedFor struct {
	*Statement
	database string
}

// In is Schema.PrepareIn.
func (p *Prepared) In(s *Schema, database, sql string) (*Statement, error) {
	return p.in(s.catalog, database, sql)
}

func (p *Prepared) in(catalog *plan.Catalog, database, sql string) (*Statement, error) {
	slot := p.recent.Slot(sql)
	if slot.Statement != nil && slot.Catalog == catalog && slot.SQL == sql && slot.database == database {
		return slot.Statement, nil
	}
	st, err := catalog.Prepare(database, sql)
	if err == nil {
		*slot = preparedFor{st, database}
	}
	return st, err
}
