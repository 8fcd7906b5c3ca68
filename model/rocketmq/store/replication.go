package store

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// Stretch is the bytes of a master's log from some offset to its end.
type Stretch struct {
	after     *Record // the last that starts before it
	records   []*Record
	end       int64
	confirmed int64
}

// From is the log from that offset on, which need not be where a record starts.
func (s *Store) From(offset int64) Stretch {
	i, _ := s.disk.find(offset)
	return Stretch{after: last(s.disk.records[:i]), records: slices.Clip(s.disk.records[i:]), end: s.End(), confirmed: s.readable()}
}

func last(records []*Record) *Record {
	if len(records) == 0 {
		return nil
	}
	return records[len(records)-1]
}

// SetPassive makes the store a slave's, or a master's again. A slave's takes no append,
// and since hardly anyone reads it, dispatches only at CatchUp.
func (s *Store) SetPassive(passive bool) {
	s.passive, s.disk.confirmed = passive, s.readable()
	for i := s.dispatched; i < s.Len() && !passive && s.settings.EnableControllerMode; i++ { // some may not be dispatched for a while
		r := s.disk.records[i]
		s.Queue(r.Queue).next = r.QueueOffset + 1
	}
}

// Extend appends a stretch that begins at the log's end. Nothing checks that the two logs agree
// up to there. If they do not, the slave goes on taking bytes, and can read none of them.
func (s *Store) Extend(stretch Stretch) {
	disk := s.disk
	disk.garbled = disk.garbled || stretch.after != last(disk.records)
	disk.File.Written, disk.confirmed = stretch.end, stretch.confirmed
	s.wakeFlusher()
	if disk.garbled {
		return
	}
	disk.records = append(disk.records, stretch.records...)
	for _, r := range stretch.records { // it has them all, even if one of these events kills it
		s.node.World.Record(history.Event{Kind: history.Replicated, Actor: s.node.Name, Key: r.Key}.WithCopy(r.Seq))
	}
}

// Truncate cuts the log back to what it shares with the whole log of a master. The real
// broker finds that point from the offsets at which their epochs began.
func (s *Store) Truncate(master Stretch) {
	shared := min(s.Len(), len(master.records))
	for shared > 0 && s.disk.records[shared-1] != master.records[shared-1] {
		shared--
	}
	if shared == s.Len() {
		return
	}
	surplus := s.disk.cut(shared)
	s.flushTo = min(s.flushTo, s.End())
	clear(s.queues)
	clear(s.recent[:])
	s.dispatched = 0
	s.reportLost(surplus)
	s.node.Record(history.Event{Kind: history.Truncated}.WithCount(len(surplus)))
}

// Confirm lets a master under a controller dispatch its log up to position.
func (s *Store) Confirm(position int64) {
	if s.disk.confirmed = position; s.Undispatched() > 0 {
		s.wakeDispatcher()
	}
}

// Confirmed is how far it may dispatch now.
func (s *Store) Confirmed() int64 { return s.readable() }
