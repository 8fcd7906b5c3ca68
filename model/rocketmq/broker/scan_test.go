package broker_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

type ends = map[int]history.Outcome

// half is one transaction, in milliseconds of true time.
type half struct {
	key      string
	born     int
	ahead    int // the producer's clock
	immunity []string
	ends     ends
	// answers is what each check is told; the last one stands from then on.
	answers     []history.Outcome
	answerTakes int
	checked     int
}

// outcome is when things happened, in milliseconds.
type outcome struct {
	checks, deliveries, discards []int
	discardOffsets               []int
}

// play has a producer act the halves out, for twenty minutes.
func (b *bench) play(halves ...half) outcome {
	after := func(millis int, fn func()) { b.process.After(time.Duration(millis)*ms, fn) }
	end := func(millis int, request broker.EndRequest) {
		after(millis, func() { b.link.Tell(func(c *broker.Channel) { c.End(request) }) })
	}
	b.process.Every(0, 30*time.Second, func() { b.link.Tell(func(c *broker.Channel) { c.Heartbeat(b.beat([]string{"pg"})) }) })
	byKey := map[history.Name]*half{}
	for _, h := range halves {
		m := b.half(h.key, h.immunity...)
		m.Born, byKey[m.Content.Key] = time.Duration(h.born+h.ahead)*ms, &h
		send := func(c *broker.Channel, reply remoting.Reply[broker.Receipt]) { c.Send(m, reply) }
		after(h.born, func() {
			remoting.Ask(b.link, time.Second, send, func(receipt broker.Receipt, _ error) {
				for at, verdict := range h.ends {
					end(at-h.born, b.ending(receipt, verdict))
				}
			})
		})
	}
	b.onCheck = func(check broker.CheckRequest) {
		h := byKey[check.Half.Key]
		answer := b.ending(broker.Receipt{LogOffset: check.Half.LogOffset, QueueOffset: check.Half.QueueOffset}, history.Unknown)
		if answer.FromCheck = true; len(h.answers) > 0 {
			answer.Verdict = h.answers[min(h.checked, len(h.answers)-1)]
		}
		h.checked++
		end(max(h.answerTakes, 10), answer)
	}
	b.until(20 * time.Minute)
	return outcome{
		checks: b.times(history.CheckSent), deliveries: b.times(history.Committed),
		discards: b.times(history.Discard), discardOffsets: recorded(b, history.Discard, (*history.Event).Offset),
	}
}

// scanAt has the broker scan first at that millisecond, and then every 30 s.
func scanAt(first int) func(*bench) {
	return func(b *bench) {
		b.config.FirstScan, b.settings.TransactionCheckInterval = time.Duration(first)*ms, 30000
	}
}

var (
	commits   = []history.Outcome{history.Commit}
	rollsBack = []history.Outcome{history.Rollback}
)

func every(first, step, count int) []int {
	times := make([]int, count)
	for i := range times {
		times[i] = first + i*step
	}
	return times
}

