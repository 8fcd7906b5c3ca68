package orders

import (
	"database/sql"
	"errors"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// unknown is UnknowState, which later releases of the client spell differently.
const unknown primitive.LocalTransactionState = 3

// RacyListener is the listener that most tutorials show.
type RacyListener struct{ DB *sql.DB }

// ExecuteLocalTransaction stores the order. After an error it may have committed, so
// it leaves the answer to the check.
func (l RacyListener) ExecuteLocalTransaction(m *primitive.Message) primitive.LocalTransactionState {
	if _, err := l.DB.Exec("INSERT INTO orders VALUES (?, ?)", m.GetKeys(), time.Now()); err != nil {
		return unknown
	}
	return primitive.CommitMessageState
}

// CheckLocalTransaction has the bug: an order that is not there may be on its way.
func (l RacyListener) CheckLocalTransaction(m *primitive.MessageExt) primitive.LocalTransactionState {
	var id string
	switch err := l.DB.QueryRow("SELECT id FROM orders WHERE id = ?", m.GetKeys()).Scan(&id); {
	case errors.Is(err, sql.ErrNoRows):
		return primitive.RollbackMessageState
	case err != nil:
		return unknown
	}
	return primitive.CommitMessageState
}

// FencedListener has the order and its check compete for one row, so they always agree.
type FencedListener struct{ DB *sql.DB }

// ExecuteLocalTransaction stores the order, unless a check has given up on it.
func (l FencedListener) ExecuteLocalTransaction(m *primitive.Message) primitive.LocalTransactionState {
	if err := l.place(m.GetKeys()); err != nil {
		return unknown
	}
	return primitive.CommitMessageState
}

func (l FencedListener) place(id string) error {
	tx, err := l.DB.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.Exec("INSERT INTO outcomes VALUES (?, TRUE)", id); err != nil {
		return err
	}
	if _, err := tx.Exec("INSERT INTO orders VALUES (?, ?)", id, time.Now()); err != nil {
		return err
	}
	return tx.Commit()
}

// CheckLocalTransaction waits for a transaction that is under way, and shuts out one
// that has not begun.
func (l FencedListener) CheckLocalTransaction(m *primitive.MessageExt) primitive.LocalTransactionState {
	if _, err := l.DB.Exec("INSERT IGNORE INTO outcomes VALUES (?, FALSE)", m.GetKeys()); err != nil {
		return unknown
	}
	var committed bool
	switch err := l.DB.QueryRow("SELECT committed FROM outcomes WHERE order_id = ?", m.GetKeys()).Scan(&committed); {
	case err != nil:
		return unknown
	case committed:
		return primitive.CommitMessageState
	}
	return primitive.RollbackMessageState
}
