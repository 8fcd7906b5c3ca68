package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that the broker had and did not hand over.

var lostMessageOrEffect = []checker.Kind{checker.LostMessage, checker.LostEffect}

var sendBackIgnored = &rule{
	cause:   "send-back-reply-ignored",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The client took a refused send-back for a success, so the message was never retried (Go client to v2.1.2)",
	remedy:  "Use a Go client later than v2.1.2, or reconcile.",
	find: func(an *anomaly) *explanation {
		if len(an.deliveries) == 0 {
			return nil
		}
		last := an.deliveries[len(an.deliveries)-1]
		refusal := an.ofKey.after(last.begin).first(func(e event) bool {
			return e.Kind == history.SendBackFailed && e.Outcome == history.OK && an.at(e.Cause).Group == an.group
		})
		if !refusal.found() || an.ack().answer.found() {
			return nil
		}
		return because("The listener asked for a retry and the broker refused the send-back (%s). The client ignored the reply and moved its offset on.", an.text(refusal.Text())).
			shownBy(last.begin, last.answer, an.at(refusal.Cause), refusal).blamingSetting("send-back-reply-ignored")
	},
}

var offsetReused = &rule{
	cause:   "offset-reused",
	kinds:   lostMessageOrEffect,
	summary: "After a power loss the message took an offset that its reader had already passed",
	remedy:  "Set flushDiskType=SYNC_FLUSH on a 5.3 or later broker, and reconcile after a power loss.",
	find: func(an *anomaly) *explanation {
		record, reader, l := an.reusedOffset()
		if l == nil {
			return nil
		}
		return an.blamingFlush(because("A power loss shortened the queue, and this record took offset %d again. The position of %s was already past it.", record.Offset(), reader).
			inOrder(l.outage, record).shownBy(l.report))
	},
}

// reusedOffset finds the record that its reader never came to, if one that was lost had had its offset or a later one.
func (an *anomaly) reusedOffset() (record event, reader string, l *loss) {
	record, reader = an.stranded(), "the group"
	kept := append(events{an.tx.half}, an.tx.broker...).all(func(e event) bool { return e.found() && !an.lossOf(e).found() })
	if !record.found() && len(an.unsettled) == 0 && !kept.first(is(history.Committed, history.RolledBack, history.Discard)).found() {
		record, reader = kept.last(is(history.HalfStored, history.HalfCopied)), "the check scan"
	}
	report := an.lost.last(func(e event) bool {
		lost := an.at(e.Copy())
		earlier := lost.seq < record.seq || record.found() && lost.Actor != record.Actor
		return earlier && an.sameQueue(lost, record) && lost.Offset() >= record.Offset() && !an.grewFrom(lost, record)
	})
	if !report.found() {
		return noEvent, "", nil
	}
	return record, reader, an.explainLoss(report)
}

// grewFrom reports whether later was appended to a log that had record in it.
func (an *anomaly) grewFrom(later, record event) bool {
	return an.ofKey.before(later).first(func(e event) bool {
		return e.Kind == history.Replicated && e.Copy() == record.seq && e.Actor == later.Actor
	}).found()
}

var misdirectedEnd = &rule{
	cause:   "misdirected-end",
	kinds:   []checker.Kind{checker.PhantomMessage, checker.PhantomEffect, checker.EarlyMessage, checker.LostMessage},
	summary: "After a power loss or a switch of master, the end request of a lost half ended another half that had taken its offsets",
	remedy:  "Have the consumer look the order up before it acts, and reconcile after either.",
	find: func(an *anomaly) *explanation {
		verdict := history.Committed
		if an.Kind == checker.LostMessage {
			verdict = history.RolledBack
		}
		ended := an.ofKey.first(func(e event) bool { return e.Kind == verdict && e.Cause != 0 && an.at(e.Cause).Key != e.Key })
		if !ended.found() {
			return nil
		}
		end := an.at(ended.Cause)
		loss := an.lost.first(func(e event) bool { return e.Copy() == end.Copy() })
		if !loss.found() {
			return nil
		}
		how := an.explainLoss(loss)
		words, cause := how.cause()
		return because("%s took the half of %s, and this half was stored at the same offsets. The broker finds a half by those alone, so the late %s for %s ended this one.",
			words, an.text(end.Key), end.Outcome, an.text(end.Key)).shownBy(cause, loss, an.at(ended.Copy()), end, ended).blamingSetting(how.setting(&an.h.Facts))
	},
}

