package enumerate

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
)

const (
	// surveyedRequests is how many of each load the run with no faults has.
	surveyedRequests = 1000
	// mostOrders is how many different ways through the application are followed.
	mostOrders = 6
	// mostHelpers bounds the earlier orders that one may need, such as to sell out.
	mostHelpers = 64
)

// NewTree finds the roots by running. A run that fails gives none, since the sweep meets its error too.
func NewTree(rules *aim.Rules, run Run) *Tree {
	b := builder{Tree: &Tree{Rules: rules}, run: run}
	whole := Root{Plan: WholePlan(rules)}
	b.Roots = append(b.Roots, whole)
	if rules.Policy.Mix == faults.None {
		return b.Tree
	}
	covered := map[aim.Signature]bool{}
	ways := b.stepsByKey(&whole.Plan)
	for range mostOrders {
		key := b.widest(ways, covered)
		if key == "" {
			break
		}
		b.addOrder(key, ways[key])
		for _, signature := range ways[key] {
			covered[signature] = true
		}
	}
	for _, order := range slices.Clone(b.Roots[1:]) {
		b.addTogether(order)
		b.addPair(order)
		b.addRaces(order)
	}
	b.Roots = b.Roots[:min(len(b.Roots), mostRoots)]
	return b.Tree
}

// WholePlan is that of the first root.
func WholePlan(rules *aim.Rules) faults.Plan {
	plan := draw.Faultless(rules, rules.Spec.Workload[0].Start)
	var cut bool
	for _, load := range rules.Spec.Workload {
		plan.Only, cut = append(plan.Only, load.Keys[:min(surveyedRequests, len(load.Keys))]...), cut || len(load.Keys) > surveyedRequests
	}
	if !cut {
		plan.Only = nil
	}
	return plan
}

type builder struct {
	*Tree
	run    Run
	reader aim.Reader
}

// read runs a plan and lists its steps.
func (b *builder) read(plan *faults.Plan) (*history.History, []aim.Step) {
	h, err := b.run(RootPath(0), plan)
	if err != nil {
		return nil, nil
	}
	return h, b.reader.Read(h, plan)
}

func (b *builder) stepsByKey(plan *faults.Plan) map[string][]aim.Signature {
	h, steps := b.read(plan)
	ways := map[string][]aim.Signature{}
	for _, step := range steps {
		if key := h.Text(h.Events[step.Seq].Key); !slices.Contains(ways[key], step.Signature) {
			ways[key] = append(ways[key], step.Signature)
		}
	}
	return ways
}

// widest is the requested key that takes the most steps which are not covered, if any does.
func (b *builder) widest(ways map[string][]aim.Signature, covered map[aim.Signature]bool) (widest string) {
	most := 0
	for _, load := range b.Spec.Workload {
		for _, key := range load.Keys[:min(surveyedRequests, len(load.Keys))] {
			if n := len(slices.DeleteFunc(slices.Clone(ways[key]), func(s aim.Signature) bool { return covered[s] })); n > most {
				widest, most = key, n
			}
		}
	}
	return widest
}

// request is one of the workload.
type request struct {
	load int
	key  string
	at   time.Duration
}

// requests lists those that pass the test, in their order.
func (b *builder) requests(wanted func(request) bool) (found []request) {
	for n := range b.Spec.Workload {
		load := &b.Spec.Workload[n]
		for i, key := range load.Keys[:min(surveyedRequests, len(load.Keys))] {
			if r := (request{n, key, load.At(i)}); wanted(r) {
				found = append(found, r)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b request) int { return cmp.Compare(a.at, b.at) })
	return found
}

func (b *builder) requestsFor(keys ...string) []request {
	return b.requests(func(r request) bool { return slices.Contains(keys, r.key) })
}

// addOrder follows a key with the fewest others that let it take its steps.
func (b *builder) addOrder(key string, way []aim.Signature) {
	own := b.requestsFor(key)
	var firsts, earlier []string
	for _, r := range b.requests(func(r request) bool { return r.at <= own[len(own)-1].at && r.key != key }) {
		if b.Spec.Workload[r.load].Keys[0] == r.key && !slices.Contains(b.Spec.Workload[r.load].Keys, key) {
			firsts = append(firsts, r.key)
		}
		if !slices.Contains(earlier, r.key) && len(earlier) <= mostHelpers {
			earlier = append(earlier, r.key)
		}
	}
	root := b.rootOf(Order, key, nil, own[0].at)
	for _, helpers := range [][]string{nil, firsts, earlier} {
		candidate := b.rootOf(Order, key, helpers, own[0].at)
		taken := b.stepsByKey(&candidate.Plan)[key]
		if !slices.ContainsFunc(way, func(s aim.Signature) bool { return !slices.Contains(taken, s) }) {
			root = candidate
			break
		}
	}
	b.add(root)
}

func (b *builder) rootOf(role Role, key string, helpers []string, begins time.Duration) Root {
	plan := draw.Faultless(b.Rules, begins)
	plan.Faults, plan.Only = b.Policy.Script, append(slices.Clone(helpers), key)
	return Root{Plan: plan, Role: role, Key: key, helpers: helpers}
}

// add lets a root linger only until its jobs have done the last new thing.
func (b *builder) add(root Root) {
	if root.Plan.Linger > 0 {
		brief := root.Plan
		brief.Linger = 0
		if h, _ := b.read(&brief); h != nil {
			root.Plan.Linger = b.lastNewStep(&root.Plan, h.Events[h.Last()].At)
		}
	}
	b.Roots = append(b.Roots, root)
}

// lastNewStep is a little more than how long after rest a plan's last new step comes, or 0.
func (b *builder) lastNewStep(plan *faults.Plan, rest time.Duration) (after time.Duration) {
	h, steps := b.read(plan)
	seen := map[aim.Signature]bool{}
	for _, step := range steps {
		if at := h.Events[step.Seq].At; !seen[step.Signature] && at > rest {
			after = min(at-rest+2*plan.Pace, plan.Linger).Round(time.Second)
		}
		seen[step.Signature] = true
	}
	return after
}

// addPair has an order and the next one, which may share rows, a batch or a cursor.
func (b *builder) addPair(order Root) {
	if next := b.neighbour(order); next != "" {
		order.Role, order.Plan.Only = Pair, append(slices.Clone(order.Plan.Only), next)
		b.Roots = append(b.Roots, order)
	}
}

// neighbour is the key after the order's own in a load that has both, or else the one before.
func (b *builder) neighbour(order Root) string {
	own := b.requestsFor(order.Key)
	keys := b.Spec.Workload[own[len(own)-1].load].Keys
	at := slices.Index(keys, order.Key)
	for _, i := range []int{at + 1, at - 1} {
		if i >= 0 && i < len(keys) && !slices.Contains(order.Plan.Only, keys[i]) {
			return keys[i]
		}
	}
	return ""
}
