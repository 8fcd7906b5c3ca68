package plan

import (
	"reflect"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Seed is an INSERT of a schema.
type Seed struct {
	Statement *Statement
	Line      int
}

// ParseSchema reads CREATE TABLE, CREATE INDEX and INSERT statements. It passes
// over the statements with which mysqldump surrounds them.
func ParseSchema(sql string) (catalog *Catalog, seeds []Seed, err error) {
	sources, err := parse(sql)
	if err != nil {
		return nil, nil, err
	}
	catalog = &Catalog{}
	err = guard(func() {
		var inserts []source
		for _, s := range sources {
			if _, ok := s.node.(*ast.InsertStmt); ok {
				inserts = append(inserts, s)
			} else {
				newCompiler(catalog, s).declare()
			}
		}
		for _, s := range inserts {
			seeds = append(seeds, Seed{Statement: newCompiler(catalog, s).statement(), Line: s.line})
		}
	})
	return catalog, seeds, err
}

// declare applies a statement to a catalog that is not yet shared.
func (c *compiler) declare() {
	switch n := c.node.(type) {
	case *ast.CreateTableStmt:
		if c.catalog.Table(n.Table.Name.O) == nil {
			c.catalog.Tables = append(c.catalog.Tables, c.createTable(n))
		} else if !n.IfNotExists {
			panic(c.mistake("", "table %s is created twice", n.Table.Name.O))
		}
	case *ast.CreateIndexStmt:
		c.refuse(n.KeyType != ast.IndexKeyTypeNone && n.KeyType != ast.IndexKeyTypeUnique, "a FULLTEXT or SPATIAL index")
		kind := ast.ConstraintIndex
		if n.KeyType == ast.IndexKeyTypeUnique {
			kind = ast.ConstraintUniq
		}
		c.alter(n.Table, &ast.Constraint{Tp: kind, Name: n.IndexName, Keys: n.IndexPartSpecifications, Option: n.IndexOption})
	case *ast.AlterTableStmt:
		for _, spec := range n.Specs {
			if spec.Tp != ast.AlterTableEnableKeys && spec.Tp != ast.AlterTableDisableKeys {
				c.refuse(spec.Tp != ast.AlterTableAddConstraint, "ALTER TABLE for anything but adding an index")
				c.alter(n.Table, spec.Constraint)
			}
		}
	case *ast.DropTableStmt:
		for _, name := range n.Tables {
			c.refuse(c.catalog.Table(name.Name.O) != nil, "dropping a table that the schema has created")
		}
	case *ast.SetStmt:
		for _, v := range n.Variables {
			c.refuse(v.IsGlobal, "SET GLOBAL")
		}
	case *ast.CreateDatabaseStmt, *ast.DropDatabaseStmt, *ast.UseStmt, *ast.LockTablesStmt, *ast.UnlockTablesStmt,
		*ast.BeginStmt, *ast.CommitStmt:
	default:
		panic(c.mistake("", "a schema holds CREATE TABLE, CREATE INDEX and INSERT, and not %q", c.opening()))
	}
}

func (c *compiler) alter(name *ast.TableName, constraint *ast.Constraint) {
	table := c.table(name)
	c.refuse(table.System, "changing information_schema")
	c.constrain(table, constraint)
	table.arrangeIndexes()
}

// define compiles a CREATE TABLE at run time. The catalog that it leads to is
// part of the plan, so runs that create the same tables share their statements.
func (c *compiler) define(n *ast.CreateTableStmt) *Define {
	switch {
	case c.catalog.Table(n.Table.Name.O) == nil:
		return &Define{Next: &Catalog{Tables: append(slices.Clip(c.catalog.Tables), c.createTable(n))}}
	case n.IfNotExists:
		return &Define{Next: c.catalog}
	default:
		return &Define{Next: c.catalog, Err: value.Errorf(1050, "Table '%s' already exists", n.Table.Name.O)}
	}
}

// restate compiles an ALTER TABLE at run time that changes nothing. GORM's
// AutoMigrate sends one at every start for some types of column.
func (c *compiler) restate(n *ast.AlterTableStmt) *Define {
	table := c.table(n.Table)
	for _, spec := range n.Specs {
		if spec.Tp != ast.AlterTableModifyColumn || spec.Position != nil && spec.Position.Tp != ast.ColumnPositionNone ||
			!c.hasAlready(table, spec.NewColumns[0]) {
			panic(c.changesTable())
		}
	}
	return &Define{Next: c.catalog}
}

func (c *compiler) hasAlready(table *Table, definition *ast.ColumnDef) bool {
	i := table.Column(definition.Name.Name.O)
	if i < 0 || table.System {
		return false
	}
	old, scratch := &table.Columns[i], &Table{AutoIncrement: -1}
	constraints := c.addColumn(scratch, definition, old.Type.Collation)
	restated := &scratch.Columns[0]
	return len(constraints) == 0 && reflect.DeepEqual(old.Type, restated.Type) &&
		old.NotNull == (restated.NotNull || table.Indexes[0].Has(i)) && (i == table.AutoIncrement) == (scratch.AutoIncrement == 0) &&
		old.described.defaultText == restated.described.defaultText && (old.OnUpdate == nil) == (restated.OnUpdate == nil)
}

func (c *compiler) changesTable() *value.Mistake {
	return c.mistake("", "changing a table at run time is not supported: give the schema the outcome of %q", c.opening())
}
