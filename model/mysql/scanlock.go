package mysql

import (
	"bytes"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// The locks that a scan takes, after InnoDB's row_search_mvcc.

func (sc *scan) strength() mode {
	if sc.locking.Exclusive {
		return exclusive
	}
	return 0
}

// enter takes the table lock. A full scan that was narrowed takes the whole
// table, as it would have locked every record and gap.
func (sc *scan) enter() error {
	if sc.entered || !sc.locking.Locks() || len(sc.ranges.List) == 0 && !sc.narrowed {
		return nil
	}
	tx, m := &sc.c.tx, onRecord|intention|sc.strength()
	if sc.narrowed && tx.locksGaps() && !sc.locking.SkipLocked {
		m &^= intention
		if sc.locking.NoWait && sc.table.gate.blocker(tx, m) != nil {
			return errNoWait
		}
	}
	if err := sc.c.db.locks.enter(tx, sc.table, m); err != nil {
		return err
	}
	sc.entered = true
	if sc.narrowed && sc.c.waited && !sc.narrow() { // the rows have changed meanwhile
		sc.ranges.Compute(&sc.c.env, sc.path)
	}
	return nil
}

// lockGap locks the gap before a record, which never has to wait.
func (sc *scan) lockGap(s spot) error {
	if !sc.locking.Locks() || !sc.c.tx.locksGaps() || sc.narrowed {
		return nil
	}
	_, err := sc.c.db.locks.acquire(&sc.c.tx, sc.index.pin(s), onGap|sc.strength(), true)
	return err
}

// visitLocking locks the current record and judges its newest version. The
// first record past a range is locked too, unless InnoDB can tell by itself
// that the range has ended.
func (sc *scan) visitLocking(r *plan.Range, s spot, inside bool) (bool, error) {
	backward := sc.backward(r)
	switch {
	case s.key == nil:
		return false, nil
	case inside:
	case s.record == &sc.index.supremum, !backward && (r.Equality || sc.index.clustered() && sc.c.tx.locksGaps()):
		return false, sc.lockGap(s)
	case r.Equality && !sc.found:
		return false, sc.lockGap(s)
	}
	rec := sc.index.pin(s)
	held, skip, err := sc.lockRow(r, rec, inside)
	if skip || err != nil {
		sc.found, sc.closing = true, sc.closing && !sc.locking.SkipLocked
		return false, err
	}
	if inside {
		sc.count()
		sc.closing = sc.closing || r.Unique && !rec.deleted || !backward && sc.isLast(r, rec)
	} else {
		sc.closing = !rec.deleted
	}
	matched := inside && (!rec.deleted || r.Unique && rec.writer == &sc.c.tx) && sc.read(spot{record: rec})
	if !matched && sc.c.env.Err == nil {
		sc.unlockRow(rec, held, inside)
	}
	return matched, sc.c.env.Err
}

// isLast reports whether a clustered record is the very end of the range, so that nothing past it need
// be locked. If the supremum comes next, InnoDB locks it all the same.
func (sc *scan) isLast(r *plan.Range, rec *record) bool {
	return sc.index.clustered() && sc.c.tx.locksGaps() && len(r.High) == len(rec.key)+1 && bytes.HasPrefix(r.High, rec.key) &&
		sc.index.ceiling(r.High).record != &sc.index.supremum
}

// lockRow locks a record and the row behind it, and returns the locks that are new.
func (sc *scan) lockRow(r *plan.Range, rec *record, inside bool) (held [2]*lock, skip bool, err error) {
	m := nextKey
	if !sc.c.tx.locksGaps() || r.Unique && !rec.deleted || rec.row == rec && !sc.backward(r) && bytes.Equal(rec.key, r.Low) {
		m = onRecord
	}
	if sc.passesOver(r, rec, inside) {
		sc.closing = sc.closing && (inside || rec.visible(latest, &sc.c.tx) != nil)
		return held, true, sc.c.env.Err
	}
	held[0], skip, err = sc.lock(rec, m)
	if !skip && err == nil && rec.row != rec && !rec.deleted && sc.needsRow(inside) {
		held[1], skip, err = sc.lock(rec.row, onRecord)
	}
	return held, skip, err
}

// needsRow reports whether a secondary record is followed to its row.
func (sc *scan) needsRow(inside bool) bool {
	return (sc.locking.Exclusive || !sc.path.Covering) && (inside || !sc.pushesDown())
}

// pushesDown reports whether the server lets InnoDB test the range's end on the
// secondary record. It does for a query that needs more than the index.
func (sc *scan) pushesDown() bool {
	return sc.purpose <= forResult && !sc.index.clustered() && !sc.path.Covering
}

// passesOver is the semi-consistent read: under READ COMMITTED, an UPDATE does
// not wait for a locked row whose committed version does not match.
func (sc *scan) passesOver(r *plan.Range, rec *record, inside bool) bool {
	tx := &sc.c.tx
	if sc.purpose != forUpdate || tx.locksGaps() || rec.row != rec || r.Unique && !sc.narrowed {
		return false
	}
	if rec.writer != nil {
		sc.c.db.locks.makeExplicit(rec)
	}
	if rec.holds(tx, onRecord|exclusive) || rec.blocker(tx, onRecord|exclusive) == nil {
		return false
	}
	committed := rec.visible(latest, tx)
	return !inside || committed == nil || !sc.matches(committed.values)
}

func (sc *scan) lock(rec *record, m mode) (l *lock, skip bool, err error) {
	patient := !sc.locking.NoWait && !sc.locking.SkipLocked
	l, err = sc.c.db.locks.acquire(&sc.c.tx, rec, m|sc.strength(), patient)
	switch {
	case err == nil || patient:
		return l, false, err
	case sc.locking.NoWait:
		return nil, false, errNoWait
	}
	return nil, true, nil
}

// unlockRow gives back, under READ COMMITTED, the new locks on a row that did not match.
func (sc *scan) unlockRow(rec *record, held [2]*lock, inside bool) {
	if sc.c.tx.locksGaps() || !rec.deleted && sc.keepsUnmatched(inside) {
		return
	}
	sc.c.db.locks.unlock(held[1])
	sc.c.db.locks.unlock(held[0])
}

// keepsUnmatched reports whether the server fails to tell InnoDB that a live row
// did not match: the row that a query reads by a unique key, and the one that
// ends a range read backward, unless InnoDB tests that itself.
func (sc *scan) keepsUnmatched(inside bool) bool {
	if inside {
		return sc.purpose <= forResult && sc.path.Point
	}
	return sc.path.Backward && !sc.pushesDown()
}
