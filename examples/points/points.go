package points

import (
	"context"
	"encoding/json"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Credit is an entry in a customer's account of points.
type Credit struct {
	ID      uint
	OrderID string `gorm:"size:32;index"`
	Points  int
}

// Handled is an order that has had its points.
type Handled struct {
	OrderID string `gorm:"primaryKey;size:32"`
}

// CreditUnlessFound has the bug: two deliveries of one order can both find nothing.
func CreditUnlessFound(db *gorm.DB, order Order) error {
	var credits int64
	if err := db.Model(&Credit{}).Where("order_id = ?", order.ID).Count(&credits).Error; err != nil || credits > 0 {
		return err
	}
	return db.Create(&Credit{OrderID: order.ID, Points: order.Cents / 100}).Error
}

// CreditOnce lets a primary key decide, in the transaction that gives the points.
func CreditOnce(db *gorm.DB, order Order) error {
	return db.Transaction(func(tx *gorm.DB) error {
		if first := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&Handled{order.ID}); first.RowsAffected == 0 {
			return first.Error
		}
		return tx.Create(&Credit{OrderID: order.ID, Points: order.Cents / 100}).Error
	})
}

// Accounts gives the points.
type Accounts struct {
	DB     *gorm.DB
	Credit func(*gorm.DB, Order) error
}

// Consume is the listener of the push consumer.
func (a Accounts) Consume(ctx context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
	for _, m := range messages {
		var order Order
		if err := json.Unmarshal(m.Body, &order); err != nil {
			return consumer.ConsumeRetryLater, err
		}
		if err := a.Credit(a.DB.WithContext(ctx), order); err != nil {
			return consumer.ConsumeRetryLater, err
		}
	}
	return consumer.ConsumeSuccess, nil
}

// Reconcile gives the points that a lost retry has left out, until ctx ends.
func (a Accounts) Reconcile(ctx context.Context) {
	const every = 5 * time.Minute
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			var missed []Order
			a.DB.Where("NOT aborted AND created_at < ?", now.Add(-every)).
				Where("NOT EXISTS (SELECT 1 FROM credits WHERE order_id = orders.id)").Find(&missed)
			for _, order := range missed {
				_ = a.Credit(a.DB, order) // the next tick tries again
			}
		}
	}
}
