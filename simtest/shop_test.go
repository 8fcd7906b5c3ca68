package simtest_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/simtest"
)

const (
	commit   = primitive.CommitMessageState
	rollback = primitive.RollbackMessageState
	unknown  = primitive.LocalTransactionState(3)

	schema = `CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
		CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
		CREATE TABLE things (id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(64), price DECIMAL(8,2), fresh BOOLEAN, made DATETIME(6), data BLOB);`
)

// calm is one run with no drawn faults.
var calm = []simtest.Option{simtest.Seeds(1), simtest.Set("faults.random=none")}

func scripted(faults string) []simtest.Option {
	return []simtest.Option{simtest.Seeds(1), simtest.Set("faults.script=[" + faults + "]")}
}

// shop is one service that sends three orders to itself. Each field that is not nil
// changes a part of it.
type shop struct {
	boot    func(*simtest.Process) error                                    // before the clients are made
	request func(ctx context.Context, p *simtest.Process, key string) error // before the send
	send    func(*primitive.Message)
	execute func(*simtest.Process, *primitive.Message) primitive.LocalTransactionState
	check   func(*simtest.Process, *primitive.MessageExt) primitive.LocalTransactionState
	consume func(context.Context, *simtest.Process, *primitive.MessageExt) consumer.ConsumeResult

	producerOptions []producer.Option
	consumerOptions []consumer.Option
}

func (sh shop) describe(s *simtest.System) {
	s.Schema(schema)
	s.Service("shop", 1, sh.start)
	s.Workload(simtest.Workload{Service: "shop", Handler: "place", Requests: 3})
	s.Owed("cg", simtest.Exists("SELECT 1 FROM orders WHERE id = ?"))
	s.Effect("cg", "shipment", simtest.Count("SELECT COUNT(*) FROM shipments WHERE order_id = ?"))
}

func (sh shop) start(p *simtest.Process) error {
	if sh.boot != nil {
		if err := sh.boot(p); err != nil {
			return err
		}
	}
	l := listeners{sh, p}
	sender, _ := p.NewTransactionProducer(l, append(sh.producerOptions, producer.WithGroupName("pg"))...)
	receiver, err := p.NewPushConsumer(append(sh.consumerOptions, consumer.WithGroupName("cg"))...)
	if err != nil {
		return err
	}
	p.Handle("place", func(ctx context.Context, key string) error {
		if sh.request != nil {
			if err := sh.request(ctx, p, key); err != nil {
				return err
			}
		}
		m := primitive.NewMessage("orders", []byte(key))
		if sh.send != nil {
			sh.send(m)
		}
		_, err := sender.SendMessageInTransaction(ctx, m)
		return err
	})
	return errors.Join(receiver.Subscribe("orders", consumer.MessageSelector{}, l.Consume), sender.Start(), receiver.Start())
}

type listeners struct {
	shop
	p *simtest.Process
}

func store(db *sql.DB, m *primitive.Message) primitive.LocalTransactionState {
	if _, err := db.Exec("INSERT INTO orders VALUES (?)", m.Body); err != nil {
		return unknown
	}
	return commit
}

func ship(db *sql.DB, m *primitive.MessageExt) consumer.ConsumeResult {
	if _, err := db.Exec("INSERT IGNORE INTO shipments VALUES (?)", m.Body); err != nil {
		return consumer.ConsumeRetryLater
	}
	return consumer.ConsumeSuccess
}

func (l listeners) ExecuteLocalTransaction(m *primitive.Message) primitive.LocalTransactionState {
	if l.execute != nil {
		return l.execute(l.p, m)
	}
	return store(l.p.DB(), m)
}

func (l listeners) CheckLocalTransaction(m *primitive.MessageExt) primitive.LocalTransactionState {
	if l.check != nil {
		return l.check(l.p, m)
	}
	switch found, err := simtest.Exists("SELECT 1 FROM orders WHERE id = ?")(l.p.DB(), string(m.Body)); {
	case err != nil:
		return unknown
	case found:
		return commit
	}
	return rollback
}

func (l listeners) Consume(ctx context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
	if l.consume != nil {
		return l.consume(ctx, l.p, messages[0]), nil
	}
	return ship(l.p.DB(), messages[0]), nil
}

// inRequest runs do in the first request of a calm run, which must pass.
func inRequest(t *testing.T, do func(ctx context.Context, p *simtest.Process)) {
	t.Helper()
	ran := false
	passes(t, shop{request: func(ctx context.Context, p *simtest.Process, key string) error {
		if key == "o-1" {
			ran = false
			do(ctx, p)
			ran = true
		}
		return nil
	}}.describe, calm...)
	require.True(t, ran)
}

func passes(t *testing.T, describe func(*simtest.System), with ...simtest.Option) {
	t.Helper()
	findings, err := simtest.Search(describe, with...)
	require.NoError(t, err)
	require.Empty(t, findings)
}

func finds(t *testing.T, kind string, describe func(*simtest.System), with ...simtest.Option) simtest.Finding {
	t.Helper()
	findings, err := simtest.Search(describe, with...)
	require.NoError(t, err)
	require.Len(t, findings, 1)
	require.Equal(t, kind, findings[0].Kind)
	return findings[0]
}

// lineOf is the file:line that ends in the comment "// <- mark".
func lineOf(t *testing.T, file, mark string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(text), "// <- "+mark+"\n")
	require.True(t, found, mark)
	return fmt.Sprintf("%s:%d", file, 1+strings.Count(before, "\n"))
}
