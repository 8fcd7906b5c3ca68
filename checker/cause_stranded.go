package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that the broker had and did not hand over.

var lostMessageOrEffect = []Kind{LostMessage, LostEffect}

var sendBackIgnored = &rule{
	cause:   "send-back-reply-ignored",
	kinds:   []Kind{LostEffect},
	summary: "The client took a refused send-back for a success, so the message was never retried (Go client to v2.1.2)",
	remedy:  "Use a Go client later than v2.1.2, or reconcile.",
	find: func(m *matter) *finding {
		last := m.deliveries[len(m.deliveries)-1]
		refusal := m.trail.after(last.begin).first(func(e event) bool {
			return e.Kind == history.SendBackFailed && e.Outcome == history.OK && m.at(e.Ref).Group == m.group
		})
		if !refusal.found() || m.ack().answer.found() {
			return nil
		}
		return because("The listener asked for a retry and the broker refused the send-back (%s). The client ignored the reply and moved its offset on.", m.text(refusal.Text)).
			shownBy(last.begin, last.answer, m.at(refusal.Ref), refusal).blamingSetting("send-back-reply-ignored")
	},
}

var offsetReused = &rule{
	cause:   "offset-reused",
	kinds:   lostMessageOrEffect,
	summary: "After a power loss the message took an offset that its reader had already passed",
	remedy:  "Set flushDiskType=SYNC_FLUSH on a 5.3 or later broker, and reconcile after a power loss.",
	find: func(m *matter) *finding {
		record, reader := m.stranded(), "the group"
		if !record.found() && !m.tx.broker.first(is(history.Committed, history.RolledBack, history.Discard, history.RecordLost)).found() {
			record, reader = m.tx.broker.last(is(history.HalfCopied)).or(m.tx.half), "the check scan"
		}
		loss := m.lost.before(record).last(func(e event) bool {
			return sameQueue(m.at(e.Ref), record) && m.at(e.Ref).Offset >= record.Offset
		})
		if !loss.found() {
			return nil
		}
		return because("A power loss shortened the queue, and this record took offset %d again. The position of %s was already past it.", record.Offset, reader).
			shownBy(m.powerLossBefore(loss), loss, record).blamingSetting("flushDiskType")
	},
}

var misdirectedEnd = &rule{
	cause:   "misdirected-end",
	kinds:   []Kind{PhantomMessage, PhantomEffect, EarlyMessage, LostMessage},
	summary: "After a power loss, the end request of a lost half ended another half that had taken its offsets",
	remedy:  "Have the consumer look the order up before it acts, and reconcile after a power loss.",
	find: func(m *matter) *finding {
		verdict := history.Committed
		if m.Kind == LostMessage {
			verdict = history.RolledBack
		}
		ended := m.trail.first(func(e event) bool { return e.Kind == verdict && e.Since != 0 && m.at(e.Since).Key != e.Key })
		if !ended.found() {
			return nil
		}
		end := m.at(ended.Since)
		loss := m.lost.first(func(e event) bool { return e.Ref == end.Ref })
		if !loss.found() {
			return nil
		}
		return because("A power loss took the half of %s, and this half was stored at the same offsets. The broker finds a half by those alone, so the late %s for %s ended this one.",
			m.text(end.Key), end.Outcome, m.text(end.Key)).shownBy(m.powerLossBefore(loss), loss, m.at(ended.Ref), end, ended).blamingSetting("flushDiskType")
	},
}

func sameQueue(a, b event) bool {
	isHalf := is(history.HalfStored, history.HalfCopied)
	return isHalf(a) && isHalf(b) || isConsumable(a) && isConsumable(b) && a.Topic == b.Topic && a.Queue == b.Queue
}

