package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// A histogram splits each doubling of microseconds into 2^stepBits buckets, so
// the middle of a bucket is within 1.6% of all that it holds.
const (
	stepBits   = 5
	maxBuckets = (54 - stepBits) << stepBits // enough for any Duration
)

// Histogram counts durations. It holds only integers, so the order in which
// histograms are merged does not matter. The zero Histogram is empty.
type Histogram struct {
	counts  []int64
	total   int64
	longest time.Duration
}

// Bucket is the Count of durations from From up to, but not including, To.
type Bucket struct {
	From, To time.Duration
	Count    int64
}

// Add counts d, or zero if d is negative.
func (h *Histogram) Add(d time.Duration) {
	us := uint64(max(d, 0) / time.Microsecond)
	shift := max(bits.Len64(us)-stepBits-1, 0)
	h.count(shift<<stepBits+int(us>>shift), 1)
	h.longest = max(h.longest, d.Truncate(time.Microsecond))
}

func (h *Histogram) count(bucket int, n int64) {
	if bucket >= len(h.counts) {
		h.counts = append(h.counts, make([]int64, bucket+1-len(h.counts))...)
	}
	h.counts[bucket] += n
	h.total += n
}

func bucketStart(bucket int) time.Duration {
	shift := max(bucket>>stepBits-1, 0)
	return time.Duration(bucket-shift<<stepBits) << shift * time.Microsecond
}

// Merge adds all that other has counted.
func (h *Histogram) Merge(other *Histogram) {
	for bucket, n := range other.counts {
		h.count(bucket, n)
	}
	h.longest = max(h.longest, other.longest)
}

// Count is how many durations were added.
func (h *Histogram) Count() int64 { return h.total }

// Max is the longest duration, to the microsecond.
func (h *Histogram) Max() time.Duration { return h.longest }

// Buckets yields the buckets that are not empty, shortest first.
func (h *Histogram) Buckets() iter.Seq[Bucket] {
	return func(yield func(Bucket) bool) {
		for bucket, n := range h.counts {
			if n > 0 && !yield(Bucket{bucketStart(bucket), bucketStart(bucket + 1), n}) {
				return
			}
		}
	}
}

// Percentile is the duration that percent of all are no longer than, or zero if
// there are none.
func (h *Histogram) Percentile(percent int) time.Duration {
	rank := (h.total*int64(percent) + 99) / 100
	for b := range h.Buckets() {
		if rank -= b.Count; rank <= 0 {
			return min((b.From + (b.To-b.From)/2).Truncate(time.Microsecond), h.longest)
		}
	}
	return 0
}

// storedHistogram is a histogram in JSON. The percentiles are there for readers.
type storedHistogram struct {
	Count   int64  `json:"count"`
	Median  int64  `json:"median_us"`
	P99     int64  `json:"p99_us"`
	Max     int64  `json:"max_us"`
	Buckets string `json:"buckets"` // "bucket:count" pairs, with spaces between
}

// MarshalJSON writes the main percentiles, and the buckets that merging needs.
func (h Histogram) MarshalJSON() ([]byte, error) {
	var pairs []string
	for bucket, n := range h.counts {
		if n > 0 {
			pairs = append(pairs, strconv.Itoa(bucket)+":"+strconv.FormatInt(n, 10))
		}
	}
	return json.Marshal(storedHistogram{
		Count: h.total, Median: h.Percentile(50).Microseconds(), P99: h.Percentile(99).Microseconds(),
		Max: h.longest.Microseconds(), Buckets: strings.Join(pairs, " "),
	})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (h *Histogram) UnmarshalJSON(data []byte) error {
	var stored storedHistogram
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*h = Histogram{longest: time.Duration(stored.Max) * time.Microsecond}
	for pair := range strings.FieldsSeq(stored.Buckets) {
		var bucket int
		var n int64
		if _, err := fmt.Sscanf(pair, "%d:%d", &bucket, &n); err != nil || bucket < 0 || bucket >= maxBuckets || n <= 0 {
			return fmt.Errorf("%q is not a bucket of a histogram", pair)
		}
		h.count(bucket, n)
	}
	if h.total != stored.Count {
		return errors.New("a histogram's buckets do not add up to its count")
	}
	return nil
}
