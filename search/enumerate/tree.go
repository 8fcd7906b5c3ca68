// Package enumerate lists plans without chance. A tree's roots are runs with no fault and
// few requests. The children of a run each add one fault, at one of its steps.
package enumerate

import (
	"errors"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
)

// Run runs a plan. The history is valid until the next call.
type Run func(Path, *faults.Plan) (*history.History, error)

// Tree is the plans of one scenario.
type Tree struct {
	*aim.Rules
	Roots []Root
	// WaysLeft is how many ways through the application have no root, as there are too many.
	WaysLeft int
}

// Root is a run with no drawn fault.
type Root struct {
	Plan faults.Plan
	Role Role
	// Key is the order that it follows. The keys in helpers are only there so that it can go its way.
	Key     string
	helpers []string
	// A Race holds back the request that is due at due. Each of holds stalls one of its steps.
	due   time.Duration
	holds []faults.Fault
}

// Role is what a root is there for.
type Role uint8

// The roles.
const (
	Whole    Role = iota // the workload as it is, with jobs lingering; it has no children
	Order                // one order
	Crowded              // one order that needs many others, for single faults only
	Together             // one order whose requests come at once
	Pair                 // two orders, for single faults only
	Lagging              // one order, with a replica that is behind from the start
	Backlog              // orders that have waited for a consumer of batches, for single faults only
	Race                 // a request that is held back; its children let it come at each step of the others
)

// Expands reports whether a run so far below a root has children.
func (t *Tree) Expands(p Path) bool {
	switch t.Roots[p.root()].Role {
	case Whole:
		return false
	case Crowded, Pair, Backlog, Race:
		return p.Depth() == 0
	default:
		return p.Depth() < Deepest
	}
}

// IsRace reports whether a run has a request come in the middle of other work.
func (t *Tree) IsRace(p Path) bool { return t.Roots[p.root()].Role == Race && p.Depth() > 0 }

// Course is the same for runs whose children would be. The reader has just read the run.
// A fault that lasts may show only together with a later one, so it always counts.
func (t *Tree) Course(p Path, plan *faults.Plan, reader *aim.Reader) aim.Signature {
	course := reader.Course().With(uint64(p.root()))
	for _, f := range plan.Faults {
		if f.For > 0 || f.Restart > 0 {
			course = course.With(uint64(slices.IndexFunc(faults.Kinds, func(d faults.Description) bool { return d.Kind == f.Do }))).With(uint64(f.Length()))
		}
	}
	return course
}

// Family is the children of one run.
type Family struct {
	Plans []faults.Plan
	// Points is at how many steps they differ from it.
	Points int
	// Cut says that there are more than a path can name.
	Cut bool
}

// Children lists those of the run that the reader has just read.
func (t *Tree) Children(p Path, plan *faults.Plan, reader *aim.Reader) (family Family) {
	root := &t.Roots[p.root()]
	points, long := reader.Points(root.helpers), plan.IsLong()
	add := func(list []faults.Fault) {
		child := *plan
		if child.Faults = list; len(family.Plans) < mostChildren {
			family.Plans = append(family.Plans, child)
		} else {
			family.Cut = true
		}
	}
	if root.Role == Race && p.Depth() == 0 {
		family.Points = t.races(root, points, add)
		return family
	}
	for i := range points {
		fitting := append(t.Fitting(&points[i]), t.Persisting(&points[i])...)
		if root.Role != Order && root.Role != Lagging && aim.CanStall(points[i].Event) && t.Allows(faults.Stall) { // for the other request to overtake it
			fitting = append(fitting, points[i].Hold(t.Blip))
		}
		for _, f := range fitting {
			if !long || !f.Long {
				add(append(slices.Clip(plan.Faults), f))
			}
		}
		family.Points += min(len(fitting), 1)
	}
	return family
}

var errNoSuchPath = errors.New("the scenario has no enumerated run of that number: replay the failure file")

// Plan finds the plan of a path again, by running those above it.
func (t *Tree) Plan(p Path, run Run) (faults.Plan, error) {
	if p.root() >= len(t.Roots) {
		return faults.Plan{}, errNoSuchPath
	}
	var reader aim.Reader
	at, plan := RootPath(p.root()), t.Roots[p.root()].Plan
	for level := range p.Depth() {
		h, err := run(at, &plan)
		if err != nil {
			return plan, err
		}
		reader.Read(h, &plan)
		children, index := t.Children(at, &plan, &reader).Plans, p.child(level)-1
		if index >= len(children) {
			return plan, errNoSuchPath
		}
		at, plan = at.Child(index), children[index]
	}
	return plan, nil
}
