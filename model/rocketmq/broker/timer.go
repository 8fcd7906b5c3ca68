package broker

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// Constants of TimerMessageStore.
const (
	timerTopic = "rmq_sys_wheel_timer"
	timerPoll  = 100 * time.Millisecond
	timerTries = 3
)

// timerWheel is TimerMessageStore. It files each record of the timer topic in a slot, and releases
// a slot once the broker's clock has passed its end. After a crash both go on from a checkpoint.
//
// It leaves out the rolling of delays over two days, flow control and recall.
type timerWheel struct {
	broker  *Broker
	queue   *store.Queue
	filed   int
	waiting []timerEntry // by the end of their slots
	poller  *sim.Ticker
	saver   *sim.Ticker
}

type timerEntry struct {
	record   *store.Record
	slotEnd  time.Duration
	failures int
}

// timerCheckpoint says that of the first records, those are released whose slots end by then.
type timerCheckpoint struct {
	records  int
	released time.Duration
}

// timerFiles is what the wheel keeps on the disk.
type timerFiles struct {
	checkpoint timerCheckpoint
	filed      int // how many records the timer log has, in the page cache
}

// timerDelay is HookUtils.transformTimerMessage. It is 0 for a message that goes out at once.
func (b *Broker) timerDelay(request *SendRequest) (time.Duration, error) {
	timer, has := app.TimerOf(request.Content.Properties)
	if !has || !b.profile.HasTimers || request.DelayLevel > 0 {
		return 0, nil
	}
	switch delay := timer.Delay(b.Date, b.node.Millis()); {
	case !b.Settings.TimerWheelEnable:
		return 0, ErrSystem
	case timer.Invalid, delay > time.Duration(b.Settings.TimerMaxDelaySec)*time.Second:
		return 0, ErrIllegalMessage
	default:
		return delay, nil
	}
}

// parkTimer stores r in the timer topic in place of its queue, and records that as e.
func (b *Broker) parkTimer(r store.Record, delay time.Duration, e history.Event) *store.Record {
	r.Target, r.Queue = r.Queue, store.QueueID{Topic: b.node.Intern(timerTopic), ID: history.TimerQueue}
	e.Kind = history.Delayed
	return b.store.Append(r, e.WithTimer(delay))
}

// startTimers does nothing until the log has a timer message.
func (b *Broker) startTimers() {
	topic, used := b.node.World.History.Lookup(timerTopic)
	if !used {
		return
	}
	process, files := b.node.Process, &b.Disk.timers
	w := &timerWheel{broker: b, queue: b.store.Queue(store.QueueID{Topic: topic, ID: history.TimerQueue})}
	b.timers = w
	since, flush := b.delays.started-b.node.Now(), b.Settings.TimerFlushIntervalMs.Duration()
	w.poller = sim.NewTicker(process, since+timerPoll, timerPoll, w.release)
	// Slots end on the clock's round times, and the checkpoint keeps no step with those.
	w.saver = sim.NewTicker(process, since+b.node.Host.Rand.Between(0, flush), flush, w.save)
	// What the timer log got after the checkpoint is filed again, and so comes out twice.
	records, checkpoint := w.queue.Records, files.checkpoint
	w.filed = min(checkpoint.records, len(records))
	files.checkpoint.records = w.filed
	for i, r := range records[:min(max(files.filed, w.filed), len(records))] {
		if end := w.slotEnd(r); i >= w.filed || end > checkpoint.released {
			w.insert(r, end)
		}
	}
	w.file()
}

// timerDispatched hears of a record of the timer topic.
func (b *Broker) timerDispatched() {
	switch {
	case b.timers != nil:
		b.timers.file()
	case b.delays.broker != nil: // it has become master
		b.startTimers()
	}
}

func (w *timerWheel) file() {
	for _, r := range w.queue.Records[w.filed:] {
		w.insert(r, w.slotEnd(r))
		w.filed++
		w.saver.Wake()
	}
	if !w.broker.node.Dead() {
		w.broker.Disk.timers.filed = w.filed
	}
	w.wake()
}

