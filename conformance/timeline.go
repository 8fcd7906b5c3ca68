package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

// Tolerance is how far a simulated event may be from the real one. It is wide enough for a JVM on a busy
// machine, and narrow enough to tell the shortest waits of the broker, which are a second long.
const Tolerance = 500 * time.Millisecond

// raceWindow is how close in time two threads' steps must be for their order to be left to the scheduler.
const raceWindow = 10 * time.Millisecond

// step is an event as it is compared.
type step struct {
	at     time.Duration
	what   string
	actor  history.Name
	thread int32 // 0 if no thread of an application took it
}

// races reports whether two threads of one process took the steps at about the same time.
func (s step) races(other step) bool {
	return s.actor == other.actor && s.thread != 0 && other.thread != 0 && s.thread != other.thread &&
		(s.at-other.at).Abs() <= raceWindow
}

// timelines are each key's steps, in order.
type timelines map[string][]step

func timelinesOf(h *history.History) timelines {
	all, wire := timelines{}, wireView{
		down: map[string]bool{}, stopping: map[history.Name]bool{}, tries: map[history.Seq]int{}, unseen: map[history.Seq]bool{},
	}
	for i, e := range h.Events {
		if !wire.sees(h, &e, history.Seq(i)) {
			continue
		}
		if detail, compared := detailOf(h, history.Seq(i), &e); compared {
			key := h.Text(e.Key) + sideline(h, &e)
			what := strings.TrimSpace(fmt.Sprint(h.Text(e.Actor), " ", e.Kind, " ", detail))
			all[key] = append(all[key], step{e.At, what, e.Actor, e.Thread})
		}
	}
	return all
}

// wireView leaves out the requests that are meant for a broker which is down, or for none. No connection is made for them,
// so a real run has no trace of them. Nor has it of each check that a stopping broker drops.
type wireView struct {
	down     map[string]bool
	stopping map[history.Name]bool
	tries    map[history.Seq]int // the attempts that were seen, by the first of their send
	unseen   map[history.Seq]bool
}

// sees gives an attempt its number among those that are seen.
func (w wireView) sees(h *history.History, e *history.Event, seq history.Seq) bool {
	switch e.Kind {
	case history.Kill, history.Stop, history.Start:
		w.down[h.Text(e.Actor)], w.stopping[e.Actor] = e.Kind != history.Start, false
	case history.Fault:
		if h.Text(e.Name()) == string(faults.Restart) {
			w.down[h.Text(e.Actor)], w.stopping[e.Actor] = true, true
		}
	case history.CheckDropped:
		return !w.stopping[e.Actor]
	case history.SendFailed:
		return e.Cause != 0 && !w.unseen[e.Cause]
	case history.HalfSent, history.Sent, history.EndSent, history.SendBack:
		if w.unseen[seq] = e.Via() == history.NoBroker || w.down[h.ViaOf(e)]; w.unseen[seq] {
			return false
		}
		if e.Attempt() > 0 {
			first := cmp.Or(e.Cause, seq)
			w.tries[first]++
			*e = e.WithAttempt(w.tries[first])
		}
	}
	return true
}

// sideline sets apart two events that are in no fixed order with the key's others, so that only their time
// places them among those: a discard races with the last check, and an answer on the wire with the next.
func sideline(h *history.History, e *history.Event) string {
	switch {
	case e.Kind == history.Discard:
		return " (scan)"
	case e.Kind == history.EndSent && h.Events[e.Cause].Kind == history.CheckAnswer:
		return " (wire)"
	}
	return ""
}

