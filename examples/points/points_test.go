package points_test

import (
	"context"
	"errors"
	"testing"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rmqsim/rmqsim/examples/points"
	"github.com/rmqsim/rmqsim/simtest"
)

func shop(credit func(*gorm.DB, points.Order) error) func(*simtest.System) {
	return func(s *simtest.System) {
		s.Service("shop", 2, func(p *simtest.Process) error {
			p.DB().SetMaxOpenConns(4)
			db, err := gorm.Open(mysql.New(mysql.Config{Conn: p.DB()}), &gorm.Config{Logger: logger.Discard})
			if err != nil {
				return err
			}
			if err := points.Migrate(db); err != nil {
				return err
			}
			accounts := points.Accounts{DB: db, Credit: credit}
			sender, _ := p.NewTransactionProducer(points.Listener{DB: db}, producer.WithGroupName("pg-order"))
			receiver, _ := p.NewPushConsumer(consumer.WithGroupName("cg-points"))
			p.Handle("pay", func(ctx context.Context, id string) error {
				return points.Place(ctx, sender, points.Order{ID: id, Cents: 2500})
			})
			go accounts.Reconcile(p.Context())
			return errors.Join(receiver.Subscribe(points.Topic, consumer.MessageSelector{}, accounts.Consume), sender.Start(), receiver.Start())
		})
		s.Workload(simtest.Workload{Service: "shop", Handler: "pay", Requests: 10})
		s.Owed("cg-points", simtest.Exists("SELECT 1 FROM orders WHERE id = ? AND NOT aborted"))
		s.Effect("cg-points", "credit", simtest.Count("SELECT COUNT(*) FROM credits WHERE order_id = ?"))
	}
}

// Take Expect away to see the failure.
func TestLookingFirstCreditsTwice(t *testing.T) {
	simtest.Run(t, shop(points.CreditUnlessFound), simtest.Seeds(150), simtest.Expect("duplicate-effect"))
}

func TestAPrimaryKeyCreditsOnce(t *testing.T) {
	simtest.Run(t, shop(points.CreditOnce), simtest.Seeds(100))
}
