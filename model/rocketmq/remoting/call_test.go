package remoting_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

func TestALateReplyIsNotTakenForThatOfTheNextCall(t *testing.T) {
	w := &world.World{Sim: sim.New(1), History: history.New(history.Facts{}), Latencies: world.Latencies{Network: time.Millisecond}}
	client, server := w.Boot(w.NewHost("client"), 0), w.Boot(w.NewHost("server"), 0)
	address := &remoting.Address[*world.Node]{Host: server.Host, Accept: func(*sim.Conn) *world.Node { return server }}
	link := remoting.NewLink(client, address, &settings.ClientTraits{})

	var caller remoting.Caller[*world.Node, time.Duration]
	var heard []any
	for _, takes := range []time.Duration{0, 2500 * time.Millisecond, 900 * time.Millisecond, 0} {
		caller.AskAsync(link, time.Second, remoting.Request[*world.Node, time.Duration](func(server *world.Node, reply remoting.Reply[time.Duration]) {
			server.After(takes, func() { reply.Answer(takes) })
		}), func(took time.Duration, err error) { heard = append(heard, took, err) })
		w.RunUntil(w.Now() + 2*time.Second)
	}

	const none = time.Duration(0)
	assert.Equal(t, []any{none, nil, none, remoting.ErrTimeout, 900 * time.Millisecond, nil, none, nil}, heard)
}
