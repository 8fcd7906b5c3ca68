package page

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// finding is a result.Finding with its place.
type finding struct {
	*result.Finding
	In *result.Scenario
	// FailureFile and RunPage are the names of its files that are in the page's folder.
	FailureFile, RunPage string
	// Open says that it is told in full before the reader asks.
	Open bool

	// On a run's page, Seqs has the event of each step of the evidence, Order the key whose
	// story they belong to, and Picture porcupine's page if there is one.
	Seqs           []history.Seq
	Order, Picture string
}

// plainName needs no quotes in a shell. Every name that simrun gives is one.
var plainName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// Portable reports whether Command works in the page's folder, wherever that is by now.
func (f finding) Portable() bool {
	return plainName.MatchString(f.FailureFile) && strings.HasPrefix(f.Replay, result.ReplayPrefix)
}

// Command replays the finding.
func (f finding) Command() string {
	if f.Portable() {
		return result.ReplayPrefix + f.FailureFile
	}
	return f.Replay
}

// Codes is the line at fault and the others that take part.
func (f finding) Codes() []result.Source {
	if f.Where == "" {
		return nil
	}
	return append([]result.Source{{Where: f.Where, Code: f.Code}}, f.Others...)
}

// RaceBegins is the index of the first step that belongs to a side of a race, or -1.
func (f finding) RaceBegins() int {
	return slices.IndexFunc(f.Evidence, func(s result.Step) bool { return s.Side != 0 && len(f.Sides) == 2 })
}

// ByAnother reports whether a step on a side is not that of the process which heads the column,
// as with a fault of MySQL or the statement of a remote call.
func (f finding) ByAnother(s result.Step) bool {
	return !strings.HasSuffix(f.Sides[min(max(s.Side, 1), 2)-1], " "+s.Actor)
}

func failureName(f *result.Finding) string { return filepath.Base(f.File) }
