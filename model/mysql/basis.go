package mysql

// Basis is the one row from which a Peek got its result. The zero Basis says that there is no such row.
type Basis struct {
	db     *Database
	row    *record
	commit uint64
}

// Stands reports whether that Peek would still get the same result. It must not be asked after a Reset.
func (b Basis) Stands() bool {
	return b.row != nil && b.row.commit == b.commit && b.db.catalog == b.db.schema.catalog
}

// basis is that of a query which has found a row by its primary key, and has looked at nothing else.
func (c *connection) basis() Basis {
	if c.statement.Slots != 1 || c.statement.Calls {
		return Basis{}
	}
	sc := c.scans[0]
	if !sc.opened || !sc.path.Point || sc.path.Index != 0 || len(sc.ranges.List) != 1 || !sc.found || sc.row == nil || sc.row.commit == 0 {
		return Basis{}
	}
	return Basis{c.db, sc.row, sc.row.commit}
}
