package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes that lie in replication and failover.

var lostRecord = []checker.Kind{checker.LostMessage, checker.LostEffect, checker.NotLinearizable}

// onLoss applies find where the violation's own record was lost.
func onLoss(find func(*anomaly, *loss) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		l := an.lossBehind()
		if l == nil {
			return nil
		}
		if f := find(an, l); f != nil {
			return f.shownBy(l.record, an.reliance(l.record), an.tx.commit, l.report)
		}
		return nil
	}
}

var retryNotReplicated = &rule{
	cause:   "retry-not-replicated",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "A retry was lost in a switch of master, after the consumer had moved past its message",
	remedy:  "No setting makes a send-back wait for a slave. Retry inside the listener, or reconcile after a switch.",
	find: onLoss(func(an *anomaly, l *loss) *explanation {
		if !l.promoted.found() || an.at(l.record.Cause).Kind != history.SendBack {
			return nil
		}
		return because("%s answered the send-back without waiting for a slave, and %s became master without the retry. The consumer's offset had moved on.",
			an.text(l.record.Actor), an.text(l.promoted.Actor)).shownBy(an.at(l.record.Cause), l.promoted)
	}),
}

var deposedMaster = &rule{
	cause:   "deposed-master",
	kinds:   lostRecord,
	summary: "A master that had been replaced went on taking writes, and then cut them off",
	remedy:  "Set allAckInSyncStateSet=true, so that a master whose slave has been promoted acknowledges nothing.",
	find: onLoss(func(an *anomaly, l *loss) *explanation {
		if !l.promoted.found() || l.promoted.seq > l.record.seq || an.wasUnclean(l.promoted) {
			return nil
		}
		return an.forWantOfAllAck(l, because("%s had been master for %v when %s, which had not heard of that, appended the record. A master has no lease.",
			an.text(l.promoted.Actor), between(l.promoted, l.record), an.text(l.record.Actor)))
	}),
}

var uncleanElection = &rule{
	cause:   "unclean-election",
	kinds:   lostRecord,
	summary: "The controller made a replica master that was not in sync",
	remedy:  "Set enableElectUncleanMaster=false. The group then has no master until a replica that was in sync returns.",
	find: onLoss(func(an *anomaly, l *loss) *explanation {
		if !l.promoted.found() || !an.wasUnclean(l.promoted) {
			return nil
		}
		return because("No replica that was in sync could be reached. The controller elected %s all the same, which lacked the record.", an.text(l.promoted.Actor)).
			shownBy(an.election(l.promoted), l.promoted).blamingSetting("enableElectUncleanMaster")
	}),
}

var lostInFailover = &rule{
	cause:   "lost-in-failover",
	kinds:   lostRecord,
	summary: "A slave became master without a record that the old master had acknowledged or served",
	remedy:  "Set allAckInSyncStateSet=true, and minInSyncReplicas=2 so that a master does not acknowledge alone.",
	find: onLoss(func(an *anomaly, l *loss) *explanation {
		if !l.promoted.found() {
			return nil
		}
		f := because("%s became master %v after %s had appended the record, and had not copied it.",
			an.text(l.promoted.Actor), between(l.record, l.promoted), an.text(l.record.Actor))
		if l.group.Acks == 1 && !l.group.AllAck {
			f.why += " With the defaults an elected master waits for no slave, even one that counts as in sync."
		}
		return an.forWantOfAllAck(l, f)
	}),
}

// forWantOfAllAck blames that setting. Where it is on, a consumer can still have been given a record too soon.
func (an *anomaly) forWantOfAllAck(l *loss, f *explanation) *explanation {
	if f.shownBy(l.promoted); !l.group.AllAck {
		return f.blamingSetting("allAckInSyncStateSet")
	}
	f.why += " It had yet to hear that a slave had joined the sync-state set, and so served the record at once."
	join := an.lastJoin(l)
	return f.provided(join.found() && an.reliance(l.record).Kind == history.Pulled).shownBy(join).advising(remedyWithAllAck)
}

const remedyWithAllAck = "No setting closes this gap. Reconcile after a switch of master."

