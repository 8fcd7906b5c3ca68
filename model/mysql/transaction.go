package mysql

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// transaction is a connection's current transaction, explicit or of one statement.
type transaction struct {
	c *connection
	standing
	undo       []undo
	savepoints []savepoint
	locks      []*lock
	gates      []*lock // those of locks that are on tables
	groups     []group
}

// standing is the part of a transaction that starts from zero.
type standing struct {
	active    bool
	explicit  bool // it outlasts the statement
	observed  bool // its end is reported
	readOnly  bool
	touched   bool // it has used a table
	isolation plan.Isolation
	hasView   bool
	view      uint64 // the last commit in its snapshot

	weight int // rows written plus groups of locks
	// checksDuplicates is set for the rest of a statement that has locked a key to
	// check it. Its locks are then inherited even under READ COMMITTED.
	checksDuplicates bool

	waitingFor *lock
	waitSerial uint64
	blocker    *transaction
	followers  int // how many transactions wait for this one
}

// undo is a record's state before one write.
type undo struct {
	record     *record
	wasDeleted bool // or absent
	first      bool // the transaction had not written it before
}

type savepoint struct {
	name      string
	undo      int
	untouched bool
}

func (tx *transaction) reset() {
	tx.standing = standing{}
	tx.undo, tx.savepoints = tx.undo[:0], tx.savepoints[:0]
	tx.locks, tx.gates, tx.groups = tx.locks[:0], tx.gates[:0], tx.groups[:0]
}

func (tx *transaction) begin(explicit bool) {
	settings := &tx.c.env.Settings
	tx.active, tx.explicit, tx.observed = true, explicit, explicit && !tx.c.replica
	tx.isolation, settings.NextIsolation = settings.NextIsolation, settings.Isolation
	tx.readOnly, settings.NextReadOnly = settings.NextReadOnly, settings.ReadOnly
}

func (tx *transaction) locksGaps() bool {
	return tx.isolation != plan.ReadCommitted && tx.isolation != plan.ReadUncommitted
}

// snapshot returns the last commit that a plain read sees. Under REPEATABLE
// READ the first such read fixes it.
func (tx *transaction) snapshot() uint64 {
	if tx.hasView {
		return tx.view
	}
	h := &tx.c.db.history
	tx.view = h.commits
	if tx.c.replica {
		tx.view = h.replicate(&h.replicas[tx.c.server.id], tx.c.began())
	} else if tx.isolation == plan.ReadUncommitted {
		tx.view = uncommitted
	}
	if tx.hasView = tx.explicit && tx.locksGaps(); tx.hasView {
		h.openSnapshot(tx.view)
	}
	return tx.view
}

// write marks a record as live or deleted. A clustered one gets values as a new version.
func (tx *transaction) write(r *record, values []Value) {
	tx.undo = append(tx.undo, undo{record: r, wasDeleted: r.deleted, first: r.writer == nil})
	r.writer, r.deleted = tx, values == nil
	if r.row == r {
		r.index.table.push(r, values, uncommitted)
		tx.weight++
	}
}

// undoTo takes back the writes after the first n. Locks stay, and if the
// transaction goes on, so do those that the inserts held implicitly.
func (tx *transaction) undoTo(n int, goesOn bool) {
	db := tx.c.db
	for len(tx.undo) > n {
		u, _ := pop(&tx.undo)
		r := u.record
		remove := u.first && u.wasDeleted && db.history.passed(r.commit)
		if u.wasDeleted && goesOn && tx.locksGaps() {
			db.locks.makeExplicit(r)
		}
		if r.deleted = u.wasDeleted; u.first {
			r.writer = nil
		}
		if r.row == r {
			r.index.table.popVersion(r)
			tx.weight--
		}
		if remove {
			r.index.remove(r)
		}
	}
}

// end commits or rolls back, if there is a transaction.
func (tx *transaction) end(commit bool) {
	if !tx.active {
		return
	}
	db := tx.c.db
	writes := tx.c.writtenImages()
	if commit {
		tx.publish()
	} else {
		tx.undoTo(0, false)
	}
	if tx.observed && db.options.Observer != nil {
		db.options.Observer.Ended(tx.c.session, commit, writes)
	}
	tx.letGo()
	tx.reset()
}

// letGo gives up the locks and the snapshot.
func (tx *transaction) letGo() {
	db := tx.c.db
	db.locks.releaseAll(tx)
	if tx.hasView {
		db.history.closeSnapshot(tx.view)
	}
	tx.hasView, tx.touched, tx.weight = false, false, 0
	if len(db.history.writes) > 0 {
		db.history.purge(tx.c.server.clock.Now())
	}
}

// publish makes the writes visible to all.
func (tx *transaction) publish() {
	if len(tx.undo) == 0 {
		return
	}
	db := tx.c.db
	h, now, changed := &db.history, tx.c.server.clock.Now(), false
	h.commits++
	for _, u := range tx.undo {
		if r := u.record; u.first {
			r.writer, r.commit = nil, h.commits
			changed = r.stamp() || changed
			if r.newest != nil || r.deleted {
				h.writes = append(h.writes, committedWrite{record: r, version: r.newest, commit: h.commits, at: now})
			}
		}
	}
	if changed {
		db.version++
	}
}

// stamp gives a row's new versions its commit number, and reports whether it differs from before.
func (r *record) stamp() (changed bool) {
	if r.newest == nil {
		return false
	}
	before := r.newest
	for ; before != nil && before.commit == uncommitted; before = before.older {
		before.commit = r.commit
	}
	if before == nil {
		return !r.deleted
	}
	return !slices.Equal(before.values, r.newest.values)
}

// mark handles SAVEPOINT, ROLLBACK TO and RELEASE.
func (tx *transaction) mark(verb plan.Verb, name string) error {
	i := slices.IndexFunc(tx.savepoints, func(s savepoint) bool { return s.name == name })
	switch {
	case verb == plan.SetSavepoint:
		if i >= 0 {
			tx.savepoints = slices.Delete(tx.savepoints, i, i+1)
		}
		if tx.explicit {
			tx.savepoints = append(tx.savepoints, savepoint{name: name, undo: len(tx.undo), untouched: !tx.touched})
		}
	case i < 0:
		return value.Errorf(1305, "SAVEPOINT %s does not exist", name)
	case verb == plan.ReleaseSavepoint:
		tx.savepoints = tx.savepoints[:i]
	default:
		tx.savepoints = tx.savepoints[:i+1]
		tx.rollBackTo(tx.savepoints[i])
	}
	return nil
}

// rollBackTo keeps the locks, unless the savepoint is from before InnoDB heard
// of the transaction: the server then has InnoDB roll back all of it.
func (tx *transaction) rollBackTo(s savepoint) {
	tx.undoTo(s.undo, !s.untouched)
	if s.untouched {
		tx.letGo()
	}
}
