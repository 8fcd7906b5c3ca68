package broker

import (
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

// scanner is TransactionalMessageCheckService: wait an interval, scan, wait again.
// There is no timer for each message. Its two cursors are consumer offsets, so
// after a crash they fall back to their last save.
type scanner struct {
	broker   *Broker
	half, op position
	ticker   *sim.Ticker
	scanning bool
	settled  map[int]int // lent to each scan
}

func (b *Broker) startScanner() {
	group, interval := b.node.Intern("CID_RMQ_SYS_TRANS"), b.Settings.TransactionCheckInterval.Duration()
	first := interval
	if b.FirstScan > 0 {
		first = b.FirstScan
	}
	s := &b.scanner
	*s = scanner{broker: b, half: position{group, b.system.half}, op: position{group, b.system.op}, settled: map[int]int{}}
	s.ticker = sim.NewTicker(b.node.Process, first, interval, s.run)
	b.node.Record(history.Event{Kind: history.ScanPhase}.WithNextScan(b.node.Now() + first))
	s.wake()
}

func (s *scanner) halfCursor() int { return s.broker.offsets.table[s.half] }
func (s *scanner) opCursor() int   { return s.broker.offsets.table[s.op] }

func (s *scanner) moveCursors(half, op int) {
	s.broker.offsets.commit(s.half, half)
	s.broker.offsets.commit(s.op, op)
}

// wake asks for the next scan, unless it would find nothing to do.
func (s *scanner) wake() {
	if s.ticker == nil || s.scanning || !s.ticker.Asleep() {
		return
	}
	store := s.broker.store
	if s.halfCursor() != store.Queue(s.half.queue).End() || s.opCursor() != store.Queue(s.op.queue).End() {
		s.ticker.Wake()
	}
}

func (s *scanner) run() {
	s.scanning = true
	s.broker.node.Go(func(task *sim.Task) {
		if s.broker.scan(task) {
			s.scanning = false
			s.ticker.Restart()
			s.wake()
		}
	})
}

func (s *scanner) stop() {
	s.ticker.Restart()
	s.ticker = nil
}

// last is the scan that a clean stop sets off. It finds no channel, and uses up a count.
func (s *scanner) last() {
	if s.broker.profile.ScansAtShutdown && !s.scanning {
		s.run()
	}
}
