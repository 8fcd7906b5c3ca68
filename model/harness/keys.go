package harness

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// longestKey is in bytes. A longer value is a body or a document.
const longestKey = 255

// keySet finds the keys of a run. Requests and messages show some. But a bug may
// keep a key from ever being sent, so it also looks at what else was committed in
// the columns that hold those.
type keySet struct {
	h         *history.History
	seen      []history.Name // requested or sent, in order
	isSeen    nameSet
	requested nameSet
	numeric   bool // an integer column could hold one of them
	tables    []committedTable
}

// committedTable has, for each column, the texts and integers that a run committed to it.
type committedTable struct {
	name    string
	columns []committedColumn
}

type committedColumn struct {
	values []mysql.Value
	// hasRequested stands for the values that were the requested key of their own thread, as most are.
	hasRequested bool
}

func (k *keySet) reset(h *history.History) {
	*k = keySet{h: h, seen: k.seen[:0], isSeen: k.isSeen[:0], requested: k.requested[:0], tables: k.tables}
	for i := range k.tables {
		for c, column := range k.tables[i].columns {
			k.tables[i].columns[c] = committedColumn{values: column.values[:0]}
		}
	}
	k.tables = k.tables[:0] // their order is the run's own
}

func (k *keySet) add(key history.Name) {
	if key == 0 || !k.isSeen.add(key) {
		return
	}
	first := k.h.Text(key)[0]
	k.seen, k.numeric = append(k.seen, key), k.numeric || first == '-' || '0' <= first && first <= '9'
}

// commit takes a row that was written by a thread with that key.
func (k *keySet) commit(row *mysql.RowImage, key history.Name) {
	table := k.table(row.Table)
	for len(table.columns) < len(row.Values) {
		table.columns = append(table.columns, committedColumn{})
	}
	for c, v := range row.Values {
		fits := v.Kind() == mysql.KindInt || v.Kind() == mysql.KindText && v.Text() != "" && len(v.Text()) <= longestKey
		switch column := &table.columns[c]; {
		case !fits:
		case v.Kind() == mysql.KindText && v.Text() == k.h.Text(key) && k.requested.has(key):
			column.hasRequested = true
		case len(column.values) == 0 || column.values[len(column.values)-1] != v:
			column.values = append(column.values, v)
		}
	}
}

func (k *keySet) table(name string) *committedTable {
	for i := range k.tables {
		if k.tables[i].name == name {
			return &k.tables[i]
		}
	}
	n := len(k.tables)
	k.tables = slices.Grow(k.tables, 1)[:n+1] // with the memory of an earlier run's
	k.tables[n].name = name
	return &k.tables[n]
}

// nameOf returns the key that v spells, if it is one that was requested or sent.
func (k *keySet) nameOf(v mysql.Value) (history.Name, bool) {
	if v.Kind() == mysql.KindInt && !k.numeric {
		return 0, false
	}
	name, known := k.h.Lookup(v.Text())
	return name, known && k.isSeen.has(name)
}

func (k *keySet) holds(v mysql.Value) bool {
	_, seen := k.nameOf(v)
	return seen
}

// unsentValue is a committed value that may be a key, though nothing was sent for it.
type unsentValue struct {
	text string
	// firsthand says that it is in a table which says what is owed, and not, say, a consumer's.
	firsthand bool
}

// unsent lists, once each, the other values of the columns that hold a key. Of a table
// in owedReads that holds none, it lists every text: all its orders may be unsent.
func (k *keySet) unsent(owedReads []string) (values []unsentValue) {
	listed := map[string]int{}
	for _, table := range k.tables {
		firsthand := slices.Contains(owedReads, table.name)
		keyless := firsthand && !slices.ContainsFunc(table.columns, k.holdsAny)
		for _, column := range table.columns {
			if !keyless && !k.holdsAny(column) {
				continue
			}
			for _, v := range column.values {
				if v.Kind() == mysql.KindInt && !k.numeric || k.holds(v) {
					continue
				}
				if i, known := listed[v.Text()]; known {
					values[i].firsthand = values[i].firsthand || firsthand
				} else {
					listed[v.Text()], values = len(values), append(values, unsentValue{v.Text(), firsthand})
				}
			}
		}
	}
	return values
}

func (k *keySet) holdsAny(column committedColumn) bool {
	return column.hasRequested || slices.ContainsFunc(column.values, k.holds)
}

// storedIn adds to set the keys that were committed to one of those tables. It may leave out requested ones.
func (k *keySet) storedIn(tables []string, set *nameSet) {
	for _, table := range k.tables {
		if !slices.Contains(tables, table.name) {
			continue
		}
		for _, column := range table.columns {
			for _, v := range column.values {
				if name, seen := k.nameOf(v); seen {
					set.add(name)
				}
			}
		}
	}
}

// nameSet is a set of names, as bits.
type nameSet []uint64

func (s nameSet) has(name history.Name) bool {
	return int(name/64) < len(s) && s[name/64]&(1<<(name%64)) != 0
}

// add reports whether name is new.
func (s *nameSet) add(name history.Name) bool {
	isNew := !s.has(name)
	for len(*s) <= int(name/64) {
		*s = append(*s, 0)
	}
	(*s)[name/64] |= 1 << (name % 64)
	return isNew
}
