package orders_test

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"

	"github.com/rmqsim/rmqsim/examples/orders"
	"github.com/rmqsim/rmqsim/simtest"
)

func shop(listener func(*sql.DB) primitive.TransactionListener) func(*simtest.System) {
	return func(s *simtest.System) {
		s.Schema(orders.Schema)
		s.Service("orders", 2, func(p *simtest.Process) error {
			sender, _ := p.NewTransactionProducer(listener(p.DB()), producer.WithGroupName("pg-order"))
			plain, _ := p.NewProducer(producer.WithGroupName("pg-plain"))
			p.Handle("place", orders.Service{Producer: sender}.Place)
			return errors.Join(sender.Start(), plain.Start(), orders.Announce(p.Context(), plain))
		})
		s.Service("shipping", 1, func(p *simtest.Process) error {
			receiver, _ := p.NewPushConsumer(consumer.WithGroupName("cg-ship"))
			shipping := orders.Shipping{DB: p.DB()}
			return errors.Join(receiver.Subscribe(orders.Topic, consumer.MessageSelector{}, shipping.Consume), receiver.Start())
		})
		s.Workload(simtest.Workload{Service: "orders", Handler: "place", Requests: 20})
		s.Owed("cg-ship", simtest.Exists("SELECT 1 FROM orders WHERE id = ?"))
		s.Effect("cg-ship", "shipment", simtest.Count("SELECT COUNT(*) FROM shipments WHERE order_id = ?"))
	}
}

func racy(db *sql.DB) primitive.TransactionListener   { return orders.RacyListener{DB: db} }
func fenced(db *sql.DB) primitive.TransactionListener { return orders.FencedListener{DB: db} }

// Take Expect away to see the failure.
func TestRacyListenerLosesOrders(t *testing.T) {
	simtest.Run(t, shop(racy), simtest.Seeds(400), simtest.Expect("lost-message"))
}

func TestFencedListenerLosesNone(t *testing.T) {
	simtest.Run(t, shop(fenced), simtest.Seeds(200))
}
