package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// alter compiles an ALTER TABLE. As in the server, what it drops goes before what it adds.
func (c *compiler) alter(d *Define, name *ast.TableName, specs ...*ast.AlterTableSpec) {
	old := c.existing(name)
	def := old.definition.clone()
	for _, spec := range specs {
		c.alterDropping(def, spec)
	}
	for _, spec := range specs {
		c.alterAdding(def, spec)
	}
	def.followRenames(old, def, func(k *key) *[]*ast.IndexPartSpecification { return &k.Keys })
	def.followParent(old, def)
	r := Rebuild{Old: old, New: c.build(def, old.ID)}
	for i, column := range def.columns {
		r.From = append(r.From, column.from)
		r.Copies = r.Copies || column.from >= 0 && !widens(old.Columns[column.from].Type, r.New.Columns[i].Type)
	}
	for _, k := range r.New.foreignKeys {
		if !slices.ContainsFunc(old.foreignKeys, func(had foreignKey) bool { return had.name == k.name }) {
			r.Verify = append(r.Verify, k.name)
		}
	}
	if r.Copies = r.Copies || len(r.New.Checks) > len(old.Checks); r.changesNothing() {
		return
	}
	c.replace(d, r)
	c.updateChildren(d, old, def)
	for i, o := range c.catalog.omissions {
		if o.concerns(old.Database, old.Name) {
			c.catalog.omissions[i].database, c.catalog.omissions[i].table = def.database, def.name
		}
	}
}

// widens reports whether a change of type leaves the stored values as they are.
func widens(from, to value.Type) bool {
	if to.Length >= from.Length && !to.Trimmed && len(to.Members) >= len(from.Members) {
		to.Length, to.Members = from.Length, to.Members[:len(from.Members)]
	}
	to.Collation = from.Collation
	return reflect.DeepEqual(from, to)
}

// changesNothing is true of the MODIFY that GORM sends at every start, and of a dump's DISABLE KEYS.
func (r *Rebuild) changesNothing() bool {
	a, b := r.Old, r.New
	return a.Name == b.Name && a.Database == b.Database && a.FirstID == b.FirstID && a.AutoIncrement == b.AutoIncrement &&
		a.unwritable == b.unwritable && a.definition.collation == b.definition.collation &&
		slices.IsSorted(r.From) && !slices.Contains(r.From, -1) && reflect.DeepEqual(a.definition.keys, b.definition.keys) &&
		slices.EqualFunc(a.Columns, b.Columns, func(x, y Column) bool {
			return x.Name == y.Name && reflect.DeepEqual(x.Type, y.Type) && x.NotNull == y.NotNull && x.described == y.described &&
				(x.OnUpdate == nil) == (y.OnUpdate == nil)
		})
}

func (c *compiler) alterDropping(def *definition, spec *ast.AlterTableSpec) {
	switch spec.Tp {
	case ast.AlterTableDropColumn:
		i := c.declared(def, spec.OldColumnName, 1091)
		def.columns = slices.Delete(def.columns, i, i+1)
		c.dropFromKeys(def, spec.OldColumnName)
	case ast.AlterTableDropPrimaryKey:
		c.dropKey(def, primaryName, key.isIndex)
	case ast.AlterTableDropIndex:
		c.dropKey(def, spec.Name, key.isIndex)
	case ast.AlterTableDropForeignKey:
		c.dropKey(def, spec.Name, func(k key) bool { return k.Tp == ast.ConstraintForeignKey })
	case ast.AlterTableDropCheck: // and DROP CONSTRAINT
		c.dropKey(def, spec.Constraint.Name, func(k key) bool { return k.Tp != ast.ConstraintIndex && k.Tp != ast.ConstraintKey })
	default:
	}
}

func (c *compiler) alterAdding(def *definition, spec *ast.AlterTableSpec) {
	switch spec.Tp {
	case ast.AlterTableOption:
		c.tableOptions(def, spec.Options)
	case ast.AlterTableAddColumns:
		for _, column := range spec.NewColumns {
			c.place(def, def.declare(column, -1), len(def.columns), spec.Position)
		}
		for _, constraint := range spec.NewConstraints {
			def.addKey(constraint)
		}
	case ast.AlterTableAddConstraint:
		def.addKey(spec.Constraint)
	case ast.AlterTableModifyColumn:
		c.redeclare(def, spec.NewColumns[0].Name, spec)
	case ast.AlterTableChangeColumn:
		c.redeclare(def, spec.OldColumnName, spec)
	case ast.AlterTableRenameColumn:
		def.columns[c.declared(def, spec.OldColumnName, 1054)].Name = spec.NewColumnName
	case ast.AlterTableAlterColumn:
		column := &def.columns[c.declared(def, spec.NewColumns[0].Name, 1054)]
		column.Options = slices.DeleteFunc(slices.Clone(column.Options), func(o *ast.ColumnOption) bool { return o.Tp == ast.ColumnOptionDefaultValue })
		for _, option := range spec.NewColumns[0].Options {
			column.Options = append(column.Options, &ast.ColumnOption{Tp: ast.ColumnOptionDefaultValue, Expr: option.Expr})
		}
	case ast.AlterTableRenameIndex:
		k := &def.keys[c.keyNamed(def, spec.FromKey.O, key.isIndex, 1176)]
		k.Name, k.implicit = spec.ToKey.O, false
	case ast.AlterTableRenameTable:
		c.rename(def, spec.NewTable)
	case ast.AlterTableDropColumn, ast.AlterTableDropPrimaryKey, ast.AlterTableDropIndex, ast.AlterTableDropForeignKey, ast.AlterTableDropCheck:
	case ast.AlterTableEnableKeys, ast.AlterTableDisableKeys, ast.AlterTableLock, ast.AlterTableAlgorithm, ast.AlterTableForce,
		ast.AlterTablePartition, ast.AlterTableAddPartitions, ast.AlterTableReorganizePartition, ast.AlterTableCoalescePartitions,
		ast.AlterTableRemovePartitioning, ast.AlterTableOrderByColumns: // these bear only on storage
	default:
		panic(c.unsupported("ALTER TABLE with " + excerpt(restore(spec))))
	}
}

