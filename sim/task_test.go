package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/sim"
)

// Step lends no task the events, so a run by steps shows what Await must come to.
func TestAwaitChangesNothingButWhoRunsTheEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mishaps := rapid.SliceOfN(rapid.IntRange(0, 199), 0, 4).Draw(t, "mishaps")
		tasks := rapid.IntRange(1, 3).Draw(t, "tasks")
		bySteps := askAndAnswer(tasks, mishaps, func(s *sim.Sim, limit time.Duration) {
			for s.Step(limit) {
			}
		})
		assert.Equal(t, bySteps, askAndAnswer(tasks, mishaps, (*sim.Sim).RunUntil))
	})
}

// askAndAnswer logs the round trips of some tasks. Each mishap is a time and a kind in one number.
func askAndAnswer(tasks int, mishaps []int, runUntil func(*sim.Sim, time.Duration)) (log []string) {
	l := newLine()
	defer l.Close()
	l.SetJitter(100)
	note := func(what ...any) { log = append(log, fmt.Sprint(l.Now(), l.Steps(), what)) }
	l.client.Every(ms, 9*ms, func() { note("chore") })
	for n := range tasks {
		var far *sim.Conn
		near := l.client.Dial(l.server.Host, ms, func(accepted *sim.Conn) { far = accepted })
		l.client.Go(func(task *sim.Task) {
			near.OnClose = func() {
				task.Resume()
				note("closed", n)
			}
			for err := error(nil); err == nil && !near.Closed(); {
				near.Send(sim.Func(func() { far.Send(sim.Func(task.ResumeLast)) }))
				err = task.Await(near)
				note("answered", n, err)
			}
			near.OnClose = nil
		})
	}
	for _, mishap := range mishaps {
		l.After(time.Duration(mishap/5)*ms, []func(){
			l.client.Kill, l.server.Kill, l.Halt,
			func() { l.client.Pause(5 * ms) },
			func() { l.client.Host.ResetConns(nil) },
		}[mishap%5])
	}
	for limit := 7 * ms; limit < 60*ms; limit += 7 * ms {
		runUntil(l.Sim, limit)
		note("limit")
	}
	return log
}
