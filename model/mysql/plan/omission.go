package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// access is a set of ways to use a table.
type access uint8

const (
	reading access = 1 << iota
	inserting
	updating
	deleting

	writing   = inserting | updating | deleting
	anyAccess = reading | writing
)

const notSimulated = "depends on what is not simulated"

// omission is a part of a schema that is not simulated. A statement that would depend on it is refused.
type omission struct {
	database, table string
	bars            access
	cause           string
	trigger         string // its name, if it is one
	readOnly        bool   // it is that of the whole database
}

func (o omission) concerns(database, table string) bool {
	return o.table == table && sameDatabase(o.database, database)
}

// isUnsupported tells valid SQL that is not simulated from wrong SQL.
func isUnsupported(err error) bool {
	mistake, ok := errors.AsType[*value.Mistake](err)
	return ok && (strings.Contains(mistake.Cause, "not supported") || strings.Contains(mistake.Cause, notSimulated))
}

// requireSimulated refuses a use of a table that would depend on an omission.
func (c *compiler) requireSimulated(database, table string, use access) {
	for _, o := range c.catalog.omissions {
		if o.concerns(database, table) && o.bars&use != 0 {
			panic(c.mistake(table, "this use of %s %s: %s", table, notSimulated, o.cause))
		}
	}
}

// requireWritable refuses a write that would fire a trigger, or reach an omitted table through a foreign key.
func (c *compiler) requireWritable() {
	switch n := c.node.(type) {
	case *ast.InsertStmt:
		use := inserting
		if n.IsReplace {
			use |= deleting
		} else if len(n.OnDuplicate) > 0 {
			use |= updating
		}
		c.requireWritableIn(n.Table.TableRefs, use)
	case *ast.UpdateStmt:
		c.requireWritableIn(n.TableRefs.TableRefs, updating)
	case *ast.DeleteStmt:
		c.requireWritableIn(n.TableRefs.TableRefs, deleting)
	}
}

func (c *compiler) requireWritableIn(node ast.ResultSetNode, use access) {
	switch n := node.(type) {
	case *ast.Join:
		c.requireWritableIn(n.Left, use)
		c.requireWritableIn(n.Right, use)
	case *ast.TableSource:
		c.requireWritableIn(n.Source, use)
	case *ast.TableName:
		if t := c.lookUp(n); t != nil {
			c.requireWritableTable(t, use)
		}
	}
}

func (c *compiler) requireWritableTable(t *Table, use access) {
	c.requireSimulated(t.Database, t.Name, use)
	if t.unwritable != "" && !c.catalog.loading {
		panic(c.mistake(t.Name, "writing to %s is not supported, as it has %s", t.Name, t.unwritable))
	}
	for _, key := range t.foreignKeys {
		if use != deleting && !c.catalog.loading {
			c.requireSimulated(key.parentDatabase, key.parent, reading)
		}
	}
	for _, link := range c.catalog.Links {
		if link.Parent == t && use != inserting {
			c.requireSimulated(link.Child.Database, link.Child.Name, reading)
		}
	}
}

func (c *Catalog) forget(drop func(omission) bool) {
	c.omissions = slices.DeleteFunc(c.omissions, drop)
}
