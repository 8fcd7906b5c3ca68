package app

import (
	"errors"
	"fmt"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// Thread is one call into the application, and all that this call can do. Methods
// that return an error block, and the world goes on meanwhile. A Thread is not
// valid after the call that it was given to returns.
type Thread interface {
	// Now reads the machine's clock, which may be skewed.
	Now() time.Duration
	Sleep(d time.Duration) error
	Chance(percent int) bool
	Print(line string)

	// Open takes a connection from the pool. It connects at its first statement.
	Open(server Server) Session
	// Redis makes one round trip. An error reply is a redis.Error, and a redis.Unsupported is a mistake.
	// The arguments may be used again once it returns, unless they were queued.
	Redis(c redis.Command) (redis.Reply, error)
	// RedisAtomic makes one round trip, in which the server calls Application.RunAtomic
	// unless it is down.
	RedisAtomic(p Procedure) error
	// Call has a thread of a remote service call Application.RunRemote, and waits for
	// its error. That thread may outlive the caller.
	Call(p Procedure) error
	// Effect records an effect. If tx is not nil and is in a transaction, the
	// effect commits or rolls back with it.
	Effect(name, key string, tx Session)

	// Send sends a plain message with one of the service's producers, in the way that its Options say.
	Send(producer int, m *Message) (SendResult, error)
	// SendInTransaction sends a half, calls execute on this thread, and sends its
	// answer: history.Commit, Rollback or Unknown.
	SendInTransaction(producer int, m *Message, execute func(*Message) (history.Outcome, error)) (SendResult, error)
	// Discarded lists the halves that the broker gave up on, oldest first.
	Discarded() ([]*Message, error)
	// Resume has the broker check a discarded half again.
	Resume(m *Message) error

	// Locate tells the thread how to find the application's current line. It is
	// asked only in runs that are made to be explained.
	Locate(where Locator)
}

// Witness is a Thread that can be told which way the application's code goes, for its diagnosis.
type Witness interface {
	// Caught says that a failure was caught, so many helpers below the listener or job.
	Caught(depth int)
	// Branched says whether the condition of that number holds.
	Branched(depth, condition int, holds bool)
	// Built says that a string was put together from parts, as the name of a mark is.
	Built(text string)
	// Stored and Loaded say that a field of the process was set or read.
	Stored(field, value string)
	Loaded(field string)
}

// Locator knows where in its source an application is.
type Locator interface {
	Position() (file string, line int)
}

// Server is a database server.
type Server uint8

// The servers.
const (
	Primary Server = iota
	Replica
)

// Session is a database connection.
type Session interface {
	// Exec runs any statement, BEGIN and COMMIT too. Its result is valid until the
	// next Exec or Release. It fails with a *mysql.Error, a *mysql.Mistake,
	// ErrConnection or ErrKilled.
	Exec(sql string, args []mysql.Value) (*mysql.Result, error)
	// Release gives the connection back, and rolls back what it has left open.
	Release()
}

// Configurable is a Session that can stand in for a connection which the application keeps itself.
type Configurable interface {
	Session
	// Configure sets the variables as the next statement arrives. They outlast Release.
	Configure(mysql.Variables)
}

// ErrConnection says that the connection to MySQL broke. The statement may have
// been applied, an open transaction is rolled back, and the Session fails from
// then on: release it and open another.
var ErrConnection = errors.New("communications link failure")

// ErrRefused is an ErrConnection that came before there was a connection, so
// nothing was applied. JDBC has the same words for both.
var ErrRefused = fmt.Errorf("%w", ErrConnection)

// Message is a message as an application sends or sees it. One that it is handed
// is its own to keep.
type Message struct {
	Topic      string
	Key        string
	Tag        string
	Body       string
	DelayLevel int
	Properties []Property // the user's own, sorted by name; shared, so never changed
	// Options is nil for a synchronous send to the next queue in turn.
	Options *SendOptions

	// The rest is set by the client and the broker.
	TransactionID  string
	Born           time.Duration // on the producer's clock
	Stored         time.Duration // on the broker's clock
	CheckTimes     int
	ReconsumeTimes int
	Broker         string // the brokerName, in a delivery or a discarded half
	QueueID        int
	QueueOffset    int64
	LogOffset      int64
	// Context is set for the listener of an orderly consumer, or of one that takes batches.
	Context *ConsumeContext
}

// Property is a named text on a message.
type Property struct{ Name, Value string }

// ImmunityProperty holds the seconds for which a half is not checked.
const ImmunityProperty = "CHECK_IMMUNITY_TIME_IN_SECONDS"

// SendResult is what a send that did not fail returns.
type SendResult struct {
	Status        SendStatus
	State         history.Outcome // the listener's answer, for a transactional send
	TransactionID string
}

// SendStatus says how safely a message was stored.
type SendStatus string

// The statuses that one broker can give.
const (
	SendOK            SendStatus = "SEND_OK"
	FlushDiskTimeout  SendStatus = "FLUSH_DISK_TIMEOUT"
	FlushSlaveTimeout SendStatus = "FLUSH_SLAVE_TIMEOUT"
	SlaveNotAvailable SendStatus = "SLAVE_NOT_AVAILABLE"
)