func (x *index) sameQueue(a, b event) bool {
	queue, relied := x.h.QueueOf(a.Event)
	other, _ := x.h.QueueOf(b.Event)
	return relied && queue == other
}

var mixedSubscriptions = &rule{
	cause:   "mixed-subscriptions",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.Unsettled},
	summary: "Members of one consumer group subscribe to different topics or tags",
	remedy:  "Give each different subscription a group of its own.",
	find: func(an *anomaly) *explanation {
		if f := an.retriedElsewhere(); f != nil {
			return f
		}
		record := an.stranded()
		left := record.found() || an.Kind == checker.LostEffect && !an.ack().answer.found()
		if an.Kind == checker.Unsettled {
			left = slices.ContainsFunc(an.unsettled, func(e event) bool { return an.text(e.Name()) == history.PendingMessages })
		}
		if !left {
			return nil
		}
		all := an.h.Facts.Subscriptions
		for _, s := range all {
			for _, other := range all {
				if other.Group == s.Group && (an.Kind == checker.Unsettled || s.Group == an.Group && s.Topic == an.Topic) && !subscribesAlike(all, other.Service, s) {
					return because("%s has members in %s and in %s, which do not subscribe to %s alike. "+
						"The group shares out the queues and keeps one subscription, so each member passes over or never reads what the other wants.",
						s.Group, s.Service, other.Service, s.Topic).shownBy(record).shownBy(an.unsettled...).blamingSetting("group")
				}
			}
		}
		return nil
	},
}

// retriedElsewhere explains a retry that was acknowledged by a member which does not read its topic.
func (an *anomaly) retriedElsewhere() *explanation {
	ack, facts := an.ack(), &an.h.Facts
	i := slices.IndexFunc(facts.Instances, func(member history.Instance) bool { return member.Name == an.text(ack.begin.Actor) })
	if an.Kind != checker.LostEffect || i < 0 || ack.begin.Retries() == 0 || slices.ContainsFunc(facts.Subscriptions, func(s history.Subscription) bool {
		return s.Service == facts.Instances[i].Service && s.Group == an.Group && s.Topic == an.Topic
	}) {
		return nil
	}
	return because("%s is a member of %s too, and does not subscribe to %s. The group has one retry topic, so its listener was given the retry, and acknowledged it.",
		facts.Instances[i].Service, an.Group, an.Topic).shownBy(an.deliveries[0].answer, ack.begin, ack.answer).blamingSetting("group")
}

// subscribesAlike reports whether the service has that subscription too.
func subscribesAlike(all []history.Subscription, service string, s history.Subscription) bool {
	return slices.ContainsFunc(all, func(other history.Subscription) bool {
		return other.Service == service && other.Group == s.Group && other.Topic == s.Topic && cmp.Or(other.Tags, "*") == cmp.Or(s.Tags, "*")
	})
}

var tagNotSubscribed = &rule{
	cause:   "tag-not-subscribed",
	kinds:   lostMessage,
	summary: "The message's tag is not one that the group subscribes to",
	remedy:  "Subscribe to the tag, in the same case, or, if the message is not for this group, correct the ground truth.",
	find: func(an *anomaly) *explanation {
		record := an.stranded()
		send := an.sendOf(record)
		for _, s := range an.h.Facts.Subscriptions {
			if send.found() && s.Group == an.Group && s.Topic == an.Topic && !an.ofKey.first(an.wantedBy(&s)).found() {
				f := because("Its tag is %q, and %s subscribes to %q.", an.text(send.Tag()), an.Group, s.Tags).
					shownBy(record).blaming(send).blamingSetting("tags")
				if s.TagsAt.Line > 0 {
					f.goingBackTo(&history.Step{File: s.TagsAt.File, Line: s.TagsAt.Line})
				}
				return f
			}
		}
		return nil
	},
}

