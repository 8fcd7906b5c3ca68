package value

import "fmt"

// Error is an answer that a real server gives at run time, and that an
// application may catch.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("Error %d: %s", e.Code, e.Message) }

// Errorf returns the server error with the given number.
func Errorf(code int, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Mistake is SQL that is wrong, or outside the supported subset. It is the
// author's to fix, and never a simulated outcome.
type Mistake struct {
	Line  int // 1-based, within the SQL text
	Cause string
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.Cause) }

// Mistakef returns a Mistake in a statement as a whole.
func Mistakef(format string, args ...any) error {
	return &Mistake{Line: 1, Cause: fmt.Sprintf(format, args...)}
}
