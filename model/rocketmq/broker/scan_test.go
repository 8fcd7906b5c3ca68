package broker_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

type ends = map[int]history.Outcome

var (
	commits   = []history.Outcome{history.Commit}
	rollsBack = []history.Outcome{history.Rollback}
)

func every(first, step, count int) []int {
	times := make([]int, count)
	for i := range times {
		times[i] = first + i*step
	}
	return times
}

// The expected times come from running the real TransactionalMessageServiceImpl of
// each line on an in-memory store and a virtual clock. Unless a case is "short",
// the timeout is 6 s, the interval 30 s and the maximum 15 on both.
func TestTheScanMatchesTheRealOne(t *testing.T) {
	cases := []struct {
		name               string
		short, instant     bool
		firstScan, firstOp int
		halves             []half
		both               outcome
		five               *outcome // where 5.5 differs
	}{
		{
			name: "a half with no answer gets the maximum of checks and is discarded a scan later", short: true, firstScan: 420,
			halves: []half{{}},
			both:   outcome{checks: every(3420, 3000, 3), discards: []int{12420}, discardOffsets: []int{3}},
		},
		{
			name: "a scan that sees its own copy discards it at once", short: true, instant: true, firstScan: 420,
			halves: []half{{}},
			both:   outcome{checks: every(3420, 3000, 3), discards: []int{9420}, discardOffsets: []int{3}},
		},
		{
			name: "fifteen checks by default", firstScan: 10000, halves: []half{{}},
			both: outcome{checks: every(10000, 30000, 15), discards: []int{460000}, discardOffsets: []int{15}},
		},
		{
			name: "immunity that outlasts the counts gives a discard with no check", firstScan: 10000,
			halves: []half{{immunity: "600"}},
			both:   outcome{discards: []int{460000}, discardOffsets: []int{15}},
		},
		{
			name: "a commit does not settle the copy of an immune half", firstScan: 10000,
			halves: []half{{immunity: "60", ends: ends{12000: history.Commit}, answers: commits}},
			both:   outcome{checks: []int{70000}, deliveries: []int{12000, 70010}},
		},
		{
			name: "an op that waits in the batch is not seen", firstScan: 6500, firstOp: 7000,
			halves: []half{{ends: ends{5000: history.Commit}, answers: commits}},
			both:   outcome{deliveries: []int{5000}},
			five:   &outcome{checks: []int{6500}, deliveries: []int{5000, 6510}},
		},
		{
			name: "an empty op pull costs a second", firstScan: 10000,
			halves: []half{{key: "a", ends: ends{10: history.Commit}}, {key: "b", born: 100, answers: rollsBack}},
			both:   outcome{checks: []int{10000}, deliveries: []int{10}},
			five:   &outcome{checks: []int{11000}, deliveries: []int{10}},
		},
		{
			name: "a late commit is delivered, and so is the next check's", firstScan: 7000,
			halves: []half{{ends: ends{8000: history.Commit}, answers: []history.Outcome{history.Unknown, history.Commit}}},
			both:   outcome{checks: []int{7000, 37000}, deliveries: []int{8000, 37010}},
			five:   &outcome{checks: []int{7000, 38000}, deliveries: []int{8000, 38010}},
		},
		{
			name: "a commit after a rollback is delivered", firstScan: 7000,
			halves: []half{{ends: ends{8000: history.Commit}, answers: rollsBack}},
			both:   outcome{checks: []int{7000}, deliveries: []int{8000}},
		},
		{
			name: "answers that always come late give every delivery and a discard", firstScan: 7000,
			halves: []half{{answers: commits, answerTakes: 70000}},
			both: outcome{
				checks: every(7000, 30000, 15), deliveries: every(77000, 30000, 15),
				discards: []int{457000}, discardOffsets: []int{15},
			},
			five: &outcome{
				checks:     append(every(7000, 30000, 3), every(98000, 31000, 12)...),
				deliveries: append(every(77000, 30000, 3), every(168000, 31000, 12)...),
				discards:   []int{469000}, discardOffsets: []int{15},
			},
		},
		{
			name: "a half born in the future is checked at once", firstScan: 1000,
			halves: []half{{ahead: 5000, answers: rollsBack}},
			both:   outcome{checks: []int{1000}},
		},
		{
			name: "an age equal to the timeout", firstScan: 6000, halves: []half{{answers: rollsBack}},
			both: outcome{checks: []int{6001}},
			five: &outcome{checks: []int{36000}},
		},
		{
			name: "the documented cases in a row", short: true, firstScan: 2500, firstOp: 2000,
			halves: []half{
				{key: "1", born: 0, ends: ends{1643: history.Commit}},
				{key: "2", born: 3000, ends: ends{3620: history.Rollback}},
				{key: "3", born: 9000, answers: commits},
				{key: "4a", born: 17000},
				{key: "4b", born: 32400, answers: commits},
				{key: "5", born: 37100, answers: rollsBack},
				{key: "6", born: 47080},
			},
			both: outcome{
				checks:     []int{14500, 20500, 23500, 26500, 35500, 41500, 50500, 53500, 56500},
				deliveries: []int{1643, 14510, 35510}, discards: []int{29500, 59500}, discardOffsets: []int{7, 15},
			},
		},
	}
	for _, c := range cases {
		for version, want := range map[settings.Version]*outcome{settings.V49: &c.both, settings.V55: cmp.Or(c.five, &c.both)} {
			t.Run(c.name+"/"+string(version), func(t *testing.T) {
				s := benchSettings{broker: settings.DefaultBroker(settings.V55), firstScan: c.firstScan, firstOp: c.firstOp, dispatch: ms}
				if c.short {
					s.broker.TransactionTimeOut, s.broker.TransactionCheckInterval, s.broker.TransactionCheckMax = 3000, 3000, 3
				}
				if c.instant {
					s.dispatch = 0
				}
				b := newBench(t, version, s)
				for _, h := range c.halves {
					b.send(h)
				}
				assert.Equal(t, *want, b.run())
			})
		}
	}
}

func TestAnEndAfterTheImmunityIsRefusedOnlyByFive(t *testing.T) {
	for version, want := range map[settings.Version][]int{settings.V49: {9000}, settings.V55: nil} {
		b := newBench(t, version, benchSettings{broker: settings.DefaultBroker(version), firstScan: 20000, dispatch: ms})
		b.send(half{immunity: "8", ends: ends{9000: history.Commit}, answers: rollsBack})
		assert.Equal(t, want, b.run().deliveries, version)
	}
}
