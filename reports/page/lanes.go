package page

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
)

// redisLane is at the far end of Redis commands. Redis has no events of its own.
const redisLane = "redis"

// arrangeLanes orders the actors so that most arrows are short: what producers
// use, producers, the broker, and the rest. The page hides those that stay empty.
func arrangeLanes(h *history.History) []string {
	var producers, others []string
	for _, instance := range h.Facts.Instances {
		if diagram.Produces(&h.Facts, instance.Name) {
			producers = append(producers, instance.Name)
		} else {
			others = append(others, instance.Name)
		}
	}
	return slices.Concat([]string{history.MySQL}, producers, []string{history.Broker}, others, []string{redisLane, history.Remote})
}

// peerOf returns the actor at the other end of e's arrow, if it has one, and
// the flag that says which way it points.
func peerOf(h *history.History, e *history.Event) (peer string, flag int) {
	switch e.Kind {
	case history.HalfSent, history.Sent, history.EndSent, history.SendBack:
		return history.Broker, 0
	case history.CheckSent:
		return h.Text(e.Text), 0
	case history.LocalBegin, history.SendAcked, history.Pulled, history.Consumed:
		return history.Broker, flagInbound
	case history.LocalCommit, history.LocalRollback, history.DBCommit, history.DBRollback:
		return history.MySQL, 0
	case history.SQL:
		return history.MySQL, flagQuery
	case history.Redis:
		return redisLane, flagQuery
	case history.Call:
		return history.Remote, 0
	case history.CallDone:
		return history.Remote, flagInbound
	}
	return "", 0
}
