package mysql

import (
	"slices"
	"time"
)

// history is the committed writes whose earlier state someone may still read:
// an open snapshot, or the replica. Once nobody can, that state is purged at
// once, where InnoDB takes some milliseconds.
type history struct {
	commits   uint64
	writes    []committedWrite
	purged    int      // how many of writes
	replayed  int      // how many of writes the replica has
	snapshots []uint64 // sorted
	lag       time.Duration
}

type committedWrite struct {
	record  *record
	version *version // nil for a secondary record, which is listed only if deleted
	commit  uint64
	at      time.Duration
}

func (h *history) reset() { *h = history{writes: h.writes[:0], snapshots: h.snapshots[:0]} }

// viewBefore returns the last commit that has no writes from position i on.
func (h *history) viewBefore(i int) uint64 {
	if i < len(h.writes) {
		return h.writes[i].commit - 1
	}
	return h.commits
}

// replicate brings the replica up to now, and returns the last commit that it has.
func (h *history) replicate(now time.Duration) uint64 {
	for h.replayed < len(h.writes) && h.writes[h.replayed].at+h.lag <= now {
		h.replayed++
	}
	return h.viewBefore(h.replayed)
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
	horizon := h.replicate(now)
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
		h.replayed, h.purged = h.replayed-h.purged, 0
	}
}

// passed reports whether purging has gone past a commit.
func (h *history) passed(commit uint64) bool { return commit <= h.viewBefore(h.purged) }
