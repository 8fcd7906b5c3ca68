// Package store is the broker's message store, after DefaultMessageStore: one
// commit log in segments, a ConsumeQueue per topic and queue that a dispatcher
// fills a moment later, flushing, and recovery.
//
// It leaves out retention, the transient pool, the key index and replication.
// ConsumeQueue files are not kept on the disk, since recovery dispatches the
// surviving log again and so always makes them match it.
package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// filler is the room that a segment keeps for the marker of its end.
const filler = 8

// Disk is the commit log as it outlives a broker process.
type Disk struct {
	File    sim.AppendFile
	records []*Record
	abort   bool // the last process did not stop cleanly
	// announced is how many records have been reported as dispatched. It belongs to
	// the history, which must hear of each once, and not to the broker.
	announced int
}

// Queue is a ConsumeQueue.
type Queue struct {
	// Records is those that can be read, by queue offset.
	Records []*Record
	next    int // the offset that the next append gets
}

// End is the offset after the last append, dispatched or not.
func (q *Queue) End() int { return q.next }

// Store is the store of one broker process.
type Store struct {
	node     *world.Node
	settings *settings.Broker
	disk     *Disk
	queues   map[QueueID]*Queue
	slab     []Record

	dispatched  int // how many records of the log are in their queues
	dispatching bool
	dispatch    func()
	onDispatch  func(*Record)

	flusher
}

// Open recovers the log from disk; CatchUp then fills the queues. onDispatch hears
// of each record once, when it can first be read.
func Open(node *world.Node, s *settings.Broker, disk *Disk, onDispatch func(*Record)) *Store {
	store := &Store{node: node, settings: s, disk: disk, queues: map[QueueID]*Queue{}, onDispatch: onDispatch}
	store.dispatch = store.dispatchNew
	store.startFlusher()
	store.recover()
	return store
}

// Queue returns a queue, which is empty if nothing was ever appended to it.
func (s *Store) Queue(id QueueID) *Queue {
	q := s.queues[id]
	if q == nil {
		q = &Queue{}
		s.queues[id] = q
	}
	return q
}

// Append adds r to the log and records it as e, filling in what the store knows.
// It returns nil if the process is dead, as it may be from the moment of the event.
func (s *Store) Append(r Record, e history.Event) *Record {
	if s.node.Dead() {
		return nil
	}
	h, file, queue := s.node.World.History, &s.disk.File, s.Queue(r.Queue)
	r.Size = int32(r.size(h))
	segment := int64(s.settings.MappedFileSizeCommitLog)
	if room := segment - file.Written%segment; int64(r.Size)+filler > room {
		file.Written += room
	}
	r.Stored, r.LogOffset, r.QueueOffset, r.Seq = s.node.Millis(), file.Written, queue.next, h.Last()+1
	queue.next++
	file.Written += int64(r.Size)
	stored := s.keep(r)
	s.wakeFlusher()
	s.wakeDispatcher()

	e = e.WithStoreTime(r.Stored)
	e.Key = r.Key
	if e.Kind != history.Discard {
		e = e.WithQueueID(int(r.Queue.ID)).WithOffset(r.QueueOffset)
	}
	if s.node.Record(e); s.node.Dead() {
		return nil
	}
	return stored
}

// Fits reports whether r is small enough to be stored.
func (s *Store) Fits(r *Record) bool {
	h := s.node.World.History
	return len(r.Body) <= s.settings.MaxMessageSize && r.propertiesSize(h) <= math.MaxInt16 &&
		r.size(h)+filler <= s.settings.MappedFileSizeCommitLog
}

// keep puts r in the log. Records are allocated in slabs, to spare the collector.
func (s *Store) keep(r Record) *Record {
	if len(s.slab) == cap(s.slab) {
		s.slab = make([]Record, 0, 16)
	}
	s.slab = append(s.slab, r)
	kept := &s.slab[len(s.slab)-1]
	s.disk.records = append(s.disk.records, kept)
	return kept
}

// At returns the record that starts at that offset of the log, or nil.
func (s *Store) At(logOffset int64) *Record {
	i, found := slices.BinarySearchFunc(s.disk.records, logOffset, func(r *Record, offset int64) int {
		return cmp.Compare(r.LogOffset, offset)
	})
	if !found {
		return nil
	}
	return s.disk.records[i]
}

// Len is how many records the log holds.
func (s *Store) Len() int { return len(s.disk.records) }

// Undispatched is how many of them cannot be read yet.
func (s *Store) Undispatched() int { return s.Len() - s.dispatched }

func (s *Store) wakeDispatcher() {
	if !s.dispatching {
		s.dispatching = true
		s.node.After(s.node.World.Dispatch, s.dispatch)
	}
}

// dispatchNew is a pass of ReputMessageService.
func (s *Store) dispatchNew() {
	s.dispatching = false
	if s.synchronous() && s.node.World.Profile.IndexesOnlyFlushed {
		s.dispatchTo(s.disk.File.Forced)
	} else {
		s.dispatchTo(s.disk.File.Written)
	}
}

func (s *Store) dispatchTo(limit int64) {
	for s.Undispatched() > 0 && !s.node.Dead() {
		r := s.disk.records[s.dispatched]
		if r.end() > limit {
			return
		}
		queue := s.Queue(r.Queue)
		queue.Records = append(queue.Records, r)
		queue.next = max(queue.next, len(queue.Records))
		if s.dispatched++; s.dispatched > s.disk.announced {
			s.disk.announced = s.dispatched
			s.onDispatch(r)
		}
	}
}

func (r *Record) end() int64 { return r.LogOffset + int64(r.Size) }
