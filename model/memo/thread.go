package memo

// This file makes a runner an app.Thread and an app.Truth. An action may be taken in later
// runs and on other threads, so it holds copies of its arguments, and reaches the world through its call.

import (
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

func (r *runner) Locate(app.Locator) {}

// text is an argument for the next step. If that is taken only now, it needs no copy.
func (r *runner) text(text string) string {
	if r.keeps() {
		return r.call.memo.keepText(text)
	}
	return text
}

func (r *runner) values(values []mysql.Value) []mysql.Value {
	if r.keeps() {
		return r.call.memo.keepValues(values)
	}
	return values
}

func (r *runner) Print(line string) {
	line = r.text(line)
	r.do(func(c *call) { c.thread.Print(line) })
}

func (r *runner) count(name string, n int) {
	name = r.text(name)
	r.do(func(c *call) { c.count(name, n) })
}

func (r *runner) Sleep(d time.Duration) error {
	return r.try(func(c *call) error { return c.thread.Sleep(d) })
}

func (r *runner) Chance(percent int) bool {
	a, _ := r.ask(func(c *call) (answer, error) { return flag(c.thread.Chance(percent)), nil })
	return bool(a.(flag))
}

// session is the one that its call has opened after so many others.
type session struct {
	*runner
	index int
}

func (r *runner) Open(server app.Server) app.Session {
	r.do(func(c *call) { c.sessions = append(c.sessions, c.thread.Open(server)) })
	r.sessions++
	return session{r, r.sessions - 1}
}

func (s session) Release() {
	index := s.index
	s.do(func(c *call) { c.sessions[index].Release() })
}

func (s session) Exec(sql string, args []mysql.Value) (*mysql.Result, error) {
	index, sql, args := s.index, s.text(sql), s.values(args)
	return asResult(s.ask(func(c *call) (answer, error) { return asRows(c.sessions[index].Exec(sql, args)) }))
}

func (r *runner) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	sql, args = r.text(sql), r.values(args)
	return asResult(r.ask(func(c *call) (answer, error) { return asRows(c.truth.Query(sql, args)) }))
}

func asRows(got *mysql.Result, err error) (answer, error) { return (*rows)(got), err }
func asResult(a answer, err error) (*mysql.Result, error) { return (*mysql.Result)(a.(*rows)), err }

func (r *runner) Effect(name, key string, tx app.Session) {
	s, within := tx.(session)
	index, name, key := s.index, r.text(name), r.text(key)
	r.do(func(c *call) {
		if within {
			c.thread.Effect(name, key, c.sessions[index])
		} else {
			c.thread.Effect(name, key, nil)
		}
	})
}

func (r *runner) Redis(command redis.Command) (redis.Reply, error) {
	if r.isCaughtUp() { // the application may have reconnected
		r.call.redis = *command.Conn
	}
	name, args := r.text(command.Name), command.Args
	if r.keeps() {
		args = keepEach(r.call.memo, args, r.text)
	}
	a, err := r.ask(func(c *call) (answer, error) {
		got, err := c.source().Redis(redis.Command{Name: name, Args: args, Conn: &c.redis})
		return replyKind.Place(&c.memo.stock, reply{got, c.redis, c.redis.Queues()}), err
	})
	*command.Conn = a.(*reply).conn
	return a.(*reply).Reply, err
}

// send takes a step that sends a copy of m, as the client writes to it.
func (r *runner) send(m *app.Message, send func(*call, *app.Message) (app.SendResult, error)) (answer, error) {
	sent := *m
	if m.Options != nil && len(m.Options.Rest) > 0 { // a batch is not worth its copies
		r.keeping = false
	} else if r.keeps() {
		sent = *keepOne(r.call.memo, r.call.memo.keepMessage(sent))
	}
	return r.ask(func(c *call) (answer, error) {
		got, err := send(c, messageKind.Place(&c.memo.stock, sent))
		return receiptKind.Place(&c.memo.stock, receipt(got)), err
	})
}

func (r *runner) Send(producer int, m *app.Message) (app.SendResult, error) {
	a, err := r.send(m, func(c *call, m *app.Message) (app.SendResult, error) { return c.thread.Send(producer, m) })
	return app.SendResult(*a.(*receipt)), err
}

func (r *runner) SendInTransaction(producer int, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (app.SendResult, error) {
	a, err := r.send(m, func(c *call, m *app.Message) (app.SendResult, error) {
		return c.thread.SendInTransaction(producer, m, c.executing)
	})
	if half, stored := a.(*message); stored {
		a, err = r.take(r.returning(verdict(execute((*app.Message)(half)))))
	}
	return app.SendResult(*a.(*receipt)), err
}

func (r *runner) Now() (now time.Duration) {
	_ = r.doOnce(func(c *call) error {
		now = c.source().Now()
		return nil
	})
	return now
}

func (r *runner) Discarded() (halves []*app.Message, err error) {
	err = r.doOnce(func(c *call) (err error) {
		halves, err = c.thread.Discarded()
		return err
	})
	return halves, err
}

func (r *runner) Resume(m *app.Message) error {
	return r.doOnce(func(c *call) error { return c.thread.Resume(m) })
}

func (r *runner) Call(p app.Procedure) error {
	return r.doOnce(func(c *call) error { return c.thread.Call(p) })
}

func (r *runner) RedisAtomic(p app.Procedure) error {
	return r.doOnce(func(c *call) error { return c.thread.RedisAtomic(p) })
}
