package mysql

import (
	"slices"
	"time"
)

// history is the committed writes whose earlier state someone may still read:
// an open snapshot, or a replica. Once nobody can, that state is purged at
// once, where InnoDB takes some milliseconds.
type history struct {
	commits   uint64
	writes    []committedWrite
	purged    int       // how many of writes
	snapshots []uint64  // sorted
	replicas  []replica // by server
}

type replica struct {
	replayed int // how many of the writes it has
	lag      time.Duration
}

type committedWrite struct {
	record  *record
	version *version // nil for a secondary record, which is listed only if deleted
	commit  uint64
	at      time.Duration
}

func (h *history) reset() {
	clear(h.replicas)
	*h = history{writes: h.writes[:0], snapshots: h.snapshots[:0], replicas: h.replicas}
}

// viewBefore returns the last commit that has no writes from position i on.
func (h *history) viewBefore(i int) uint64 {
	if i < len(h.writes) {
		return h.writes[i].commit - 1
	}
	return h.commits
}

// replicate brings a replica up to now, and returns the last commit that it has.
func (h *history) replicate(r *replica, now time.Duration) uint64 {
	for r.replayed < len(h.writes) && h.writes[r.replayed].at+r.lag <= now {
		r.replayed++
	}
	return h.viewBefore(r.replayed)
}

func (h *history) openSnapshot(view uint64) {
	i, _ := slices.BinarySearch(h.snapshots, view+1)
	h.snapshots = slices.Insert(h.snapshots, i, view)
}

func (h *history) closeSnapshot(view uint64) {
	i, _ := slices.BinarySearch(h.snapshots, view)
	h.snapshots = slices.Delete(h.snapshots, i, i+1)
}

func (h *history) purge(now time.Duration) {
	horizon := h.commits
	for i := range h.replicas {
		horizon = min(horizon, h.replicate(&h.replicas[i], now))
	}
	if len(h.snapshots) > 0 {
		horizon = min(horizon, h.snapshots[0])
	}
	for ; h.purged < len(h.writes) && h.writes[h.purged].commit <= horizon; h.purged++ {
		w := h.writes[h.purged]
		r := w.record
		if w.version != nil {
			r.index.table.dropVersions(w.version.older)
			w.version.older = nil
		}
		if r.deleted && r.writer == nil && r.commit == w.commit {
			r.index.remove(r)
		}
	}
	if h.purged > len(h.writes)/2 {
		h.writes = h.writes[:copy(h.writes, h.writes[h.purged:])]
		for i := range h.replicas {
			h.replicas[i].replayed -= h.purged
		}
		h.purged = 0
	}
}

// passed reports whether purging has gone past a commit.
func (h *history) passed(commit uint64) bool { return commit <= h.viewBefore(h.purged) }
