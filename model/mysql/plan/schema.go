package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pingcap/tidb/pkg/parser/ast"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// MaxSchemaBytes bounds a schema with its data.
const MaxSchemaBytes = 64 << 20

// Pieces of the statements that are told by their opening, as the parser does not know them all.
const (
	identifier  = "(`[^`]+`|[\\pL\\pN_$]+)"
	qualified   = `(?:` + identifier + `\s*\.\s*)?` + identifier
	definer     = `(?:OR\s+REPLACE\s+)?(?:ALGORITHM\s*=\s*\w+\s+)?(?:DEFINER\s*=\s*\S+\s+)?(?:SQL\s+SECURITY\s+\w+\s+)?`
	programKind = `(PROCEDURE|FUNCTION|TRIGGER|EVENT)`
	ifExists    = `(?:IF\s+(?:NOT\s+)?EXISTS\s+)?`
)

var (
	createsProgram = regexp.MustCompile(`(?i)^CREATE\s+` + definer + programKind + `\s*` + ifExists + qualified)
	triggerEvent   = regexp.MustCompile(`(?i)\b(?:BEFORE|AFTER)\s+(INSERT|UPDATE|DELETE)\s+ON\s*` + qualified)
	dropsTrigger   = regexp.MustCompile(`(?i)^DROP\s+TRIGGER\s*` + ifExists + qualified)
	createsView    = regexp.MustCompile(`(?i)^(?:CREATE|ALTER)\s+` + definer + `VIEW\s*` + qualified)
	setsReadOnly   = regexp.MustCompile(`(?is)^ALTER\s+(?:DATABASE|SCHEMA)\s+(?:` + identifier + `\s.*?)??\bREAD\s+ONLY\s*=?\s*(\w+)`)
	setsVariable   = regexp.MustCompile(`(?i)^(?:SET\s*@|SELECT\s[^@]*@|PREPARE\s+)` + identifier)
	changesTable   = regexp.MustCompile(`(?i)^(?:(?:CREATE|ALTER)\s+(?:TEMPORARY\s+)?TABLE\s*` + ifExists +
		`|(?:INSERT|REPLACE)\s+(?:(?:IGNORE|DELAYED|LOW_PRIORITY|HIGH_PRIORITY|INTO)\b\s*)*)` + qualified)
	references = regexp.MustCompile(`(?i)\bREFERENCES\s*` + qualified)
	readsFile  = regexp.MustCompile(`(?i)^(?:SOURCE|\\\.)\s`)
	runsHidden = regexp.MustCompile(`(?i)^(?:CALL|EXECUTE|LOAD\s+(?:DATA|XML))\b`)
	// These change no table and no row.
	passedOver = regexp.MustCompile(`(?i)^(?:` + administers + `|SELECT|DO|SET\s+NAMES|(?:ALTER|DROP)\s+(?:PROCEDURE|FUNCTION|EVENT|PREPARE))\b`)
)

// loader runs a dump or a migration script, statement by statement.
type loader struct {
	catalog    *Catalog
	run        func(*Statement) error
	programs   map[string]string // the text of stored programs and of what sets variables, by lower-case name
	name       string            // of the dump being run
	linesAbove int               // the dump, in its file
	lenient    bool              // sql_mode is not strict
}

// Dump is a dump or a migration script.
type Dump struct {
	SQL string
	// Database is the one that it begins in, by default where the dump before it ended.
	// The first dump has one if, and only if, connections choose a database.
	Database string
	// Name is that of its file, for messages, and LinesAbove is how far down the SQL begins there.
	Name       string
	LinesAbove int
}

// DumpError is a mistake in one of several dumps.
type DumpError struct {
	Index int
	*value.Mistake
}

func (e *DumpError) Unwrap() error { return e.Mistake }

// Load compiles each statement of the dumps and has run execute it, all in one
// session. What is not simulated is noted in the catalog, and is no error.
func Load(empty *Catalog, dumps []Dump, run func(*Statement) error) error {
	l := loader{catalog: empty, run: run, programs: map[string]string{}}
	l.amend(func(c *Catalog) { c.loading, c.separate = true, dumps[0].Database != "" })
	size := 0
	for i, dump := range dumps {
		if size += len(dump.SQL); size > MaxSchemaBytes {
			return &DumpError{i, &value.Mistake{Line: 1, Cause: fmt.Sprintf("the schema is over the limit of %d MiB", MaxSchemaBytes>>20)}}
		}
		if mistake := l.loadDump(dump); mistake != nil {
			return &DumpError{i, mistake}
		}
	}
	l.amend(func(c *Catalog) { c.loading, c.current = false, "" })
	return nil
}

// loadDump leaves nothing of an earlier dump's settings.
func (l *loader) loadDump(dump Dump) *value.Mistake {
	l.name, l.linesAbove, l.lenient = cmp.Or(dump.Name, "the schema"), dump.LinesAbove, false
	l.amend(func(c *Catalog) { c.current = cmp.Or(dump.Database, c.current) })
	reset := func(env *Env) { env.Settings = DefaultSettings() }
	_ = l.execute(&Statement{Catalog: l.catalog, Action: &Set{Changes: []func(*Env){reset}}}) // it can't fail
	for p := range split(dump.SQL) {
		if err := l.load(p); isUnsupported(err) {
			l.omit(p, located(p, err).Cause)
		} else if err != nil {
			return located(p, err)
		}
	}
	return nil
}

