package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// JoinedUpdate is an UPDATE or a DELETE through a join.
type JoinedUpdate struct {
	Join    *Select // has no outputs
	Targets []Target
}

func (*JoinedUpdate) action() {}

// Target is a table that a JoinedUpdate changes. Set finds that table's row in slot 0, and is nil for a DELETE.
type Target struct {
	Source *Source
	Set    []Assignment
}

func isJoin(refs *ast.TableRefsClause) bool {
	_, nested := refs.TableRefs.Left.(*ast.Join)
	return nested || refs.TableRefs.Right != nil
}

func (c *compiler) joinedUpdate(n *ast.UpdateStmt) *JoinedUpdate {
	c.refuse(n.Order != nil || n.Limit != nil, "ORDER BY or LIMIT in an UPDATE of a join")
	d, update := c.joinToWrite(n.TableRefs, n.Where)
	for _, a := range n.List {
		b, column := c.find(c.scope, a.Column)
		if b == nil {
			panic(c.unknownColumn(a.Column))
		}
		target, slot := c.targetOf(update, d, b), b.slot
		b.slot = 0
		target.Set = append(target.Set, Assignment{Column: column, Value: c.valueOrDefault(a.Expr)})
		b.slot = slot
	}
	c.chooseAllPaths(d)
	return update
}

func (c *compiler) joinedDelete(n *ast.DeleteStmt) *JoinedUpdate {
	d, update := c.joinToWrite(n.TableRefs, n.Where)
	for _, name := range n.Tables.Tables {
		i := slices.IndexFunc(c.scope.tables, func(b *binding) bool { return b.name == name.Name.O })
		if i < 0 {
			panic(c.mistake(name.Name.O, "DELETE names %s, which is not in its FROM", name.Name.O))
		}
		c.targetOf(update, d, c.scope.tables[i])
	}
	c.chooseAllPaths(d)
	return update
}

func (c *compiler) joinToWrite(refs *ast.TableRefsClause, where ast.ExprNode) (*draft, *JoinedUpdate) {
	c.newSlot() // for the row being changed
	d := &draft{Select: &Select{Locking: Locking{Shared: true}}}
	c.from(d, refs.TableRefs)
	conditions := conjuncts(nil, where)
	if !slices.ContainsFunc(d.Sources, func(s *Source) bool { return s.Outer }) {
		for i := range d.needs {
			need := &d.needs[i]
			conditions, need.conditions, need.source.On = append(conditions, need.conditions...), nil, nil
		}
		c.reorder(d, conditions)
	}
	for _, condition := range conditions {
		c.where(d, condition)
	}
	return d, &JoinedUpdate{Join: d.Select}
}

func (c *compiler) targetOf(update *JoinedUpdate, d *draft, b *binding) *Target {
	c.refuse(b.table.System, "writing to a subquery or to information_schema")
	source := d.Sources[slices.IndexFunc(d.needs, func(need requirement) bool { return need.binding == b })]
	if i := slices.IndexFunc(update.Targets, func(t Target) bool { return t.Source.Table == b.table }); i >= 0 {
		c.refuse(update.Targets[i].Source != source, "changing one table under two names")
		return &update.Targets[i]
	}
	for i := range b.table.Columns {
		c.read(b, i)
	}
	source.Written, update.Targets = true, append(update.Targets, Target{Source: source})
	return &update.Targets[len(update.Targets)-1]
}

// reorder puts next, each time, the table that the conditions narrow best. In the
// order written, the statement might lock a whole table where MySQL locks a row.
func (c *compiler) reorder(d *draft, conditions []ast.ExprNode) {
	for i := range d.needs {
		var later slotSet
		for _, need := range d.needs[i:] {
			later |= 1 << need.slot
		}
		best, most := i, -1
		for j := i; j < len(d.needs); j++ {
			if n := c.narrowness(d.needs[j], later, conditions); n > most {
				best, most = j, n
			}
		}
		need := d.needs[best]
		d.needs = slices.Insert(slices.Delete(d.needs, best, best+1), i, need)
		d.Sources[i] = need.source
	}
}

// narrowness rates the best way to read a table before any other of the later ones.
func (c *compiler) narrowness(need requirement, later slotSet, conditions []ast.ExprNode) int {
	const (
		scanned = iota
		filtered
		derived
		indexed
		unique
	)
	if need.table.System {
		return derived
	}
	need.source = &Source{}
	for _, condition := range conditions {
		if c.operand(condition).uses&later == 1<<need.slot {
			need.conditions = append(need.conditions, condition)
		}
	}
	switch c.choosePaths(need); {
	case need.source.Paths[0].Point:
		return unique
	case !need.source.Paths[0].Whole:
		return indexed
	case len(need.conditions) > 0:
		return filtered
	}
	return scanned
}