var onlyOnSlave = &rule{
	cause:   "only-on-slave",
	kinds:   lostRecord,
	summary: "The master lost a record that its slave has, and with fixed roles nothing fetches it from there",
	remedy: "Set flushDiskType=SYNC_FLUSH on the master. After a lost disk, copy the slave's store to the master before it starts, " +
		"or let a controller promote the slave (enableControllerMode).",
	find: onLoss(func(an *anomaly, l *loss) *explanation {
		if an.h.Facts.Controlled || !l.kept.found() || !l.outage.found() {
			return nil
		}
		words, _ := l.cause()
		f := because("%s took the record from %s. %s has a copy, but a slave checks no half and sends nothing back. "+
			"Until the master's log is as long as the slave's again, it also counts new writes as copied when they are not.",
			words, an.text(l.record.Actor), an.text(l.kept.Actor)).shownBy(l.kept, l.outage)
		switch {
		case l.byDisk() && offersController(&an.h.Facts):
			f.advising(restoreFromSlave + ", or let a controller promote the slave (enableControllerMode).")
		case l.byDisk():
			f.advising(restoreFromSlave + ".")
		case an.h.Facts.SyncFlush || !l.waits():
			return f.advising(reconcileIfFlushed)
		default:
			f.advising("Set flushDiskType=SYNC_FLUSH on the master.")
		}
		return f.blamingSetting(l.setting(&an.h.Facts))
	}),
}

var diskLost = &rule{
	cause:   "disk-lost",
	kinds:   lostRecord,
	summary: "A broker's disk was lost with a record that no other broker had",
	remedy:  "Give it slaves under a controller (enableControllerMode), with allAckInSyncStateSet=true and minInSyncReplicas=2.",
	find: onLoss(func(an *anomaly, l *loss) *explanation {
		if !l.byDisk() {
			return nil
		}
		f := because("%s lost its disk %v after the record was appended.", an.text(l.outage.Actor), between(l.record, l.outage)).shownBy(l.outage)
		if l.unsure {
			f.why += " A slave had copied it, but has lost power since."
			return f.shownBy(l.copies[0]).advising(restoreFromSlave + ", and reconcile.")
		}
		if len(l.copies) > 0 {
			f.why += " The other copies were lost too."
			return f.shownBy(l.copies[0]).advising("Add a replica, or reconcile: no setting outlives the loss of every copy.")
		}
		if !an.h.Facts.Controlled && l.group.Acks > 1 && an.reliance(l.record).Kind == history.SendAcked {
			f.why += " It had returned shorter than its slave before, and so took the record for copied."
		}
		return f.blamingSetting(l.setting(&an.h.Facts)).advising(l.remedyForDisk(&an.h.Facts))
	}),
}

var offsetAhead = &rule{
	cause:   "offset-ahead",
	kinds:   lostMessageOrEffect,
	summary: "A reader's offset lay beyond the end of a log that had become shorter, as after a switch of master",
	remedy: "Set allAckInSyncStateSet=true, so that consumers read only what the next master has. " +
		"The scan's cursor and the delay offsets are copied apart from the log even then, so reconcile after a switch.",
	find: func(an *anomaly) *explanation {
		if f := an.passedByCopiedOffset(); f != nil {
			return f
		}
		record, reader, l := an.reusedOffset()
		moved := noEvent
		if l == nil {
			record, moved, l = an.passedByCorrection()
		}
		if l == nil || !l.promoted.found() && !l.byDisk() && (!moved.found() || !l.outage.found()) {
			return nil
		}
		words, cause := l.cause()
		f := because("%s shortened the queue, and this record took offset %d again. The position of %s was already past it.", words, record.Offset(), reader)
		if moved.found() {
			f = because("%s shortened the queue, so the group's position lay beyond its end. The client moved it to that end, past this record, which it had not finished.", words)
		}
		switch f.shownBy(l.record, cause, record, moved); {
		case l.byDisk():
			return f.advising("Reconcile after a broker has lost its disk.")
		case !l.promoted.found():
			return an.blamingFlush(f.advising(offsetReused.remedy))
		case l.group.AllAck:
			return f.advising(remedyWithAllAck)
		}
		return f.blamingSetting("allAckInSyncStateSet")
	},
}

