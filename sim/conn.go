package sim

import (
	"slices"
	"time"
)

// Packet is a message. It is not serialised: arriving is a call, made as an
// event of the receiving process.
type Packet interface{ Arrive() }

// Func is a Packet that runs a function.
type Func func()

// Arrive runs f.
func (f Func) Arrive() { f() }

// Conn is one end of a connection. Like TCP, it delivers packets once and in
// order, and loses them only by ending.
type Conn struct {
	// OnClose is called when the connection is refused, reset, or closed by the peer.
	OnClose func()

	host    *Host
	process *Process // nil at the far end, until it is accepted
	peer    *Conn
	accept  func(*Conn)
	latency time.Duration
	closed  bool
	heard   time.Duration

	outbox      Queue[Packet]
	room        [2]Packet // the outbox's first memory, which is all that most need
	unsent      int       // the newest packets of outbox, which a partition holds
	lastArrival time.Duration
}

// Dial opens a connection. When its first packet reaches the host, accept is
// called there with the far end, or the connection is refused if no process runs.
func (p *Process) Dial(to *Host, latency time.Duration, accept func(*Conn)) *Conn {
	ends := new([2]Conn)
	near, far := &ends[0], &ends[1]
	*near = Conn{host: p.Host, peer: far, latency: latency, closed: p.dead}
	*far = Conn{host: to, peer: near, latency: latency, accept: accept}
	near.outbox.items, far.outbox.items = near.room[:0], far.room[:0]
	p.own(near)
	return near
}

func (p *Process) own(c *Conn) {
	if len(p.conns) == cap(p.conns) {
		p.conns = slices.Grow(slices.DeleteFunc(p.conns, (*Conn).over), 8+len(p.conns)/2)
	}
	c.process = p
	p.conns = append(p.conns, c)
}

// StopListening refuses new connections, and closes those that the process has accepted, but for the ones to keep.
func (p *Process) StopListening(keep []*Conn) {
	p.closed = true
	for _, c := range p.conns {
		if c.accept != nil && !slices.Contains(keep, c) {
			c.Close()
		}
	}
}

// Closed reports whether this end knows that the connection is over.
func (c *Conn) Closed() bool { return c.closed }

// over reports whether nothing can happen on the connection any more.
func (c *Conn) over() bool {
	return c.closed && (c.peer.closed || !c.Established()) && c.outbox.Len()+c.peer.outbox.Len() == 0
}

// Established reports whether the far end has ever accepted the connection.
func (c *Conn) Established() bool { return c.peer.process != nil }

// Heard is when a packet last reached this end, by the awake clock.
func (c *Conn) Heard() time.Duration { return c.heard }

// Send sends a packet, unless this end is closed.
func (c *Conn) Send(packet Packet) {
	if !c.closed {
		c.transmit(packet)
	}
}

func (c *Conn) transmit(packet Packet) {
	net := &c.host.sim.net
	net.inFlight++
	c.outbox.Push(packet)
	if delay, open := net.way(c.host, c.peer.host); open && c.unsent == 0 {
		c.launch(delay)
		return
	}
	if c.unsent++; c.unsent == 1 {
		net.stalled = append(net.stalled, c)
	}
}

func (c *Conn) launch(delay time.Duration) {
	sim := c.host.sim
	c.lastArrival = max(c.lastArrival, sim.now+c.host.Trip(c.latency)+delay)
	sim.events.push(c.lastArrival, nil, (*arrival)(c))
}

// arrival is the event in which the oldest packet of an outbox reaches the far end.
type arrival Conn

func (a *arrival) Arrive() {
	c := (*Conn)(a)
	if c.outbox.Len() == 0 {
		return // it was lost on the way
	}
	c.host.sim.net.inFlight--
	packet, far := c.outbox.Pop(), c.peer
	if far.process == nil {
		server := far.host.Running()
		if server == nil || server.closed {
			c.Reset()
			return
		}
		server.own(far)
		server.deliver((*syn)(far))
	}
	if !far.closed {
		far.heard = c.host.sim.Awake()
		far.process.deliver(packet)
	}
}

// Close ends the connection in good order: what was sent arrives first.
func (c *Conn) Close() {
	if c.Established() {
		c.Send((*fin)(c.peer))
	} else {
		c.drop(c.outbox.Len())
	}
	c.closed = true
}

// syn is the packet that hands a server its end of a new connection.
type syn Conn

func (s *syn) Arrive() { s.accept((*Conn)(s)) }

// fin is the packet that tells an end that its peer has closed.
type fin Conn

func (f *fin) Arrive() {
	if c := (*Conn)(f); !c.closed {
		c.closed = true
		c.notify()
	}
}

// Reset breaks the connection. What is in flight either way is lost, and both
// ends hear of it one trip later.
func (c *Conn) Reset() {
	sim := c.host.sim
	sim.Disturb(0)
	for _, end := range [2]*Conn{c, c.peer} {
		end.drop(end.outbox.Len())
		if !end.closed && end.process != nil {
			sim.events.push(sim.now+end.latency, end.process, (*rst)(end))
		}
		end.closed = true
	}
}

// rst is the packet that tells an end of a Reset.
type rst Conn

func (r *rst) Arrive() { (*Conn)(r).notify() }

func (c *Conn) notify() {
	if c.OnClose != nil {
		c.OnClose()
	}
}

// dropUnsent loses what a partition holds. The peer of a closed end still hears that it is over.
func (c *Conn) dropUnsent() {
	c.drop(c.unsent)
	if c.closed && c.Established() {
		c.transmit((*fin)(c.peer))
	}
}

// drop loses the newest n packets, which include all that are unsent.
func (c *Conn) drop(n int) {
	c.host.sim.net.inFlight -= n
	c.outbox.Keep(c.outbox.Len() - n)
	c.unsent = 0
}
