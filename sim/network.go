package sim

import (
	"slices"
	"time"
)

// retransmission is TCP's shortest wait before it sends a lost packet again.
const retransmission = 200 * time.Millisecond

type network struct {
	jitter      int
	impairments []*Impairment
	stalled     []*Conn // those with packets that a partition holds
	inFlight    int
	keepalives  []*Keepalive
}

// Impairment slows or blocks the packets from one host to another. A nil host
// stands for all.
type Impairment struct {
	From, To *Host
	Blocks   bool
	Delay    time.Duration
}

// SetJitter lets each trip take up to that many percent longer than its latency.
func (s *Sim) SetJitter(percent int) { s.net.jitter = percent }

// Impair applies i for d. Blocked packets are not lost: TCP sends them again, in
// order, once the way is clear.
func (s *Sim) Impair(i Impairment, d time.Duration) {
	s.net.impairments = append(s.net.impairments, &i)
	s.net.reviewKeepalives()
	s.Disturb(d)
	s.After(d, func() {
		s.net.impairments = slices.DeleteFunc(s.net.impairments, func(other *Impairment) bool { return other == &i })
		s.retransmit()
	})
}

// InFlight is how many packets have been sent and have neither arrived nor been lost.
func (s *Sim) InFlight() int { return s.net.inFlight }

// Trip draws how long a packet from h takes on a clear way of that latency.
func (h *Host) Trip(latency time.Duration) time.Duration {
	if h.sim.net.jitter == 0 {
		return latency
	}
	return latency + h.jitter.Between(0, latency*time.Duration(h.sim.net.jitter)/100)
}

// Lags reports whether a thread loses a race that it would win on an idle machine.
// That happens only under jitter, and more often the more there is.
func (h *Host) Lags() bool { return h.sim.net.jitter > 0 && h.jitter.Percent(h.sim.net.jitter/3) }

// ResetConns resets the connections between h and peer, or all of them if peer is nil.
func (h *Host) ResetConns(peer *Host) {
	if p := h.Running(); p != nil {
		for _, c := range p.conns {
			if !c.over() && (peer == nil || c.peer.host == peer) {
				c.Reset()
			}
		}
	}
}

// way reports the extra delay from one host to another, and whether packets pass.
func (n *network) way(from, to *Host) (delay time.Duration, open bool) {
	for _, i := range n.impairments {
		if (i.From == nil || i.From == from) && (i.To == nil || i.To == to) {
			if i.Blocks {
				return 0, false
			}
			delay += i.Delay
		}
	}
	return delay, !from.off && !to.off
}

func (s *Sim) retransmit() {
	s.net.reviewKeepalives()
	s.net.stalled = slices.DeleteFunc(s.net.stalled, func(c *Conn) bool {
		delay, open := s.net.way(c.host, c.peer.host)
		for ; open && c.unsent > 0; c.unsent-- {
			c.launch(retransmission + delay)
		}
		return c.unsent == 0
	})
}
