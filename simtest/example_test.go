package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"

	"github.com/rmqsim/rmqsim/examples/orders"
	"github.com/rmqsim/rmqsim/simtest"
)

// A check that reads a missing row as a rollback loses an order whose insert is slow
// and whose end request is lost. In a test, pass the same function to Run.
func Example() {
	findings, err := simtest.Search(func(s *simtest.System) {
		s.Schema(orders.Schema)
		s.Service("shop", 2, func(p *simtest.Process) error {
			sender, _ := p.NewTransactionProducer(orders.RacyListener{DB: p.DB()}, producer.WithGroupName("pg-order"))
			receiver, _ := p.NewPushConsumer(consumer.WithGroupName("cg-ship"))
			p.Handle("place", orders.Service{Producer: sender}.Place)
			return errors.Join(
				receiver.Subscribe(orders.Topic, consumer.MessageSelector{}, orders.Shipping{DB: p.DB()}.Consume),
				sender.Start(), receiver.Start(),
			)
		})
		s.Workload(simtest.Workload{Service: "shop", Handler: "place", Requests: 5})
		s.Owed("cg-ship", simtest.Exists("SELECT 1 FROM orders WHERE id = ?"))
		s.Effect("cg-ship", "shipment", simtest.Count("SELECT COUNT(*) FROM shipments WHERE order_id = ?"))
	}, simtest.Seeds(1), simtest.Set(`faults.script=[
		{do: slow-sql, at: local-begin, key: o-2, by: 50s},
		{do: lose-end, key: o-2}]`))
	if err != nil {
		fmt.Println(err)
	}
	for _, f := range findings {
		fmt.Println(f.Kind, f.Cause)
	}
	// Output: lost-message racy-check
}

// A payment that is charged again after a timeout is charged twice.
func ExampleRemote() {
	findings, err := simtest.Search(func(s *simtest.System) {
		charges := map[string]int{} // the payment service's own state
		s.Schema(orders.Schema)
		s.Service("shop", 1, func(p *simtest.Process) error {
			charge := simtest.Remote(p, "charge", func(_ context.Context, order string) (receipt int, err error) {
				charges[order]++
				return len(charges), nil
			})
			consume := func(ctx context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
				if _, err := charge(ctx, messages[0].GetKeys()); err != nil {
					return consumer.ConsumeRetryLater, err
				}
				return consumer.ConsumeSuccess, nil
			}
			sender, _ := p.NewTransactionProducer(orders.FencedListener{DB: p.DB()}, producer.WithGroupName("pg-order"))
			receiver, _ := p.NewPushConsumer(consumer.WithGroupName("cg-pay"))
			p.Handle("place", orders.Service{Producer: sender}.Place)
			return errors.Join(receiver.Subscribe(orders.Topic, consumer.MessageSelector{}, consume), sender.Start(), receiver.Start())
		})
		s.Workload(simtest.Workload{Service: "shop", Handler: "place", Requests: 5})
		s.Owed("cg-pay", simtest.Exists("SELECT 1 FROM orders WHERE id = ?"))
		s.Effect("cg-pay", "charge", func(_ *sql.DB, order string) (int, error) { return charges[order], nil })
	}, simtest.Seeds(1), simtest.Set("faults.script=[{do: call-timeout, key: o-3}]"))
	if err != nil {
		fmt.Println(err)
	}
	for _, f := range findings {
		fmt.Println(f.Kind)
	}
	// Output: duplicate-effect
}
