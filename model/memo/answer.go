package memo

import (
	"slices"
	"unsafe"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// answer is what the world tells the application.
type answer interface {
	// matches compares all that an app.Pure may go by.
	matches(kept answer) bool
	// kept returns a copy that outlasts the run.
	kept() answer
	// size is about how many bytes that takes.
	size() int
}

// What a run takes from the stock.
var (
	messageKind = reuse.NewKind[app.Message]()
	receiptKind = reuse.NewKind[receipt]()
	replyKind   = reuse.NewKind[reply]()
)

type nothing struct{}

func (nothing) matches(answer) bool { return true }
func (nothing) kept() answer        { return nothing{} }
func (nothing) size() int           { return 0 }

type flag bool

func (f flag) matches(kept answer) bool { return f == kept }
func (f flag) kept() answer             { return f }
func (flag) size() int                  { return 0 }

// rows is valid only until the next statement.
type rows mysql.Result

func (r *rows) matches(kept answer) bool {
	k := kept.(*rows)
	return r.Affected == k.Affected && slices.Equal(r.Columns, k.Columns) && slices.EqualFunc(r.Rows, k.Rows, slices.Equal)
}

func (r *rows) kept() answer {
	k := &rows{Affected: r.Affected, Columns: slices.Clone(r.Columns)}
	for _, row := range r.Rows {
		k.Rows = append(k.Rows, slices.Clone(row))
	}
	return k
}

func (r *rows) size() int {
	size := int(unsafe.Sizeof(*r))
	for _, row := range r.Rows {
		size += sizeOf(row)
	}
	return size
}

func sizeOf(values []mysql.Value) (size int) {
	for _, v := range values {
		if size += int(unsafe.Sizeof(v)); v.Kind() == mysql.KindText {
			size += len(v.Text())
		}
	}
	return size
}

// message is one that a listener is given.
type message app.Message

func (m *message) matches(kept answer) bool {
	k, is := kept.(*message) // a half that is not stored gets no listener
	return is && m.Key == k.Key && m.Topic == k.Topic && m.Tag == k.Tag && m.Body == k.Body &&
		m.CheckTimes == k.CheckTimes && m.ReconsumeTimes == k.ReconsumeTimes && slices.Equal(m.Properties, k.Properties)
}

func (m *message) kept() answer {
	k := *m
	k.Properties = slices.Clone(m.Properties)
	return &k
}

func (m *message) size() int {
	size := int(unsafe.Sizeof(*m)) + len(m.Key) + len(m.Tag) + len(m.Body)
	for _, p := range m.Properties {
		size += len(p.Name) + len(p.Value)
	}
	return size
}

// receipt is what a send returns.
type receipt app.SendResult

func (r *receipt) matches(kept answer) bool {
	k, is := kept.(*receipt)
	return is && r.Status == k.Status && r.State == k.State
}

func (r *receipt) kept() answer { return new(*r) }
func (r *receipt) size() int    { return int(unsafe.Sizeof(*r)) }

// reply is that of Redis, and the connection as the command has left it.
type reply struct {
	redis.Reply
	conn redis.Conn
}

func (r *reply) matches(kept answer) bool {
	k := kept.(*reply)
	return r.conn.Queues() == k.conn.Queues() && sameReply(r.Reply, k.Reply)
}

func sameReply(a, b redis.Reply) bool {
	return a.Type == b.Type && a.Int == b.Int && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameReply)
}

func (r *reply) kept() answer { return new(*r) }
func (r *reply) size() int    { return replySize(r.Reply) }

func replySize(r redis.Reply) int {
	size := int(unsafe.Sizeof(r)) + len(r.Text)
	for _, item := range r.Items {
		size += replySize(item)
	}
	return size
}
