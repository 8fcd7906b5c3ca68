package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/sim"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// line is a client that sends numbers to a server.
type line struct {
	*sim.Sim
	client, server *sim.Process
	conn           *sim.Conn
	sent           int
	received       []int
	closed         []string
}

func newLine() *line {
	l := &line{Sim: sim.New(1)}
	l.client, l.server = l.NewHost("client").Boot(), l.NewHost("server").Boot()
	hears := func(who string) func() {
		return func() { l.closed = append(l.closed, who+" at "+l.Now().String()) }
	}
	l.conn = l.client.Dial(l.server.Host, ms, func(far *sim.Conn) { far.OnClose = hears("server") })
	l.conn.OnClose = hears("client")
	return l
}

func (l *line) send() {
	n := l.sent
	l.sent++
	l.conn.Send(sim.Func(func() { l.received = append(l.received, n) }))
}

func (l *line) wait(d time.Duration) { l.RunUntil(l.Now() + d) }

func TestPacketsArriveOnceAndInOrderWhateverHappensOnTheWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := newLine()
		l.SetJitter(100)
		length := func() time.Duration { return time.Duration(rapid.IntRange(0, 500).Draw(t, "ms")) * ms }
		broken := false
		t.Repeat(map[string]func(*rapid.T){
			"send":      func(*rapid.T) { l.send() },
			"wait":      func(*rapid.T) { l.wait(length()) },
			"partition": func(*rapid.T) { l.Impair(sim.Impairment{From: l.client.Host, Blocks: true}, length()) },
			"delay":     func(*rapid.T) { l.Impair(sim.Impairment{Delay: length()}, length()) },
			"pause":     func(*rapid.T) { l.server.Pause(length()) },
			"reset": func(t *rapid.T) {
				if rapid.IntRange(0, 9).Draw(t, "rarely") == 9 {
					broken = true
					l.conn.Reset()
				}
			},
		})
		l.wait(time.Minute)
		for i, n := range l.received {
			assert.Equal(t, i, n)
		}
		assert.True(t, broken || len(l.received) == l.sent)
		assert.Zero(t, l.InFlight())
	})
}

func TestHowAConnectionEnds(t *testing.T) {
	for name, c := range map[string]struct {
		end      func(*line)
		received []int
		closed   []string
	}{
		"a kill closes it behind what was sent": {func(l *line) { l.client.Kill() }, []int{0, 1}, []string{"server at 1.001s"}},
		"a reset loses what is in flight":       {func(l *line) { l.conn.Reset() }, []int{0}, []string{"client at 1.001s", "server at 1.001s"}},
		"power loss is silent until the next boot": {func(l *line) {
			l.server.Host.PowerOff()
			l.After(time.Minute, func() { l.server.Host.Boot() })
		}, []int{0}, []string{"client at 1m1.201s"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLine()
			l.send()
			l.wait(time.Second)
			l.send()
			c.end(l)
			l.wait(time.Hour)
			assert.Equal(t, c.received, l.received)
			assert.Equal(t, c.closed, l.closed)
		})
	}
}

func TestAHostWithNoProcessRefuses(t *testing.T) {
	l := newLine()
	l.server.Kill()
	l.send()
	l.wait(time.Second)
	assert.Equal(t, []string{"client at 2ms"}, l.closed)
	assert.False(t, l.conn.Established())
}

// openOthers makes the client tidy its list of connections.
func (l *line) openOthers(n int) {
	elsewhere := l.NewHost("elsewhere")
	for range n {
		l.client.Dial(elsewhere, ms, nil).Close()
	}
}

func TestPowerLossTakesWhatAClosedConnectionHadNotSent(t *testing.T) {
	for name, end := range map[string]func(*line){
		"closed":              func(l *line) { l.conn.Close() },
		"closed among others": func(l *line) { l.conn.Close(); l.openOthers(100) },
		"killed":              func(l *line) { l.client.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLine()
			l.send()
			l.wait(time.Second)
			l.Impair(sim.Impairment{Blocks: true}, time.Second)
			l.send()
			end(l)
			l.client.Host.PowerOff()
			l.wait(time.Minute)
			l.client.Host.Boot()
			l.wait(time.Hour)
			assert.Equal(t, []int{0}, l.received)
			assert.Equal(t, []string{"server at 1m1.201s"}, l.closed)
		})
	}
}

func TestAResetTakesWhatAClosedConnectionHasInFlight(t *testing.T) {
	for _, others := range []int{0, 100} {
		l := newLine()
		l.send()
		l.wait(time.Second)
		l.send()
		l.conn.Close()
		l.openOthers(others)
		l.client.Host.ResetConns(nil)
		l.wait(time.Hour)
		assert.Equal(t, []int{0}, l.received, "among %d others", others)
	}
}
