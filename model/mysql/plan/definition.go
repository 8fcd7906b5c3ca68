package plan

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// definition is a table as SQL gave it. ALTER TABLE edits a copy, and builds the table again.
type definition struct {
	database, name string
	columns        []declaredColumn
	keys           []key
	collation      value.Collation // for new columns
	engine         string          // unless it is InnoDB
	firstID        int64
}

type declaredColumn struct {
	ast.ColumnDef                 // without its keys and checks
	collation     value.Collation // the table's, when the column was declared
	converted     bool            // to that collation, whatever it declares
	from          int             // its place before this ALTER TABLE, or -1
}

// key is an index or a constraint.
type key struct {
	ast.Constraint
	implicit bool // an index made for a foreign key, which gives way to a declared one
}

func (def *definition) clone() *definition {
	next := *def
	next.columns, next.keys = slices.Clone(def.columns), slices.Clone(def.keys)
	for i := range next.columns {
		next.columns[i].from = i
	}
	return &next
}

// declare moves the constraints written beside a column to the table.
func (def *definition) declare(n *ast.ColumnDef, from int) declaredColumn {
	column := declaredColumn{ColumnDef: ast.ColumnDef{Name: n.Name, Tp: n.Tp}, collation: def.collation, from: from}
	parts := []*ast.IndexPartSpecification{{Column: n.Name}}
	for _, option := range n.Options {
		switch option.Tp {
		case ast.ColumnOptionPrimaryKey:
			def.addKey(&ast.Constraint{Tp: ast.ConstraintPrimaryKey, Keys: parts})
		case ast.ColumnOptionUniqKey:
			def.addKey(&ast.Constraint{Tp: ast.ConstraintUniq, Keys: parts})
		case ast.ColumnOptionCheck:
			def.addKey(&ast.Constraint{Tp: ast.ConstraintCheck, Name: option.ConstraintName, Expr: option.Expr, Enforced: option.Enforced})
		case ast.ColumnOptionReference: // MySQL 8 reads it and does nothing
		default:
			column.Options = append(column.Options, option)
		}
	}
	return column
}

func (def *definition) addKey(n *ast.Constraint) {
	k := key{Constraint: *n}
	if k.Tp == ast.ConstraintPrimaryKey {
		k.Name = primaryName
	}
	def.keys = append(def.keys, k)
	if k.Tp == ast.ConstraintForeignKey {
		def.keys = append(def.keys, key{Constraint: ast.Constraint{Tp: ast.ConstraintIndex, Name: n.Name, Keys: n.Keys}, implicit: true})
	}
}

func (k key) isIndex() bool { return k.Tp != ast.ConstraintForeignKey && k.Tp != ast.ConstraintCheck }

// serves reports whether k is an index that begins with the columns of other.
func (k key) serves(other key) bool {
	return k.isIndex() && k.Tp != ast.ConstraintFulltext && len(k.Keys) >= len(other.Keys) &&
		slices.EqualFunc(k.Keys[:len(other.Keys)], other.Keys, func(a, b *ast.IndexPartSpecification) bool {
			return a.Column != nil && b.Column != nil && a.Column.Name.L == b.Column.Name.L && a.Length <= 0
		})
}

// indexForeignKeys drops the implicit indexes that another makes needless.
func (def *definition) indexForeignKeys() {
	for i := 0; i < len(def.keys); i++ {
		k := def.keys[i]
		if serves := func(other key) bool { return other.serves(k) }; k.implicit &&
			(slices.ContainsFunc(def.keys[:i], serves) || slices.ContainsFunc(def.keys[i+1:], serves)) {
			def.keys = slices.Delete(def.keys, i, i+1)
			i--
		}
	}
}

// tableOptions passes over those that bear only on storage.
func (c *compiler) tableOptions(def *definition, options []*ast.TableOption) {
	var charset, collate string
	var converts bool
	for _, option := range options {
		switch option.Tp {
		case ast.TableOptionEngine:
			if def.engine = option.StrValue; strings.EqualFold(def.engine, "InnoDB") {
				def.engine = ""
			}
		case ast.TableOptionCharset:
			charset, converts = option.StrValue, option.UintValue == ast.TableOptionCharsetWithConvertTo
		case ast.TableOptionCollate:
			collate = option.StrValue
		case ast.TableOptionAutoIncrement:
			def.firstID = int64(option.UintValue)
		default:
		}
	}
	def.collation = c.collation(charset, collate, def.collation)
	for i := 0; converts && i < len(def.columns); i++ {
		def.columns[i].collation, def.columns[i].converted = def.collation, true
	}
}
