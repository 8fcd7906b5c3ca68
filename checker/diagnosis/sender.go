package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// Who should have sent a message that never reached the broker. The run with no faults
// shows it. If that run lacks the send too, only the scenario's producers tell.

// triggers is the subscriptions to earlier topics that the sending service has, unless it sends on a request.
func (an *anomaly) triggers() []history.Subscription {
	u := an.usualStep()
	return filter(an.h.Facts.Subscriptions, func(s history.Subscription) bool {
		switch {
		case s.Topic == an.Topic || history.IsParking(s.Topic):
			return false
		case u.made.found():
			return u.by().Kind != history.Request && s.Service == u.service()
		default:
			return an.produces(s.Service)
		}
	})
}

// sendingGroup is the consumer group whose listener should have sent the message, or 0 if none is known to.
func (an *anomaly) sendingGroup() history.Name {
	if u := an.usualStep(); u.made.found() {
		return an.name(u.run.text(u.by().Group))
	}
	caller, triggers := an.origin(an.eventOf(an.calledFor()).Thread), an.triggers()
	if len(triggers) == 0 || an.produces(an.serviceOf(caller.Actor)) {
		return caller.Group
	}
	if slices.ContainsFunc(triggers, func(s history.Subscription) bool { return s.Group != triggers[0].Group }) {
		return 0
	}
	return an.name(triggers[0].Group)
}

// calledFor is the change that called for the message, or nil.
func (an *anomaly) calledFor() *history.Turn { return cmp.Or(an.turn, an.due()) }

// callsOfSender is the deliveries of the key to the sending group.
func (an *anomaly) callsOfSender() []call {
	group := an.sendingGroup()
	return an.callsOf(an.ofKey.all(func(e event) bool { return e.Kind == history.Consumed && e.Group == group }))
}

func (an *anomaly) acksOfSender() []call { return filter(an.callsOfSender(), isAcked) }

// isRelayed reports whether it is for a job to send the message.
func (an *anomaly) isRelayed() bool {
	u := an.usualStep()
	return u.made.found() && u.run.inBackground(u.made.Thread)
}

// waitsInMemory reports whether the message is relayed, and no search of the service's jobs comes upon the order first.
func (an *anomaly) waitsInMemory() bool {
	if !an.isRelayed() {
		return false
	}
	u := an.usualStep()
	flow, key := u.run.data(), u.run.text(u.made.Key)
	return !slices.ContainsFunc(flow.Reads, func(r *read) bool {
		return r.Since < u.made.seq && u.run.inBackground(r.Thread) && u.run.serviceOf(u.run.origin(r.Thread).Actor) == u.service() && !mentions(r.Step, key) &&
			slices.ContainsFunc(flow.Writes, func(w *write) bool { return r.Saw(w) && r.Covers(w) })
	})
}

// inSendingService is the key's events in the service that sends the message with no faults.
func (an *anomaly) inSendingService() events {
	service := an.usualStep().service()
	return an.ofKey.all(func(e event) bool { return an.serviceOf(e.Actor) == service })
}

// callsFeedingRelay is the deliveries of the key to the service whose job sends the message, unless that has committed something for the key.
func (an *anomaly) callsFeedingRelay() []call {
	ofService := an.inSendingService()
	if ofService.first(isCommit).found() && !an.waitsInMemory() {
		return nil
	}
	return an.callsOf(ofService.all(is(history.Consumed)))
}

// isLeftToConsumer reports whether the send is for a consumer in another service than the one that made the commit.
func (an *anomaly) isLeftToConsumer(commit event) bool {
	group, service := an.text(an.sendingGroup()), an.serviceOf(an.origin(commit.Thread).Actor)
	return group != "" && !slices.ContainsFunc(an.h.Facts.Subscriptions, func(s history.Subscription) bool { return s.Group == group && s.Service == service })
}

// isNeverTried reports whether no send of the message is tried, here or with no faults, though
// no call fails there. A fault that came before the send then explains nothing.
func (an *anomaly) isNeverTried() bool {
	tried := func(an *anomaly) bool {
		return an.ofKey.first(func(e event) bool { return an.isAttempt(e) || an.isFailedSend(e) }).found()
	}
	if tried(an) {
		return false
	}
	usual := an.withNoFaults()
	return usual != nil && !tried(usual) && !usual.ofKey.first(isThrown).found()
}

// produces reports whether a service has a producer for the violation's topic.
func (an *anomaly) produces(service string) bool {
	return slices.ContainsFunc(an.h.Facts.Producers, func(p history.Producer) bool { return p.Service == service && p.Topic == an.Topic })
}
