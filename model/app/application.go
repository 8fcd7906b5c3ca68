package app

import (
	"fmt"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/sim"
)

// Application is the user's code. Each worker has its own and uses it for one
// run after another. Indexes refer to the slices of the Spec.
//
// Its methods, and those of Instance, return three sorts of error: ErrKilled, a
// *Mistake, which ends the whole command, and any other for an uncaught failure.
type Application interface {
	Procedures
	// Boot makes the memory of a new process. It takes no time.
	Boot(service int) Instance
	// Owed must go by truth alone, unless the application is a guest.
	Owed(truth Truth, service, consumer int, key string) (Due, error)
	// Effects calls count for each effect that the key should have, in a fixed order.
	Effects(truth Truth, service, consumer int, key string, count func(name string, n int)) error
	// Keys lists further keys to judge.
	Keys(truth Truth, service, consumer int) ([]string, error)
	// Invariant says whether the invariant holds, and if not, perhaps why.
	Invariant(truth Truth, invariant int) (holds bool, why string, err error)
}

// Covered is an Application that knows which of its statements have run.
type Covered interface {
	// Reached is set as they run. Its caller may clear it.
	Reached() []bool
	// Trace says whether to tell each Witness of branches.
	Trace(on bool)
}

// Memoizable is a Covered application whose calls may be repeated without it. Of a mysql.Result it reads
// only Columns, Rows and Affected. It reads neither where nor when a Message is stored, and gives each
// Redis command of a call the same Conn.
type Memoizable interface {
	Covered
	// IsPure reports whether a call goes by nothing but its service, its arguments, and what a Thread or the Truth answers.
	IsPure() bool
	// TakeIdentityRead reports whether it has read a TransactionID or Born, and forgets that.
	TakeIdentityRead() bool
}

// Reusing is an Application that gives the memory of one run to the next.
type Reusing interface {
	// Forget says that a run is over, and that no Instance or Message of it will be used again.
	Forget()
}

// Due says what a consumer should get for a key.
type Due struct {
	Outcome history.Outcome // Yes, No or Either
	// Tags, if not nil, has those of the messages that are due, where an order has several.
	Tags []string
}

// DueIf is the answer for an order that has one message.
func DueIf(owed bool) Due {
	if owed {
		return Due{Outcome: history.Yes}
	}
	return Due{Outcome: history.No}
}

// DueTags is the answer that lists tags.
func DueTags(tags []string) Due {
	if len(tags) == 0 {
		return Due{history.No, []string{}}
	}
	return Due{history.Yes, tags}
}

// Instance is the application inside one process, from its boot to its death.
// Calls overlap, each on its own Thread. In the simulation only one of them runs
// at any instant, and they take turns inside the methods of Thread and Session.
type Instance interface {
	Start(t Thread) error
	Request(t Thread, load int, key string) error
	// Check answers history.Commit, Rollback or Unknown.
	Check(t Thread, producer int, m *Message) (history.Outcome, error)
	// Consume answers history.Ack, Retry or Suspend, for m or for the batch in its Context.
	Consume(t Thread, consumer int, m *Message) (history.Outcome, error)
	Job(t Thread, job int) error
}

// Truth is the committed state, read in no time and free of faults and locks.
type Truth interface {
	Now() time.Duration
	// Query's result is valid until the next Query.
	Query(sql string, args []mysql.Value) (*mysql.Result, error)
	// Redis refuses a command that may write.
	Redis(c redis.Command) (redis.Reply, error)
}

// ErrKilled is what every call on a Thread returns once its process is dead. The
// application must unwind, and nothing may catch it.
var ErrKilled = sim.ErrKilled

// Mistake is an error in the application's own text, such as an unknown name or
// bad SQL. It is never a simulated failure.
type Mistake struct {
	File  string
	Line  int
	Cause string
	// Endless says that a call waited past a limit, which a retry loop does through a long enough outage.
	Endless bool
}

func (m *Mistake) Error() string { return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Cause) }
