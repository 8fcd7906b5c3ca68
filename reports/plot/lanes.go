package plot

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
)

// lane is the line of one actor.
type lane struct{ role, actor string }

const (
	producerRole = "Producer"
	consumerRole = "Consumer"
)

// pickLanes gives a lane to each actor that has a mark. A consumer that has none
// gets one all the same, because its emptiness is the point.
func (st *story) pickLanes() {
	var producers, others []lane
	seen := map[string]bool{history.MySQL: true}
	var brokers []lane
	for _, name := range st.History.Facts.Brokers {
		seen[name], brokers = true, append(brokers, lane{"Broker", name})
	}
	for _, m := range st.marks {
		if seen[m.lane] {
			continue
		}
		seen[m.lane] = true
		if role := st.roleOf(m.lane); role == producerRole {
			producers = append(producers, lane{role, m.lane})
		} else {
			others = append(others, lane{role, m.lane})
		}
	}
	if subscriptions := st.History.Facts.Subscriptions; len(subscriptions) > 0 && st.first(history.Consumed) == 0 && len(others) == 0 {
		others = []lane{{consumerRole, subscriptions[0].Group}}
	}
	st.lanes = slices.Concat([]lane{{"MySQL", history.MySQL}}, producers, brokers, others)
}

// roleOf names an actor by what it first did with the key, or else by what its service can do.
func (st *story) roleOf(actor string) string {
	for _, seq := range st.own {
		switch e := st.event(seq); {
		case st.History.Text(e.Actor) != actor:
		case e.Kind == history.Consumed:
			return consumerRole
		case e.Kind == history.Request || e.Kind == history.Check:
			return producerRole
		}
	}
	switch {
	case actor == history.Remote:
		return "Callee"
	case diagram.Produces(&st.History.Facts, actor):
		return producerRole
	}
	return consumerRole
}