// The expected times come from running the real TransactionalMessageServiceImpl of
// each line on an in-memory store and a virtual clock. Unless a case is "short",
// the timeout is 6 s, the interval 30 s and the maximum 15 on both.
func TestTheScanMatchesTheRealOne(t *testing.T) {
	cases := []struct {
		name               string
		short, instant     bool
		firstScan, firstOp int
		halves             []half
		both               outcome
		five               *outcome // where 5.5 differs
	}{
		{
			name: "a half with no answer gets the maximum of checks and is discarded a scan later", short: true, firstScan: 420,
			halves: []half{{}},
			both:   outcome{checks: every(3420, 3000, 3), discards: []int{12420}, discardOffsets: []int{3}},
		},
		{
			name: "a scan that sees its own copy discards it at once", short: true, instant: true, firstScan: 420,
			halves: []half{{}},
			both:   outcome{checks: every(3420, 3000, 3), discards: []int{9420}, discardOffsets: []int{3}},
		},
		{
			name: "fifteen checks by default", firstScan: 10000, halves: []half{{}},
			both: outcome{checks: every(10000, 30000, 15), discards: []int{460000}, discardOffsets: []int{15}},
		},
		{
			name: "immunity that outlasts the counts gives a discard with no check", firstScan: 10000,
			halves: []half{{immunity: []string{"600"}}},
			both:   outcome{discards: []int{460000}, discardOffsets: []int{15}},
		},
		{
			name: "a commit does not settle the copy of an immune half", firstScan: 10000,
			halves: []half{{immunity: []string{"60"}, ends: ends{12000: history.Commit}, answers: commits}},
			both:   outcome{checks: []int{70000}, deliveries: []int{12000, 70010}},
		},
		{
			name: "an op that waits in the batch is not seen", firstScan: 6500, firstOp: 7000,
			halves: []half{{ends: ends{5000: history.Commit}, answers: commits}},
			both:   outcome{deliveries: []int{5000}},
			five:   &outcome{checks: []int{6500}, deliveries: []int{5000, 6510}},
		},
		{
			name: "an empty op pull costs a second", firstScan: 10000,
			halves: []half{{key: "a", ends: ends{10: history.Commit}}, {key: "b", born: 100, answers: rollsBack}},
			both:   outcome{checks: []int{10000}, deliveries: []int{10}},
			five:   &outcome{checks: []int{11000}, deliveries: []int{10}},
		},
		{
			name: "a late commit is delivered, and so is the next check's", firstScan: 7000,
			halves: []half{{ends: ends{8000: history.Commit}, answers: []history.Outcome{history.Unknown, history.Commit}}},
			both:   outcome{checks: []int{7000, 37000}, deliveries: []int{8000, 37010}},
			five:   &outcome{checks: []int{7000, 38000}, deliveries: []int{8000, 38010}},
		},
		{
			name: "a commit after a rollback is delivered", firstScan: 7000,
			halves: []half{{ends: ends{8000: history.Commit}, answers: rollsBack}},
			both:   outcome{checks: []int{7000}, deliveries: []int{8000}},
		},
		{
			name: "answers that always come late give every delivery and a discard", firstScan: 7000,
			halves: []half{{answers: commits, answerTakes: 70000}},
			both: outcome{
				checks: every(7000, 30000, 15), deliveries: every(77000, 30000, 15),
				discards: []int{457000}, discardOffsets: []int{15},
			},
			five: &outcome{
				checks:     append(every(7000, 30000, 3), every(98000, 31000, 12)...),
				deliveries: append(every(77000, 30000, 3), every(168000, 31000, 12)...),
				discards:   []int{469000}, discardOffsets: []int{15},
			},
		},
		{
			name: "a half born in the future is checked at once", firstScan: 1000,
			halves: []half{{ahead: 5000, answers: rollsBack}},
			both:   outcome{checks: []int{1000}},
		},
		{
			name: "an age equal to the timeout", firstScan: 6000, halves: []half{{answers: rollsBack}},
			both: outcome{checks: []int{6001}},
			five: &outcome{checks: []int{36000}},
		},
		{
			name: "the documented cases in a row", short: true, firstScan: 2500, firstOp: 2000,
			halves: []half{
				{key: "1", born: 0, ends: ends{1643: history.Commit}},
				{key: "2", born: 3000, ends: ends{3620: history.Rollback}},
				{key: "3", born: 9000, answers: commits},
				{key: "4a", born: 17000},
				{key: "4b", born: 32400, answers: commits},
				{key: "5", born: 37100, answers: rollsBack},
				{key: "6", born: 47080},
			},
			both: outcome{
				checks:     []int{14500, 20500, 23500, 26500, 35500, 41500, 50500, 53500, 56500},
				deliveries: []int{1643, 14510, 35510}, discards: []int{29500, 59500}, discardOffsets: []int{7, 15},
			},
		},
	}
	for _, c := range cases {
		for version, want := range map[settings.Version]*outcome{settings.V49: &c.both, settings.V55: cmp.Or(c.five, &c.both)} {
			t.Run(c.name+"/"+string(version), func(t *testing.T) {
				b := newBench(t, version, scanAt(c.firstScan), func(b *bench) {
					b.config.FirstOps = time.Duration(c.firstOp) * ms
					if c.short {
						b.settings.TransactionTimeOut, b.settings.TransactionCheckInterval, b.settings.TransactionCheckMax = 3000, 3000, 3
					}
					if c.instant {
						b.world.Dispatch = 0
					}
				})
				assert.Equal(t, *want, b.play(c.halves...))
			})
		}
	}
}

