package mysql

import (
	"cmp"
	"errors"
	"slices"
)

// mode is what a lock covers, and how.
type mode uint8

const (
	onRecord mode = 1 << iota
	onGap         // the gap before the record
	exclusive
	inserting // an insert intention: waits for gap locks, and stops nobody
	intention // on a table: some of its records will be locked

	nextKey = onRecord | onGap
)

// conflicts reports whether a request must wait for another transaction's lock.
func (m mode) conflicts(held mode) bool {
	switch {
	case (m|held)&exclusive == 0, m&held&intention != 0:
		return false
	case m&inserting != 0:
		return held&onGap != 0
	}
	return m&held&onRecord != 0
}

// covers reports whether holding m makes a request needless.
func (m mode) covers(wanted mode) bool {
	return wanted&^m&^intention == 0 && m&^wanted&intention == 0 && wanted&inserting == 0
}

// errBlocked means that the statement has joined a queue. It goes on from the
// same step when it is woken.
var errBlocked = errors.New("mysql: waiting for a lock")

// lock is a granted or waiting lock in a record's queue.
type lock struct {
	owner          *transaction
	record         *record // nil once it has left the queue
	mode           mode
	waiting        bool
	group          int // in owner.groups
	previous, next *lock
}

// queue is a record's locks, in order of arrival.
type queue struct {
	first, last *lock
	waiters     int32
	intentions  int32
	length      int32
}

// group stands for InnoDB's lock_t, which holds all of a transaction's locks of
// one mode on one page. How many it has decides who loses a deadlock, and their
// age decides whom a request is said to wait for. An index counts as one page.
type group struct {
	index *index
	mode  mode
	born  uint64 // 0 until it is granted
}

// lockManager follows InnoDB's lock_sys.
type lockManager struct {
	db               *Database
	serial           uint64
	suspects         []*transaction // whose wait may have closed a cycle
	spare            []*lock
	waiters, granted []*lock // scratch for admit
}

func (r *record) isSupremum() bool { return r.index != nil && r == &r.index.supremum }

// holds reports whether tx has a granted lock that covers the mode.
func (r *record) holds(tx *transaction, m mode) bool {
	for l := r.first; l != nil; l = l.next {
		if l.owner == tx && !l.waiting && l.mode.covers(m) {
			return true
		}
	}
	return false
}

// acquire locks a record. It returns the lock if it is a new one. If wait is
// false, errBlocked means only that it would have had to wait.
func (lm *lockManager) acquire(tx *transaction, r *record, m mode, wait bool) (*lock, error) {
	if r.writer != nil {
		lm.makeExplicit(r)
	}
	if r.isSupremum() {
		m &^= onRecord
	}
	if m&nextKey == nextKey && r.holds(tx, m&^onGap) {
		m &^= onRecord
	}
	if r.holds(tx, m) {
		return nil, nil
	}
	blocker := r.blocker(tx, m)
	if blocker == nil {
		return lm.grant(tx, r, m), nil
	}
	if wait {
		lm.enqueue(tx, r, m, blocker)
	}
	return nil, errBlocked
}

// await waits until nobody's lock is in the way of a write, and takes no lock
// otherwise: the written record is locked implicitly.
func (lm *lockManager) await(tx *transaction, r *record, m mode) error {
	if r == nil || r.first == nil || r.holds(tx, m) {
		return nil
	}
	if blocker := r.blocker(tx, m); blocker != nil {
		lm.enqueue(tx, r, m, blocker)
		return errBlocked
	}
	return nil
}

// enter takes a table lock. Intentions never conflict with each other, so the
// queue is read only while someone locks the whole table.
func (lm *lockManager) enter(tx *transaction, t *table, m mode) error {
	for _, l := range tx.gates {
		if l.record == &t.gate && l.mode.covers(m) {
			return nil
		}
	}
	t.use()
	if m&intention == 0 || t.gate.intentions < t.gate.length {
		if blocker := t.gate.blocker(tx, m); blocker != nil {
			lm.enqueue(tx, &t.gate, m, blocker)
			tx.gates = append(tx.gates, tx.waitingFor)
			return errBlocked
		}
	}
	tx.gates = append(tx.gates, lm.link(tx, &t.gate, m, lm.newGroup(tx, nil, m, true)))
	return nil
}

// makeExplicit turns the writer's implicit lock into one that others can queue behind.
func (lm *lockManager) makeExplicit(r *record) {
	if !r.holds(r.writer, onRecord|exclusive) {
		lm.grant(r.writer, r, onRecord|exclusive)
	}
}

// blocker returns whom a new request would wait for: the youngest conflicting
// granted lock, or else the first conflicting waiter that tx is not itself holding up.
func (r *record) blocker(tx *transaction, m mode) *transaction {
	var granted, waiting *lock
	for l := r.first; l != nil; l = l.next {
		switch {
		case l.owner == tx || !m.conflicts(l.mode):
		case !l.waiting:
			if granted == nil || l.born() > granted.born() {
				granted = l
			}
		case waiting == nil && !r.mayPass(tx, m, l):
			waiting = l
		}
	}
	if l := cmp.Or(granted, waiting); l != nil {
		return l.owner
	}
	return nil
}

