package store

import "github.com/rmqsim/rmqsim/model/history"

// recover cuts the log at its first torn record and builds the queues from what
// is left. The offsets of lost records will be used again.
func (s *Store) recover() {
	disk := s.disk
	whole := len(disk.records)
	for whole > 0 && disk.records[whole-1].end() > disk.File.Written {
		whole--
	}
	lost := disk.records[whole:]
	disk.records, disk.announced = disk.records[:whole:whole], min(disk.announced, whole)
	disk.File.Written = 0
	if whole > 0 {
		disk.File.Written = disk.records[whole-1].end()
	}
	disk.File.Forced = disk.File.Written

	for _, r := range lost {
		s.node.World.Record(history.Event{Kind: history.RecordLost, Actor: s.node.Name, Key: r.Key}.WithCopy(r.Seq))
	}
	if disk.abort {
		s.node.Record(history.Event{Kind: history.Recovered}.WithCount(len(lost)))
	}
	disk.abort = true
}

// CatchUp dispatches the whole log, as a broker does before it serves anyone.
func (s *Store) CatchUp() { s.dispatchTo(s.disk.File.Written) }

// Close is the store's part of a clean stop.
func (s *Store) Close() {
	if !s.node.Dead() {
		s.disk.File.Forced = s.disk.File.Written
		s.disk.abort = false
	}
}
