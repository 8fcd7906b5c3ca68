package memo

import (
	"slices"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// answer is what the world tells the application.
type answer interface {
	// matches compares all that an app.Memoizable may go by.
	matches(kept answer) bool
	// keptBy returns a copy of that much, which outlasts the run.
	keptBy(*Application) answer
}

// What a run takes from the stock.
var (
	messageKind = reuse.NewKind[app.Message]()
	receiptKind = reuse.NewKind[receipt]()
	replyKind   = reuse.NewKind[reply]()
)

type nothing struct{}

func (nothing) matches(answer) bool        { return true }
func (nothing) keptBy(*Application) answer { return nothing{} }

type flag bool

func (f flag) matches(kept answer) bool   { return f == kept }
func (f flag) keptBy(*Application) answer { return f }

// rows is valid only until the next statement.
type rows mysql.Result

func (r *rows) matches(kept answer) bool {
	k := kept.(*rows)
	return r.Affected == k.Affected && slices.Equal(r.Columns, k.Columns) && slices.EqualFunc(r.Rows, k.Rows, slices.Equal)
}

func (r *rows) keptBy(a *Application) answer {
	return keepOne(a, rows{Affected: r.Affected, Columns: keepEach(a, r.Columns, a.keepText), Rows: keepEach(a, r.Rows, a.keepValues)})
}

// message is one that a listener is given.
type message app.Message

func (m *message) matches(kept answer) bool {
	k, is := kept.(*message) // a half that is not stored gets no listener
	return is && m.Key == k.Key && m.Topic == k.Topic && m.Tag == k.Tag && m.Body == k.Body &&
		m.CheckTimes == k.CheckTimes && m.ReconsumeTimes == k.ReconsumeTimes && slices.Equal(m.Properties, k.Properties)
}

func (m *message) keptBy(a *Application) answer {
	return keepOne(a, message(a.keepMessage(app.Message(*m))))
}

// receipt is what a send returns.
type receipt app.SendResult

func (r *receipt) matches(kept answer) bool {
	k, is := kept.(*receipt)
	return is && r.Status == k.Status && r.State == k.State
}

func (r *receipt) keptBy(a *Application) answer {
	return keepOne(a, receipt{Status: r.Status, State: r.State})
}

// reply is that of Redis, and the connection as the command has left it.
type reply struct {
	redis.Reply
	conn   redis.Conn
	queues bool // all that the application can see of that
}

func (r *reply) matches(kept answer) bool {
	k := kept.(*reply)
	return r.queues == k.queues && sameReply(r.Reply, k.Reply)
}

func sameReply(a, b redis.Reply) bool {
	return a.Type == b.Type && a.Int == b.Int && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameReply)
}

func (r *reply) keptBy(a *Application) answer {
	return keepOne(a, reply{Reply: a.keepReply(r.Reply), queues: r.queues})
}
