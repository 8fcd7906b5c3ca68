package memo

// This file makes a runner an app.Thread and an app.Truth. An action may be taken in later
// runs and on other threads, so it holds copies of its arguments, and reaches the world through its call.

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

func (u *runner) Locate(app.Locator) {}

func (u *runner) Print(line string) { u.tell(len(line), func(c *call) { c.thread.Print(line) }) }

func (u *runner) count(name string, n int) { u.tell(len(name), func(c *call) { c.count(name, n) }) }

func (u *runner) Sleep(d time.Duration) error {
	_, err := u.do(0, func(c *call) (answer, error) { return nothing{}, c.thread.Sleep(d) })
	return err
}

func (u *runner) Chance(percent int) bool {
	a, _ := u.do(0, func(c *call) (answer, error) { return flag(c.thread.Chance(percent)), nil })
	return bool(a.(flag))
}

// session is the one that its call has opened after so many others.
type session struct {
	*runner
	index int
}

func (u *runner) Open(server app.Server) app.Session {
	u.tell(0, func(c *call) { c.sessions = append(c.sessions, c.thread.Open(server)) })
	u.sessions++
	return session{u, u.sessions - 1}
}

func (s session) Release() {
	index := s.index
	s.tell(0, func(c *call) { c.sessions[index].Release() })
}

func (s session) Exec(sql string, given []mysql.Value) (*mysql.Result, error) {
	index, args := s.index, slices.Clone(given)
	return asResult(s.do(len(sql)+sizeOf(args), func(c *call) (answer, error) { return asRows(c.sessions[index].Exec(sql, args)) }))
}

func (u *runner) Query(sql string, given []mysql.Value) (*mysql.Result, error) {
	args := slices.Clone(given)
	return asResult(u.do(len(sql)+sizeOf(args), func(c *call) (answer, error) { return asRows(c.truth.Query(sql, args)) }))
}

func asRows(r *mysql.Result, err error) (answer, error)   { return (*rows)(r), err }
func asResult(a answer, err error) (*mysql.Result, error) { return (*mysql.Result)(a.(*rows)), err }

func (u *runner) Effect(name, key string, tx app.Session) {
	s, within := tx.(session)
	index := s.index
	u.tell(len(name)+len(key), func(c *call) {
		if within {
			c.thread.Effect(name, key, c.sessions[index])
		} else {
			c.thread.Effect(name, key, nil)
		}
	})
}

func (u *runner) Redis(command redis.Command) (redis.Reply, error) {
	if u.told == len(u.call.heard) { // the application may have reconnected
		u.call.redis = *command.Conn
	}
	name, args := command.Name, slices.Clone(command.Args)
	a, err := u.do(len(strings.Join(args, "")), func(c *call) (answer, error) {
		got, err := c.source().Redis(redis.Command{Name: name, Args: args, Conn: &c.redis})
		return replyKind.Place(&c.memo.stock, reply{got, c.redis}), err
	})
	*command.Conn = a.(*reply).conn
	return a.(*reply).Reply, err
}

// send proposes a step that sends a copy of m. The further messages of a batch last only for their run.
func (u *runner) send(m *app.Message, send func(*call, *app.Message) (app.SendResult, error)) (answer, error) {
	sent := *m
	return u.propose(proposal{text: (*message)(m).size(), once: m.Options != nil && len(m.Options.Rest) > 0, step: &step{do: func(c *call) (answer, error) {
		got, err := send(c, messageKind.Place(&c.memo.stock, sent))
		return receiptKind.Place(&c.memo.stock, receipt(got)), err
	}}})
}

func (u *runner) Send(producer int, m *app.Message) (app.SendResult, error) {
	a, err := u.send(m, func(c *call, m *app.Message) (app.SendResult, error) { return c.thread.Send(producer, m) })
	return app.SendResult(*a.(*receipt)), err
}

func (u *runner) SendInTransaction(producer int, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (app.SendResult, error) {
	a, err := u.send(m, func(c *call, m *app.Message) (app.SendResult, error) {
		return c.thread.SendInTransaction(producer, m, c.executing)
	})
	if half, stored := a.(*message); stored {
		a, err = u.propose(proposal{step: &step{returns: new(verdict(execute((*app.Message)(half))))}})
	}
	return app.SendResult(*a.(*receipt)), err
}

func (u *runner) Now() (now time.Duration) {
	_ = u.once(func(c *call) error {
		now = c.source().Now()
		return nil
	})
	return now
}

func (u *runner) Discarded() (halves []*app.Message, err error) {
	err = u.once(func(c *call) (err error) {
		halves, err = c.thread.Discarded()
		return err
	})
	return halves, err
}

func (u *runner) Resume(m *app.Message) error {
	return u.once(func(c *call) error { return c.thread.Resume(m) })
}

func (u *runner) Call(p app.Procedure) error {
	return u.once(func(c *call) error { return c.thread.Call(p) })
}

func (u *runner) RedisAtomic(p app.Procedure) error {
	return u.once(func(c *call) error { return c.thread.RedisAtomic(p) })
}