var mixedSubscriptions = &rule{
	cause:   "mixed-subscriptions",
	kinds:   []Kind{LostMessage, LostEffect, Unsettled},
	summary: "Members of one consumer group subscribe to different topics or tags",
	remedy:  "Give each different subscription a group of its own.",
	find: func(m *matter) *finding {
		record := m.stranded()
		left := record.found() || m.Kind == LostEffect && !m.ack().answer.found()
		if m.Kind == Unsettled {
			left = slices.ContainsFunc(m.unsettled, func(e event) bool { return m.text(e.Text) == history.PendingMessages })
		}
		if !left {
			return nil
		}
		all := m.h.Facts.Subscriptions
		for _, s := range all {
			for _, other := range all {
				if other.Group == s.Group && (m.Kind == Unsettled || s.Group == m.Group && s.Topic == m.Topic) && !subscribesAlike(all, other.Service, s) {
					return because("%s has members in %s and in %s, which do not subscribe to %s alike. "+
						"The group shares out the queues and keeps one subscription, so each member passes over or never reads what the other wants.",
						s.Group, s.Service, other.Service, s.Topic).shownBy(record).shownBy(m.unsettled...).blamingSetting("group")
				}
			}
		}
		return nil
	},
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
	remedy:  "Subscribe to the tag, in the same case, or, if the message is not for this group, correct `owed`.",
	find: func(m *matter) *finding {
		record := m.stranded()
		send := m.sendOf(record)
		for _, s := range m.h.Facts.Subscriptions {
			if send.found() && s.Group == m.Group && s.Topic == m.Topic && !takesTag(s, m.text(send.Text)) {
				return because("Its tag is %q, and %s subscribes to %q.", m.text(send.Text), m.Group, s.Tags).
					shownBy(record).blaming(send).blamingSetting("tags")
			}
		}
		return nil
	},
}

func takesTag(s history.Subscription, tag string) bool {
	return s.Tags == "" || s.Tags == "*" ||
		slices.ContainsFunc(strings.Split(s.Tags, "||"), func(listed string) bool { return strings.TrimSpace(listed) == tag })
}

var powerLoss = &rule{
	cause:   "power-loss",
	kinds:   []Kind{LostMessage, LostEffect, NotLinearizable},
	summary: "The broker lost power before it had flushed a record that others relied on",
	remedy: "Set flushDiskType=SYNC_FLUSH. Retries and delayed deliveries wait for no flush even then, " +
		"so reconcile after a power loss.",
	find: func(m *matter) *finding {
		loss := m.trail.last(is(history.RecordLost))
		if m.Kind == NotLinearizable {
			loss = m.shown
		}
		if loss.Kind != history.RecordLost {
			return nil
		}
		record, outage := m.at(loss.Ref), m.powerLossBefore(loss)
		relied := m.trail.first(func(e event) bool {
			return e.Kind == history.SendAcked && e.Since == record.seq || e.Kind == history.Pulled && e.Ref == record.seq
		})
		f := because("The broker lost power %v after it appended the record, which was still in the page cache.", between(record, outage)).
			shownBy(record, relied, m.tx.commit, outage, loss)
		if !m.h.Facts.SyncFlush {
			f.why += " ASYNC_FLUSH leaves a record there for up to about 10s."
			f.blamingSetting("flushDiskType")
		}
		return f
	},
}

var stillPending = &rule{
	cause:   "still-pending",
	kinds:   []Kind{LostMessage, LostEffect, Unsettled},
	summary: "The run was cut off with work still pending",
	remedy:  "Look for a listener that never returns or a retry that never ends. If the work only needs longer, raise `settle`.",
	find: func(m *matter) *finding {
		if len(m.unsettled) == 0 {
			return nil
		}
		var pending []string
		for _, e := range m.unsettled {
			pending = append(pending, fmt.Sprintf("%s: %d", m.text(e.Text), e.Count))
		}
		return because("The run was cut off at %v with work pending (%s).", rounded(m.unsettled[0].At), strings.Join(pending, ", ")).
			shownBy(m.unsettled...).blamingSetting("settle")
	},
}

// stranded is the last record that the group could have pulled for the key, if it
// survived and no listener of the group was given it.
func (m *matter) stranded() event {
	retries := m.name(history.RetryPrefix + m.Group)
	record := m.trail.last(func(e event) bool {
		return isConsumable(e) && (e.Topic == m.topic || e.Topic == retries) && !m.lossOf(e).found()
	})
	if m.ack().answer.found() || slices.ContainsFunc(m.deliveries, func(d call) bool { return d.begin.Ref == record.seq }) {
		return noEvent
	}
	return record
}

func (m *matter) lossOf(record event) event {
	return m.trail.after(record).first(func(e event) bool { return e.Kind == history.RecordLost && e.Ref == record.seq })
}

func (m *matter) powerLossBefore(loss event) event {
	return m.deaths[loss.Actor].before(loss).last(is(history.PowerLoss))
}

// sendOf follows a record back to the attempt that first sent its message.
func (q *inquiry) sendOf(record event) event {
	for record.found() && !isSend(record) {
		record = q.at(record.Ref)
	}
	return record
}
