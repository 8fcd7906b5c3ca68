package mysql

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

const leafSize = 64

// tree keeps records in key order, in a list of short sorted leaves.
type tree struct {
	leaves [][]entry // none is empty
	spare  [][]entry
	hint   place // the last one found: scans and inserts ask for it, or the next, again
}

// entry is a record with the head of its key, which decides most comparisons.
type entry struct {
	head
	*record
}

// head is the first 16 bytes of a key, padded with zeros.
type head struct{ high, low uint64 }

func headOf(key []byte) head {
	var padded [16]byte
	copy(padded[:], key)
	return head{binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:])}
}

// below reports whether the entry's key is below the one that has that head.
func (e *entry) below(h head, key []byte) bool {
	switch {
	case e.high != h.high:
		return e.high < h.high
	case e.low != h.low:
		return e.low < h.low
	case len(key) <= 16: // so one of the two begins with the other
		return len(e.key) < len(key)
	}
	return string(e.key) < string(key)
}

// place is a position in a tree. The end is {len(leaves), 0}.
type place struct{ leaf, i int }

// at returns the record at p, or nil at the end.
func (t *tree) at(p place) *record {
	if p.leaf == len(t.leaves) {
		return nil
	}
	return t.leaves[p.leaf][p.i].record
}

func (t *tree) next(p place) place {
	if p.i+1 < len(t.leaves[p.leaf]) {
		return place{p.leaf, p.i + 1}
	}
	return place{p.leaf + 1, 0}
}

func (t *tree) previous(p place) (place, bool) {
	switch {
	case p.i > 0:
		return place{p.leaf, p.i - 1}, true
	case p.leaf > 0:
		return place{p.leaf - 1, len(t.leaves[p.leaf-1]) - 1}, true
	}
	return p, false
}

// seek returns the place of the first record whose key is not below key.
func (t *tree) seek(key []byte) place { return t.seekHead(headOf(key), key) }

func (t *tree) seekHead(h head, key []byte) place {
	if p := t.hint; p.leaf < len(t.leaves) && p.i < len(t.leaves[p.leaf]) {
		if t.leaves[p.leaf][p.i].below(h, key) {
			if next := t.next(p); next.leaf == len(t.leaves) || !t.leaves[next.leaf][next.i].below(h, key) {
				return t.remember(next)
			}
		} else if before, has := t.previous(p); !has || t.leaves[before.leaf][before.i].below(h, key) {
			return p
		}
	}
	low, high := 0, len(t.leaves)
	for low < high {
		if leaf := t.leaves[(low+high)/2]; leaf[len(leaf)-1].below(h, key) {
			low = (low+high)/2 + 1
		} else {
			high = (low + high) / 2
		}
	}
	if low == len(t.leaves) {
		return place{low, 0}
	}
	return t.remember(place{low, searchLeaf(t.leaves[low], h, key)})
}

func (t *tree) remember(p place) place {
	if p.leaf < len(t.leaves) {
		t.hint = p
	}
	return p
}

func searchLeaf(leaf []entry, h head, key []byte) int {
	low, high := 0, len(leaf)-1
	for low < high {
		if middle := int(uint(low+high) / 2); leaf[middle].below(h, key) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// find returns the record with exactly this key, or nil.
func (t *tree) find(key []byte) *record {
	if r := t.at(t.seek(key)); r != nil && bytes.Equal(r.key, key) {
		return r
	}
	return nil
}

// count returns how many keys are from low up to, but not including, high.
func (t *tree) count(low, high []byte) int {
	from, to := t.seek(low), t.seek(high)
	n := to.i - from.i
	for _, leaf := range t.leaves[from.leaf:to.leaf] {
		n += len(leaf)
	}
	return n
}

func (t *tree) insert(r *record) {
	added := entry{headOf(r.key), r}
	p := t.seekHead(added.head, r.key)
	switch {
	case len(t.leaves) == 0:
		t.leaves = append(t.leaves, t.newLeaf())
	case p.leaf == len(t.leaves):
		p = place{p.leaf - 1, len(t.leaves[p.leaf-1])}
	}
	leaf := t.leaves[p.leaf]
	if leaf = append(leaf, added); p.i < len(leaf)-1 {
		copy(leaf[p.i+1:], leaf[p.i:])
		leaf[p.i] = added
	}
	t.leaves[p.leaf], t.hint = leaf, p
	if len(leaf) == leafSize {
		t.leaves[p.leaf] = leaf[:leafSize/2]
		t.leaves = slices.Insert(t.leaves, p.leaf+1, append(t.newLeaf(), leaf[leafSize/2:]...))
	}
}

func (t *tree) newLeaf() []entry {
	if leaf, ok := pop(&t.spare); ok {
		return leaf[:0]
	}
	return make([]entry, 0, leafSize)
}

func (t *tree) remove(r *record) {
	p := t.seek(r.key)
	leaf := slices.Delete(t.leaves[p.leaf], p.i, p.i+1)
	t.leaves[p.leaf] = leaf
	if len(leaf) == 0 {
		t.leaves, t.spare = slices.Delete(t.leaves, p.leaf, p.leaf+1), append(t.spare, leaf)
	}
}

func (t *tree) all() iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for _, leaf := range t.leaves {
			for _, e := range leaf {
				if !yield(e.record) {
					return
				}
			}
		}
	}
}

func (t *tree) clear() {
	t.spare, t.leaves = append(t.spare, t.leaves...), t.leaves[:0]
}

// pop takes the last item of a free list.
func pop[T any](list *[]T) (item T, ok bool) {
	last := len(*list) - 1
	if last < 0 {
		return item, false
	}
	item, *list = (*list)[last], (*list)[:last]
	return item, true
}
