package broker

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

const (
	holdSweep    = 5 * time.Second
	maxPullCount = 32
	maxPullBytes = 256 << 10
	// maxPullEntries is how many entries one pull looks at for a matching tag.
	maxPullEntries = 800
)

// PullRequest asks for the records of a queue from Offset on.
type PullRequest struct {
	Group  history.Name
	Queue  store.QueueID
	Offset int
	Count  int
	Commit int // the group's offset, if above zero
	Hold   time.Duration
}

// PullResult is the records that matched, and where to pull next.
type PullResult struct {
	Records []*store.Record
	Next    int
	// Moved says that the offset lay outside the queue, and Next is its correction.
	Moved bool
}

// holdTable is PullRequestHoldService: the pulls that wait at the end of a queue.
type holdTable struct {
	held []heldPull
}

type heldPull struct {
	PullRequest
	subscription *Subscription
	expires      time.Duration
	reply        remoting.Reply[PullResult]
}

func (b *Broker) startHolds() {
	sweep := holdSweep
	if !b.Settings.LongPollingEnable {
		sweep = b.Settings.ShortPollingTimeMills.Duration()
	}
	b.node.Every(sweep, sweep, func() {
		b.answerPulls(func(p *heldPull) bool {
			return p.expires <= b.node.Awake() || !b.Settings.LongPollingEnable
		})
	})
}

// Pull is PullMessageProcessor.
func (c *Channel) Pull(request PullRequest, reply remoting.Reply[PullResult]) {
	b := c.broker
	if b.master == nil && b.profile.GuardsSlaveReads && !b.Settings.SlaveReadEnable {
		reply.Refuse(ErrBusy)
		return
	}
	subscription := b.group(request.Group).subscription(request.Queue.Topic)
	if subscription == nil {
		reply.Refuse(ErrNoSubscription)
		return
	}
	if request.Commit > 0 {
		c.CommitOffset(request.Group, request.Queue, request.Commit)
	}
	pull := heldPull{request, subscription, b.node.Awake() + request.Hold, reply}
	// A slave corrects no offset. It has the client ask again at once, which comes to the same as holding it.
	if end := len(b.readable(request.Queue)); request.Offset == end || request.Offset > end && b.master == nil {
		b.holds.held = append(b.holds.held, pull)
		return
	}
	reply.Answer(b.read(&pull))
}

// readable is the records of a queue that a client may have now.
func (b *Broker) readable(queue store.QueueID) []*store.Record {
	if b.master == nil {
		b.store.CatchUp()
	}
	return b.store.Queue(queue).Records
}

// answerHeld wakes the pulls that wait for r.
func (b *Broker) answerHeld(r *store.Record) {
	if b.Settings.LongPollingEnable {
		b.answerPulls(func(p *heldPull) bool { return p.Queue == r.Queue && p.subscription.Wants(r) })
	}
}

func (b *Broker) answerPulls(ready func(*heldPull) bool) {
	kept := 0
	for i := range b.holds.held {
		if p := &b.holds.held[i]; ready(p) {
			p.reply.Answer(b.read(p))
		} else if kept++; kept <= i {
			b.holds.held[kept-1] = *p
		}
	}
	b.holds.held = b.holds.held[:kept]
}

// read is DefaultMessageStore.getMessage. Records with other tags are passed over for good.
func (b *Broker) read(p *heldPull) PullResult {
	records := b.store.Queue(p.Queue).Records
	if p.Offset > len(records) && b.master == nil {
		return PullResult{Next: p.Offset}
	}
	if p.Offset > len(records) {
		return PullResult{Next: len(records), Moved: true}
	}
	end, count, bytes := p.Offset, 0, 0
	for end < min(len(records), p.Offset+maxPullEntries) && count < min(p.Count, maxPullCount) {
		if r := records[end]; p.subscription.Wants(r) {
			if bytes += int(r.Size); count > 0 && bytes > maxPullBytes {
				break
			}
			count++
		}
		end++
	}
	return PullResult{Records: p.subscription.Filter(records[p.Offset:end:end]), Next: end}
}
