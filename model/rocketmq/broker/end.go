package broker

import (
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
)

// EndRequest is the second phase. It is one-way, so its sender never learns its fate.
type EndRequest struct {
	Group       history.Name
	LogOffset   int64
	QueueOffset int
	Verdict     history.Outcome
	FromCheck   bool

	Sender world.Origin
	Event  history.Seq
}

// Serve makes the request a remoting.Notice.
func (request *EndRequest) Serve(c *Channel) { c.End(*request) }

// End is EndTransactionProcessor. It never looks at the ops, so a second commit
// delivers again, and so does one after a rollback or a discard.
func (c *Channel) End(request EndRequest) {
	b := c.broker
	failpoint := world.EndExpires
	if request.FromCheck {
		failpoint = world.AnswerExpires
	}
	if b.node.World.Fires(failpoint, request.Sender) {
		b.loseEnd(request, history.EndExpired)
		return
	}
	if request.Verdict == history.Unknown {
		return
	}
	if b.master == nil {
		b.loseEnd(request, history.EndAtSlave)
		return
	}
	half := b.store.At(request.LogOffset)
	switch {
	case half == nil || half.Queue != b.system.half && half.Target != b.system.half:
		b.loseEnd(request, history.EndNoHalf)
	case !request.FromCheck && b.tooLate(half):
		b.loseEnd(request, history.EndTooLate)
	case half.Producer != request.Group || half.QueueOffset != request.QueueOffset:
		b.loseEnd(request, history.EndNoHalf)
	case half.Queue != b.system.half:
		b.endDelayed(half, request)
	case request.Verdict == history.Commit && b.master.refuses():
		b.loseEnd(request, history.EndTooFew)
	case request.Verdict == history.Commit:
		b.commit(half, request.Event)
	default:
		b.node.Record(history.Event{Kind: history.RolledBack, Key: half.Key, Cause: request.Event}.WithCopy(half.Seq))
		b.ops.settle(half)
	}
}

// commit appends the real message, waits for it as a send does, and only then
// settles the half, even if that wait failed. A crash or a scan in between
// finds the half open, to be checked and delivered again.
func (b *Broker) commit(half *store.Record, end history.Seq) {
	e := history.Event{Kind: history.Committed, Topic: half.Target.Topic, Cause: end}.WithCopy(half.Seq)
	switch stored := b.appendCommitted(half, e); {
	case stored == nil:
	case b.master.safe(stored):
		b.ops.settle(half)
	default:
		b.master.await(stored, func(app.SendStatus) { b.ops.settle(half) })
	}
}

// appendCommitted makes another half, with no real topic at all, of one whose timer has left it the half topic for that.
func (b *Broker) appendCommitted(half *store.Record, e history.Event) *store.Record {
	r := half.Copy(half.Target)
	if half.Target == b.system.half {
		r.Target, e.Kind, e.Topic, e.Group = store.QueueID{}, history.HalfStored, half.Topic, half.Producer
	}
	return b.store.Append(r, e)
}

// endDelayed ends a half that was parked, with no op. A commit appends it to what now
// passes for its real topic, the half topic. A delay level then parks it again.
func (b *Broker) endDelayed(parked *store.Record, request EndRequest) {
	switch {
	case request.Verdict != history.Commit:
	case parked.Queue.ID == history.TimerQueue:
		b.appendCommitted(parked, history.Event{Cause: request.Event}.WithCopy(parked.Seq))
	default:
		e := history.Event{Topic: parked.Topic, Cause: b.node.World.History.Events[parked.Seq].Cause}
		b.park(parked.Copy(parked.Target), int(parked.Queue.ID)+1, e)
	}
}

func (b *Broker) loseEnd(request EndRequest, reason string) {
	b.node.Record(history.Event{Kind: history.EndLost, Key: request.Sender.Key, Cause: request.Event}.WithText(b.node.Intern(reason)))
}

// tooLate is rejectCommitOrRollback: once a half's immunity is over, only the
// answer to a check may end it.
func (b *Broker) tooLate(half *store.Record) bool {
	text, immune := immunityOf(half)
	if !immune || text == "" || !b.profile.RefusesLateEnd {
		return false
	}
	seconds, _ := immunitySeconds(text)
	return b.node.Millis()-half.Born > max(seconds, b.Settings.TransactionTimeOut.Duration())
}

func immunityOf(half *store.Record) (text string, has bool) {
	for _, p := range half.Properties {
		if p.Name == app.ImmunityProperty {
			return p.Value, true
		}
	}
	return "", false
}

func immunitySeconds(text string) (time.Duration, bool) {
	const century = 100 * 365 * 24 * 60 * 60 // as good as forever, and no overflow
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || seconds == -1 {
		return 0, false
	}
	return time.Duration(min(max(seconds, -century), century)) * time.Second, true
}
