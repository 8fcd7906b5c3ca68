package checker

import "github.com/rmqsim/rmqsim/model/history"

// Cause is the stable id of a diagnosis. It is safe in a file name.
type Cause string

// UnknownCause is the cause of a violation that fits no diagnosis.
const UnknownCause Cause = "unknown"

// Causes lists every cause.
func Causes() []Cause { return nil }

// Summary is a line that says what the cause is.
func (c Cause) Summary() string { return "" }

// Remedy says what to change.
func (c Cause) Remedy() string { return "" }

// Diagnosis explains a violation to a person.
type Diagnosis struct {
	Violation
	Story    string        // what went wrong: "order o-7 is committed and was never delivered to cg-ship"
	Why      string        // how it came about, in a sentence or two
	Evidence []history.Seq // the few events that prove it, in order
	Faults   []history.Seq // the Fault events that had a part, in order
	File     string        // with Line, the application's code at fault, if the history has notes
	Line     int
	Setting  string // the setting at fault, if one is
	Remedy   string
}

// Explain diagnoses v, which Judge found in h or in an equal history.
func Explain(_ *history.History, v Violation) Diagnosis { return Diagnosis{Violation: v} }

type inquiry struct{}
type rule struct{ cause Cause }

func (*inquiry) read(*history.History)           {}
func (*inquiry) diagnose(Violation) (rule, bool) { return rule{UnknownCause}, false }
