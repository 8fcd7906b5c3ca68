package faults

import "github.com/rmqsim/rmqsim/model/history"

// The bugs that matter need two or three faults to meet on one order: a slow
// local transaction and then a lost commit, say. Faults at random times rarely do
// that. So the search follows an order through the stages of the protocol, and at
// each may aim one fault at one of its steps.

// side is who a fault is aimed at.
type side uint8

const (
	producers side = iota // a service that sends
	consumers             // a service that consumes
	workers               // a service that has jobs
	theBroker
	theDatabase
	anyone // whoever takes the step
)

// aim is a kind of fault, and the steps at which it bites.
type aim struct {
	do    Kind
	on    side
	steps []step
}

// step is an event, and how many of them one order usually has.
type step struct {
	event history.Kind
	times int
}

func at(events ...history.Kind) []step {
	steps := make([]step, len(events))
	for i, event := range events {
		steps[i] = step{event, 1}
	}
	return steps
}

// work is the steps between the effects of application code that begins with first.
func work(first history.Kind) []step {
	return []step{{first, 1}, {first, 1}, {history.SQL, 4}, {history.SQL, 2}, {history.Redis, 2}, {history.CallDone, 2}}
}

var (
	sending    = at(history.HalfSent, history.Sent, history.SendAcked)
	storing    = at(history.HalfStored, history.Stored, history.Delayed)
	deciding   = at(history.LocalCommit, history.LocalCommit, history.LocalAnswer, history.LocalRollback, history.DBCommit)
	checking   = at(history.Check, history.CheckAnswer)
	scanning   = at(history.HalfCopied, history.CheckSent)
	sparing    = at(history.Immune)
	beginning  = at(history.LocalBegin)
	releasing  = at(history.Committed, history.Visible, history.Released, history.Released)
	finishing  = at(history.DBCommit, history.Effect, history.ConsumeAnswer)
	producing  = append(work(history.LocalBegin), step{history.Request, 1})
	consuming  = work(history.Consumed)
	committing = []step{{history.SQL, 3}}
	requested  = at(history.Request)
	failing    = at(history.SendBack)
)

// jobAims is for the changes that a job makes, whenever it has some to make.
var (
	changing = []step{{history.SQL, 4}, {history.DBCommit, 2}, {history.Redis, 2}, {history.CallDone, 2}}
	jobAims  = []aim{
		{Kill, workers, changing}, {Pause, workers, changing}, {SlowSQL, workers, changing},
		{SQLError, workers, changing}, {LockTimeout, workers, changing}, {AmbiguousCommit, workers, changing}, {BrokerBusy, workers, changing},
		{RedisError, workers, changing}, {RedisTimeout, workers, changing}, {CallError, workers, changing}, {CallTimeout, workers, changing},
	}
)

// stages is the life of an order. An aim that stands twice is twice as likely.
var stages = [...][]aim{
	{ // the send goes wrong, and may leave an orphan or a repeat
		{LoseSendReply, anyone, requested}, {LoseSendReply, anyone, storing}, {BrokerBusy, anyone, requested},
		{Kill, producers, sending}, {Kill, theBroker, storing}, {PowerLoss, theBroker, storing},
		{Partition, producers, sending}, {Reset, producers, storing}, {NetworkDelay, producers, sending},
		{Pause, theBroker, storing}, {SlowDisk, theBroker, requested}, {ClockSkew, producers, requested},
	},
	{ // the local transaction fails
		{SQLError, producers, producing}, {LockTimeout, producers, producing}, {Kill, producers, producing}, {Kill, theDatabase, producing},
		{RedisError, producers, producing}, {RedisTimeout, producers, producing},
		{CallError, producers, producing}, {CallTimeout, producers, producing},
	},
	{ // or is slow to happen, or to be seen
		{SlowSQL, producers, beginning}, {SlowSQL, producers, beginning}, {SlowSQL, producers, producing},
		{SlowSQL, producers, producing}, {SlowSQL, producers, committing}, {Pause, producers, beginning}, {Partition, producers, producing},
		{Pause, theDatabase, producing},
		{ReplicaLag, theDatabase, requested}, {ReplicaLag, theDatabase, requested}, {ReplicaLag, theDatabase, requested},
	},
	{ // the broker is left in doubt
		{LoseEnd, anyone, at(history.EndSent)}, {LoseEnd, anyone, at(history.EndSent)}, {LoseEnd, anyone, at(history.EndSent)},
		{AnswerUnknown, producers, at(history.LocalCommit, history.LocalBegin)},
		{AmbiguousCommit, producers, at(history.LocalBegin, history.Request)},
		{Kill, producers, deciding}, {Kill, producers, deciding}, {Restart, producers, deciding},
		{PowerLoss, producers, deciding}, {Pause, producers, deciding}, {Partition, producers, deciding},
		{Reset, producers, at(history.EndSent)}, {Kill, theDatabase, deciding},
		{Kill, theBroker, at(history.EndSent)}, {PowerLoss, theBroker, deciding},
	},
	{ // the check goes wrong
		{SQLError, producers, at(history.Check)}, {SQLError, producers, at(history.Check)}, {SlowSQL, producers, at(history.Check)},
		{LockTimeout, producers, at(history.Check)}, {RedisError, producers, at(history.Check)}, {CallError, producers, at(history.Check)},
		{AmbiguousCommit, producers, at(history.Check)}, {AnswerUnknown, producers, at(history.Check)},
		{LoseCheck, anyone, at(history.CheckSent)}, {LoseAnswer, anyone, checking}, {Unregistered, producers, scanning},
		{Kill, producers, checking}, {Restart, theDatabase, scanning},
		{Pause, theBroker, scanning}, {Kill, theBroker, scanning}, {Restart, theBroker, scanning},
		{Pause, theBroker, sparing}, {Pause, theBroker, sparing}, {Pause, theBroker, sparing}, {Pause, theBroker, sparing},
		{Kill, theBroker, sparing},
	},
	{ // the broker falters as it delivers
		{Kill, theBroker, releasing}, {Kill, theBroker, releasing}, {Restart, theBroker, releasing},
		{PowerLoss, theBroker, releasing}, {PowerLoss, theBroker, at(history.ConsumeAnswer)},
		{ClockSkew, theBroker, storing}, {Reset, consumers, at(history.Visible, history.Consumed)},
		{Restart, consumers, at(history.Visible)},
	},
	{ // the consumer is slow, or dies
		{Kill, consumers, consuming}, {Kill, consumers, consuming}, {Kill, consumers, finishing}, {Restart, consumers, consuming},
		{PowerLoss, consumers, consuming}, {Pause, consumers, consuming}, {Partition, consumers, consuming},
		{SlowSQL, consumers, consuming}, {SlowSQL, consumers, consuming},
	},
	{ // or fails
		{SQLError, consumers, consuming}, {SQLError, consumers, at(history.Consumed)}, {LockTimeout, consumers, consuming},
		{AmbiguousCommit, consumers, at(history.Consumed)}, {Kill, theDatabase, at(history.Consumed)},
		{RedisError, consumers, consuming}, {RedisTimeout, consumers, consuming},
		{CallError, consumers, consuming}, {CallTimeout, consumers, consuming},
	},
	{ // and cannot hand the message back
		{LoseSendBack, anyone, failing}, {BrokerBusy, anyone, failing}, {Kill, consumers, failing}, {Kill, theBroker, failing},
	},
}
