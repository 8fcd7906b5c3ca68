// Package remoting is requests and replies over a connection that is opened on
// demand, after NettyRemotingClient. A request is a function that runs on the
// server's side of the connection, of type S.
package remoting

import (
	"errors"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// The ways in which a call fails without an answer.
var (
	ErrRefused = errors.New("connection refused")
	ErrClosed  = errors.New("the connection closed")
	ErrTimeout = errors.New("timed out")
)

// Address is where a server listens.
type Address[S any] struct {
	Host *sim.Host
	// Accept is called in the server's process for each new connection.
	Accept func(*sim.Conn) S
}

// Link is one process's way to one server.
type Link[S any] struct {
	Address *Address[S]
	// OnConnect is called after the request that opened a new connection.
	OnConnect func()
	// OnClose is called when a connection has been refused or has ended.
	OnClose func()
	// ReadTimeout, if set, closes a connection on which nothing has come for that long.
	ReadTimeout time.Duration

	traits *settings.ClientTraits
	node   *world.Node
	wire   *wire[S]
	calls  []*pending
	room   [4]*pending   // the first memory of calls
	alarm  time.Duration // the earliest sweep that is scheduled, by the awake clock
	sweep  func()
}

// wire is one connection of a link.
type wire[S any] struct {
	near, far *sim.Conn
	server    S
	told      sim.Queue[Notice[S]] // the one-way requests on their way
}

// Arrive is that of the oldest one-way request. A connection loses none but its last.
func (w *wire[S]) Arrive() { w.told.Pop().Serve(w.server) }

// pending is a call that waits for its reply.
type pending struct {
	conn     *sim.Conn
	deadline time.Duration
	index    int // in Link.calls, or -1 once it has ended
	blocks   bool
	end      interface{ end(error) }
}

// NewLink returns a link that is not connected yet, and treats calls as that client does.
func NewLink[S any](node *world.Node, address *Address[S], traits *settings.ClientTraits) *Link[S] {
	l := &Link[S]{Address: address, traits: traits, node: node, alarm: sim.Never}
	l.sweep, l.calls = l.expire, l.room[:0]
	return l
}

// Notice is a one-way request that need not be a closure.
type Notice[S any] interface{ Serve(server S) }

type noticeFunc[S any] func(S)

func (f noticeFunc[S]) Serve(server S) { f(server) }

// Tell sends a one-way request.
func (l *Link[S]) Tell(request func(S)) { l.Notify(noticeFunc[S](request)) }

// Notify is Tell for a Notice.
func (l *Link[S]) Notify(request Notice[S]) {
	w, fresh := l.connect()
	w.told.Push(request)
	l.send(w, fresh, w)
}

// Connected reports whether the next request needs no new connection.
func (l *Link[S]) Connected() bool { return l.wire != nil && !l.wire.near.Closed() }

func (l *Link[S]) connect() (w *wire[S], fresh bool) {
	if l.Connected() {
		return l.wire, false
	}
	opened := &wire[S]{}
	opened.near = l.node.Dial(l.Address.Host, l.node.World.Network, func(far *sim.Conn) {
		opened.far, opened.server = far, l.Address.Accept(far)
	})
	opened.near.OnClose = func() { l.closed(opened.near) }
	l.wire = opened
	if l.ReadTimeout > 0 {
		l.watchReads(opened.near, l.ReadTimeout)
	}
	return opened, true
}

// Close ends the connection, if there is one. A later request opens another.
func (l *Link[S]) Close() {
	if l.wire != nil && !l.wire.near.Closed() {
		l.hangUp(l.wire.near)
	}
}

func (l *Link[S]) watchReads(conn *sim.Conn, after time.Duration) {
	l.node.Chore(after, func() {
		switch left := conn.Heard() + l.ReadTimeout - l.node.Awake(); {
		case conn.Closed():
		case left > 0:
			l.watchReads(conn, left)
		default:
			l.hangUp(conn)
		}
	})
}

// hangUp closes conn, and so loses whatever the server has sent and is still on its way.
func (l *Link[S]) hangUp(conn *sim.Conn) {
	conn.Close()
	l.node.After(0, conn.OnClose)
}

func (l *Link[S]) send(w *wire[S], fresh bool, packet sim.Packet) {
	w.near.Send(packet)
	if fresh && l.OnConnect != nil && !w.near.Closed() {
		l.OnConnect()
	}
}

func (l *Link[S]) closed(conn *sim.Conn) {
	onConn := func(p *pending) bool { return p.conn == conn }
	switch {
	case !conn.Established():
		l.fail(onConn, ErrRefused)
	case l.traits.FailsCallsOnClose:
		l.fail(onConn, ErrClosed)
	}
	if l.OnClose != nil {
		l.OnClose()
	}
}

// fail ends the calls that match. Ending one may start or end others.
func (l *Link[S]) fail(match func(*pending) bool, err error) {
	for !l.node.Dead() {
		i := slices.IndexFunc(l.calls, match)
		if i < 0 {
			return
		}
		p := l.calls[i]
		l.forget(p)
		if errors.Is(err, ErrTimeout) {
			l.giveUp(p)
		}
		p.end.end(err)
	}
}

// giveUp closes the connection of a call that timed out, if the client would.
func (l *Link[S]) giveUp(p *pending) {
	if !p.conn.Closed() && (!p.conn.Established() || p.blocks && l.traits.ClosesOnTimeout) {
		l.hangUp(p.conn)
	}
}

func (l *Link[S]) await(p *pending) {
	p.index = len(l.calls)
	l.calls = append(l.calls, p)
	l.watch(p.deadline)
}

func (l *Link[S]) forget(p *pending) {
	last := l.calls[len(l.calls)-1]
	l.calls[p.index], last.index = last, p.index
	l.calls, p.index = l.calls[:len(l.calls)-1], -1
}

// watch has the calls swept by deadline. One timer serves them all, since few time out.
func (l *Link[S]) watch(deadline time.Duration) {
	if deadline < l.alarm {
		l.alarm = deadline
		l.node.Chore(deadline-l.node.Awake(), l.sweep)
	}
}

func (l *Link[S]) expire() {
	now := l.node.Awake()
	if now < l.alarm {
		return
	}
	l.fail(func(p *pending) bool { return p.deadline <= now }, ErrTimeout)
	l.alarm = sim.Never
	earliest := sim.Never
	for _, p := range l.calls {
		earliest = min(earliest, p.deadline)
	}
	l.watch(max(earliest, now))
}
