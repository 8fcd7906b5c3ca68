package mysql

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// change writes one row to each index in turn, after InnoDB's row_ins and
// row_upd. It can stop for a lock between any two records.
type change struct {
	active        bool
	table         *table
	before, after []Value // nil for an insert, and for a delete
	old, row      *record // the clustered record of each
	step          int     // twice the index, plus one once the old record is out
	checkMode     mode    // exclusive if a duplicate is going to be updated
	conflict      *record // the row that has the key, after a duplicate
	key           []byte

	marked         bool       // the old record is out, and its children are being checked
	cascade, cause *change    // to a child row, and of the parent row
	via            *plan.Link // from the cause
}

// start begins to replace the row old, which the transaction has locked, by after. Either may be nil.
func (ch *change) start(t *table, old *record, after []Value, checkMode mode) {
	key := ch.key
	*ch = change{}
	ch.active, ch.table, ch.after, ch.old, ch.row, ch.checkMode, ch.key = true, t, after, old, old, checkMode, key
	if old != nil {
		ch.before, ch.active = old.newest.values, !old.deleted // a cascade may have come first
	}
}

func (ch *change) run(tx *transaction) error {
	for indexes := ch.table.indexes; ch.step < 2*len(indexes); ch.step++ {
		var err error
		switch x, adding := indexes[ch.step/2], ch.step%2 == 1; {
		case ch.before != nil && ch.after != nil && !x.Differs(ch.before, ch.after):
			if ch.step == 0 {
				tx.write(ch.old, ch.after)
			}
		case adding && ch.after != nil:
			err = ch.add(tx, x)
		case !adding && ch.before != nil:
			err = ch.remove(tx, x)
		}
		if err != nil {
			ch.active = tx.waitingFor != nil
			return err
		}
	}
	if ch.active = false; tx.c.db.tracer != nil {
		tx.c.traceWrite(ch.table, ch.row, ch.before, ch.after)
	}
	return nil
}

func (ch *change) remove(tx *transaction, x *index) error {
	if !ch.marked {
		if err := ch.markDeleted(tx, x); err != nil || x.children == nil {
			return err
		}
	}
	err := ch.checkChildren(tx, x)
	ch.marked = err != nil
	return err
}

func (ch *change) markDeleted(tx *transaction, x *index) error {
	r := ch.old
	if !x.clustered() {
		ch.key = plan.AppendKey(ch.key[:0], x.Parts, ch.before)
		r = x.own.find(ch.key)
		if err := x.table.db.locks.await(tx, r, onRecord|exclusive); err != nil {
			return err
		}
	}
	tx.write(r, nil)
	return nil
}

// add inserts the new record, or revives a deleted one with the same key.
func (ch *change) add(tx *transaction, x *index) error {
	if x.parents != nil {
		if err := ch.checkParents(tx, x); err != nil {
			return err
		}
	}
	ch.key = plan.AppendKey(ch.key[:0], x.Parts[:x.Declared], ch.after)
	next := x.ceiling(ch.key)
	if bytes.HasPrefix(next.key, ch.key) && mustBeUnique(x.Index, ch.after) {
		if err := ch.checkUnique(tx, x, next); err != nil {
			return err
		}
	}
	ch.key = plan.AppendKey(ch.key, x.Parts[x.Declared:], ch.after)
	if bytes.Compare(next.key, ch.key) <= 0 {
		next = x.ceiling(ch.key)
	}
	r, err := ch.place(tx, x, next)
	if err != nil {
		return err
	}
	if x.clustered() {
		ch.row = r
	}
	r.row = ch.row
	tx.write(r, ch.after)
	return nil
}

// place returns a deleted record with the new key, once no lock is in its way.
func (ch *change) place(tx *transaction, x *index, next spot) (*record, error) {
	locks := &x.table.db.locks
	if bytes.Equal(next.key, ch.key) {
		return next.record, locks.await(tx, next.record, onRecord|exclusive)
	}
	if err := locks.await(tx, next.record, inserting|exclusive); err != nil {
		return nil, err
	}
	r := x.add(ch.key)
	r.deleted = true
	if next.record != nil {
		locks.splitGap(r, next.record)
	}
	return r, nil
}

// checkUnique locks each record that has the new key, and fails at a live one.
// In a secondary index it also locks the gaps around them, even under READ COMMITTED.
func (ch *change) checkUnique(tx *transaction, x *index, s spot) error {
	tx.checksDuplicates = true
	for {
		r, same, m := x.pin(s), bytes.HasPrefix(s.key, ch.key), nextKey
		if x.clustered() {
			m = onRecord
		} else if !same && ch.checkMode != exclusive {
			m = onGap
		}
		if _, err := x.table.db.locks.acquire(tx, r, m|ch.checkMode, true); err != nil {
			return err
		}
		if same && !r.deleted {
			ch.conflict = r.row
			return errDuplicate
		}
		if !same || x.clustered() {
			return nil
		}
		s = x.ceiling(append(slices.Clip(r.key), value.KeyEnd))
	}
}

// errDuplicate stands for the error that explain spells out, which INSERT IGNORE has no use for.
var errDuplicate = errors.New("mysql: duplicate key")

func (ch *change) explain(err error) error {
	if errors.Is(err, errDuplicate) {
		return duplicate(ch.table.Table, ch.table.Indexes[ch.step/2], ch.after)
	}
	return err
}

// mustBeUnique is false for a key with a NULL, which equals nothing.
func mustBeUnique(x *plan.Index, row []Value) bool {
	return x.Unique && !slices.ContainsFunc(x.Parts[:x.Declared], func(p plan.Part) bool { return row[p.Column].IsNull() })
}

func duplicate(t *plan.Table, x *plan.Index, row []Value) error {
	values := make([]string, x.Declared)
	for i := range values {
		values[i] = row[x.Parts[i].Column].Text()
	}
	return value.Errorf(CodeDuplicateKey, "Duplicate entry '%s' for key '%s.%s'", strings.Join(values, "-"), t.Name, x.Name)
}
