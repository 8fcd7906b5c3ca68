package aim

import (
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

// byManner has the faults that only orderly consumers, shard keys and timers can suffer from.
func (f *fitting) byManner() {
	switch e := f.Event; {
	case e.Kind == history.Consumed && f.facts.IsOrderly(f.history.Text(e.Group)):
		// Its lock runs out, and another instance takes the queue while this one still has the message.
		f.add(f.At, faults.Pause, f.Outage, f.Longest)
	case e.Kind == history.Stored && f.history.Events[e.Message].Manner().Among > 0 && len(f.facts.Groups) > 1:
		// Its group leaves the route before anyone has pulled it.
		f.add(f.on(history.Broker), faults.Kill, f.Outage, f.Longest)
	case e.Kind == history.Delayed && e.Timer() > 0:
		due := f.on(history.Broker)
		due.After = e.Timer()
		f.add(due, faults.BrokerBusy, f.Outage)
		f.add(due, faults.Kill, f.Outage)
	}
}
