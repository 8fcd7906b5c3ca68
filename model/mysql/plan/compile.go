package plan

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// compiler compiles one statement. It gives up by panicking with a
// *value.Mistake, which guard turns back into an error.
type compiler struct {
	source
	catalog  *Catalog
	database string // in which names are looked up, or "" for all
	scope    *scope
	alias    insertAlias
	tables   []string
	checks   []Expr
	slots    int
	calls    bool
	deriving int     // how many subqueries in FROM it is inside
	uses     slotSet // by the expression being compiled
	compiled map[ast.ExprNode]operand
	offset   int // in the text, of the expression being compiled
}

// slotSet has a bit for each slot.
type slotSet uint64

func newCompiler(catalog *Catalog, database string, s source) *compiler {
	return &compiler{source: s, catalog: catalog, database: database, scope: &scope{}, compiled: map[ast.ExprNode]operand{}}
}

func guard(compile func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *value.Mistake:
			err = r
		default:
			panic(r)
		}
	}()
	compile()
	return nil
}

func compileOne(catalog *Catalog, database, sql string) (st *Statement, err error) {
	sources, alias, err := parseStatement(sql)
	switch {
	case err != nil:
		return nil, err
	case len(sources) == 0:
		return nil, value.Mistakef("the SQL is empty")
	case len(sources) > 1:
		return nil, &value.Mistake{Line: sources[1].line, Cause: "only one statement can be sent at a time"}
	}
	err = guard(func() {
		c := newCompiler(catalog, database, sources[0])
		c.alias = alias
		st = c.statement()
		st.SQL = sql
	})
	return st, err
}

// CountParams counts the ? of a statement whose tables may not exist yet.
func CountParams(sql string) (count int, err error) {
	sources, _, err := parseStatement(sql)
	for _, s := range sources {
		count += len(s.params)
	}
	return count, err
}

func (c *compiler) statement() *Statement {
	c.requireWritable()
	kind, action := c.action()
	return &Statement{Params: len(c.params), Kind: kind, Catalog: c.catalog, Tables: c.tables, Slots: c.slots, Checks: c.checks, Calls: c.calls, Action: action}
}

func (c *compiler) action() (Kind, Action) {
	switch n := c.node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt:
		query := c.anyQuery(n, nil)
		if query.Locking.Locks() {
			return LockingRead, query
		}
		return Read, query
	case *ast.InsertStmt:
		return Write, c.insert(n)
	case *ast.UpdateStmt:
		return Write, c.update(n)
	case *ast.DeleteStmt:
		return Write, c.delete(n)
	case *ast.SetStmt:
		return Other, c.set(n)
	case *ast.CreateTableStmt, *ast.AlterTableStmt, *ast.CreateIndexStmt, *ast.DropIndexStmt, *ast.RenameTableStmt,
		*ast.DropTableStmt, *ast.TruncateTableStmt:
		return Other, c.define()
	case *ast.ShowStmt:
		return Read, c.show(n)
	default:
		return c.control()
	}
}

// opening returns the statement's first words.
func (c *compiler) opening() string {
	return strings.TrimSuffix(excerpt(c.text[c.start:c.end]), ";")
}

// mistake blames the line that has the word, or else the current expression's.
func (c *compiler) mistake(word, format string, args ...any) *value.Mistake {
	offset := min(max(c.offset, c.start), c.end)
	if word != "" {
		pattern, err := regexp.Compile(`(?i)(?:^|\W)(` + regexp.QuoteMeta(word) + `)(?:\W|$)`)
		if err == nil {
			if at := pattern.FindStringSubmatchIndex(c.text[offset:c.end]); at != nil {
				offset += at[2]
			}
		}
	}
	return &value.Mistake{Line: c.lineAt(offset), Cause: fmt.Sprintf(format, args...)}
}

func (c *compiler) unsupported(what string) *value.Mistake {
	return c.mistake(what, "%s is not supported", what)
}

// refuse gives up if the statement has a feature outside the subset.
func (c *compiler) refuse(present bool, what string) {
	if present {
		panic(c.unsupported(what))
	}
}

func (c *compiler) newSlot() int {
	if c.slots == maxSlots {
		panic(c.mistake("", "a statement may use at most %d tables and subqueries", maxSlots))
	}
	c.slots++
	return c.slots - 1
}
