package rig

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/conformance/stack"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// broker is what the rig knows of one broker.
type broker struct {
	*server
	stack.Broker
	index int // among all brokers
	log   commitLog

	scans    bool // it is a master, and has started its scan
	nextScan time.Time
	phase    history.Seq // the ScanPhase that the next scan will make exact
	cursor   int         // of the half queue
	inSync   int         // the size of the sync-state set, as it last heard
	epoch    int
}

const portsOfABroker = 10

func (r *run) addBroker(group string, id int, name string, keys map[string]string) *broker {
	if !r.spec.Uses.Timers { // an idle wheel still goes through 39 MB each second
		keys = with(keys, "timerWheelEnable", "false")
	}
	s, place := r.addServer(name, stack.BrokerPort+portsOfABroker*len(r.brokers), keys)
	b := &broker{server: s, index: len(r.brokers), Broker: stack.Broker{Server: place, Group: group, ID: id, NameServers: r.nameServers, Topics: r.topics()}}
	s.broker, s.ports = b, b.Ports()
	s.launch = func() (*stack.Process, error) { return r.RocketMQ.StartBroker(&b.Broker) }
	r.brokers = append(r.brokers, b)
	return b
}

// with returns a copy of the settings that has that one too.
func with(settings map[string]string, key, value string) map[string]string {
	all := map[string]string{key: value}
	maps.Copy(all, settings)
	return all
}

func (r *run) topics() map[string]int {
	topics := map[string]int{}
	for _, p := range r.h.Facts.Producers {
		topics[p.Topic] = app.TopicQueues
	}
	for _, s := range r.h.Facts.Subscriptions {
		if topics[s.Topic] = app.TopicQueues; history.IsParking(s.Topic) {
			topics[s.Topic] = 1
		}
	}
	delete(topics, "")
	return topics
}

func (r *run) masters() []*broker {
	return slices.DeleteFunc(slices.Clone(r.brokers), func(b *broker) bool { return !b.scans })
}

func (r *run) groupOf(b *broker) []*broker {
	return slices.DeleteFunc(slices.Clone(r.brokers), func(other *broker) bool { return other.Group != b.Group })
}

// awaitSlaves returns when each has copied a record, and under a controller is in the sync-state set.
func (r *run) awaitSlaves() error {
	for _, master := range r.masters() {
		group := r.groupOf(master)
		err := r.await("the sync-state set of "+master.Group, func() bool { return master.epoch == 0 || master.inSync == len(group) })
		if err == nil {
			r.waiting(func() { err = master.WarmUp() })
		}
		if err == nil {
			err = r.await("the slaves of "+master.Group, func() bool {
				r.readCommitLogs()
				return !slices.ContainsFunc(group, func(b *broker) bool { return b.log.end == 0 })
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) brokerStarted(b *broker) {
	for _, in := range r.instances {
		in.forgetRegistrations(b)
	}
	if b.scans {
		r.scanStarted(b)
	}
}

func (r *run) scanStarted(b *broker) {
	r.forgetOffsets(b)
	b.cursor, b.phase = 0, b.event(r, history.Event{Kind: history.ScanPhase}.WithNextScan(r.sinceZero(b.nextScan)))
}

// brokerGone is called when its process has ended, and its log has been read.
func (r *run) brokerGone(b *broker, how faults.Kind) {
	r.readCommitLogs()
	b.scans, b.phase = false, 0
	if how == faults.LoseDisk {
		dropped := b.log.records
		b.log.close()
		r.abort("emptying "+b.name, b.LoseDisk())
		r.reportLost(b, dropped)
	}
}

// ageOpBatch makes each master one that wrote its last batch of ops long ago, if the plan has an op phase.
func (r *run) ageOpBatch() (err error) {
	if r.plan.Timing.OpPhase == 0 || !r.spec.Profile.BatchesOps {
		return nil
	}
	// The op is written after one batch interval. Then a scan must pass it, and the next batch be due.
	batch, masters := r.spec.Broker.TransactionOpBatchInterval.Duration(), r.masters()
	r.waiting(func() {
		for _, b := range masters {
			err = errors.Join(err, b.EndOneTransaction())
		}
		time.Sleep(batch + max(batch, r.h.Facts.CheckInterval) + time.Second)
	})
	return err
}

// alignScans gives all masters one phase, as in the simulator: each is frozen from just before its next scan until the last one's is due.
func (r *run) alignScans() error {
	const margin = 100 * time.Millisecond
	masters := r.masters()
	if len(masters) == 1 {
		return nil
	}
	due := func() (first, last time.Time) {
		slices.SortFunc(masters, func(a, b *broker) int { return a.nextScan.Compare(b.nextScan) })
		return masters[0].nextScan, masters[len(masters)-1].nextScan
	}
	err := r.await("the scans to come close together", func() bool {
		first, last := due()
		return time.Until(first) > 0 && time.Until(first) < margin && last.Sub(first) <= r.h.Facts.CheckInterval*time.Duration(len(masters)-1)/time.Duration(len(masters))+margin
	})
	_, last := due()
	var thaws []func()
	for _, b := range masters {
		thaws = append(thaws, r.pauseServer(b.server))
	}
	r.waiting(func() { time.Sleep(time.Until(last) + margin) })
	all(thaws)()
	return errors.Join(err, r.await("a scan", func() bool {
		first, _ := due()
		return first.After(last)
	}))
}

// awaitScanPhase returns when the next scan is the plan's phase away.
func (r *run) awaitScanPhase() error {
	b, phase := r.masters()[0], r.plan.Timing.ScanPhase%r.h.Facts.CheckInterval
	if phase == 0 {
		phase = r.h.Facts.CheckInterval - 2*pollEvery
	}
	for time.Until(b.nextScan) < phase {
		r.waiting(func() { time.Sleep(pollEvery / 2) })
	}
	wait := time.Until(b.nextScan) - phase
	r.waiting(func() { time.Sleep(wait) })
	return nil
}

// awaitSlot has a run with timers begin with a slot of the wheel, as one in the simulator does. The scan's phase gives way.
func (r *run) awaitSlot() error {
	if slot := r.spec.Broker.TimerPrecisionMs.Duration(); r.spec.Uses.Timers {
		r.waiting(func() { time.Sleep(slot - time.Duration(time.Now().UnixNano())%slot) })
	}
	return nil
}

func (r *run) sinceZero(t time.Time) time.Duration { return t.Sub(r.zero) }
