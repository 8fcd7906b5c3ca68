package faults

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// defaultRestart is how long a process stays down if the fault does not say.
const defaultRestart = time.Second

// mishaps has the step that each kind of trap waits for.
var mishaps = map[Kind]world.Mishap{
	LoseSendReply: world.SendReplyLost, LoseEnd: world.EndExpires, LoseCheck: world.CheckLost,
	LoseAnswer: world.AnswerExpires, LoseSendBack: world.SendBackLost, AnswerUnknown: world.AnswerUnknown,
	BrokerBusy: world.BrokerBusy, SlowSQL: world.StatementSlow, SQLError: world.StatementFails,
	LockTimeout: world.LockTimesOut, AmbiguousCommit: world.CommitReplyLost, RedisError: world.RedisFails, RedisTimeout: world.RedisTimesOut,
	CallError: world.CallFails, CallTimeout: world.CallTimesOut,
}

func (in *injection) fire() {
	if in.Do.is(trap) {
		in.arm()
		return
	}
	for _, m := range in.targets {
		if !m.Up() && (in.Do.is(restarts) || in.Do == Pause || in.Do == Reset) {
			continue
		}
		length := in.For
		if in.Do.is(restarts) {
			length = cmp.Or(in.Restart, defaultRestart)
		}
		began := in.record(world.Origin{Actor: m.Name}, length)
		in.run.Extend(in.run.Now() + length)
		in.run.Disturb(length)
		if undo := in.apply(m, length); in.Do.is(lasts) {
			in.run.After(length, func() {
				undo()
				in.run.Record(history.Event{Kind: history.Heal, Actor: m.Name, Ref: began})
			})
		}
	}
}

func (in *injection) record(victim world.Origin, length time.Duration) history.Seq {
	if victim.Key == 0 && in.cause != 0 {
		victim.Key = in.run.History.Events[in.cause].Key
	}
	return in.run.Record(history.Event{
		Kind: history.Fault, Actor: victim.Actor, Key: victim.Key, Thread: victim.ID, Ref: in.cause,
		Text: in.run.History.Intern(string(in.Do)), Count: int32(in.index), Value: int64(length),
	})
}

// apply does the fault to one machine, and returns what ends it, if it does not end itself.
func (in *injection) apply(m *cluster.Machine, length time.Duration) (undo func()) {
	run := in.run
	switch in.Do {
	case ClockSkew:
		m.Skew(in.By)
		return func() { m.Skew(-in.By) }
	case SlowDisk:
		run.DiskDelay += in.By
		return func() { run.DiskDelay -= in.By }
	case ReplicaLag:
		run.AddReplicaLag(in.By)
		return func() { run.AddReplicaLag(-in.By) }
	case Unregistered:
		run.Unlisted = append(run.Unlisted, m.Name)
		return func() {
			i := slices.Index(run.Unlisted, m.Name)
			run.Unlisted = slices.Delete(run.Unlisted, i, i+1)
		}
	case Partition, NetworkDelay, Reset:
		in.impair(m.Host)
	default:
		if m.Up() { // a fault at the Fault event may have been quicker
			interrupt[in.Do](m, length)
		}
	}
	return func() {}
}

var interrupt = map[Kind]func(*cluster.Machine, time.Duration){
	Kill: (*cluster.Machine).Kill, Restart: (*cluster.Machine).Stop,
	PowerLoss: (*cluster.Machine).PowerOff, Pause: (*cluster.Machine).Pause,
}

func (in *injection) impair(host *sim.Host) {
	if in.Peer == "" {
		in.impairBetween(host, nil)
		return
	}
	for _, peer := range in.resolve(in.Peer) {
		in.impairBetween(host, peer.Host)
	}
}

func (in *injection) impairBetween(host, peer *sim.Host) {
	if in.Do == Reset {
		host.ResetConns(peer)
		return
	}
	in.run.Impair(sim.Impairment{From: host, To: peer, Blocks: in.Do == Partition, Delay: in.By}, in.For)
	if !in.OneWay {
		in.run.Impair(sim.Impairment{From: peer, To: host, Blocks: in.Do == Partition, Delay: in.By}, in.For)
	}
}

// arm sets a trap. Without For it springs once; with it, each time until it is disarmed.
func (in *injection) arm() {
	in.run.Arm(mishaps[in.Do], in)
	if in.For > 0 {
		in.run.After(in.For, in.disarm)
	}
}

func (in *injection) disarm() { in.run.Disarm(mishaps[in.Do], in) }

// Spring makes an injection a world.Trap.
func (in *injection) Spring(victim world.Origin) (time.Duration, bool) {
	if in.key != "" && in.run.History.Text(victim.Key) != in.key || in.thread != 0 && victim.ID != in.thread || in.For == 0 && !in.inTime(0) {
		return 0, false
	}
	if in.target() != "" && !slices.ContainsFunc(in.targets, func(m *cluster.Machine) bool { return m.Name == victim.Actor }) {
		return 0, false
	}
	if in.For == 0 {
		in.disarm()
	}
	in.record(victim, in.By)
	in.run.Extend(in.run.Now())
	return in.By, true
}
