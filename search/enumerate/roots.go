package enumerate

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
)

const (
	// surveyedRequests is how many of each load the run with no faults has.
	surveyedRequests = 1000
	// mostOrders is how many different ways through the application are followed. The
	// first mostRacing of them also get pairs of orders and races.
	mostOrders = 48
	mostRacing = 6
	// mostHelpers is how many other orders one may need, and still get pairs of faults.
	mostHelpers = 8
	// soloKeys is how many keys are run alone, in search of one that reaches a line.
	soloKeys = 100
)

// NewTree finds the roots by running, from the history of the WholePlan on. That is nil if the
// run has failed. One that fails gives no root, since the sweep meets its error too.
func NewTree(rules *aim.Rules, h *history.History, run Run) *Tree {
	b := builder{Tree: &Tree{Rules: rules}, run: run}
	whole := Root{Plan: WholePlan(rules)}
	b.Roots = append(b.Roots, whole)
	if rules.Policy.Mix == faults.None || h == nil {
		return b.Tree
	}
	b.addOrders(&whole.Plan, h)
	for _, order := range slices.Clone(b.Roots[1:min(1+mostRacing, len(b.Roots))]) {
		if order.Role == Order {
			b.addTogether(order)
			b.addLagging(order)
			b.addPair(order)
			b.addRaces(order)
		}
	}
	b.addBacklogs()
	return b.Tree
}

// addOrders follows keys until they have taken every step and reached every line that the whole workload does.
func (b *builder) addOrders(whole *faults.Plan, h *history.History) {
	ways, covered := stepsByKey(h, b.reader.Read(h, whole)), map[aim.Signature]bool{}
	missing := slices.Clone(h.Reached)
	follow := func(key string) {
		if len(b.Roots) > mostOrders {
			b.WaysLeft++
			return
		}
		b.addOrder(key, ways[key], whole)
		b.read(&b.Roots[len(b.Roots)-1].Plan)
		for i, reached := range b.reached {
			missing[i] = missing[i] && !reached
		}
	}
	for key := b.widest(ways, covered); key != ""; key = b.widest(ways, covered) {
		follow(key)
		for _, signature := range ways[key] {
			covered[signature] = true
		}
	}
	requests := b.requests(func(request) bool { return len(ways) > 0 })
	for _, r := range requests[:min(len(requests), soloKeys)] {
		if !slices.Contains(missing, true) || b.WaysLeft > 0 {
			break
		}
		b.read(new(b.rootOf(Order, r.key, nil, r.at).Plan))
		for i, reached := range b.reached {
			if reached && missing[i] {
				follow(r.key)
				break
			}
		}
	}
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
	run     Run
	reader  aim.Reader
	reached []bool // by the last run
}

// read runs a plan and lists its steps.
func (b *builder) read(plan *faults.Plan) (*history.History, []aim.Step) {
	h, err := b.run(RootPath(0), plan)
	if err != nil {
		b.reached = nil
		return nil, nil
	}
	b.reached = h.Reached
	return h, b.reader.Read(h, plan)
}

func stepsByKey(h *history.History, steps []aim.Step) map[string][]aim.Signature {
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

// addOrder follows a key with the fewest others that let it take its steps: none, the first
// of each load that it is not in, those before it, or else all.
func (b *builder) addOrder(key string, way []aim.Signature, whole *faults.Plan) {
	own := b.requestsFor(key)
	others := func(wanted func(request) bool) (keys []string) {
		for _, r := range b.requests(func(r request) bool { return r.key != key && wanted(r) }) {
			keys = append(keys, r.key)
		}
		slices.Sort(keys)
		return slices.Compact(keys)
	}
	isEarlier := func(r request) bool { return r.at <= own[len(own)-1].at }
	isFirst := func(r request) bool {
		return b.Spec.Workload[r.load].Keys[0] == r.key && !slices.ContainsFunc(own, func(o request) bool { return o.load == r.load })
	}
	root := b.rootOf(Order, key, others(func(request) bool { return true }), own[0].at)
	root.Plan.Timing = whole.Timing
	for _, helpers := range [][]string{nil, others(isFirst), others(isEarlier)} {
		candidate := b.rootOf(Order, key, helpers, own[0].at)
		unscripted := candidate.Plan
		unscripted.Faults = nil
		if taken := stepsByKey(b.read(&unscripted))[key]; !slices.ContainsFunc(way, func(s aim.Signature) bool { return !slices.Contains(taken, s) }) {
			root = candidate
			break
		}
	}
	if len(root.helpers) > mostHelpers {
		root.Role = Crowded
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

// lastNewStep is a little more than how long after rest a plan's last step comes, or 0. Of
// steps that go on to the end, such as a heartbeat's, only the first counts.
func (b *builder) lastNewStep(plan *faults.Plan, rest time.Duration) (after time.Duration) {
	h, steps := b.read(plan)
	seen, endless := map[aim.Signature]bool{}, map[aim.Signature]bool{}
	for _, step := range steps {
		endless[step.Signature] = h.Events[step.Seq].At > rest+plan.Linger*3/4
	}
	for _, step := range steps {
		if at := h.Events[step.Seq].At; at > rest && (!seen[step.Signature] || !endless[step.Signature]) {
			after = min(at-rest+2*plan.Pace, plan.Linger).Round(time.Second)
		}
		seen[step.Signature] = true
	}
	return after
}

// addLagging is for a replica that is read only after other faults. Its lag must have begun before them.
func (b *builder) addLagging(order Root) {
	if b.Allows(faults.ReplicaLag) {
		lag := faults.Fault{Do: faults.ReplicaLag, Target: history.MySQL, For: b.Outage, By: b.Outage, Drawn: true}
		lag.At.Time = b.requestsFor(order.Key)[0].at
		order.Role, order.Plan.Faults = Lagging, append(slices.Clip(order.Plan.Faults), lag)
		b.Roots = append(b.Roots, order)
	}
}

// addPair has an order and the next one, which may share rows, a batch or a cursor.
func (b *builder) addPair(order Root) {
	if next := b.neighbour(order); next != "" {
		order.Role, order.Plan.Only = Pair, append(slices.Clone(order.Plan.Only), next)
		b.Roots = append(b.Roots, order)
	}
}

// backlogPerQueue is enough messages for a batch with a first, a middle and a last, after one that comes alone.
const backlogPerQueue = 4

// addBacklogs has the first orders of each load wait for each consumer of batches.
func (b *builder) addBacklogs() {
	enough := backlogPerQueue * app.TopicQueues * len(b.Spec.Layout().Groups)
	first := b.requests(func(r request) bool {
		return r.at <= b.Spec.Workload[r.load].At(min(enough, len(b.Spec.Workload[r.load].Keys))-1)
	})
	if len(first) == 0 {
		return
	}
	for _, away := range b.Backlogs(first[0].at) {
		plan := draw.Faultless(b.Rules, first[0].at)
		plan.Faults = append(slices.Clip(b.Policy.Script), away)
		for _, r := range first {
			if !slices.Contains(plan.Only, r.key) {
				plan.Only = append(plan.Only, r.key)
			}
		}
		b.add(Root{Plan: plan, Role: Backlog, Key: first[0].key})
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
