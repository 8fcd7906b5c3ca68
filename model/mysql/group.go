package mysql

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// rowGroup is one group of GROUP BY, or all the rows under an aggregate without it.
type rowGroup struct {
	first        [][]Value // its first row of each table
	accumulators []plan.Accumulator
	results      []Value
}

func (q *query) addToGroup() {
	g := q.currentGroup()
	for i := range q.Aggregates {
		q.Aggregates[i].Add(&q.c.env, &g.accumulators[i])
	}
}

func (q *query) currentGroup() *rowGroup {
	if len(q.GroupBy) == 0 {
		if len(q.groups) == 0 {
			q.newGroup()
		}
		return &q.groups[0]
	}
	env := &q.c.env
	q.key = q.key[:0]
	for _, by := range q.GroupBy {
		q.key = by.Collation.AppendKey(q.key, by.Eval(env))
	}
	if i, ok := q.seen[string(q.key)]; ok {
		return &q.groups[i]
	}
	q.seen[string(q.key)] = len(q.groups)
	q.checkSize(len(q.groups) * (len(q.Outputs) + len(q.Aggregates)))
	g := q.newGroup()
	for _, source := range q.Sources {
		g.first = append(g.first, slices.Clone(env.Rows[source.Slot]))
	}
	return g
}

// newGroup reuses the memory of an earlier statement's group.
func (q *query) newGroup() *rowGroup {
	q.groups = slices.Grow(q.groups, 1)[:len(q.groups)+1]
	g := &q.groups[len(q.groups)-1]
	g.first, g.accumulators = g.first[:0], append(g.accumulators[:0], make([]plan.Accumulator, len(q.Aggregates))...)
	return g
}

func (q *query) emitGroups() {
	if len(q.groups) == 0 && len(q.GroupBy) == 0 {
		q.newGroup()
	}
	clear(q.seen)
	env := &q.c.env
	for i := range q.groups {
		g := &q.groups[i]
		for j, row := range g.first {
			env.Rows[q.Sources[j].Slot] = row
		}
		g.results = g.results[:0]
		for j := range q.Aggregates {
			g.results = append(g.results, q.Aggregates[j].Result(&g.accumulators[j]))
		}
		env.Rows[q.GroupSlot] = g.results
		q.emit()
	}
}
