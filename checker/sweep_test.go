package checker_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// fenced is a shop with no bug.
func fenced(set ...string) shop {
	return shop{set: append([]string{"broker={}", "timing={}"}, set...), code: code{
		"check(msg)": `db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key) | return COMMIT if owed(msg.key) else ROLLBACK`,
		"owed(key)":  `return db.value("SELECT state FROM orders WHERE id = ?", key) == "new"`,
	}}
}

func TestTheBrokersGuaranteesRaiseNoFalseAlarm(t *testing.T) {
	for _, profile := range [][]string{{"rocketmq=5.5"}, {"rocketmq=4.9"}, {"rocketmq=4.9", "client=go"}} {
		s := fenced(append(profile, "workload.requests=8", "faults.random=harsh", "broker.messageDelayLevel=1s 2s 3s 4s",
			"services.shipping.consumers=[{group: cg-ship, topic: orders, maxReconsumeTimes: 3, consumeTimeout: 1}]")...)
		s.code["consume(msg)"] = `if chance(5): sleep("3m") | if chance(20): mq.send("mail", msg.key, delay_level=2) | return RETRY if chance(60) else ACK`
		s.set = append(s.set, "services.shipping.producer={group: pg-mail, topic: mail, transactional: false}")
		run, c := s.open(t, false), checker.New()
		var reached checker.ProbeSet
		for seed := range uint64(150) {
			verdict := c.Judge(run(seed))
			reached |= verdict.Probes
			require.False(t, verdict.OutOfBudget, "%v, seed %d", profile, seed)
			for _, v := range verdict.Violations {
				require.NotContains(t, []checker.Kind{checker.EarlyDelay, checker.WrongRetry}, v.Kind, "%v, seed %d", profile, seed)
				require.True(t, v.Kind != checker.NotLinearizable || v.Cause == "power-loss", "%v, seed %d", profile, seed)
			}
		}
		assert.Subset(t, probeNames(reached), []string{"delay-replayed", "send-back-failed", "dead-letter", "record-lost"}, "%v", profile)
	}
}

// Whatever else goes wrong, a planted bug is explained, by Explain as by Judge.
func TestDiagnosesHoldUnderDrawnFaults(t *testing.T) {
	for _, bug := range slices.Concat(producerBugs, consumerBugs) {
		s := bug.variant
		s.set = append([]string{"faults.random=harsh", "workload.requests=3"}, s.set...)
		run, c := s.open(t, false), checker.New()
		for seed := range uint64(10) {
			h := run(seed)
			for _, v := range c.Judge(h).Violations {
				require.Equal(t, v, checker.Explain(h, v).Violation)
				if v.Kind.BuiltIn() {
					require.NotEqual(t, checker.UnknownCause, v.Cause, "%s, seed %d: %v", bug.cause, seed, v)
				}
			}
		}
	}
}

func TestJudgingAPassingRunAllocatesNothing(t *testing.T) {
	h, c := fenced("workload.requests=20", "faults.random=standard").open(t, false)(1), checker.New()
	require.Equal(t, 20, c.Judge(h).Figures.Requests)
	require.Empty(t, c.Judge(h).Violations)

	assert.Zero(t, testing.AllocsPerRun(5, func() { c.Judge(h) }))
}

// BenchmarkJudge reports the time for each event, which must not grow with the run.
func BenchmarkJudge(b *testing.B) {
	for _, orders := range []int{20, 1000, 100000} {
		passing := fenced(fmt.Sprint("workload.requests=", orders), "workload.every=5ms")
		failing := passing
		failing.code = code{"execute(msg)": `db.exec("INSERT INTO orders VALUES (?, 'new')", msg.key) | return ROLLBACK`}
		b.Run(fmt.Sprint(orders, " delivered"), func(b *testing.B) { benchmarkJudge(b, passing.open(b, false)(1)) })
		b.Run(fmt.Sprint(orders, " lost"), func(b *testing.B) { benchmarkJudge(b, failing.open(b, false)(1)) })
	}
}

func benchmarkJudge(b *testing.B, h *history.History) {
	c := checker.New()
	b.ReportAllocs()
	for b.Loop() {
		c.Judge(h)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(h.Events)), "ns/event")
}
