// Package points is an order service on GORM that gives a customer points for each
// order. It knows nothing of the simulator. Its first way to credit them has a bug,
// which its second mends.
package points

import (
	"context"
	"encoding/json"
	"time"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Topic carries each order that was placed, as JSON.
const Topic = "order-paid"

// unknown is UnknowState, which later releases of the client spell differently.
const unknown primitive.LocalTransactionState = 3

// Order is an order, or if Aborted, the mark that a check has given up on one.
type Order struct {
	ID        string `gorm:"primaryKey;size:32"`
	Cents     int
	Aborted   bool
	CreatedAt time.Time
}

// Migrate makes the tables.
func Migrate(db *gorm.DB) error { return db.AutoMigrate(&Order{}, &Credit{}, &Handled{}) }

// Place stores an order and sends it.
func Place(ctx context.Context, sender rocketmq.TransactionProducer, order Order) error {
	body, err := json.Marshal(order)
	if err != nil {
		return err
	}
	_, err = sender.SendMessageInTransaction(ctx, primitive.NewMessage(Topic, body).WithKeys([]string{order.ID}))
	return err
}

// Listener has an order and its check compete for one primary key, so they always agree.
type Listener struct{ DB *gorm.DB }

// ExecuteLocalTransaction stores the order.
func (l Listener) ExecuteLocalTransaction(m *primitive.Message) primitive.LocalTransactionState {
	var order Order
	if json.Unmarshal(m.Body, &order) != nil {
		return primitive.RollbackMessageState
	}
	if l.DB.Create(&order).Error != nil {
		return unknown // it may have committed
	}
	return primitive.CommitMessageState
}

// CheckLocalTransaction aborts an order that is not there.
func (l Listener) CheckLocalTransaction(m *primitive.MessageExt) primitive.LocalTransactionState {
	order := Order{ID: m.GetKeys(), Aborted: true}
	switch {
	case l.DB.Clauses(clause.OnConflict{DoNothing: true}).Create(&order).Error != nil, l.DB.Take(&order).Error != nil:
		return unknown
	case order.Aborted:
		return primitive.RollbackMessageState
	}
	return primitive.CommitMessageState
}