func (c *compiler) rename(def *definition, to *ast.TableName) {
	if other := c.catalog.find(c.databaseOf(to), to.Name.O); other != nil && (other.Name != def.name || other.Database != def.database) {
		panic(c.reject(1050, to.Name.O, "table %s exists already", to.Name.O))
	}
	for i, k := range def.keys {
		if number, ok := strings.CutPrefix(k.Name, def.name+foreignKeyInfix); ok && k.Tp == ast.ConstraintForeignKey {
			def.keys[i].Name = to.Name.O + foreignKeyInfix + number
		}
	}
	if def.name = to.Name.O; c.databaseOf(to) != "" {
		def.database = c.databaseOf(to)
	}
}

func (c *compiler) declared(def *definition, name *ast.ColumnName, code int) int {
	i := slices.IndexFunc(def.columns, func(column declaredColumn) bool { return column.Name.Name.L == name.Name.L })
	if i < 0 {
		panic(c.reject(code, name.Name.O, "table %s has no column %s", def.name, name.Name.O))
	}
	return i
}

func (c *compiler) redeclare(def *definition, name *ast.ColumnName, spec *ast.AlterTableSpec) {
	i := c.declared(def, name, 1054)
	column := def.declare(spec.NewColumns[0], def.columns[i].from)
	def.columns = slices.Delete(def.columns, i, i+1)
	c.place(def, column, i, spec.Position)
}

func (c *compiler) place(def *definition, column declaredColumn, at int, position *ast.ColumnPosition) {
	if position != nil && position.Tp == ast.ColumnPositionFirst {
		at = 0
	} else if position != nil && position.Tp == ast.ColumnPositionAfter {
		at = c.declared(def, position.RelativeColumn, 1054) + 1
	}
	def.columns = slices.Insert(def.columns, at, column)
}

func (c *compiler) keyNamed(def *definition, name string, fits func(key) bool, code int) int {
	i := slices.IndexFunc(def.keys, func(k key) bool { return fits(k) && strings.EqualFold(k.Name, name) })
	if i < 0 {
		panic(c.reject(code, name, "table %s has no key or constraint %s", def.name, name))
	}
	return i
}

func (c *compiler) dropKey(def *definition, name string, fits func(key) bool) {
	i := c.keyNamed(def, name, fits, 1091)
	for j, column := range def.columns {
		if def.keys[i].Tp == ast.ConstraintPrimaryKey && slices.ContainsFunc(def.keys[i].Keys, isOn(column.Name)) {
			def.columns[j].Options = append(slices.Clip(column.Options), &ast.ColumnOption{Tp: ast.ColumnOptionNotNull})
		}
	}
	def.keys = slices.Delete(def.keys, i, i+1)
}

func isOn(column *ast.ColumnName) func(*ast.IndexPartSpecification) bool {
	return func(p *ast.IndexPartSpecification) bool { return p.Column != nil && p.Column.Name.L == column.Name.L }
}

func (c *compiler) dropFromKeys(def *definition, column *ast.ColumnName) {
	for i, k := range def.keys {
		if k.isIndex() {
			def.keys[i].Keys = slices.DeleteFunc(slices.Clone(k.Keys), isOn(column))
		}
	}
	def.keys = slices.DeleteFunc(def.keys, func(k key) bool { return k.isIndex() && len(k.Keys) == 0 })
}

// followRenames has some lists of columns follow the table old, as it becomes altered.
func (def *definition) followRenames(old *Table, altered *definition, listOf func(*key) *[]*ast.IndexPartSpecification) {
	for i := range def.keys {
		list := listOf(&def.keys[i])
		if list == nil {
			continue
		}
		*list = slices.Clone(*list)
		for j, part := range *list {
			for _, column := range altered.columns {
				if column.from >= 0 && isOn(old.definition.columns[column.from].Name)(part) && !isOn(column.Name)(part) {
					(*list)[j] = &ast.IndexPartSpecification{Column: column.Name, Length: part.Length, Desc: part.Desc}
				}
			}
		}
	}
}

// followParent has the foreign keys that refer to old follow its new names.
func (def *definition) followParent(old *Table, altered *definition) {
	def.followRenames(old, altered, func(k *key) *[]*ast.IndexPartSpecification {
		if k.Refer == nil || k.Refer.Table.Name.O != old.Name || !sameDatabase(def.databaseOf(k.Refer), old.Database) {
			return nil
		}
		refer := *k.Refer
		if k.Refer = &refer; altered.name != old.Name || altered.database != old.Database {
			refer.Table = &ast.TableName{Schema: ast.NewCIStr(altered.database), Name: ast.NewCIStr(altered.name)}
		}
		return &refer.IndexPartSpecifications
	})
}

func (c *compiler) updateChildren(d *Define, old *Table, altered *definition) {
	for _, child := range c.catalog.Tables {
		if child.ID == old.ID || !slices.ContainsFunc(child.foreignKeys, func(k foreignKey) bool { return k.parent == old.Name }) {
			continue
		}
		def := child.definition.clone()
		if def.followParent(old, altered); !reflect.DeepEqual(def.keys, child.definition.keys) {
			r := Rebuild{Old: child, New: c.build(def, child.ID)}
			for i := range def.columns {
				r.From = append(r.From, i)
			}
			c.replace(d, r)
		}
	}
}