// passedByCorrection finds the key's last record, if it survived and the group's offset was corrected to a place beyond it.
func (an *anomaly) passedByCorrection() (record, moved event, l *loss) {
	retries := an.name(history.RetryPrefix + an.Group)
	record = an.ofKey.last(func(e event) bool {
		return isConsumable(e) && (e.Topic == an.topic || e.Topic == retries) && !an.lossOf(e).found()
	})
	handedBack := an.ofKey.after(record).first(func(e event) bool { return e.Kind.IsAppend() && e.Copy() == record.seq && e.Group == an.group })
	if !record.found() || an.ack().answer.found() || handedBack.found() {
		return noEvent, noEvent, nil
	}
	moved = an.corrections.after(record).first(func(e event) bool {
		return e.Group == an.group && an.sameQueue(e, record) && e.Offset() > record.Offset()
	})
	beyond := an.lost.last(func(e event) bool {
		return an.sameQueue(an.at(e.Copy()), record) && an.at(e.Copy()).Offset() >= moved.Offset()
	})
	if !moved.found() || !beyond.found() {
		return noEvent, noEvent, nil
	}
	return record, moved, an.explainLoss(beyond)
}

// passedByCopiedOffset is for a half or a delayed record that survived a switch, when what was made of it did not.
func (an *anomaly) passedByCopiedOffset() *explanation {
	report := an.ofKey.last(func(e event) bool {
		source := an.at(an.at(e.Copy()).Copy())
		return e.Kind == history.RecordLost && is(history.HalfStored, history.HalfCopied, history.Delayed)(source) && !an.lossOf(source).found()
	})
	if !report.found() || len(an.unsettled) > 0 || an.ack().answer.found() {
		return nil
	}
	l := an.explainLoss(report)
	source := an.at(l.record.Copy())
	taken := func(e event) bool {
		return e.Copy() == source.seq && (e.Kind.IsAppend() && !an.lossOf(e).found() || e.Kind == history.RolledBack)
	}
	later := func(e event) bool { return e.Kind.IsAppend() && e.Message == source.Message && !an.lossOf(e).found() }
	if !l.promoted.found() || an.ofKey.first(taken).found() || an.ofKey.after(source).first(later).found() {
		return nil
	}
	what, offset := "half", "scan's cursor"
	if source.Kind == history.Delayed {
		what, offset = "delayed record", "delay offset"
	}
	return because("%s had the %s, but not the record that %s made of it. The %s, which is copied apart from the log, had already passed it.",
		an.text(l.promoted.Actor), what, an.text(l.record.Actor), offset).
		shownBy(source, l.record, l.promoted, report).advising("Reconcile after a switch: offsets are copied apart from the log, whatever the settings.")
}

var tooFewInSync = &rule{
	cause:   "too-few-in-sync",
	kinds:   lostMessage,
	summary: "Too few replicas were in sync, so the master refused every commit while its scan used up the checks",
	remedy:  "Run more replicas than minInSyncReplicas asks for, or raise transactionCheckMax until the checks outlast the repair of one.",
	find: func(an *anomaly) *explanation {
		refused := an.ofKey.all(func(e event) bool { return e.Kind == history.EndLost && an.text(e.Text()) == history.EndTooFew })
		discard := an.tx.broker.first(is(history.Discard))
		if !discard.found() || !refused.after(an.at(discard.Copy())).first(anything).found() {
			return nil
		}
		group := an.h.Facts.Group(an.text(discard.Actor))
		shrunk := an.switches.before(refused[0]).last(func(e event) bool {
			return e.Peer() == refused[0].Actor && (e.Kind == history.SyncSet || e.Outcome == history.OK)
		})
		return because("Fewer than %d of the group's %s were in sync, so %s refused %s. The scan's copies are not refused, and the half was discarded after %s.",
			group.MinInSync, prose.Counted(len(group.Brokers), "broker"), an.text(discard.Actor), prose.Counted(len(refused), "commit"), prose.Counted(discard.Checks(), "check")).
			shownBy(an.tx.commit, shrunk, refused[0], refused[len(refused)-1], discard).blamingSetting("minInSyncReplicas")
	},
}