// detailOf picks the events of a message's life that can be seen from outside the real broker and client.
// It leaves out those that merely race with the others, such as the return of a send and its delivery.
func detailOf(h *history.History, seq history.Seq, e *history.Event) (detail string, compared bool) {
	switch e.Kind {
	case history.HalfStored, history.Stored, history.LocalBegin, history.LocalCommit, history.Committed,
		history.DelayDropped, history.SendFailed, history.Promoted:
		return "", true
	case history.LocalAnswer, history.CheckAnswer, history.EndSent:
		return e.Outcome.String(), true
	case history.HalfSent, history.Sent:
		if among := e.Manner().Among; among > 0 {
			return fmt.Sprint("#", e.Number(), " queue ", e.QueueID(), " of ", among), true
		}
		return fmt.Sprint("#", e.Number()), true
	case history.HalfCopied, history.CheckSent, history.Check, history.Discard, history.Released, history.DeadLetter:
		return fmt.Sprint("#", e.Number()), true
	case history.Delayed:
		return fmt.Sprint("#", e.Retries(), " level ", e.ScheduleLevel()), true
	case history.Consumed:
		if batch := h.BatchOf(seq); batch != nil {
			return fmt.Sprint("#", e.Number(), " ", h.Text(e.Group), ", ", slices.Index(batch, seq)+1, " of ", len(batch)), true
		}
		return fmt.Sprint("#", e.Number(), " ", h.Text(e.Group)), true
	case history.ConsumeAnswer:
		return fmt.Sprint(e.Outcome, " ", h.Text(e.Group)), true
	case history.SendBack:
		return h.Text(e.Group), true
	case history.EndLost: // the real broker says nothing of its other refusals
		return "", h.Text(e.Text()) == history.EndExpired || h.Text(e.Text()) == history.EndTooLate
	case history.SendAcked:
		return h.Text(e.Text()), e.Outcome == history.Failed
	case history.SendResult:
		return "failed", e.Outcome == history.Failed
	case history.CheckDropped:
		return fmt.Sprint("#", e.Number()), h.Text(e.Text()) == history.DroppedNoChannel
	default:
		return "", false
	}
}

// align puts each key's steps in the order of the real run, where they raced in both runs.
func (actual timelines) align(simulated timelines) {
	for key, steps := range simulated {
		want := actual[key]
		for i := range min(len(want), len(steps)) {
			if n := overtaken(want[i:], steps[i:]); n > 0 {
				copy(steps[i:], slices.Concat(steps[i+n:i+n+1], steps[i:i+n]))
			}
		}
	}
}

// overtaken is how many simulated steps come before the first real one. It is 0 unless it raced with each of them in both runs.
func overtaken(actual, simulated []step) int {
	n := max(actual[0].indexIn(simulated), 0)
	for _, passed := range simulated[:n] {
		if i := passed.indexIn(actual); i < 0 || !actual[0].races(actual[i]) || !simulated[n].races(passed) {
			return 0
		}
	}
	return n
}

// indexIn finds the first of the other run's steps that is the same as s, or returns -1.
func (s step) indexIn(steps []step) int {
	return slices.IndexFunc(steps, func(other step) bool { return other.what == s.what })
}

// distance is how unlike two runs are.
type distance struct {
	differing int           // steps that are not the same, in order, in both
	gap       time.Duration // the largest difference in time among the others
}

func (d distance) agrees() bool { return d.differing == 0 && d.gap <= Tolerance }

func (d distance) less(other distance) bool {
	return d.differing < other.differing || d.differing == other.differing && d.gap < other.gap
}

func (actual timelines) distanceTo(simulated timelines) (d distance) {
	actual.pair(simulated, func(_ string, a, b step) {
		if a.what == b.what {
			d.gap = max(d.gap, (a.at - b.at).Abs())
		} else {
			d.differing++
		}
	})
	return d
}

// pair calls do with the steps of each key, side by side. A missing step is zero.
func (actual timelines) pair(simulated timelines, do func(key string, actual, simulated step)) {
	both := maps.Clone(actual)
	maps.Copy(both, simulated)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		steps := make([][2]step, max(len(actual[key]), len(simulated[key])))
		for side, all := range [2]timelines{actual, simulated} {
			for i, s := range all[key] {
				steps[i][side] = s
			}
		}
		for _, pair := range steps {
			do(key, pair[0], pair[1])
		}
	}
}

// beside is a table of both runs, with a mark on each row that disagrees.
func (actual timelines) beside(simulated timelines) string {
	var table strings.Builder
	const row = "%s %-12s %-48s %s\n"
	fmt.Fprintf(&table, row, " ", "key", "     ms real", "     ms simulated")
	actual.pair(simulated, func(key string, a, b step) {
		mark := " "
		if a.what != b.what || (a.at-b.at).Abs() > Tolerance {
			mark = "!"
		}
		fmt.Fprintf(&table, row, mark, key, a, b)
	})
	return table.String()
}

func (s step) String() string {
	if s.what == "" {
		return ""
	}
	return fmt.Sprintf("%7d %s", s.at.Milliseconds(), s.what)
}
