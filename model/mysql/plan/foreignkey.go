package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

const foreignKeyInfix = "_ibfk_"

// Reaction is what a change to a parent row does to its children.
type Reaction uint8

// The reactions. NO ACTION and SET DEFAULT restrict, as in InnoDB.
const (
	Restrict Reaction = iota
	Cascade
	SetNull
)

var reactions = map[ast.ReferOptionType]Reaction{ast.ReferOptionCascade: Cascade, ast.ReferOptionSetNull: SetNull}

// foreignKey names its parent, which may come and go.
type foreignKey struct {
	name                   string
	columns                []int
	parentDatabase, parent string
	parentColumns          []string
	OnDelete, OnUpdate     Reaction
}

// Link is a foreign key between two tables of a catalog.
type Link struct {
	foreignKey
	Child, Parent           *Table // Parent is nil if it is missing, or has no index for the key
	ChildIndex, ParentIndex int
	// ToParent makes a key of the parent's index from a child's row, and ToChild the other way.
	ToParent, ToChild []Part
}

// Name returns the constraint's name.
func (l *Link) Name() string { return l.name }

// Columns returns those of the child.
func (l *Link) Columns() []int { return l.columns }

// String spells the key as the server's errors do.
func (l *Link) String() string {
	var columns []string
	for _, i := range l.columns {
		columns = append(columns, l.Child.Columns[i].Name)
	}
	return fmt.Sprintf("`%s`, CONSTRAINT `%s` FOREIGN KEY (`%s`) REFERENCES `%s` (`%s`)",
		l.Child.Name, l.name, strings.Join(columns, "`, `"), l.parent, strings.Join(l.parentColumns, "`, `"))
}

func (def *definition) databaseOf(refer *ast.ReferenceDef) string {
	return cmp.Or(refer.Table.Schema.O, def.database)
}

func (c *compiler) addForeignKey(table *Table, n *ast.Constraint) {
	if n.Name == "" {
		n.Name = table.definition.freeName(foreignKeyInfix)
	}
	k := foreignKey{
		name: n.Name, parentDatabase: table.definition.databaseOf(n.Refer), parent: n.Refer.Table.Name.O,
		OnDelete: reactions[n.Refer.OnDelete.ReferOpt], OnUpdate: reactions[n.Refer.OnUpdate.ReferOpt],
	}
	if len(n.Keys) != len(n.Refer.IndexPartSpecifications) {
		panic(c.reject(1239, "REFERENCES", "the foreign key %s and what it refers to differ in their number of columns", k.name))
	}
	if slices.ContainsFunc(table.foreignKeys, func(had foreignKey) bool { return strings.EqualFold(had.name, k.name) }) {
		panic(c.reject(1826, k.name, "there are two foreign keys named %s", k.name))
	}
	for i, part := range n.Keys {
		referred := n.Refer.IndexPartSpecifications[i].Column
		c.refuse(part.Column == nil || referred == nil, "a foreign key on an expression")
		column := table.Column(part.Column.Name.O)
		if column < 0 {
			panic(c.reject(1828, part.Column.Name.O, "the foreign key %s needs the column %s", k.name, part.Column.Name.O))
		}
		if table.Columns[column].NotNull && (k.OnDelete == SetNull || k.OnUpdate == SetNull) {
			panic(c.reject(1830, k.name, "the foreign key %s can't SET NULL in the NOT NULL column %s", k.name, part.Column.Name.O))
		}
		k.columns, k.parentColumns = append(k.columns, column), append(k.parentColumns, referred.Name.O)
	}
	if table.definition.engine == "" { // other engines read it and do nothing
		table.foreignKeys = append(table.foreignKeys, k)
	}
}

// freeName numbers a constraint after the highest of its kind.
func (def *definition) freeName(infix string) string {
	highest := 0
	for _, k := range def.keys {
		if digits, ok := strings.CutPrefix(k.Name, def.name+infix); ok {
			number, _ := strconv.Atoi(digits)
			highest = max(highest, number)
		}
	}
	return def.name + infix + strconv.Itoa(highest+1)
}

