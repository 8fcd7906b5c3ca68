package draw

import (
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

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
	do    faults.Kind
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
		{faults.Kill, workers, changing}, {faults.Pause, workers, changing}, {faults.SlowSQL, workers, changing},
		{faults.SQLError, workers, changing}, {faults.LockTimeout, workers, changing}, {faults.AmbiguousCommit, workers, changing}, {faults.BrokerBusy, workers, changing},
		{faults.RedisError, workers, changing}, {faults.RedisTimeout, workers, changing}, {faults.CallError, workers, changing}, {faults.CallTimeout, workers, changing},
	}
)

// stages is the life of an order. An aim that stands twice is twice as likely.
var stages = [...][]aim{
	{ // the send goes wrong, and may leave an orphan or a repeat
		{faults.LoseSendReply, anyone, requested}, {faults.LoseSendReply, anyone, storing}, {faults.BrokerBusy, anyone, requested},
		{faults.Kill, producers, sending}, {faults.Kill, theBroker, storing}, {faults.PowerLoss, theBroker, storing},
		{faults.Partition, producers, sending}, {faults.Reset, producers, storing}, {faults.NetworkDelay, producers, sending},
		{faults.Pause, theBroker, storing}, {faults.SlowDisk, theBroker, requested}, {faults.ClockSkew, producers, requested},
	},
	{ // the local transaction fails
		{faults.SQLError, producers, producing}, {faults.LockTimeout, producers, producing}, {faults.Kill, producers, producing}, {faults.Kill, theDatabase, producing},
		{faults.RedisError, producers, producing}, {faults.RedisTimeout, producers, producing},
		{faults.CallError, producers, producing}, {faults.CallTimeout, producers, producing},
	},
	{ // or is slow to happen, or to be seen
		{faults.SlowSQL, producers, beginning}, {faults.SlowSQL, producers, beginning}, {faults.SlowSQL, producers, producing},
		{faults.SlowSQL, producers, producing}, {faults.SlowSQL, producers, committing}, {faults.Pause, producers, beginning}, {faults.Partition, producers, producing},
		{faults.Pause, theDatabase, producing},
		{faults.ReplicaLag, theDatabase, requested}, {faults.ReplicaLag, theDatabase, requested}, {faults.ReplicaLag, theDatabase, requested},
	},
	{ // the broker is left in doubt
		{faults.LoseEnd, anyone, at(history.EndSent)}, {faults.LoseEnd, anyone, at(history.EndSent)}, {faults.LoseEnd, anyone, at(history.EndSent)},
		{faults.AnswerUnknown, producers, at(history.LocalCommit, history.LocalBegin)},
		{faults.AmbiguousCommit, producers, at(history.LocalBegin, history.Request)},
		{faults.Kill, producers, deciding}, {faults.Kill, producers, deciding}, {faults.Restart, producers, deciding},
		{faults.PowerLoss, producers, deciding}, {faults.Pause, producers, deciding}, {faults.Partition, producers, deciding},
		{faults.Reset, producers, at(history.EndSent)}, {faults.Kill, theDatabase, deciding},
		{faults.Kill, theBroker, at(history.EndSent)}, {faults.PowerLoss, theBroker, deciding},
	},
	{ // the check goes wrong
		{faults.SQLError, producers, at(history.Check)}, {faults.SQLError, producers, at(history.Check)}, {faults.SlowSQL, producers, at(history.Check)},
		{faults.LockTimeout, producers, at(history.Check)}, {faults.RedisError, producers, at(history.Check)}, {faults.CallError, producers, at(history.Check)},
		{faults.AmbiguousCommit, producers, at(history.Check)}, {faults.AnswerUnknown, producers, at(history.Check)},
		{faults.LoseCheck, anyone, at(history.CheckSent)}, {faults.LoseAnswer, anyone, checking}, {faults.Unregistered, producers, scanning},
		{faults.Kill, producers, checking}, {faults.Restart, theDatabase, scanning},
		{faults.Pause, theBroker, scanning}, {faults.Kill, theBroker, scanning}, {faults.Restart, theBroker, scanning},
		{faults.Pause, theBroker, sparing}, {faults.Pause, theBroker, sparing}, {faults.Pause, theBroker, sparing}, {faults.Pause, theBroker, sparing},
		{faults.Kill, theBroker, sparing},
	},
	{ // the broker falters as it delivers
		{faults.Kill, theBroker, releasing}, {faults.Kill, theBroker, releasing}, {faults.Restart, theBroker, releasing},
		{faults.PowerLoss, theBroker, releasing}, {faults.PowerLoss, theBroker, at(history.ConsumeAnswer)},
		{faults.ClockSkew, theBroker, storing}, {faults.Reset, consumers, at(history.Visible, history.Consumed)},
		{faults.Restart, consumers, at(history.Visible)},
	},
	{ // the consumer is slow, or dies
		{faults.Kill, consumers, consuming}, {faults.Kill, consumers, consuming}, {faults.Kill, consumers, finishing}, {faults.Restart, consumers, consuming},
		{faults.PowerLoss, consumers, consuming}, {faults.Pause, consumers, consuming}, {faults.Partition, consumers, consuming},
		{faults.SlowSQL, consumers, consuming}, {faults.SlowSQL, consumers, consuming},
	},
	{ // or fails
		{faults.SQLError, consumers, consuming}, {faults.SQLError, consumers, at(history.Consumed)}, {faults.LockTimeout, consumers, consuming},
		{faults.AmbiguousCommit, consumers, at(history.Consumed)}, {faults.Kill, theDatabase, at(history.Consumed)},
		{faults.RedisError, consumers, consuming}, {faults.RedisTimeout, consumers, consuming},
		{faults.CallError, consumers, consuming}, {faults.CallTimeout, consumers, consuming},
	},
	{ // and cannot hand the message back
		{faults.LoseSendBack, anyone, failing}, {faults.BrokerBusy, anyone, failing}, {faults.Kill, consumers, failing}, {faults.Kill, theBroker, failing},
	},
}