// slotEnd is the record's time, rounded up.
func (w *timerWheel) slotEnd(r *store.Record) time.Duration {
	timer, _ := app.TimerOf(r.Properties)
	due, precision := r.Stored+timer.Delay(w.broker.Date, r.Stored), w.broker.Settings.TimerPrecisionMs.Duration()
	return due + (precision-due%precision)%precision
}

// insert puts r anywhere among those of its slot, as three threads release them.
func (w *timerWheel) insert(r *store.Record, slotEnd time.Duration) {
	first, after := w.before(slotEnd), w.before(slotEnd+1)
	w.waiting = slices.Insert(w.waiting, after, timerEntry{record: r, slotEnd: slotEnd})
	other := first + w.broker.node.Host.Rand.Below(after-first+1)
	w.waiting[other], w.waiting[after] = w.waiting[after], w.waiting[other]
}

// before is how many wait in slots that end before t.
func (w *timerWheel) before(t time.Duration) int {
	n, _ := slices.BinarySearchFunc(w.waiting, t, func(e timerEntry, t time.Duration) int { return cmp.Compare(e.slotEnd, t) })
	return n
}

func (w *timerWheel) wake() {
	if w != nil && len(w.waiting) > 0 && w.waiting[0].failures == 0 {
		w.poller.WakeAfter(max(w.waiting[0].slotEnd-w.broker.node.Clock(), 0))
	}
}

// release takes the slots in turn. One that the store is too busy for holds up the rest.
func (w *timerWheel) release() {
	b := w.broker
	for len(w.waiting) > 0 && w.waiting[0].slotEnd <= b.node.Clock() && !b.node.Dead() {
		size, kept := w.before(w.waiting[0].slotEnd+1), 0
		for _, entry := range w.waiting[:size] {
			if entry.failures++; !w.put(&entry) {
				w.waiting[kept] = entry
				kept++
			}
		}
		copy(w.waiting[size-kept:], w.waiting[:kept]) // the later slots stay where they are
		w.waiting = w.waiting[size-kept:]
		if w.saver.Wake(); kept > 0 {
			break
		}
	}
	if len(w.waiting) > 0 && w.waiting[0].failures > 0 {
		w.poller.WakeAfter(b.Settings.TimerPrecisionMs.Duration() / 2)
	}
	w.wake()
}

// put is doPut. It reports false if the entry is to be tried again.
func (w *timerWheel) put(entry *timerEntry) bool {
	b, r := w.broker, entry.record
	switch {
	case r.Target == b.system.half:
		b.store.Append(r.Copy(r.Target), history.Event{Kind: history.HalfStored, Topic: r.Topic, Group: r.Producer}.WithCopy(r.Seq))
	case !b.node.World.Fires(world.BrokerBusy, world.Origin{Actor: b.node.Name, Key: r.Key}):
		b.deliverDelayed(r)
	case entry.failures < timerTries || b.Settings.TimerEnableRetryUntilSuccess:
		return false
	default:
		b.dropDelayed(r)
	}
	return true
}

// save forces the checkpoint to the disk, whether or not the commit log has got that far.
func (w *timerWheel) save() {
	if w == nil || w.broker.node.Dead() {
		return
	}
	released := w.broker.node.Clock()
	if len(w.waiting) > 0 {
		released = min(released, w.waiting[0].slotEnd-1)
	}
	w.broker.Disk.timers.checkpoint = timerCheckpoint{w.filed, released}
	w.broker.metadataChanged()
}

func (b *Broker) stopTimers() {
	if w := b.timers; w != nil {
		w.save()
		w.poller.Restart()
		w.saver.Restart()
		b.timers = nil
	}
}

func (w *timerWheel) pending() int {
	if w == nil {
		return 0
	}
	return len(w.waiting)
}
