package enumerate

import (
	"slices"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
)

// surveyEvents is about how many events the survey of one order may take.
const surveyEvents = 50_000

// NewSource surveys an application, and returns a source of plans that aim at its steps.
func NewSource(rules *aim.Rules, run func(*faults.Plan) (*history.History, error)) *draw.Source {
	if rules.Policy.Mix == faults.None {
		return &draw.Source{Rules: rules}
	}
	anyPath := func(_ Path, plan *faults.Plan) (*history.History, error) { return run(plan) }
	whole, err := run(new(WholePlan(rules)))
	if err != nil {
		return &draw.Source{Rules: rules}
	}
	return &draw.Source{Rules: rules, Orders: NewTree(rules, whole, anyPath).Survey(anyPath)}
}

// Survey finds what seeds aim at: the steps of each order, with no fault and after any one.
func (t *Tree) Survey(run Run) (orders []draw.Order) {
	for i := range t.Roots {
		if role := t.Roots[i].Role; role == Order || role == Crowded {
			s := survey{Tree: t, root: &t.Roots[i], index: map[aim.Signature]int{}, run: run}
			if s.explore(RootPath(i)); len(s.targets) > 0 {
				orders = append(orders, draw.Order{Key: s.root.Key, Targets: s.targets})
			}
		}
	}
	return orders
}

type survey struct {
	*Tree
	root    *Root
	run     Run
	reader  aim.Reader
	targets []draw.Target
	index   map[aim.Signature]int // into targets
}

func (s *survey) explore(root Path) {
	h := s.visit(root, &s.root.Plan, nil)
	if h == nil {
		return
	}
	children := s.Children(root, &s.root.Plan, &s.reader).Plans
	stride := 1 + len(children)*len(h.Events)/surveyEvents
	for i := 0; i < len(children); i += stride {
		if child := &children[i]; !child.IsLong() {
			s.visit(root.Child(i), child, child.Faults[len(child.Faults)-1:])
		}
	}
}

// visit notes the steps of a run, and the fault that has led to them.
func (s *survey) visit(p Path, plan *faults.Plan, after []faults.Fault) *history.History {
	h, err := s.run(p, plan)
	if err != nil {
		return nil
	}
	s.reader.Read(h, plan)
	points := s.reader.Points(s.root.helpers)
	for i := range points {
		at, known := s.index[points[i].Signature]
		if known {
			if t := &s.targets[at]; len(t.After) > 0 && !slices.Contains(t.After, after[0]) {
				t.After = append(t.After, after...)
			}
		} else if fitting := slices.DeleteFunc(s.Fitting(&points[i]), func(f faults.Fault) bool { return f.Long }); len(fitting) > 0 {
			s.index[points[i].Signature] = len(s.targets)
			s.targets = append(s.targets, draw.Target{Faults: fitting, After: slices.Clone(after)})
		}
	}
	return h
}
