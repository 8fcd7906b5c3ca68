// Package orders is an order service and a shipping service on database/sql. It
// knows nothing of the simulator. Its first listener has a bug, which its second mends.
package orders

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"time"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/go-sql-driver/mysql"
)

// Topic carries a message for each order that was placed.
const Topic = "order-created"

// Schema is the tables of both services.
//
//go:embed schema.sql
var Schema string

// Service takes orders.
type Service struct{ Producer rocketmq.TransactionProducer }

// Place stores an order and tells shipping of it.
func (s Service) Place(ctx context.Context, id string) error {
	result, err := s.Producer.SendMessageInTransaction(ctx, primitive.NewMessage(Topic, []byte(id)).WithKeys([]string{id}))
	if err == nil && result.State != primitive.CommitMessageState {
		return errors.New("the order is not confirmed")
	}
	return err
}

// Announce makes the broker ask this process about unfinished transactions. It
// hears of a Go producer only once the process has sent something, so without this
// a restart on a quiet night leaves nobody to answer.
func Announce(ctx context.Context, plain rocketmq.Producer) error {
	_, err := plain.SendSync(ctx, primitive.NewMessage("service-started", []byte("orders")).WithKeys([]string{"orders"}))
	return err
}

// Shipping ships each order once.
type Shipping struct{ DB *sql.DB }

// Consume is the listener of the push consumer. It tries again by itself, because
// client v2.1.2 loses a message whose retry the broker is too busy to take.
func (s Shipping) Consume(ctx context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
	for _, m := range messages {
		for s.ship(ctx, m.GetKeys()) != nil {
			select {
			case <-ctx.Done():
				return consumer.ConsumeRetryLater, ctx.Err()
			case <-time.After(2 * time.Second):
			}
		}
	}
	return consumer.ConsumeSuccess, nil
}

func (s Shipping) ship(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := s.DB.ExecContext(ctx, "INSERT INTO shipments VALUES (?)", id); !isDuplicate(err) {
		return err
	}
	return nil
}

func isDuplicate(err error) bool {
	refusal, is := errors.AsType[*mysql.MySQLError](err)
	return is && refusal.Number == 1062
}