func TestTheFirstScanComesAnIntervalAfterTheStart(t *testing.T) {
	b := newBench(t, settings.V55)
	b.send(b.half("a"))
	b.until(7 * time.Second)
	b.crash()
	b.until(40 * time.Second)
	assert.Equal(t, []time.Duration{30 * time.Second, 37 * time.Second}, recorded(b, history.ScanPhase, (*history.Event).NextScan))
	assert.Equal(t, []int{37000}, b.times(history.Scan))
}

func TestAScanSaysHowManyHalvesLieAheadAndIsSilentWithNone(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	first := b.send(b.half("a"))
	b.end(b.ending(first, history.Commit))
	b.commit("b")
	assert.Equal(t, 2, b.OpenHalves(), "the scan has yet to pass them")
	b.until(11 * time.Second)
	assert.Zero(t, b.OpenHalves())
	b.commit("c")
	b.until(41 * time.Second)
	b.end(b.ending(first, history.Commit))
	b.until(2 * time.Minute)
	assert.Equal(t, []int{0, 2}, recorded(b, history.Scan, (*history.Event).Offset))
	assert.Equal(t, []int{2, 1}, recorded(b, history.Scan, (*history.Event).Count))
	assert.Equal(t, 4, b.opCursor(), "a last scan passed the repeated op")
}

func TestAScanDealsWithFiftyOpenHalvesAMillisecond(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	for range 101 {
		b.send(b.half("a"))
	}
	b.until(11 * time.Second)
	assert.Equal(t, slices.Concat(every(10000, 0, 50), every(10001, 0, 50), []int{10002}), b.times(history.HalfCopied))
}

func TestAScanReadsOpsUntilItFindsThatOfItsHalf(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	for _, start := range []time.Duration{0, 11 * time.Second} {
		b.until(start)
		slow := b.send(b.half("slow"))
		for range 64 {
			b.commit("quick")
		}
		b.end(b.ending(slow, history.Commit))
	}
	b.until(41 * time.Second)
	assert.Empty(t, b.times(history.HalfCopied))
	assert.Zero(t, b.OpenHalves())
}

func TestAYoungHalfHoldsUpThoseBehindItAndTheirOpsAreKept(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	b.commit("before")
	b.until(9 * time.Second)
	b.send(b.half("young"))
	old := b.half("old")
	old.Born = 0
	b.send(old)
	b.commit("behind")
	b.until(41 * time.Second)
	assert.Equal(t, []int{40000, 40000}, b.times(history.HalfCopied))
	assert.Equal(t, []string{"young", "old"}, b.keys(history.HalfCopied))
}

func TestAScanWaitsForNoFurtherOpOnceItHasReadOneFromATimeoutAfterItsStart(t *testing.T) {
	for written, checked := range map[time.Duration]int{16 * time.Second: 11000, 16*time.Second + ms: 10000} {
		b := newBench(t, settings.V55, scanAt(10000))
		b.send(b.half("open"))
		b.setClock(written - 3*time.Second)
		b.commit("other")
		b.until(4 * time.Second)
		b.setClock(0)
		b.until(12 * time.Second)
		assert.Equal(t, []int{checked}, b.times(history.HalfCopied), written)
	}
}

func TestAHalfOlderThanTheFilesAreKeptIsDiscardedUnchecked(t *testing.T) {
	for age, discards := range map[time.Duration][]int{72 * time.Hour: nil, 72*time.Hour + ms: {10000}} {
		b := newBench(t, settings.V49, scanAt(10000))
		m := b.half("a")
		m.Born = 10*time.Second - age
		b.send(m)
		b.until(11 * time.Second)
		assert.Equal(t, discards, b.times(history.Discard), age)
		assert.Len(t, b.times(history.HalfCopied), 1-len(discards), age)
	}
}