// at adds to a cause where in the schema it is.
func (l *loader) at(p piece, cause string) string {
	return fmt.Sprintf("%s (line %d of %s)", cause, l.linesAbove+p.line, l.name)
}

func located(p piece, err error) *value.Mistake {
	if mistake, ok := errors.AsType[*value.Mistake](err); ok {
		return &value.Mistake{Line: p.line + mistake.Line - 1, Cause: mistake.Cause}
	}
	return &value.Mistake{Line: p.line, Cause: err.Error()}
}

// amend changes what the catalog knows beside its tables.
func (l *loader) amend(change func(*Catalog)) {
	next := l.catalog.successor()
	change(next)
	_ = l.execute(&Statement{Catalog: l.catalog, Action: &Define{Next: next}}) // it touches no table, and so can't fail
}

func (l *loader) execute(st *Statement) error {
	err := l.run(st)
	if define, ok := st.Action.(*Define); ok && err == nil {
		l.catalog = define.Next
	}
	return err
}

func (l *loader) load(p piece) error {
	if match := setsVariable.FindStringSubmatch(p.text); match != nil {
		l.programs[strings.ToLower(unquote(match[1]))] = p.text
	}
	if l.noteProgram(p) || l.noteReadOnly(p) || passedOver.MatchString(p.text) {
		return nil
	}
	if runsHidden.MatchString(p.text) {
		return value.Mistakef("%q is not supported", excerpt(p.text))
	}
	if readsFile.MatchString(p.text) {
		return value.Mistakef("%q names another file: put its statements here", excerpt(p.text))
	}
	var alias insertAlias
	sources, err := parseAll(p.text)
	if err != nil && len(p.text) <= maxBytes {
		sources, alias, err = parseStatement(p.text)
	}
	for _, s := range sources {
		if err == nil {
			err = l.statement(s, alias)
		}
	}
	return err
}

// noteProgram reports whether the statement makes a view or a stored program, or drops a trigger.
func (l *loader) noteProgram(p piece) bool {
	if match := createsView.FindStringSubmatch(p.text); match != nil {
		l.bar(match[1], match[2], omission{bars: anyAccess, cause: l.at(p, "the view "+unquote(match[2]))})
		return true
	}
	if match := dropsTrigger.FindStringSubmatch(p.text); match != nil {
		l.amend(func(c *Catalog) { c.forget(func(o omission) bool { return o.trigger == unquote(match[2]) }) })
		return true
	}
	match := createsProgram.FindStringSubmatch(p.text)
	if match == nil {
		return false
	}
	kind, name := strings.ToLower(match[1]), unquote(match[3])
	cause := l.at(p, "the "+kind+" "+name)
	l.programs[strings.ToLower(name)] = p.text
	if on := triggerEvent.FindStringSubmatch(p.text); kind == "trigger" && on != nil {
		bars := map[string]access{"insert": inserting, "update": updating, "delete": deleting}[strings.ToLower(on[1])]
		l.bar(on[2], on[3], omission{bars: bars, cause: cause, trigger: name})
	} else if kind == "event" {
		l.barNamed(p.text, cause)
	}
	return true
}

// noteReadOnly reports whether the statement makes a database read-only, or writable again.
func (l *loader) noteReadOnly(p piece) bool {
	match := setsReadOnly.FindStringSubmatch(p.text)
	if match == nil {
		return false
	}
	database := cmp.Or(unquote(match[1]), l.catalog.current)
	l.amend(func(c *Catalog) {
		c.forget(func(o omission) bool { return o.readOnly && sameDatabase(o.database, database) })
	})
	if match[2] == "1" {
		for _, t := range l.catalog.tablesIn(database) {
			l.bar(t.Database, t.Name, omission{bars: writing, cause: l.at(p, "READ ONLY for its database"), readOnly: true})
		}
	}
	return true
}

func unquote(name string) string { return strings.Trim(name, "`") }

func (l *loader) bar(database, table string, o omission) {
	o.database, o.table = cmp.Or(unquote(database), l.catalog.current), unquote(table)
	if !slices.ContainsFunc(l.catalog.omissions, func(had omission) bool {
		return had.concerns(o.database, o.table) && had.bars == anyAccess
	}) {
		l.amend(func(c *Catalog) { c.omissions = append(c.omissions, o) })
	}
}

// omit passes over a statement, and bars the tables that it may have changed.
func (l *loader) omit(p piece, cause string) {
	cause = l.at(p, cause)
	match := changesTable.FindStringSubmatch(p.text)
	if match == nil {
		l.barNamed(p.text, cause)
		return
	}
	for _, o := range l.catalog.omissions {
		if o.trigger != "" && o.table == unquote(match[2]) {
			l.barNamed(o.trigger, cause)
		}
	}
	l.bar(match[1], match[2], omission{bars: anyAccess, cause: cause})
	if strings.ContainsAny(p.text[:1], "CcAa") { // CREATE or ALTER
		for _, parent := range references.FindAllStringSubmatch(p.text, -1) {
			l.bar(parent[1], parent[2], omission{bars: updating | deleting, cause: "a foreign key of " + unquote(match[2]) + ", where " + cause})
		}
	}
}

