package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
)

// Sort is a sort of edit. One that passes is not always what was meant, so each is trusted only so far.
type Sort uint8

// The sorts, in the order that they are tried.
const (
	// Slip undoes what cannot be meant, if it makes a difference. Any other story of the bug is then beside the point.
	Slip Sort = iota
	// NarrowSchema has the schema tell values apart. The same holds for it.
	NarrowSchema
	// NotAtomic and Overreach undo the mistake behind a cause, and so show its line.
	NotAtomic
	Overreach
	// MissingLock and Unchecked add a safeguard, which may as well make up for a mistake elsewhere.
	MissingLock
	Unchecked
	// Boundary moves a limit, which may suit the workload by chance.
	Boundary
	// NoExit, Retry and Unknown have the code give up later, which by sheer repeating mends much.
	NoExit
	Retry
	Unknown
)

// Suspects picks the edits that are worth trying for a diagnosis, by sort and then with those on its lines first.
func Suspects(edits []*Edit, d *diagnosis.Diagnosis) []*Edit {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e *Edit) bool { return !e.suits(d) })
	rank := func(e *Edit) uint { return uint(slices.IndexFunc(d.Lines, e.Patch.Changes)) } // -1 comes last
	slices.SortStableFunc(edits, func(a, b *Edit) int { return cmp.Or(cmp.Compare(a.Sort, b.Sort), cmp.Compare(rank(a), rank(b))) })
	return edits
}

func (e *Edit) suits(d *diagnosis.Diagnosis) bool {
	if d.Setting != "" { // which may be a column
		return e.Sort == NarrowSchema && d.Cause.IsOfKeys()
	}
	switch e.Sort {
	case MissingLock, Unchecked:
		return d.Cause.IsVague() || slices.ContainsFunc(d.Lines, e.Patch.Changes) && e.isAdvised(d)
	case Boundary:
		return d.Cause.IsVague()
	case NoExit, Retry, Unknown:
		return e.Patch.Changes(d.Culprit()) && d.Cause != diagnosis.UnknownCause && e.isAdvised(d)
	default:
		return true
	}
}

// isAdvised keeps a safeguard from contradicting the remedy. A check that never answers ROLLBACK passes, and is no fence.
func (e *Edit) isAdvised(d *diagnosis.Diagnosis) bool {
	return strings.Contains(d.Remedy, map[Sort]string{MissingLock: "FOR UPDATE", Retry: "RETRY", Unknown: "UNKNOWN"}[e.Sort])
}

// Cause is that of a finding which the edit mends.
func (e *Edit) Cause(d *diagnosis.Diagnosis) diagnosis.Cause {
	switch {
	case e.Sort == Slip, e.Sort == Boundary:
		return diagnosis.LogicError
	case e.Sort == NarrowSchema && !d.Cause.IsOfKeys():
		return diagnosis.SchemaError
	case !d.Cause.IsVague(), e.Sort >= NoExit:
		return d.Cause
	case e.Sort == NotAtomic:
		return diagnosis.NotAtomic
	case e.Sort == MissingLock:
		return diagnosis.MissingLock
	default:
		return diagnosis.LogicError
	}
}
