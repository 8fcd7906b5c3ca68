package script

import (
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// opaque is what the host's values have in common: they are true, they never
// change, and they are not keys.
type opaque struct{}

func (opaque) Freeze()               {}
func (opaque) Truth() starlark.Bool  { return true }
func (opaque) Hash() (uint32, error) { return 0, errors.New("this value cannot be a key") }

func noSuch(sort, owner, name string, known []string) error {
	return fmt.Errorf("%s has no %s %s%s", owner, sort, name, prose.Suggest(name, known))
}

func noSuchField(owner, name string, known []string) error {
	return noSuch("field", owner, name, known)
}

func milliseconds(d time.Duration) starlark.Value { return starlark.MakeInt64(d.Milliseconds()) }

// answer is COMMIT, ROLLBACK, UNKNOWN, ACK, RETRY or SUSPEND.
type answer struct {
	opaque
	outcome history.Outcome
	line    int // where the script wrote it, or 0
}

func (a *answer) String() string        { return a.outcome.String() }
func (a *answer) Type() string          { return "answer" }
func (a *answer) Hash() (uint32, error) { return uint32(a.outcome), nil }

func (a *answer) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("answers have no order")
	}
	return (a.outcome == other.(*answer).outcome) == (op == syntax.EQL), nil
}

// noMemory stands for memory where there is no process, so that any use of it is
// a mistake and not a read of an empty dict.
type noMemory struct{ opaque }

func (noMemory) String() string { return "memory" }
func (noMemory) Type() string {
	return "memory (which the top level and ground truth cannot use)"
}

// message is a script's msg.
type message struct {
	opaque
	*app.Message
	reader *application
	arg    starlark.Value // nil outside execute
	key    starlark.Value // kept, as most functions read it several times

	discarded bool // it came from mq.discarded, or from the discard topic
}

var messageFields = []string{
	"arg", "body", "born", "check_times", "key", "properties", "reconsume_times", "tag", "topic", "transaction_id",
}

func (m *message) String() string      { return fmt.Sprintf("msg(%q, %q)", m.Topic, m.Key) }
func (m *message) Type() string        { return "msg" }
func (m *message) AttrNames() []string { return messageFields }

func (m *message) Attr(name string) (starlark.Value, error) {
	switch name {
	case "key":
		return m.key, nil
	case "body":
		return starlark.String(m.Body), nil
	case "tag":
		return starlark.String(m.Tag), nil
	case "topic":
		return starlark.String(m.Topic), nil
	case "properties":
		return m.properties()
	case "transaction_id":
		return m.reader.identity(starlark.String(m.TransactionID))
	case "born":
		return m.reader.identity(milliseconds(m.Born))
	case "check_times":
		return starlark.MakeInt(m.CheckTimes), nil
	case "reconsume_times":
		return starlark.MakeInt(m.ReconsumeTimes), nil
	case "arg":
		if m.arg == nil {
			return nil, errors.New("msg.arg is there only in execute: it does not travel with the message")
		}
		return m.arg, nil
	}
	return nil, nil
}

func (m *message) properties() (starlark.Value, error) {
	dict := starlark.NewDict(len(m.Properties))
	for _, p := range m.Properties {
		if err := dict.SetKey(starlark.String(p.Name), starlark.String(p.Value)); err != nil {
			return nil, err
		}
	}
	dict.Freeze()
	return dict, nil
}

// sendResult is what mq.send and mq.send_in_transaction return.
type sendResult struct {
	opaque
	app.SendResult
	reader *application
}

func (r *sendResult) String() string      { return "send_result(" + string(r.Status) + ")" }
func (r *sendResult) Type() string        { return "send_result" }
func (r *sendResult) AttrNames() []string { return []string{"state", "status", "transaction_id"} }

func (r *sendResult) Attr(name string) (starlark.Value, error) {
	switch name {
	case "status":
		return starlark.String(r.Status), nil
	case "state":
		if state := environment[r.State.String()]; state != nil {
			return state, nil
		}
		return starlark.None, nil
	case "transaction_id":
		return r.reader.identity(starlark.String(r.TransactionID))
	}
	return nil, nil
}

// attempted is what attempt returns. It is true if the function did not fail.
type attempted struct {
	opaque
	value  starlark.Value
	failed *failure
}

func (a *attempted) Type() string         { return "attempt" }
func (a *attempted) Truth() starlark.Bool { return a.failed == nil }
func (a *attempted) AttrNames() []string  { return []string{"code", "error", "ok", "value"} }

// String leaves out the value, which may hold the attempt itself.
func (a *attempted) String() string {
	if a.failed != nil {
		return fmt.Sprintf("attempt(error = %q)", a.failed.Error())
	}
	return "attempt(ok)"
}

func (a *attempted) Attr(name string) (starlark.Value, error) {
	switch name {
	case "ok":
		return a.Truth(), nil
	case "value":
		return a.value, nil
	case "error":
		if a.failed == nil {
			return starlark.String(""), nil
		}
		return starlark.String(a.failed.Error()), nil
	case "code":
		return starlark.MakeInt(a.failed.code()), nil
	}
	return nil, nil
}
