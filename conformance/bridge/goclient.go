package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/apache/rocketmq-client-go/v2/rlog"
)

// GoClientVersion is the release of rocketmq-client-go that ServeGo runs.
const GoClientVersion = "v2.1.2"

var (
	goStates = map[string]primitive.LocalTransactionState{
		Commit: primitive.CommitMessageState, Rollback: primitive.RollbackMessageState, Unknown: primitive.UnknowState,
	}
	goStatuses = []string{"SEND_OK", "FLUSH_DISK_TIMEOUT", "FLUSH_SLAVE_TIMEOUT", "SLAVE_NOT_AVAILABLE", "UNKNOWN_ERROR"}

	goResults = map[string]consumer.ConsumeResult{
		Ack: consumer.ConsumeSuccess, Retry: consumer.ConsumeRetryLater, Suspend: consumer.SuspendCurrentQueueAMoment,
	}
	goModels = map[string]consumer.MessageModel{"CLUSTERING": consumer.Clustering, "BROADCASTING": consumer.BroadCasting}
	goStarts = map[string]consumer.ConsumeFromWhere{
		"CONSUME_FROM_LAST_OFFSET":  consumer.ConsumeFromLastOffset,
		"CONSUME_FROM_FIRST_OFFSET": consumer.ConsumeFromFirstOffset,
		"CONSUME_FROM_TIMESTAMP":    consumer.ConsumeFromTimestamp,
	}

	goProducerOptions = map[string]func(string) producer.Option{
		"instanceName":             producer.WithInstanceName,
		"sendMsgTimeout":           numeric(func(n time.Duration) producer.Option { return producer.WithSendMsgTimeout(n * time.Millisecond) }),
		"retryTimesWhenSendFailed": numeric(producer.WithRetry),
	}
	goConsumerOptions = map[string]func(string) consumer.Option{
		"instanceName":               consumer.WithInstance,
		"orderly":                    func(text string) consumer.Option { return consumer.WithConsumerOrder(text == "true") },
		"messageModel":               func(text string) consumer.Option { return consumer.WithConsumerModel(goModels[text]) },
		"consumeFromWhere":           func(text string) consumer.Option { return consumer.WithConsumeFromWhere(goStarts[text]) },
		"consumeMessageBatchMaxSize": numeric(consumer.WithConsumeMessageBatchMaxSize),
		"consumeThreadMin":           numeric(consumer.WithConsumeGoroutineNums),
		"consumeConcurrentlyMaxSpan": numeric(consumer.WithConsumeConcurrentlyMaxSpan),
		"consumeTimeout":             numeric(func(n time.Duration) consumer.Option { return consumer.WithConsumeTimeout(n * time.Minute) }),
		"maxReconsumeTimes":          numeric(consumer.WithMaxReconsumeTimes),
		"pullBatchSize":              numeric(consumer.WithPullBatchSize),
		"pullThresholdForQueue":      numeric(consumer.WithPullThresholdForQueue),
	}
)

func numeric[N ~int | ~int32 | ~int64, Option any](option func(N) Option) func(string) Option {
	return func(text string) Option {
		n, _ := strconv.Atoi(text)
		return option(N(n))
	}
}

// GoHasSetting reports whether the Go client has an option for a setting of the Java client.
func GoHasSetting(name string) bool {
	return goProducerOptions[name] != nil || goConsumerOptions[name] != nil
}

// ServeGo is the child's side, around the real Go client. It returns at the end of in.
func ServeGo(nameServers string, in io.Reader, out io.Writer) {
	rlog.SetLogLevel("error")
	g := &goClient{nameServer: strings.Split(nameServers, ";"), line: newLine(out, nil)}
	g.line.write(url.Values{"op": {"ready"}})
	g.line.read(in, "answer", g.serve)
}

type goClient struct {
	nameServer primitive.NamesrvAddr
	line       *line
	producers  sync.Map // by group: rocketmq.Producer or rocketmq.TransactionProducer
	consumers  sync.Map // by group: rocketmq.PushConsumer
	sends      sync.Map // by *primitive.Message: its ID
}

func (g *goClient) serve(request url.Values) {
	reply := url.Values{"op": {"done"}, "id": request["id"]}
	var err error
	switch request.Get("op") {
	case "producer":
		err = g.startProducer(request)
	case "consumer":
		err = g.startConsumer(request)
	case "stop":
		err = g.stop()
	default:
		err = g.send(request, reply)
	}
	if err != nil {
		reply.Set("error", err.Error())
	}
	g.line.write(reply)
}

func (g *goClient) startProducer(request url.Values) (err error) {
	group := request.Get("group")
	options := append(optionsOf(request, goProducerOptions), producer.WithGroupName(group), producer.WithNameServer(g.nameServer),
		producer.WithQueueSelector(goSelector{producer.NewRoundRobinQueueSelector(), producer.NewHashQueueSelector()}))
	var p interface{ Start() error }
	if request.Has("transactional") {
		p, err = rocketmq.NewTransactionProducer(goListener{g, group}, options...)
	} else {
		p, err = rocketmq.NewProducer(options...)
	}
	if err != nil {
		return err
	}
	g.producers.Store(group, p)
	return p.Start()
}

