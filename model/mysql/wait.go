package mysql

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Waiting for locks, after InnoDB's lock0wait. Each waiter is said to wait for
// one transaction, even if several are in its way. A deadlock is a cycle of
// these, so some are found only when another holder has left.

var (
	errDeadlock = value.Errorf(CodeDeadlock, "Deadlock found when trying to get lock; try restarting transaction")
	errTimeout  = value.Errorf(CodeLockWaitTimeout, "Lock wait timeout exceeded; try restarting transaction")
	errNoWait   = value.Errorf(CodeLockNoWait, "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.")
)

func (lm *lockManager) enqueue(tx *transaction, r *record, m mode, blocker *transaction) {
	l := lm.link(tx, r, m, lm.newGroup(tx, r.index, groupMode(r, m), false))
	l.waiting = true
	r.waiters++
	tx.waitingFor, tx.waitSerial = l, lm.tick()
	lm.blame(tx, blocker)
}

// blame records whom tx waits for, or nil.
func (lm *lockManager) blame(tx, blocker *transaction) {
	if tx.blocker != nil {
		tx.blocker.followers--
	}
	if tx.blocker = blocker; blocker != nil {
		blocker.followers++
		lm.suspects = append(lm.suspects, tx)
	}
}

// wake ends a wait, with the error that the statement is to fail with, if any.
func (lm *lockManager) wake(l *lock, err error) {
	tx := l.owner
	l.waiting, tx.waitingFor = false, nil
	l.record.waiters--
	lm.blame(tx, nil)
	if err == nil {
		tx.groups[l.group].born = lm.tick()
	}
	tx.c.resume(err)
}

// cancel ends a wait without the lock.
func (lm *lockManager) cancel(tx *transaction, err error) {
	l := tx.waitingFor
	lm.wake(l, err)
	tx.weight--
	lm.release(l)
}

// admit grants what it can to those who waited for the leaver. Waiters who hold
// up others go first, as in InnoDB's contention-aware scheduling.
func (lm *lockManager) admit(r *record, leaver *transaction) {
	waiters, granted := lm.waiters[:0], lm.granted[:0]
	for l := r.first; l != nil; l = l.next {
		if !l.waiting {
			granted = append(granted, l)
		} else if l.owner.blocker == leaver {
			waiters = append(waiters, l)
		}
	}
	slices.SortStableFunc(waiters, func(a, b *lock) int { return cmp.Compare(b.owner.followers, a.owner.followers) })
	slices.SortStableFunc(granted, func(a, b *lock) int { return cmp.Compare(a.born(), b.born()) })
	for _, l := range waiters {
		i := slices.IndexFunc(granted, func(held *lock) bool { return held.owner != l.owner && l.mode.conflicts(held.mode) })
		if i >= 0 {
			lm.blame(l.owner, granted[i].owner)
			continue
		}
		lm.wake(l, nil)
		granted = append(granted, l)
	}
	lm.waiters, lm.granted = waiters, granted
}

func (lm *lockManager) breakDeadlocks() {
	for {
		tx, ok := pop(&lm.suspects)
		if !ok {
			return
		}
		if newest := lm.newestInCycle(tx); newest != nil {
			lm.cancel(victim(newest), errDeadlock)
		}
	}
}

// newestInCycle returns the last to have joined the cycle through tx, or nil if there is none.
func (lm *lockManager) newestInCycle(tx *transaction) *transaction {
	newest, other := tx, tx.blocker
	for steps := len(lm.db.open); other != nil && steps > 0; other, steps = other.blocker, steps-1 {
		if other == tx {
			return newest
		}
		if other.waitSerial > newest.waitSerial {
			newest = other
		}
	}
	return nil
}

// victim returns the transaction of a cycle that has done least. The newest waiter loses a tie.
func victim(newest *transaction) *transaction {
	lightest := newest.blocker
	for tx := lightest; tx != newest; {
		if tx = tx.blocker; tx.weight <= lightest.weight {
			lightest = tx
		}
	}
	return lightest
}