var noMaster = &rule{
	cause:   "no-master",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.Unsettled},
	summary: "The only replica in sync lost its disk, so the controller had nobody to elect",
	remedy:  "Add a replica, so that one is rarely alone. An operator must now choose a master; enableElectUncleanMaster=true does so unasked, and may lose messages.",
	find: func(an *anomaly) *explanation {
		if !slices.ContainsFunc(an.unsettled, func(e event) bool { return an.text(e.Name()) == history.PendingMasters }) {
			return nil
		}
		stored := an.ofKey.last(func(e event) bool { return e.Kind.IsAppend() })
		failed := an.switches.last(func(e event) bool {
			later := func(other event) bool {
				return other.Kind == history.Promoted && an.h.GroupOf(other.Actor) == an.h.GroupOf(e.Peer())
			}
			return e.Outcome == history.Failed && !an.switches.after(e).first(later).found() &&
				(an.Kind == checker.Unsettled || an.h.GroupOf(stored.Actor) == an.h.GroupOf(e.Peer()))
		})
		wiped := an.faults.last(func(e event) bool {
			return an.text(e.Name()) == loseDisk && an.h.GroupOf(e.Actor) == an.h.GroupOf(failed.Peer())
		})
		if !failed.found() || !wiped.found() {
			return nil
		}
		return because("%s came back empty, and no other replica was in sync. Its group stayed without a master.", an.text(wiped.Actor)).
			shownBy(stored, wiped, failed).blamingSetting("enableElectUncleanMaster")
	},
}

var sendStatusIgnored = &rule{
	cause:   "send-status-ignored",
	kinds:   lostMessage,
	summary: "A send returned normally with a warning status, and its caller took it for done",
	remedy:  "Take a send for done only if its status is SEND_OK, and a transactional one only if its state is COMMIT.",
	find: func(an *anomaly) *explanation {
		send := an.ofKey.last(func(e event) bool { return e.Kind == history.HalfSent && e.Topic == an.topic })
		thread := an.thread(send).after(send)
		ack, result := thread.first(is(history.SendAcked)), thread.first(is(history.SendResult))
		if !send.found() || an.tx.local.begin.found() || ack.Outcome != history.Failed || result.Outcome != history.Rollback {
			return nil
		}
		went := thread.after(result).first(func(e event) bool { return isCommit(e) || isRedisWrite(e) })
		if !went.found() {
			return nil
		}
		if own := firstOf(an.lastingWrites(send.Thread), func(w *write) bool { return w.Since >= result.seq && names(w, an.Key) }); own != nil {
			went = an.lasting(own)
		}
		return because("The broker answered %s, so the client sent ROLLBACK and never called the listener. The call threw nothing, and its caller committed the order.",
			an.text(ack.Text())).inOrder(ack, result, went).blaming(went).involving(site{event: send}).
			advising("Take a transactional send for done only if its state is COMMIT. With any status but SEND_OK the client skips the listener and rolls the half back.")
	},
}

// warningIgnored is that for a plain send, whose record the broker then lost.
var warningIgnored = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		ack := an.ofKey.first(func(e event) bool { return e.Kind == history.SendAcked && e.Cause == attempt.seq })
		loss := an.lossOf(an.at(ack.Copy()))
		if attempt.Kind != history.Sent || ack.Outcome != history.Failed || !loss.found() {
			return nil
		}
		answer := an.callOf(an.origin(attempt.Thread)).answer
		if !answer.found() || answer.Outcome == history.Retry || answer.Outcome == history.Failed || answer.Text() != 0 {
			return nil // its caller did not take it for done
		}
		return because("The send returned %s, which throws nothing, and it was not made again. The broker then lost the record.", an.text(ack.Text())).
			shownBy(attempt, answer, an.explainLoss(loss).outage).inOrder(ack, loss).blaming(attempt).
			advising("Take a send for done only if its status is SEND_OK. Otherwise send it again, or answer RETRY.").as(sendStatusIgnored)
	}),
}
