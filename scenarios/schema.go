package scenarios

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

var databaseName = regexp.MustCompile(`^[\p{L}\p{N}_$-]+$`)

// dump is one item of the schema.
type dump struct {
	script.Source
	database string // that the item, or its file's name, puts it in; may be empty
}

func (l *loader) readSchema() {
	n, connected := l.root.Get("schema"), l.connectedDatabases()
	if len(n.Items()) == 0 {
		l.Fail(n, "schema needs SQL, a .sql file, or a list of them")
	}
	for _, item := range n.Items() {
		l.dumps = append(l.dumps, l.readDump(item, connected))
	}
	if l.Err == nil {
		l.parseSchema(connected)
	}
	if l.Err != nil {
		return
	}
	for _, service := range l.Entries(l.root.Get("services")) {
		l.checkDatabase(service.Get("database"))
	}
	for _, item := range l.root.Get("preload").Items() {
		l.readPreload(item)
	}
}

// connectedDatabases looks ahead at the services, as their databases decide where tables go.
func (l *loader) connectedDatabases() (names []string) {
	for _, service := range l.Entries(l.root.Get("services")) {
		if name := l.readDatabaseName(service.Get("database")); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (l *loader) readDatabaseName(n *document.Node) string {
	name := l.Text(n, "")
	if n != nil && !isName(databaseName, name) {
		l.Fail(n, "a database cannot be named %.70q: use up to 64 letters, digits, -, _ and $", config.Conceal(name))
	}
	return name
}

func (l *loader) readDump(n *document.Node, connected []string) (d dump) {
	if n.Get("database") != nil || n.Get("sql") != nil {
		l.Only(n, "database", "sql")
		d.database, n = l.readDatabaseName(n.Get("database")), l.Need(n, "sql")
	}
	if l.Err != nil {
		return d
	}
	d.Source = l.readCode(n, ".sql")
	file := filepath.Base(strings.TrimSpace(n.Text))
	if stem := strings.TrimSuffix(file, filepath.Ext(file)); d.database == "" && slices.Contains(connected, stem) {
		d.database = stem
	}
	return d
}

// firstDatabase is where the first dump begins if nothing says. It is empty if all count as one.
func (l *loader) firstDatabase(connected []string) string {
	switch named := slices.ContainsFunc(l.dumps, func(d dump) bool { return d.database != "" }); {
	case len(connected) == 1 && !slices.ContainsFunc(l.dumps, func(d dump) bool { return d.database == connected[0] }):
		return connected[0]
	case named || len(connected) > 0:
		return mysql.DefaultDatabase
	}
	return ""
}

func (l *loader) parseSchema(connected []string) {
	dumps := make([]mysql.Dump, len(l.dumps))
	for i, d := range l.dumps {
		dumps[i] = mysql.Dump{SQL: d.Text, Database: d.database, Name: d.File, LinesAbove: d.Line - 1}
	}
	dumps[0].Database = cmp.Or(dumps[0].Database, l.firstDatabase(connected))
	var err error
	l.spec.Schema, err = mysql.ParseSchema(l.spec.Date, dumps...)
	if wrong, ok := errors.AsType[*mysql.DumpError](err); ok {
		d := l.dumps[wrong.Index]
		l.Err = cmp.Or(misplaced(d.File, d.Text, "a schema"),
			error(&app.Mistake{File: d.File, Line: d.Line + max(wrong.Line-1, 0), Cause: config.Conceal(wrong.Cause)}))
	}
}

// checkDatabase refuses a service's database that the schema lacks.
func (l *loader) checkDatabase(n *document.Node) {
	name, known := l.Text(n, ""), l.spec.Schema.Databases()
	if name != "" && !slices.Contains(known, name) && !slices.ContainsFunc(l.dumps, func(d dump) bool { return d.database == name }) {
		l.Fail(n, "the schema has no database %s (it has %s): USE it there, or give its dump as {database: %[1]s, sql: FILE}",
			name, cmp.Or(strings.Join(known, ", "), "none"))
	}
}

// resolvedSchema holds the text of each dump.
func (l *loader) resolvedSchema() *document.Node {
	if len(l.dumps) == 1 && l.dumps[0].database == "" {
		return document.NewScalar("schema", l.dumps[0].Text)
	}
	list := &document.Node{Kind: document.List, Key: "schema"}
	for _, d := range l.dumps {
		item := &document.Node{Kind: document.Map}
		if d.database != "" {
			item.Put(document.NewScalar("database", d.database))
		}
		item.Put(document.NewScalar("sql", d.Text))
		list.Children = append(list.Children, item)
	}
	return list
}

// schemaLines is what the schema means, for its hash.
func (l *loader) schemaLines() (dumps [][]string) {
	for _, d := range l.spec.Schema.Dumps() {
		dumps = append(dumps, append(codeLines(d.SQL), d.Database))
	}
	return dumps
}

// preload is rows that a table starts with.
type preload struct {
	Table   string
	Rows    int
	Columns map[string]string
}

func (l *loader) readPreload(n *document.Node) {
	l.Only(n, "table", "rows", "columns")
	p := preload{l.Text(l.Need(n, "table"), ""), l.Int(l.Need(n, "rows"), 0, 0, maxCount), map[string]string{}}
	for _, column := range l.Entries(n.Get("columns")) {
		p.Columns[column.Key] = l.Text(column, "")
	}
	if l.Err != nil {
		return
	}
	err := l.spec.Schema.Preload(p.Table, p.Rows, p.Columns)
	if mistake, ok := errors.AsType[*mysql.Mistake](err); ok {
		err = errors.New(mistake.Cause)
	}
	l.check(n, err)
	l.preloads = append(l.preloads, p)
}
