package harness

import (
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// StatementFlags is those of a statement's event.
func StatementFlags(kind mysql.Kind, autocommit bool) history.Flags {
	switch {
	case kind == mysql.Read:
		return history.Reads
	case kind == mysql.LockingRead:
		return history.Reads | history.Locks
	case kind == mysql.Write && autocommit:
		return history.Writes | history.Commits
	case kind == mysql.Write:
		return history.Writes
	case kind == mysql.Commit:
		return history.Commits
	}
	return 0
}

// TransactionEnd is the event that ends a transaction. Its local is the LocalBegin that it is inside, or 0.
func TransactionEnd(local history.Seq, committed bool, rows int) history.Event {
	kind := history.DBRollback
	switch {
	case local != 0 && committed:
		kind = history.LocalCommit
	case local != 0:
		kind = history.LocalRollback
	case committed:
		kind = history.DBCommit
	}
	return history.Event{Kind: kind, Cause: local}.WithRows(rows)
}