// goSelector lets one producer stand for two: one with the default selector, and one that goes by shard keys.
type goSelector struct{ inTurn, byHash producer.QueueSelector }

func (s goSelector) Select(m *primitive.Message, queues []*primitive.MessageQueue, lastBroker string) *primitive.MessageQueue {
	if m.GetShardingKey() == "" {
		return s.inTurn.Select(m, queues, lastBroker)
	}
	m.WithProperty(QueuesProperty, strconv.Itoa(len(queues)))
	return s.byHash.Select(m, queues, lastBroker)
}

type goListener struct {
	*goClient
	group string
}

func (l goListener) ExecuteLocalTransaction(m *primitive.Message) primitive.LocalTransactionState {
	id, _ := l.sends.Load(m)
	return goStates[l.ask(url.Values{"op": {Execute}, "group": {l.group}, "send": {id.(string)}}).Get("answer")]
}

func (l goListener) CheckLocalTransaction(m *primitive.MessageExt) primitive.LocalTransactionState {
	return goStates[l.ask(describe(Check, l.group, m)).Get("answer")]
}

func (g *goClient) startConsumer(request url.Values) error {
	group := request.Get("group")
	options := append(optionsOf(request, goConsumerOptions), consumer.WithGroupName(group), consumer.WithNameServer(g.nameServer))
	c, err := rocketmq.NewPushConsumer(options...)
	if err != nil {
		return err
	}
	selector := consumer.MessageSelector{Type: consumer.TAG, Expression: request.Get("tags")}
	err = c.Subscribe(request.Get("topic"), selector, func(ctx context.Context, batch ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		answer := g.ask(describe(Consume, group, batch...))
		if pause, _ := strconv.Atoi(answer.Get("suspend")); pause > 0 {
			orderly, _ := primitive.GetOrderlyCtx(ctx)
			orderly.SuspendCurrentQueueTimeMillis = pause
		}
		return goResults[answer.Get("answer")], nil
	})
	if err != nil {
		return err
	}
	g.consumers.Store(group, c)
	return c.Start()
}

func (g *goClient) stop() (err error) {
	for _, clients := range []*sync.Map{&g.consumers, &g.producers} {
		for _, c := range clients.Range {
			err = errors.Join(err, c.(interface{ Shutdown() error }).Shutdown())
		}
	}
	return err
}

// send recovers the panic of a local transaction, as a web server does for its handlers.
func (g *goClient) send(request, reply url.Values) (err error) {
	batch := goBatch(request)
	m := batch[0]
	g.sends.Store(m, request.Get("send"))
	defer func() {
		g.sends.Delete(m)
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	p, _ := g.producers.Load(request.Get("group"))
	if plain, ok := p.(rocketmq.Producer); ok {
		result, err := sendPlain(plain, request.Get("mode"), batch)
		if result != nil && err == nil {
			reply.Set("status", goStatuses[result.Status])
		}
		return err
	}
	result, err := p.(rocketmq.TransactionProducer).SendMessageInTransaction(context.Background(), m)
	if err != nil {
		return err
	}
	reply.Set("status", goStatuses[result.Status])
	for name, state := range goStates {
		if state == result.State {
			reply.Set("state", name)
		}
	}
	return nil
}

func goBatch(request url.Values) (batch []*primitive.Message) {
	for n, fields := range messagesOf(request) {
		m := primitive.NewMessage(request.Get("topic"), []byte(fields["body"]))
		m.WithProperties(sectionOf(request, messagePrefix(n)+propertyPrefix))
		batch = append(batch, m.WithShardingKey(request.Get("shard")))
	}
	return batch
}

// sendPlain has no result for a one-way send.
func sendPlain(p rocketmq.Producer, mode string, batch []*primitive.Message) (*primitive.SendResult, error) {
	switch ctx := context.Background(); mode {
	case OneWay:
		return nil, p.SendOneWay(ctx, batch...)
	case Async:
		type outcome struct {
			result *primitive.SendResult
			err    error
		}
		called := make(chan outcome, 2) // a failure can be reported twice
		if err := p.SendAsync(ctx, func(_ context.Context, r *primitive.SendResult, err error) { called <- outcome{r, err} }, batch...); err != nil {
			return nil, err
		}
		first := <-called
		return first.result, first.err
	default:
		return p.SendSync(ctx, batch...)
	}
}

func (g *goClient) ask(question url.Values) url.Values {
	reply, _ := g.line.call(question)
	if reply.Get("answer") == Throw {
		panic("the listener failed")
	}
	return reply
}

func describe(op, group string, batch ...*primitive.MessageExt) url.Values {
	question := url.Values{"op": {op}, "group": {group}}
	for n, m := range batch {
		_, port, _ := strings.Cut(m.StoreHost, ":")
		withSection(question, messagePrefix(n), map[string]string{
			"topic": m.Topic, "storePort": port, "stored": strconv.FormatInt(m.StoreTimestamp, 10),
			"logOffset": strconv.FormatInt(m.CommitLogOffset, 10), "reconsumeTimes": strconv.Itoa(int(m.ReconsumeTimes)),
		})
	}
	return question
}

func optionsOf[Option any](request url.Values, known map[string]func(string) Option) []Option {
	var options []Option
	for name, value := range sectionOf(request, settingPrefix) {
		options = append(options, known[name](value))
	}
	return options
}