func TestAHalfIsCheckedOnceEvenWithAMaximumOfZero(t *testing.T) {
	b := newBench(t, settings.V55, scanAt(10000), func(b *bench) { b.settings.TransactionCheckMax = 0 })
	assert.Equal(t, outcome{checks: []int{10000}, discards: []int{40000}, discardOffsets: []int{1}}, b.play(half{}))
}

func TestAnImmunityThatIsNoNumberOrMinusOneStandsForTheTimeout(t *testing.T) {
	for immunity, checked := range map[string]int{"1": 5000, "0": 5000, "-2": 5000, "-1": 35000, "soon": 35000, "40": 65000, "9223372036854775807": 0} {
		got := newBench(t, settings.V55, scanAt(5000)).play(half{immunity: []string{immunity}, answers: rollsBack})
		assert.Equal(t, checked, cmp.Or(got.checks...), immunity)
	}
}

func TestOnlyAnOldBrokerLosesAHalfWhoseImmunityEndsBetweenTwoReadingsOfItsClock(t *testing.T) {
	for _, c := range []struct {
		bug    bool
		jump   time.Duration
		copies int
	}{{false, time.Second, 1}, {true, time.Second - ms, 1}, {true, time.Second, 0}} {
		b := newBench(t, settings.V49, scanAt(10000), func(b *bench) { b.world.Profile.ImmunityClockRace = c.bug })
		b.world.Watch(history.Immune, func(history.Seq) { b.host.Skew = c.jump })
		b.until(time.Second)
		b.send(b.half("a", "10"))
		b.until(11 * time.Second)
		assert.Len(t, b.times(history.HalfCopied), c.copies, c)
	}
}

func TestAScanStopsAfterAMinute(t *testing.T) {
	for pause, copies := range map[time.Duration]int{time.Minute: 2, time.Minute + ms: 1} {
		b := newBench(t, settings.V49, scanAt(10000))
		b.world.Watch(history.HalfCopied, func(history.Seq) { b.host.Skew = pause })
		b.send(b.half("a"))
		b.send(b.half("b"))
		b.until(11 * time.Second)
		assert.Len(t, b.times(history.HalfCopied), copies, pause)
	}
}

func TestOnlyFiveScansAtACleanStopAndFindsNoChannelThen(t *testing.T) {
	for version, dropped := range map[settings.Version][]string{settings.V49: nil, settings.V55: {history.DroppedNoChannel}} {
		b := newBench(t, version)
		b.register("pg")
		b.send(b.half("a"))
		b.until(7 * time.Second)
		b.restart()
		assert.Equal(t, dropped, b.labels(history.CheckDropped), version)
	}
}

func TestAHalfIsFromTheFutureOnlyIfItsAgeIsBelowZero(t *testing.T) {
	for ahead, checked := range map[int]int{1000: 31000, 1001: 1000} {
		assert.Equal(t, []int{checked}, newBench(t, settings.V49, scanAt(1000)).play(half{ahead: ahead, answers: rollsBack}).checks)
	}
}

func TestAHalfThatTwoOpRecordsNameHoldsTheOpCursorUntilTheNextScan(t *testing.T) {
	for version, cursors := range map[settings.Version][]int{settings.V49: {0, 2}, settings.V55: {1, 1}} { // 5.5 writes one record
		b := newBench(t, version, scanAt(10000))
		commit := b.ending(b.send(b.half("a")), history.Commit)
		b.end(commit)
		b.end(commit)
		for scan, want := range cursors {
			b.until(time.Duration(11+30*scan) * time.Second)
			assert.Equal(t, want, b.opCursor(), version)
		}
	}
}

func (b *bench) opCursor() int { return b.offsetOf("CID_RMQ_SYS_TRANS", "RMQ_SYS_TRANS_OP_HALF_TOPIC") }