// mayPass lets the holder of a shared lock upgrade it ahead of a writer who waits for that very lock.
func (r *record) mayPass(tx *transaction, m mode, waiter *lock) bool {
	if r.index == nil {
		return r.holds(tx, onRecord|intention)
	}
	return m&inserting == 0 && m&waiter.mode&exclusive != 0 && r.holds(tx, onRecord)
}

func (l *lock) born() uint64 { return l.owner.groups[l.group].born }

// grant adds a granted lock, to a group that the transaction has if it can.
func (lm *lockManager) grant(tx *transaction, r *record, m mode) *lock {
	kind := groupMode(r, m)
	for i := len(tx.groups) - 1; i >= 0; i-- {
		if g := tx.groups[i]; g.index == r.index && g.mode == kind && g.born > 0 {
			return lm.link(tx, r, m, i)
		}
	}
	return lm.link(tx, r, m, lm.newGroup(tx, r.index, kind, true))
}

func groupMode(r *record, m mode) mode {
	if r.isSupremum() && m&inserting == 0 {
		return m | nextKey
	}
	return m
}

func (lm *lockManager) newGroup(tx *transaction, x *index, m mode, granted bool) int {
	g := group{index: x, mode: m}
	if granted {
		g.born = lm.tick()
	}
	tx.groups = append(tx.groups, g)
	tx.weight++
	return len(tx.groups) - 1
}

func (lm *lockManager) tick() uint64 {
	lm.serial++
	return lm.serial
}

func (lm *lockManager) link(tx *transaction, r *record, m mode, group int) *lock {
	l, ok := pop(&lm.spare)
	if !ok {
		l = new(lock)
	}
	*l = lock{}
	l.owner, l.record, l.mode, l.group, l.previous = tx, r, m, group, r.last
	if r.last == nil {
		r.first = l
	} else {
		r.last.next = l
	}
	r.last = l
	r.tally(l, 1)
	tx.locks = append(tx.locks, l)
	return l
}

func (l *lock) unlink() {
	r := l.record
	if l.previous == nil {
		r.first = l.next
	} else {
		l.previous.next = l.next
	}
	if l.next == nil {
		r.last = l.previous
	} else {
		l.next.previous = l.previous
	}
	r.tally(l, -1)
	l.record = nil
}

func (q *queue) tally(l *lock, by int32) {
	q.length += by
	if l.mode&intention != 0 {
		q.intentions += by
	}
}

// release drops one lock, and lets in those who waited for it.
func (lm *lockManager) release(l *lock) {
	r := l.record
	if r == nil {
		return
	}
	l.unlink()
	if r.waiters > 0 {
		lm.admit(r, l.owner)
	}
}

// unlock gives back a lock that was just taken on a row that did not match.
func (lm *lockManager) unlock(l *lock) {
	if l == nil {
		return
	}
	lm.release(l)
	if tx := l.owner; tx.locks[len(tx.locks)-1] == l {
		tx.locks, lm.spare = tx.locks[:len(tx.locks)-1], append(lm.spare, l)
	}
}

// releaseAll goes from the newest group to the oldest, as InnoDB does. So when a
// lock was upgraded, a waiting reader gets in ahead of a waiting writer.
func (lm *lockManager) releaseAll(tx *transaction) {
	if tx.followers > 0 {
		slices.SortStableFunc(tx.locks, func(a, b *lock) int { return b.group - a.group })
	}
	for _, l := range tx.locks {
		lm.release(l)
	}
	lm.discard(tx)
}

// discard recycles a transaction's locks without a look at their queues.
func (lm *lockManager) discard(tx *transaction) {
	lm.spare = append(lm.spare, tx.locks...)
	tx.locks, tx.gates, tx.groups = tx.locks[:0], tx.gates[:0], tx.groups[:0]
}

// splitGap gives a new record the gap locks of the one after it.
func (lm *lockManager) splitGap(inserted, next *record) {
	for l := next.first; l != nil; l = l.next {
		if l.mode&onGap != 0 {
			lm.inherit(l, inserted)
		}
	}
}

// inheritToGap turns the locks on a record that is being removed into gap locks on
// the next, and wakes those who waited for it.
func (lm *lockManager) inheritToGap(removed, heir *record) {
	for l := removed.first; l != nil; l = removed.first {
		if l.mode&inserting == 0 && (l.owner.locksGaps() || l.owner.checksDuplicates) {
			lm.inherit(l, heir)
		}
		if l.waiting {
			lm.wake(l, nil)
		}
		l.unlink()
	}
}

func (lm *lockManager) inherit(l *lock, heir *record) {
	m := l.mode&exclusive | onGap
	for held := heir.first; held != nil; held = held.next {
		if held.owner == l.owner && held.mode == m {
			return
		}
	}
	lm.grant(l.owner, heir, m)
}