// barNamed bars each table that the text names, also through stored programs and variables.
func (l *loader) barNamed(text, cause string) {
	seen := map[string]bool{}
	for texts := []string{text}; len(texts) > 0; texts = texts[1:] {
		for word := range strings.FieldsFuncSeq(texts[0], func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if seen[word] {
				continue
			}
			seen[word] = true
			if program, ok := l.programs[strings.ToLower(word)]; ok {
				texts = append(texts, program)
			}
			if t := l.catalog.find(l.catalog.current, word); t != nil {
				l.bar(t.Database, word, omission{bars: anyAccess, cause: cause})
			}
		}
	}
}

func (l *loader) statement(s source, alias insertAlias) error {
	switch n := s.node.(type) {
	case *ast.SetStmt:
		return l.set(n)
	case *ast.UseStmt:
		l.amend(func(c *Catalog) {
			c.current = n.DBName
			if _, created := c.defaults[n.DBName]; !created {
				c.defaults[n.DBName] = nil
			}
		})
	case *ast.CreateDatabaseStmt:
		l.setDefaults(n.Name.O, n.Options)
	case *ast.AlterDatabaseStmt:
		l.setDefaults(cmp.Or(n.Name.O, l.catalog.current), n.Options)
	case *ast.DropDatabaseStmt:
		l.amend(func(c *Catalog) {
			c.Tables = slices.DeleteFunc(c.Tables, func(t *Table) bool { return t.Database == n.Name.O })
			c.forget(func(o omission) bool { return o.database == n.Name.O })
			c.link()
		})
	default:
		var st *Statement
		c := newCompiler(l.catalog, l.catalog.current, s)
		c.alias = alias
		if err := guard(func() { st = c.statement() }); err != nil {
			return err
		}
		return l.write(st)
	}
	return nil
}

// write runs a statement. Outside strict mode, an INSERT stores the nearest values that fit.
func (l *loader) write(st *Statement) error {
	err := l.execute(st)
	failure, failed := errors.AsType[*value.Error](err)
	insert, inserts := st.Action.(*Insert)
	switch {
	case !failed:
	case failure.Code == 1292 && (l.lenient || strings.Contains(failure.Message, "'0000-00-00")):
		return value.Mistakef("a zero or invalid date is not supported: %s", failure.Message)
	case inserts && l.lenient && slices.Contains([]int{1048, 1264, 1265, 1364, 1366, 1406}, failure.Code):
		insert.Ignore = true
		return l.execute(st)
	}
	return err
}

func (l *loader) setDefaults(database string, options []*ast.DatabaseOption) {
	var defaults []*ast.TableOption
	for _, option := range options {
		switch option.Tp {
		case ast.DatabaseOptionCharset:
			defaults = append(defaults, &ast.TableOption{Tp: ast.TableOptionCharset, StrValue: option.Value})
		case ast.DatabaseOptionCollate:
			defaults = append(defaults, &ast.TableOption{Tp: ast.TableOptionCollate, StrValue: option.Value})
		default:
		}
	}
	l.amend(func(c *Catalog) { c.defaults[database] = defaults })
}

// set follows the settings that decide which rows a dump leaves. A value that is
// no literal puts back what the dump found, which is the default.
func (l *loader) set(n *ast.SetStmt) error {
	set := &Set{}
	for _, v := range n.Variables {
		name, text, given := strings.ToLower(v.Name), "", true
		switch e := v.Value.(type) {
		case *driver.ValueExpr:
			text = strings.ToUpper(fmt.Sprint(e.GetValue()))
		case *ast.ColumnNameExpr:
			text = strings.ToUpper(e.Name.Name.O)
		default:
			given = false
		}
		switch {
		case !v.IsSystem:
		case v.IsGlobal && slices.Contains([]string{"transaction_isolation", "tx_isolation", "autocommit", "innodb_lock_wait_timeout"}, name):
			return value.Mistakef("a schema can't SET GLOBAL %s: set it in each session", name)
		case v.IsGlobal:
		case name == "foreign_key_checks":
			set.Changes = append(set.Changes, func(env *Env) { env.Settings.SkipForeignKeys = text == "0" || text == "OFF" })
		case name == "time_zone":
			zone, _ := parseZone(text) // one that is not known leaves the times as they are written
			set.Changes = append(set.Changes, func(env *Env) { env.Settings.Zone = zone })
		case name == "sql_mode":
			l.lenient = given && !strings.Contains(text, "STRICT") && !strings.Contains(text, "TRADITIONAL")
			set.Changes = append(set.Changes, func(env *Env) { env.Settings.KeepZeroID = strings.Contains(text, "NO_AUTO_VALUE_ON_ZERO") })
		}
	}
	return l.execute(&Statement{Catalog: l.catalog, Action: set})
}