// link finds each foreign key's parent and indexes. InnoDB goes through them by name.
func (c *Catalog) link() {
	c.Links = nil
	for _, child := range c.Tables {
		for _, k := range child.foreignKeys {
			link := &Link{foreignKey: k, Child: child, ChildIndex: child.indexOn(k.columns)}
			link.resolve(c.find(k.parentDatabase, k.parent))
			c.Links = append(c.Links, link)
		}
	}
	slices.SortStableFunc(c.Links, func(a, b *Link) int { return strings.Compare(a.name, b.name) })
}

func (l *Link) resolve(parent *Table) {
	if parent == nil || l.ChildIndex < 0 {
		return
	}
	var referred []int
	for _, name := range l.parentColumns {
		referred = append(referred, parent.Column(name))
	}
	if l.ParentIndex = parent.indexOn(referred); l.ParentIndex < 0 {
		return
	}
	l.Parent = parent
	l.ToParent = slices.Clone(parent.Indexes[l.ParentIndex].Parts[:len(referred)])
	l.ToChild = slices.Clone(l.Child.Indexes[l.ChildIndex].Parts[:len(referred)])
	for i := range referred {
		l.ToParent[i].Column, l.ToChild[i].Column = l.columns[i], referred[i]
	}
}

// indexOn returns the first index that begins with the columns, or -1.
func (t *Table) indexOn(columns []int) int {
	return slices.IndexFunc(t.Indexes, func(x *Index) bool {
		return len(x.Parts) >= len(columns) &&
			slices.EqualFunc(x.Parts[:len(columns)], columns, func(p Part, column int) bool { return p.Column == column && p.Prefix == 0 })
	})
}

// checkLinks turns down a statement that leaves a foreign key without what it needs.
func (c *compiler) checkLinks(d *Define, before *Catalog) {
	for _, l := range c.catalog.Links {
		if !slices.ContainsFunc(d.Rebuilds, func(r Rebuild) bool { return r.New == l.Child || cmp.Or(r.Old, r.New).Name == l.parent }) {
			continue
		}
		i := slices.IndexFunc(before.Links, func(had *Link) bool { return had.name == l.name && had.Child.ID == l.Child.ID })
		held, exists := i >= 0 && before.Links[i].Parent != nil, c.catalog.find(l.parentDatabase, l.parent) != nil
		switch {
		case l.ChildIndex < 0 || l.Parent == nil && exists && held:
			panic(c.reject(1553, "", "the foreign key %s needs the index or column that this drops", l.name))
		case l.Parent != nil:
			c.checkTypes(l)
		case exists && i < 0:
			panic(c.reject(1822, "REFERENCES", "%s has no index for the foreign key %s", l.parent, l.name))
		case held:
			d.KeyErr = value.Errorf(3730, "Cannot drop table '%s' referenced by a foreign key constraint '%s' on table '%s'.", l.parent, l.name, l.Child.Name)
		case i < 0 && !slices.ContainsFunc(c.catalog.omissions, func(o omission) bool { return o.concerns(l.parentDatabase, l.parent) }):
			d.KeyErr = value.Errorf(1824, "Failed to open the referenced table '%s'", l.parent)
		}
	}
}

func (c *compiler) checkTypes(l *Link) {
	for i, column := range l.columns {
		a, b := l.Child.Columns[column], l.Parent.Columns[l.ToChild[i].Column]
		if a.Type.Kind != b.Type.Kind || a.Type.Kind == value.KindInt && (a.Type.Min != b.Type.Min || a.Type.Max != b.Type.Max) {
			panic(c.reject(3780, a.Name, "the columns %s and %s of the foreign key %s differ in type", a.Name, b.Name, l.name))
		}
	}
}
