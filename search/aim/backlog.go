package aim

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
)

// A listener is given several messages at once only if they have waited for it in one queue.

// Backlogs has, for each service that takes batches, a fault that keeps all its instances away from that time on.
func (r *Rules) Backlogs(from time.Duration) (backlogs []faults.Fault) {
	for _, service := range r.Spec.Services {
		away := faults.Fault{Target: service.Name, All: true, At: faults.Trigger{Time: from}, Drawn: true}
		switch {
		case !slices.ContainsFunc(service.Consumers, func(c app.Consumer) bool { return c.Settings.ConsumeMessageBatchMaxSize > 1 }):
			continue
		case r.Allows(faults.Pause):
			away.Do, away.For = faults.Pause, r.Outage
		case r.Allows(faults.Kill):
			away.Do, away.Restart = faults.Kill, r.Outage
		default:
			continue
		}
		backlogs = append(backlogs, away)
	}
	return backlogs
}
