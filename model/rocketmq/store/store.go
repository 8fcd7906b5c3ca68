// Package store is the broker's message store, after DefaultMessageStore: one
// commit log in segments, a ConsumeQueue per topic and queue that a dispatcher
// fills a moment later, flushing, recovery, and its part in replication.
//
// It leaves out retention, the transient pool and the key index.
// ConsumeQueue files are not kept on the disk, since recovery dispatches the
// surviving log again and so always makes them match it.
package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// filler is the room that a segment keeps for the marker of its end.
const filler = 8

// Disk is the commit log as it outlives a broker process.
type Disk struct {
	File sim.AppendFile
	// Spares are the logs from which its group could still get a record that this one loses.
	Spares []*Disk

	records []*Record
	abort   bool // the last process did not stop cleanly
	// garbled says that the bytes after the last record were copied from a log that differs.
	garbled bool
	// confirmed is how far the log may be dispatched, under a controller.
	confirmed int64
}

// Queue is a ConsumeQueue.
type Queue struct {
	// Records is those that can be read, by queue offset.
	Records []*Record
	id      QueueID
	next    int        // the offset that the next append gets
	room    [8]*Record // the first memory of Records
}

// End is the offset after the last append, dispatched or not.
func (q *Queue) End() int { return q.next }

// Store is the store of one broker process.
type Store struct {
	// OnAppend, if set, is told of each append.
	OnAppend func()

	node     *world.Node
	settings *settings.Broker
	disk     *Disk
	queues   map[QueueID]*Queue
	recent   [64]*Queue // some of those, to spare the hash

	dispatched  int // how many records of the log are in their queues
	dispatching bool
	dispatch    func()
	onDispatch  func(r *Record, first bool)
	passive     bool

	flusher
}

// What stores take from the run's stock.
var (
	storeKind  = reuse.NewKind[Store]()
	queueKind  = reuse.NewKind[Queue]()
	recordKind = reuse.NewKind[Record]()
)

// Open recovers the log from disk; CatchUp then fills the queues. onDispatch hears
// of each record that can now be read, and whether that is so for the first time anywhere.
func Open(node *world.Node, s *settings.Broker, disk *Disk, onDispatch func(r *Record, first bool)) *Store {
	store := storeKind.New(node.World.Stock)
	store.node, store.settings, store.disk, store.queues, store.onDispatch = node, s, disk, map[QueueID]*Queue{}, onDispatch
	store.dispatch = store.dispatchNew
	store.startFlusher()
	store.recover()
	return store
}

// Queue returns a queue, which is empty if nothing was ever appended to it.
func (s *Store) Queue(id QueueID) *Queue {
	slot := &s.recent[uint(int32(id.Topic)*19+id.ID)%uint(len(s.recent))]
	if q := *slot; q != nil && q.id == id {
		return q
	}
	q := s.queues[id]
	if q == nil {
		q = queueKind.New(s.node.World.Stock)
		q.id, q.Records = id, q.room[:0]
		s.queues[id] = q
	}
	*slot = q
	return q
}

// Append adds r to the log and records it as e, filling in what the store knows.
// It returns nil if the process is dead, as it may be from the moment of the event,
// or if the store is a slave's.
func (s *Store) Append(r Record, e history.Event) *Record {
	if s.node.Dead() || s.passive {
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
	stored := s.keep(&r)
	s.wakeFlusher()
	s.wakeDispatcher()
	if s.OnAppend != nil {
		s.OnAppend()
	}

	e.SetStoreTime(r.Stored)
	e.Key = r.Key
	if e.Kind != history.Discard {
		e.SetPlace(int(r.Queue.ID), r.QueueOffset)
	}
	if s.node.Add(&e); s.node.Dead() {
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

// keep puts r in the log.
func (s *Store) keep(r *Record) *Record {
	kept := recordKind.New(s.node.World.Stock)
	*kept = *r
	s.disk.records = append(s.disk.records, kept)
	return kept
}

// At returns the record that starts at that offset of the log, or nil.
func (s *Store) At(logOffset int64) *Record {
	if i, found := s.disk.find(logOffset); found {
		return s.disk.records[i]
	}
	return nil
}

// find is the index of the first record that starts at that offset or later, and whether it starts just there.
func (d *Disk) find(logOffset int64) (int, bool) {
	low, high := len(d.records), len(d.records) // most are sought soon after their append
	for stride := 1; low > 0 && d.records[low-1].LogOffset >= logOffset; stride *= 4 {
		low, high = max(low-stride, 0), low
	}
	i, found := slices.BinarySearchFunc(d.records[low:high], logOffset, func(r *Record, offset int64) int { return cmp.Compare(r.LogOffset, offset) })
	return low + i, found
}

// Len is how many records the log holds.
func (s *Store) Len() int { return len(s.disk.records) }

// Undispatched is how many of them cannot be read yet.
func (s *Store) Undispatched() int { return s.Len() - s.dispatched }

func (s *Store) wakeDispatcher() {
	if !s.dispatching && !s.passive {
		s.dispatching = true
		s.node.After(s.node.World.Dispatch, s.dispatch)
	}
}

// dispatchNew is a pass of ReputMessageService.
func (s *Store) dispatchNew() {
	s.dispatching = false
	s.CatchUp()
}

// CatchUp dispatches all that may be read, as a broker does before it serves anyone.
func (s *Store) CatchUp() {
	limit := s.readable()
	for s.Undispatched() > 0 && !s.node.Dead() {
		r := s.disk.records[s.dispatched]
		if r.End() > limit {
			return
		}
		queue := s.Queue(r.Queue)
		queue.Records = append(queue.Records, r)
		queue.next = max(queue.next, len(queue.Records))
		s.dispatched++
		first := !r.dispatched
		r.dispatched = true
		s.onDispatch(r, first)
	}
}

// readable is CommitLog.getConfirmOffset.
func (s *Store) readable() int64 {
	switch {
	case s.settings.EnableControllerMode:
		return min(s.disk.confirmed, s.End())
	case s.synchronous() && s.node.World.Profile.IndexesOnlyFlushed && !s.passive:
		return s.disk.File.Forced
	}
	return s.End()
}

// End is the offset after the log's last byte.
func (s *Store) End() int64 { return s.disk.File.Written }
