package broker_test

import (
	"testing"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

const ms = time.Millisecond

// bench is a broker and a scripted producer, on a network that takes no time.
type bench struct {
	world    *world.World
	producer *world.Node
	link     *remoting.Link[*broker.Channel]
	group    history.Name
	halves   map[history.Name]half
}

// half is one transaction, in milliseconds of true time.
type half struct {
	key      string
	born     int
	ahead    int // the producer's clock
	immunity string
	ends     map[int]history.Outcome
	// answers is what each check is told; the last one stands from then on.
	answers     []history.Outcome
	answerTakes int
	checked     int
}

type benchSettings struct {
	broker             settings.Broker
	firstScan, firstOp int
	dispatch           time.Duration
}

func newBench(t *testing.T, version settings.Version, s benchSettings) *bench {
	t.Helper()
	profile := settings.NewProfile(version, settings.Java)
	w := &world.World{Sim: sim.New(1), History: history.New(history.Facts{}), Profile: profile.OfBroker(), Latencies: world.Latencies{Dispatch: s.dispatch}}
	t.Cleanup(w.Close)
	boot := func(name string) *world.Node { return w.Boot(w.NewHost(name), w.History.Intern(name)) }
	names, server := boot("namesrv"), boot("broker")
	b := broker.Start(server, broker.Config{
		Settings: &s.broker, Disk: &broker.Disk{}, OnVisible: func(history.Seq) {},
		NameServer: &remoting.Address[*namesrv.Channel]{Host: names.Host, Accept: namesrv.New(names).Accept},
		FirstScan:  time.Duration(s.firstScan) * ms, FirstOps: time.Duration(s.firstOp) * ms,
	})
	bn := &bench{world: w, producer: boot("producer"), group: w.History.Intern("pg"), halves: map[history.Name]half{}}
	bn.link = remoting.NewLink(bn.producer, &remoting.Address[*broker.Channel]{Host: server.Host, Accept: b.Accept}, &profile.ClientTraits)
	beat := &broker.Heartbeat{Client: bn, Actor: bn.producer.Name, Producers: []history.Name{bn.group}}
	bn.producer.Every(0, 30*time.Second, func() { bn.link.Tell(func(c *broker.Channel) { c.Heartbeat(beat) }) })
	return bn
}

func (b *bench) send(h half) {
	key, topic := b.producer.Intern(h.key), b.producer.Intern("topic")
	b.halves[key] = h
	content := &store.Content{Key: key, Topic: topic, Producer: b.group, Body: "body"}
	if h.immunity != "" {
		content.Properties = []app.Property{{Name: app.ImmunityProperty, Value: h.immunity}}
	}
	request := &broker.SendRequest{Content: content, Queue: store.QueueID{Topic: topic}, Born: time.Duration(h.born+h.ahead) * ms}
	send := func(c *broker.Channel, reply remoting.Reply[broker.Receipt]) { c.Send(request, reply) }
	b.producer.After(time.Duration(h.born)*ms, func() {
		remoting.Ask(b.link, time.Second, send, func(receipt broker.Receipt, _ error) {
			for at, verdict := range h.ends {
				b.end(at-h.born, broker.EndRequest{LogOffset: receipt.LogOffset, QueueOffset: receipt.QueueOffset, Verdict: verdict})
			}
		})
	})
}

func (b *bench) end(after int, request broker.EndRequest) {
	request.Group = b.group
	b.producer.After(time.Duration(after)*ms, func() { b.link.Tell(func(c *broker.Channel) { c.End(request) }) })
}

func (b *bench) MembersChanged() {}

func (b *bench) CheckTransaction(request broker.CheckRequest) {
	r := request.Half
	h := b.halves[r.Key]
	verdict := history.Unknown
	if len(h.answers) > 0 {
		verdict = h.answers[min(h.checked, len(h.answers)-1)]
	}
	h.checked++
	b.halves[r.Key] = h
	b.end(max(h.answerTakes, 10), broker.EndRequest{LogOffset: r.LogOffset, QueueOffset: r.QueueOffset, Verdict: verdict, FromCheck: true})
}

// outcome is when things happened, in milliseconds.
type outcome struct {
	checks, deliveries, discards []int
	discardOffsets               []int
}

func (b *bench) run() outcome {
	b.world.RunUntil(20 * time.Minute)
	var o outcome
	for _, e := range b.world.History.Events {
		switch at := int(e.At / ms); e.Kind {
		case history.CheckSent:
			o.checks = append(o.checks, at)
		case history.Committed:
			o.deliveries = append(o.deliveries, at)
		case history.Discard:
			o.discards, o.discardOffsets = append(o.discards, at), append(o.discardOffsets, e.Offset())
		default:
		}
	}
	return o
}
