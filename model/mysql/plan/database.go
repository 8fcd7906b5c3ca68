package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// DefaultDatabase is what the server calls the database of a connection that has named none.
const DefaultDatabase = "app"

// Databases lists those that were created or used, or have a table.
func (c *Catalog) Databases() []string {
	names := maps.Clone(c.defaults)
	for _, t := range c.Tables {
		names[t.Database] = nil
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// Table finds a table by its name, or by "database.name". As on Linux, case matters.
func (c *Catalog) Table(name string) (t *Table, err error) {
	database, table, qualified := strings.Cut(name, ".")
	if !qualified || c.find("", name) != nil {
		database, table = "", name
	}
	err = guard(func() { t = newCompiler(c, "", source{}).only(database, table) })
	return t, err
}

// sameDatabase takes a database without a name for any.
func sameDatabase(a, b string) bool { return a == b || a == "" || b == "" }

func (c *Catalog) find(database, name string) *Table {
	for _, t := range c.Tables {
		if t.Name == name && sameDatabase(t.Database, database) {
			return t
		}
	}
	return nil
}

func (c *Catalog) label(database, name string, id int) string {
	namesake := func(t *Table) bool { return t.Name == name && t.ID != id }
	if database != "" && (c.separate || slices.ContainsFunc(c.Tables, namesake)) {
		return database + "." + name
	}
	return name
}

func (c *compiler) databaseOf(name *ast.TableName) string { return cmp.Or(name.Schema.O, c.database) }

func (c *compiler) databaseName() string { return cmp.Or(c.database, DefaultDatabase) }

// tablesIn lists those of a database.
func (c *Catalog) tablesIn(database string) []*Table {
	return slices.DeleteFunc(slices.Clone(c.Tables), func(t *Table) bool { return !sameDatabase(t.Database, database) })
}

// lookUp finds a table that a statement uses, or returns nil.
func (c *compiler) lookUp(name *ast.TableName) *Table {
	database := c.databaseOf(name)
	if all := c.catalog; database != "" && !all.loading && !all.separate && !slices.Contains(all.Databases(), database) {
		database = "" // the dump has another name for it than the code
	}
	c.requireSimulated(database, name.Name.O, reading)
	return c.only(database, name.Name.O)
}

// only is find, but refuses to choose between databases.
func (c *compiler) only(database, name string) *Table {
	found := c.catalog.find(database, name)
	for _, t := range c.catalog.Tables {
		if database == "" && t.Name == name && t != found {
			panic(c.mistake(name, "table %s is in the databases %s and %s: say which, as in %[3]s.%[1]s", name, found.Database, t.Database))
		}
	}
	return found
}

// UnknownTable begins the cause of the mistake of that name.
const UnknownTable = "unknown table"

func (c *compiler) unknownTable(name *ast.TableName) error {
	owner, database := "the schema", ""
	if c.catalog.separate && c.databaseOf(name) != "" {
		database = c.databaseOf(name)
		owner = "the database " + database
	}
	var names []string
	for _, t := range c.catalog.tablesIn(database) {
		names = append(names, t.Name)
	}
	var holders []string
	for _, t := range c.catalog.Tables {
		if t.Name == name.Name.O {
			holders = append(holders, t.Database)
		}
	}
	hint := ""
	if database != "" && len(holders) > 0 {
		hint = ": the schema puts it in " + strings.Join(holders, " and ")
		if len(names) == 0 {
			hint += ". A USE in a dump overrides the database that is given for the dump"
		}
	}
	return c.mistake(name.Name.O, UnknownTable+" %s (%s has %s)%s", name.Name.O, owner, list(names), hint)
}
