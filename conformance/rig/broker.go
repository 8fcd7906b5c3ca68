package rig

import (
	"regexp"
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/conformance/stack"
	"github.com/rmqsim/rmqsim/model/history"
)

// broker is what the rig knows of the broker's process.
type broker struct {
	server   *stack.Server // nil while it is down
	boots    int
	nextScan time.Time
	phase    history.Seq // the ScanPhase that the next scan will make exact
	cursor   int         // of the half queue
}

func (r *run) brokerConfig() stack.Broker {
	return stack.Broker{Home: r.Scratch, Settings: BrokerSettings(r.spec), JVM: stack.QuickStart, Log: r.readLog}
}

func (r *run) startBroker() (err error) {
	var server *stack.Server
	r.waiting(func() { server, err = r.RocketMQ.StartBroker(r.brokerConfig()) })
	r.broker.server = server
	return err
}

// brokerStarted lets the clients reach the broker.
func (r *run) brokerStarted() {
	r.broker.boots++
	for _, in := range r.instances {
		r.abort("opening a proxy", r.openBrokerProxy(in))
		clear(in.registered)
	}
	clear(r.store.consumed)
	r.addBroker(history.Event{Kind: history.Start}.WithAttempt(r.broker.boots))
	r.broker.phase = r.addBroker(history.Event{Kind: history.ScanPhase}.WithNextScan(r.sinceZero(r.broker.nextScan)))
}

func (r *run) killBroker(down time.Duration) {
	server := r.broker.server
	if server == nil {
		return
	}
	r.broker.server, r.broker.cursor = nil, 0
	server.Kill()
	for _, in := range r.instances {
		in.brokerProxy.Close()
	}
	r.readCommitLog()
	r.addBroker(history.Event{Kind: history.Kill})
	r.work(down, func() {
		r.abort("restarting the broker", r.startBroker())
		r.brokerStarted()
	})
}

// ageOpBatch makes the broker one that wrote its last batch of ops long ago, if the plan has an op phase.
func (r *run) ageOpBatch() error {
	if r.plan.Timing.OpPhase == 0 || !r.spec.Profile.BatchesOps {
		return nil
	}
	if err := stack.EndOneTransaction(); err != nil {
		return err
	}
	// The op is written after one batch interval. Then a scan must pass it, and the next batch be due.
	batch := r.spec.Broker.TransactionOpBatchInterval.Duration()
	r.waiting(func() { time.Sleep(batch + max(batch, r.h.Facts.CheckInterval) + time.Second) })
	return nil
}

// awaitScanPhase returns when the next scan is the plan's phase away.
func (r *run) awaitScanPhase() {
	phase := r.plan.Timing.ScanPhase % r.h.Facts.CheckInterval
	if phase == 0 {
		phase = r.h.Facts.CheckInterval - pollEvery
	}
	for time.Until(r.broker.nextScan) < phase {
		r.waiting(func() { time.Sleep(pollEvery / 2) })
	}
	wait := time.Until(r.broker.nextScan) - phase
	r.waiting(func() { time.Sleep(wait) })
}

func (r *run) addBroker(e history.Event) history.Seq {
	e.Actor = r.name(history.Broker)
	return r.Record(e)
}

func (r *run) sinceZero(t time.Time) time.Duration { return t.Sub(r.zero) }

// The lines of the broker's log that tell of an event.
var (
	waitsForScan   = regexp.MustCompile(`^(Start transaction check service thread|End to check prepare message)`)
	beginsScan     = regexp.MustCompile(`^Begin to check prepare message, begin time:(\d+)`)
	loadsCursor    = regexp.MustCompile(`^Before check, .* msgOffset=(\d+)`)
	findsNoChannel = regexp.MustCompile(`^Check transaction failed, channel is null. groupId=(.*)`)
	takesRollback  = regexp.MustCompile(`rollback the message.*commitLogOffset=(\d+)`)
	refusesEnd     = regexp.MustCompile(`^Message \w+ fail \[producer end].*commitLogOffset=(\d+)`)
	dropsHalf      = regexp.MustCompile(`^\[BUG] the real topic of schedule msg.*` + sendProperty + `=(\d+)`)
)

func (r *run) readLog(line string) {
	read := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if waitsForScan.MatchString(line) {
		r.broker.nextScan = read.Add(r.h.Facts.CheckInterval)
	}
	on := func(pattern *regexp.Regexp, record func(group string)) {
		if match := pattern.FindStringSubmatch(line); match != nil && r.recording() {
			record(match[1])
		}
	}
	on(beginsScan, r.scanBegan)
	on(loadsCursor, r.scanLoadedCursor)
	on(findsNoChannel, r.checkFoundNoChannel)
	on(takesRollback, r.rollbackArrived)
	on(refusesEnd, r.endRefused)
	on(dropsHalf, r.delayedHalfDropped)
}

func (r *run) scanBegan(millis string) {
	if r.broker.phase != 0 {
		phase := &r.h.Events[r.broker.phase]
		*phase = phase.WithNextScan(r.sinceZero(time.UnixMilli(number(millis))))
		r.broker.phase = 0
	}
}

func (r *run) scanLoadedCursor(offset string) {
	r.broker.cursor = int(number(offset))
	if ahead := r.store.halves - r.broker.cursor; ahead > 0 {
		r.addBroker(history.Event{Kind: history.Scan}.WithOffset(r.broker.cursor).WithCount(ahead))
	}
}

// checkFoundNoChannel blames the group's oldest copy that was due a check, as the log names no message.
func (r *run) checkFoundNoChannel(group string) {
	r.readCommitLog()
	for _, rec := range r.store.records {
		if rec.awaitsCheck && rec.send.group == group {
			rec.awaitsCheck = false
			r.checkDropped(rec, history.DroppedNoChannel)
			return
		}
	}
}

func (r *run) checkDropped(half *record, why string) {
	r.addBroker(r.about(history.CheckDropped, half).WithChecks(half.checkTimes()).WithText(r.name(why)))
}

func (r *run) rollbackArrived(logOffset string) {
	if half := r.recordAt(number(logOffset)); half != nil {
		e := r.about(history.RolledBack, half)
		e.Cause = half.lastEnd
		r.addBroker(e)
	}
}

func (r *run) endRefused(logOffset string) {
	if half := r.recordAt(number(logOffset)); half != nil {
		r.endLost(half, history.EndTooLate)
	}
}

func (r *run) endLost(half *record, why string) {
	r.addBroker(half.send.event(history.EndLost, half.lastEnd).WithText(r.name(why)))
}

func (r *run) delayedHalfDropped(id string) {
	r.readCommitLog()
	parked := r.sendNamed(id).succeed(func(rec *record) bool { return rec.Topic == scheduleTopic })
	r.addBroker(r.about(history.DelayDropped, parked))
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