// wantedBy tests for a send that the subscription wants.
func (an *anomaly) wantedBy(s *history.Subscription) test {
	return func(e event) bool { return isSend(e) && e.Topic == an.topic && s.Takes(an.text(e.Tag())) }
}

var powerLoss = &rule{
	cause:   "power-loss",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.NotLinearizable},
	summary: "The broker lost power before it had flushed a record that others relied on",
	remedy: "Set flushDiskType=SYNC_FLUSH. Retries and delayed deliveries wait for no flush even then, " +
		"so reconcile after a power loss.",
	find: func(an *anomaly) *explanation {
		loss := an.ofKey.last(is(history.RecordLost))
		if an.Kind == checker.NotLinearizable {
			loss = an.shownLoss()
		} else if loss.found() && !an.explainLoss(loss).outage.found() {
			loss = an.firstNeededLoss()
		}
		if loss.Kind != history.RecordLost {
			return nil
		}
		record, outage := an.at(loss.Copy()), an.explainLoss(loss).outage
		f := because("The broker lost power %v after it appended the record, which was still in the page cache.", between(record, outage)).
			inOrder(record, outage, loss).provided(outage.Kind == history.PowerLoss).shownBy(an.reliance(record), an.tx.commit)
		if !an.h.Facts.SyncFlush {
			f.why += " ASYNC_FLUSH leaves a record there for up to about 10s."
		}
		return an.blamingFlush(f)
	},
}

// blamingFlush names the setting, unless it is right already.
func (an *anomaly) blamingFlush(f *explanation) *explanation {
	if an.h.Facts.SyncFlush {
		return f.advising(reconcileIfFlushed)
	}
	return f.blamingSetting("flushDiskType")
}

const reconcileIfFlushed = "Reconcile after a power loss: SYNC_FLUSH does not cover this record."

var stillPending = &rule{
	cause:   "still-pending",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.Unsettled},
	summary: "The run was cut off with work still pending",
	remedy:  "Look for a listener that never returns or a retry that never ends. If the work only needs longer, raise `settle`.",
	find: func(an *anomaly) *explanation {
		if len(an.unsettled) == 0 {
			return nil
		}
		var pending []string
		for _, e := range an.unsettled {
			pending = append(pending, fmt.Sprintf("%s: %d", an.text(e.Name()), e.Count()))
		}
		return because("The run was cut off at %v with work pending (%s).", rounded(an.unsettled[0].At), strings.Join(pending, ", ")).
			shownBy(an.unsettled...).blamingSetting("settle")
	},
}

// stranded is the last record that the group could have pulled for the key, if it
// survived and no listener of the group was given it.
func (an *anomaly) stranded() event {
	retries := an.name(history.RetryPrefix + an.Group)
	record := an.ofKey.last(func(e event) bool {
		return isConsumable(e) && (e.Topic == an.topic || e.Topic == retries) && !an.lossOf(e).found()
	})
	if an.ack().answer.found() || slices.ContainsFunc(an.deliveries, func(d call) bool { return d.begin.Copy() == record.seq }) {
		return noEvent
	}
	return record
}

func (an *anomaly) lossOf(record event) event {
	return an.ofKey.after(record).first(func(e event) bool { return e.Kind == history.RecordLost && e.Copy() == record.seq })
}

// sendOf follows a record back to the attempt that first sent its message.
func (x *index) sendOf(record event) event {
	for record.found() && !isSend(record) {
		record = x.at(record.About())
	}
	return record
}
