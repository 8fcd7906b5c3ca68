// Package cluster wires the model up: NameServers, brokers, MySQL, Redis and the
// application's services, each on its own machine, under a workload. It runs them
// until nothing is pending, and then records the ground truth.
package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/memo"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// LimitError says that a run recorded too many events.
type LimitError = world.LimitError

// Cluster runs one deployment again and again, reusing its memory. It belongs to
// one goroutine.
type Cluster struct {
	Spec *app.Spec

	layout      *settings.Layout
	mixesTopics bool
	application app.Application
	memo        *memo.Application // stands in front of it
	sim         *sim.Sim
	history     *history.History
	database    *mysql.Database
	servers     []*mysqlServer
	sqlRandom   sim.Rand // for RAND() and UUID()
	sessions    sessionTable
	connected   []*session // the same, in the order that they connected
	redis       *redis.Store
	harness     *harness.Harness
	stock       reuse.Stock
	state       committedState
	initial     *committedState // nil until it is needed
}

// New returns a cluster for that deployment of the application.
func New(spec *app.Spec, application app.Application) *Cluster {
	c := &Cluster{
		Spec: spec, layout: spec.Layout(), application: application, memo: memo.New(spec, application),
		sim: sim.New(0), history: history.New(spec.Facts()), sessions: sessionTable{}, redis: redis.New(spec.Date),
	}
	c.mixesTopics = mixesTopics(c.history.Facts.Subscriptions)
	options := mysql.DefaultOptions()
	options.Observer = c.sessions
	options.Random = c.sqlRandom.Uint64
	c.database = mysql.NewDatabase(spec.Schema, options)
	c.addMySQLServers()
	c.harness, c.state = harness.New(spec, c.memo), committedState{now: c.sim.Now, database: c.database, redis: c.redis}
	return c
}

// Close frees the cluster's coroutines.
func (c *Cluster) Close() {
	c.sim.Close()
	c.memo.Close()
}

// Steps is how many events of the simulator the last run took.
func (c *Cluster) Steps() int64 { return c.sim.Steps() }

// Options say how a run is made.
type Options struct {
	// Explain records notes, such as the script line of each event.
	Explain bool
	// Direct has the application make every call itself, as it does for Explain and Trace. The history is the same.
	Direct bool
	// Trace, if not nil, has the history's Flow recorded, with a trail for each of these.
	Trace []history.Question
	// Holds, if set, is shown the final ground truth of a run that has jobs. While
	// it reports false the run goes on, so that a reconciler gets its chance.
	Holds func(*history.History) bool
	// Patience, if set, is how long it goes on so. Otherwise that is the time to settle.
	Patience time.Duration
	// Guest is nil, unless the application runs outside the simulation.
	Guest Guest
}

// Run is one run of a cluster.
type Run struct {
	world.World
	// machines is all that a fault can reach, the brokers included.
	machines []*machine
	rocketMQ

	cluster *Cluster
	plan    *faults.Plan
	harness *harness.Harness
	guest   Guest
	tracer  *tracer // nil unless the run is traced

	remote       *process
	services     []*service
	calls        int // remote calls under way
	sends        int // detached ones under way
	effects      uint64
	redisMachine *machine             // nil unless the plan has a fault for it
	redisWrites  map[history.Name]int // by key
}

// dispatchLag is the period of the broker's indexing thread.
const dispatchLag = time.Millisecond

// Run runs the cluster under plan until nothing is pending, and records the ground
// truth. The history is valid until the next run. The error is an *app.Mistake or a *LimitError.
func (c *Cluster) Run(plan *faults.Plan, options Options) (*history.History, error) {
	r := c.begin(plan, options)
	defer r.Shutdown()
	(&faults.Injector{Plan: plan, Spec: c.Spec, System: r, History: r.History, Failpoints: &r.Failpoints}).Start()
	r.finish()
	r.History.Steps = r.Steps()
	return r.History, r.Err
}

func (c *Cluster) begin(plan *faults.Plan, options Options) *Run {
	t := &plan.Timing
	c.sim.Reset(plan.Seed)
	c.sim.SetJitter(t.Jitter)
	c.history.Reset()
	c.database.Reset()
	c.sqlRandom = c.sim.Stream("sql functions")
	c.redis.Reset(c.sim.Stream("redis commands"))
	clear(c.sessions)
	c.connected = c.connected[:0]
	c.memo.Off = options.Direct || options.Explain || options.Trace != nil
	stock := c.restock(options.Guest)
	r := runKind.New(stock)
	r.cluster, r.plan, r.harness, r.guest = c, plan, c.harness, options.Guest
	r.Sim, r.History, r.Stock, r.Profile, r.Explain = c.sim, c.history, stock, c.Spec.Profile.OfBroker(), options.Explain
	r.Latencies = world.Latencies{Network: t.Network, SQL: t.SQL, Call: t.Call, Flush: t.Flush, Dispatch: dispatchLag}
	c.history.Facts.Guest = options.Guest != nil
	if c.database.Trace(nil); options.Trace != nil {
		r.trace(options.Trace)
	}
	r.addRocketMQ()
	r.addMySQL()
	r.addRedis()
	r.remote = &process{run: r, profile: &c.Spec.Profile, node: r.Boot(r.NewHost(history.Remote), r.History.Intern(history.Remote))}
	for i := range c.Spec.Services {
		r.addService(i)
	}
	c.harness.Begin(harness.Setup{
		System: r, History: c.history, State: &c.state, Initial: c.initialState,
		Only: plan.Only, Linger: plan.Linger, Pace: plan.Pace, Holds: options.Holds, Patience: options.Patience, Guest: options.Guest,
	})
	if plan.IsLong() {
		r.allowForLongFaults()
	}
	if covered, is := c.application.(app.Covered); is {
		c.history.Reached = covered.Reached()
		clear(c.history.Reached)
		covered.Trace(r.tracer != nil)
	}
	return r
}

// A run with a long fault gets this many events, and more for each request. Code that
// tries again and again, with little pause, would need millions. An orderly consumer
// is tried each second by its client, on each queue, which is no fault of the code.
const (
	longRunEvents        = 100_000
	longRunEventsPerCall = 200
	longRunEventsOrderly = 1_000_000
)

func (r *Run) allowForLongFaults() {
	r.EventLimit = longRunEvents + longRunEventsPerCall*history.Seq(r.cluster.Spec.Requests())
	if slices.ContainsFunc(r.History.Facts.Subscriptions, func(s history.Subscription) bool { return s.Orderly }) {
		r.EventLimit += longRunEventsOrderly
	}
	r.Watch(history.Fault, func(seq history.Seq) {
		if r.History.Events[seq].Has(history.Long) {
			r.harness.LongFault()
		}
	})
}
