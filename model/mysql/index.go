package mysql

import (
	"bytes"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// record is an entry of an index, and the thing that is locked. A deleted
// record stays, marked, until no snapshot can need it.
type record struct {
	key    []byte
	room   [24]byte // the key's memory, if it is short, so that a search finds it close by
	index  *index
	row    *record      // the clustered record; itself if it is one
	newest *version     // of a clustered record
	name   string       // of a clustered record, for the observer; made when first needed
	writer *transaction // holds an implicit exclusive lock until it ends
	commit uint64       // the last commit that wrote it
	uses   int          // of a finder's record: how many versions have its key
	queue

	deleted bool
	inBase  bool // it stands in for a preloaded record with the same key
	gone    bool // it is purged, and stays only to hide that preloaded record
}

// index is the preloaded records, which all runs share, overlaid with this run's own.
type index struct {
	*plan.Index
	table    *table
	own      tree
	base     *baseIndex
	baseHint int
	size     int    // records, including those marked deleted
	supremum record // bounds the last gap

	parents, children []*plan.Link // the foreign keys that it serves
}

// spot is a record, or a preloaded one that this run has not touched.
type spot struct {
	key     []byte
	record  *record
	baseRow int // if record is nil
}

var supremumKey = []byte{value.KeyEnd, value.KeyEnd}

func (x *index) clustered() bool { return x == x.table.indexes[0] }

// ceiling returns the first record whose key is not below key, or the supremum.
func (x *index) ceiling(key []byte) spot {
	p := x.own.seek(key)
	x.baseHint = x.base.seek(key, x.baseHint)
	for i := x.baseHint; ; i, p = i+1, x.own.next(p) {
		r := x.own.at(p)
		if r == nil {
			r = &x.supremum
		}
		if i < x.base.len() && bytes.Compare(x.base.key(i), r.key) < 0 {
			return x.base.spot(i)
		}
		if !r.gone {
			return spot{key: r.key, record: r}
		}
	}
}

// below returns the last record whose key is below key.
func (x *index) below(key []byte) (spot, bool) {
	p := x.own.seek(key)
	for i := x.base.seek(key, 0) - 1; ; i-- {
		var ok bool
		if p, ok = x.own.previous(p); i >= 0 && (!ok || bytes.Compare(x.base.key(i), x.own.at(p).key) > 0) {
			return x.base.spot(i), true
		}
		if !ok {
			return spot{}, false
		}
		if r := x.own.at(p); !r.gone {
			return spot{key: r.key, record: r}, true
		}
	}
}

// count estimates the records in some ranges, as the optimizer's index dives do.
func (x *index) count(ranges []plan.Range) (n int) {
	for _, r := range ranges {
		n += x.own.count(r.Low, r.High) + x.base.seek(r.High, 0) - x.base.seek(r.Low, 0)
	}
	return n
}

// pin returns the record at a spot, first making this run's own copy of a preloaded row.
func (x *index) pin(s spot) *record {
	if s.record != nil {
		return s.record
	}
	x.table.copyBaseRow(s.baseRow)
	return x.own.find(s.key)
}

// add makes a record with a key that no visible record has.
func (x *index) add(key []byte) *record {
	x.size++
	if x.base.len() > 0 {
		if r := x.own.find(key); r != nil {
			r.gone, r.commit = false, 0
			return r
		}
	}
	r := x.table.db.newRecord(x, key)
	x.own.insert(r)
	return r
}

// remove takes a record out for good. Its locks pass to the gap that takes its place.
func (x *index) remove(r *record) {
	x.size--
	x.table.dropVersions(r.newest)
	r.newest, r.gone = nil, true
	if !r.inBase {
		x.own.remove(r)
	}
	if r.first != nil {
		x.table.db.locks.inheritToGap(r, x.pin(x.ceiling(r.key)))
	}
	if !r.inBase {
		x.table.db.records.Free(r)
	}
}

func (x *index) reset() {
	x.own.clear()
	x.size, x.supremum = x.base.len(), record{key: supremumKey, index: x}
}

func (db *Database) newRecord(x *index, key []byte) *record {
	r := db.records.Take()
	memory := r.key
	if *r = (record{}); len(key) <= len(r.room) {
		memory = r.room[:]
	}
	r.index, r.key = x, memory
	r.key = append(r.key[:0], key...)
	return r
}
