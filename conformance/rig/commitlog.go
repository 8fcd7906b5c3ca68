package rig

// This file follows each broker's commit log, and tells its own appends from its copies.

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/rmqsim/rmqsim/conformance/wire"
	"github.com/rmqsim/rmqsim/model/history"
)

// commitLog is what the rig has read of one broker's.
type commitLog struct {
	segment *os.File // nil until the broker has made it
	end     int64
	read    []identity        // of all its records
	records []*record         // of the application's messages, in order
	halves  int               // the length of the half queue
	cut     map[identity]bool // records that were truncated, whose bytes may still lie beyond the end
}

// identity is the same for all copies of a record, and for no other that takes its place.
type identity struct {
	storePort         int
	logOffset, stored int64
}

func identityOf(rec *wire.Record) identity {
	return identity{rec.StorePort, rec.LogOffset, rec.Stored.UnixMilli()}
}

func (l *commitLog) close() {
	if l.segment != nil {
		_ = l.segment.Close()
	}
	*l = commitLog{}
}

func (l *commitLog) search(offset int64) (index int, found bool) {
	return slices.BinarySearchFunc(l.records, offset, func(rec *record, at int64) int { return cmp.Compare(rec.LogOffset, at) })
}

func (l *commitLog) at(offset int64) *record {
	if i, found := l.search(offset); found {
		return l.records[i]
	}
	return nil
}

func (l *commitLog) count(rec *record) {
	if rec.Topic == halfTopic {
		l.halves = int(rec.QueueOffset) + 1
	}
}

// readCommitLogs records what is new in them. It is called before anything else from a broker is
// recorded, so that causes come before their effects.
func (r *run) readCommitLogs() {
	for _, b := range r.brokers {
		r.readCommitLog(b)
	}
}

func (r *run) readCommitLog(b *broker) {
	if b.log.segment == nil {
		if b.log.segment, _ = os.Open(b.CommitLog()); b.log.segment == nil {
			return
		}
	}
	for {
		stored, size, ok := wire.RecordAt(b.log.segment, b.log.end)
		if !ok || b.log.cut[identityOf(&stored)] {
			return
		}
		b.log.end, b.log.read = b.log.end+size, append(b.log.read, identityOf(&stored))
		if r.recording() && !stored.Stored.Before(r.zero) {
			r.found(b, &stored)
		}
	}
}

// appenderOf is the broker, of those that have a record, which is master in the latest epoch. The record itself
// does not say, as one that is made from another keeps its store host.
func (r *run) appenderOf(stored *wire.Record, finder *broker) *broker {
	by := finder
	for _, other := range r.groupOf(finder) {
		if other == finder || other.log.segment == nil || !other.scans || by.scans && by.epoch > other.epoch {
			continue
		}
		if theirs, _, ok := wire.RecordAt(other.log.segment, stored.LogOffset); ok && identityOf(&theirs) == identityOf(stored) {
			by = other
		}
	}
	return by
}

func (r *run) found(b *broker, stored *wire.Record) {
	by := r.appenderOf(stored, b)
	if by != b {
		r.readCommitLog(by)
	}
	rec, known := r.records[identityOf(stored)]
	id, ours := stored.Properties[sendProperty]
	switch {
	case known:
	case stored.Topic == opTopic:
		r.records[identityOf(stored)] = nil
		settled := max(1, bytes.Count(stored.Body, []byte(",")))
		by.event(r, history.Event{Kind: history.OpStored}.WithCount(settled).WithStoreTime(r.sinceZero(stored.Stored)))
	case ours:
		fmt.Fprintln(r.Log, stored.Stored.Format("15:04:05.000"), by.name, "appends", stored.Topic, stored.QueueOffset, stored.Properties)
		rec = &record{Record: *stored, send: r.sendNamed(id), by: by}
		r.records[identityOf(stored)] = rec
	}
	if rec == nil {
		return
	}
	b.log.records = append(b.log.records, rec)
	b.log.count(rec)
	if !known {
		r.appended(rec)
	}
	if rec.by != b {
		b.event(r, history.Event{Kind: history.Replicated, Key: r.name(rec.send.Key)}.WithCopy(rec.seq))
	}
}

// truncated is a slave having cut its log there.
func (r *run) truncated(b *broker, offset int64) {
	r.readCommitLogs()
	l := &b.log
	if offset >= l.end {
		return
	}
	l.cut = map[identity]bool{}
	for _, id := range l.read {
		l.cut[id] = id.logOffset >= offset
	}
	l.read = slices.DeleteFunc(l.read, func(id identity) bool { return l.cut[id] })
	kept, _ := l.search(offset)
	dropped := slices.Clone(l.records[kept:])
	l.end, l.records, l.halves = offset, l.records[:kept], 0
	for _, rec := range l.records {
		l.count(rec)
	}
	r.reportLost(b, dropped)
	b.event(r, history.Event{Kind: history.Truncated}.WithCount(len(dropped)))
}

// reportLost names those of the records that b no longer has which nothing can bring back.
// With fixed roles, nothing comes back from a slave.
func (r *run) reportLost(b *broker, dropped []*record) {
	for _, rec := range dropped {
		spare := func(other *broker) bool {
			return (r.h.Facts.Controlled || other.ID == 0) && other.log.at(rec.LogOffset) == rec
		}
		if !rec.lost && !slices.ContainsFunc(r.groupOf(b), spare) {
			rec.lost = true
			b.event(r, history.Event{Kind: history.RecordLost, Key: r.name(rec.send.Key)}.WithCopy(rec.seq))
		}
	}
}

// recordAt is nil unless one of the application's begins there in b's log.
func (r *run) recordAt(b *broker, logOffset int64) *record {
	r.readCommitLogs()
	return b.log.at(logOffset)
}

func (r *run) recordOf(id identity) *record {
	r.readCommitLogs()
	return r.records[id]
}
