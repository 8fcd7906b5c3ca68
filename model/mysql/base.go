package mysql

import (
	"bytes"
	"slices"
	"sort"
	"sync"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// baseTable is the rows with which every run starts. It is shared, and never
// changes once a Database uses it. Preloaded rows are not stored: each is made
// from its template when it is read.
type baseTable struct {
	*plan.Table
	rows      [][]Value
	templates []template // their rows are numbered after those above
	count     int
	indexes   []*baseIndex
	lastID    int64
	lastRow   int64

	mu      sync.Mutex
	finders map[int]*baseIndex
}

func newBaseTable(definition *plan.Table) *baseTable {
	b := &baseTable{Table: definition, lastID: definition.FirstID - 1}
	for range definition.Indexes {
		b.indexes = append(b.indexes, &baseIndex{})
	}
	return b
}

// row writes row number n over dst.
func (b *baseTable) row(n int, dst []Value) []Value {
	if n < len(b.rows) {
		return append(dst[:0], b.rows[n]...)
	}
	n -= len(b.rows)
	t := 0
	for ; n >= b.templates[t].rows; t++ {
		n -= b.templates[t].rows
	}
	dst, _ = b.templates[t].row(b.Table, n+1, dst) // Preload has tried each row
	return dst
}

// finder returns the rows in the order of one column.
func (b *baseTable) finder(column int, parts []plan.Part) *baseIndex {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finders == nil {
		b.finders = map[int]*baseIndex{}
	}
	if b.finders[column] == nil {
		x := &baseIndex{}
		var row []Value
		for n := range b.count {
			row = b.row(n, row)
			x.append(parts, row)
		}
		x.sort()
		b.finders[column] = x
	}
	return b.finders[column]
}

// baseIndex is an index of a baseTable. It holds no pointers for the garbage collector to follow.
type baseIndex struct {
	keys  []byte
	ends  []uint32 // of each row's key
	order []int32  // the rows, by key
}

func (x *baseIndex) len() int { return len(x.order) }

func (x *baseIndex) keyOfRow(n int) []byte {
	if n == 0 {
		return x.keys[:x.ends[0]]
	}
	return x.keys[x.ends[n-1]:x.ends[n]]
}

func (x *baseIndex) key(i int) []byte { return x.keyOfRow(int(x.order[i])) }

func (x *baseIndex) spot(i int) spot { return spot{key: x.key(i), baseRow: int(x.order[i])} }

// seek returns the position of the first key that is not below key. It is
// quick if that is the position after hint.
func (x *baseIndex) seek(key []byte, hint int) int {
	if x.len() == 0 {
		return 0
	}
	reaches := func(i int) bool { return i == x.len() || bytes.Compare(x.key(i), key) >= 0 }
	if hint < x.len() && !reaches(hint) && reaches(hint+1) {
		return hint + 1
	}
	return sort.Search(x.len(), reaches)
}

func (x *baseIndex) append(parts []plan.Part, row []Value) {
	x.keys = plan.AppendKey(x.keys, parts, row)
	x.order, x.ends = append(x.order, int32(len(x.ends))), append(x.ends, uint32(len(x.keys)))
}

func (x *baseIndex) clone() *baseIndex {
	return &baseIndex{keys: slices.Clone(x.keys), ends: slices.Clone(x.ends), order: slices.Clone(x.order)}
}

// sort merges ascending runs. Numbered keys come in a few long ones, a run for
// each count of digits, which makes this ten times faster than a general sort.
func (x *baseIndex) sort() {
	spare := make([]int32, 0, x.len())
	for x.runEnd(0) < x.len() {
		for start := 0; start < x.len(); {
			middle := x.runEnd(start)
			end := x.runEnd(middle)
			spare, start = x.merge(spare, x.order[start:middle], x.order[middle:end]), end
		}
		x.order, spare = spare, x.order[:0]
	}
}

func (x *baseIndex) runEnd(start int) int {
	end := min(start+1, x.len())
	for end < x.len() && bytes.Compare(x.key(end-1), x.key(end)) <= 0 {
		end++
	}
	return end
}

func (x *baseIndex) merge(dst, a, b []int32) []int32 {
	for len(a) > 0 && len(b) > 0 {
		if bytes.Compare(x.keyOfRow(int(a[0])), x.keyOfRow(int(b[0]))) <= 0 {
			dst, a = append(dst, a[0]), a[1:]
		} else {
			dst, b = append(dst, b[0]), b[1:]
		}
	}
	return append(append(dst, a...), b...)
}
