package search_test

import (
	"context"
	"flag"
	"io"
	"net"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/enumerate"
	"github.com/rmqsim/rmqsim/sim"
)

// bareEvent times the unit of the speed figures, in ns: one pop and one push on a
// typed binary heap of 64 callbacks.
func bareEvent() float64 {
	type event struct {
		at  int64
		run func()
	}
	const size, rounds = 64, 2_000_000
	calls, r := 0, sim.NewRand(1, "bare")
	heap := make([]event, 0, size)
	push := func(e event) {
		heap = append(heap, e)
		for i := len(heap) - 1; i > 0 && heap[i].at < heap[(i-1)/2].at; i = (i - 1) / 2 {
			heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
		}
	}
	pop := func() event {
		first, n := heap[0], len(heap)-1
		heap[0], heap = heap[n], heap[:n]
		for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
			if child+1 < n && heap[child+1].at < heap[child].at {
				child++
			}
			if heap[i].at <= heap[child].at {
				break
			}
			heap[i], heap[child] = heap[child], heap[i]
		}
		return first
	}
	for range size {
		push(event{int64(r.Below(1000)), func() { calls++ }})
	}
	start := time.Now()
	for range rounds {
		e := pop()
		e.run()
		push(event{e.at + int64(r.Below(1000)), e.run})
	}
	return float64(time.Since(start)) / rounds
}

func nanosEach(b *testing.B) float64 { return float64(b.Elapsed()) / float64(b.N) }

// sweepOf runs seeds on one worker, with every check on, and returns the requests and events.
func sweepOf(b *testing.B, name string, seeds int, set ...string) (requests, events float64) {
	b.Helper()
	jobs, err := new(search.Runner).Load([]string{name}, scenarios.Options{Set: set})
	require.NoError(b, err)
	defer runtime.KeepAlive(make([]byte, 48<<20)) // the command's ballast
	b.ResetTimer()
	result, err := (&search.Runner{Workers: 1}).Count(context.Background(), jobs[0], search.Seeds{First: 1, Count: int64(seeds)})
	b.StopTimer()
	require.NoError(b, err)
	require.Empty(b, result.Doubts)
	return float64(result.Requests), float64(result.Events)
}

func BenchmarkSeed(b *testing.B) {
	for _, name := range []string{"safe/fence", "safe/outbox", "safe/reconciled", "pitfalls/tutorial-order-service"} {
		b.Run(name, func(b *testing.B) {
			_, events := sweepOf(b, name, b.N)
			bare := bareEvent()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "seeds/s")
			b.ReportMetric(events/b.Elapsed().Seconds(), "events/s")
			b.ReportMetric(bare, "ns/bare-event")
			b.ReportMetric(nanosEach(b)/bare, "bare-events/seed")
		})
	}
}

func BenchmarkOrders(b *testing.B) {
	requests, _ := sweepOf(b, "safe/fence", b.N, "faults.random=none", "workload.requests=1000", "workload.every=1ms")
	b.ReportMetric(requests/b.Elapsed().Seconds(), "orders/s")
}

// BenchmarkCalmSeed is the short runs of which an enumeration consists, with little but the workload in them.
func BenchmarkCalmSeed(b *testing.B) {
	for _, name := range []string{"safe/fence", "safe/delay-replay-fixed", "safe/shop"} {
		b.Run(name, func(b *testing.B) { sweepOf(b, name, b.N, "faults.random=none") })
	}
}

// BenchmarkGrowth shows how the cost of a request grows with the size of a run.
// Every run starts with a new cluster, so each size pays for its own memory.
func BenchmarkGrowth(b *testing.B) {
	defer runtime.KeepAlive(make([]byte, 48<<20))
	for _, size := range []int{1_000, 10_000, 100_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			s, err := scenarios.Load("safe/fence", scenarios.Options{Set: []string{"workload.requests=" + strconv.Itoa(size)}})
			require.NoError(b, err)
			surveyor := cluster.New(s.Spec, s.NewApplication())
			source := enumerate.NewSource(aim.NewRules(s.Spec, &s.Faults), func(plan *faults.Plan) (*history.History, error) {
				return surveyor.Run(plan, cluster.Options{})
			})
			surveyor.Close()
			runs := b.N * 200_000 / size
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			b.ResetTimer()
			for seed := range uint64(runs) {
				c, plan := cluster.New(s.Spec, s.NewApplication()), source.Plan(seed+1)
				h, err := c.Run(&plan, cluster.Options{})
				require.NoError(b, err)
				require.Empty(b, checker.New().Judge(h).Violations)
				c.Close()
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(b.Elapsed())/float64(runs*size), "ns/request")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(runs*size), "B/request")
		})
	}
}

// echo is 64 bytes that two processes send back and forth.
type echo struct {
	payload [64]byte
	ends    [2]*sim.Conn
	trips   int
}

func (e *echo) Arrive() {
	if e.trips--; e.trips > 0 {
		e.payload[0]++
		e.ends[e.trips%2].Send(e)
	}
}

// Benchmarks cannot open a synctest bubble, so this comparison is a test that
// runs only with -bench. It asserts nothing about time.
func TestRoundTripBesideSynctest(t *testing.T) {
	if !benchmarking() {
		t.Skip("it measures, so it runs with -bench")
	}
	const trips = 300_000
	s := sim.New(1)
	e := &echo{trips: 2 * trips}
	e.ends[0] = s.NewHost("a").Boot().Dial(s.NewHost("b").Boot().Host, time.Millisecond, func(far *sim.Conn) { e.ends[1] = far })
	start := time.Now()
	e.ends[0].Send(e)
	s.RunUntil(time.Hour)
	ours := float64(time.Since(start)) / trips
	require.Zero(t, e.trips)

	start = time.Now()
	synctest.Test(t, func(t *testing.T) {
		a, b := net.Pipe()
		defer func() { require.NoError(t, a.Close()) }()
		go func() { _, _ = io.CopyBuffer(b, b, make([]byte, 64)) }()
		for range trips {
			_, _ = a.Write(e.payload[:])
			if _, err := io.ReadFull(a, e.payload[:]); err != nil {
				t.Fatal(err)
			}
		}
	})
	theirs := float64(time.Since(start)) / trips
	t.Logf("a round trip takes %.0f ns: %.1f bare events, and %.1f times less than net.Pipe in synctest", ours, ours/bareEvent(), theirs/ours)
}

func benchmarking() bool { return flag.Lookup("test.bench").Value.String() != "" }
