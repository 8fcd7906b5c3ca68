package mysql

import (
	"bytes"
	"iter"
	"slices"
)

const leafSize = 128

// tree keeps records in key order, in a list of short sorted leaves.
type tree struct {
	leaves [][]*record // none is empty
	spare  [][]*record
	hint   place // the last one found: scans and inserts ask for it, or the next, again
}

// place is a position in a tree. The end is {len(leaves), 0}.
type place struct{ leaf, i int }

// at returns the record at p, or nil at the end.
func (t *tree) at(p place) *record {
	if p.leaf == len(t.leaves) {
		return nil
	}
	return t.leaves[p.leaf][p.i]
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
func (t *tree) seek(key []byte) place {
	if p := t.hint; p.leaf < len(t.leaves) && p.i < len(t.leaves[p.leaf]) {
		order := bytes.Compare(t.at(p).key, key)
		if order == 0 {
			return p
		}
		if next := t.next(p); order < 0 && (t.at(next) == nil || bytes.Compare(t.at(next).key, key) >= 0) {
			return t.remember(next)
		}
	}
	low, high := 0, len(t.leaves)
	for low < high {
		if leaf := t.leaves[(low+high)/2]; bytes.Compare(leaf[len(leaf)-1].key, key) < 0 {
			low = (low+high)/2 + 1
		} else {
			high = (low + high) / 2
		}
	}
	if low == len(t.leaves) {
		return place{low, 0}
	}
	return t.remember(place{low, searchLeaf(t.leaves[low], key)})
}

func (t *tree) remember(p place) place {
	if p.leaf < len(t.leaves) {
		t.hint = p
	}
	return p
}

func searchLeaf(leaf []*record, key []byte) int {
	low, high := 0, len(leaf)-1
	for low < high {
		if middle := (low + high) / 2; bytes.Compare(leaf[middle].key, key) < 0 {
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
	p := t.seek(r.key)
	switch {
	case len(t.leaves) == 0:
		t.leaves = append(t.leaves, t.newLeaf())
	case p.leaf == len(t.leaves):
		p = place{p.leaf - 1, len(t.leaves[p.leaf-1])}
	}
	leaf := slices.Insert(t.leaves[p.leaf], p.i, r)
	t.leaves[p.leaf], t.hint = leaf, p
	if len(leaf) == leafSize {
		t.leaves[p.leaf] = leaf[:leafSize/2]
		t.leaves = slices.Insert(t.leaves, p.leaf+1, append(t.newLeaf(), leaf[leafSize/2:]...))
	}
}

func (t *tree) newLeaf() []*record {
	if leaf, ok := pop(&t.spare); ok {
		return leaf[:0]
	}
	return make([]*record, 0, leafSize)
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
			for _, r := range leaf {
				if !yield(r) {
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
