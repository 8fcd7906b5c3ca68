package history

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/internal/prose"
)

// Describe says what happened at seq in a short sentence with no full stop. Its
// subject is the event's actor, which it leaves out, as it does the time.
func (h *History) Describe(seq Seq) string {
	e := h.phraseAt(seq)
	return sentences[e.Kind](e)
}

func (h *History) phraseAt(seq Seq) phrase { return phrase{&h.Events[seq], h, seq} }

// phrase is an event that can put its fields into words.
type phrase struct {
	*Event
	h   *History
	seq Seq
}

var sentences = [KindCount]func(phrase) string{
	Begin:     says("the run begins"),
	Start:     func(e phrase) string { return either(e.Attempt() > 1, "starts again", "starts") },
	Kill:      func(e phrase) string { return either(e.Text() == 0, "is killed", "crashes: "+e.text()) },
	Stop:      says("stops cleanly"),
	PowerLoss: says("loses power"),
	Fault:     func(e phrase) string { return "suffers " + e.name() + unless(e.Key == 0, " at "+e.key()) + e.lasting() },
	Heal:      func(e phrase) string { return "is over " + e.about().name() },

	Request: says("gets a request for {key}"),
	RequestDone: func(e phrase) string {
		return either(e.Outcome == Failed, "fails", "finishes") + e.fill(" the request for {key}{: text}")
	},
	Job:   says("runs the job {name}"),
	Print: func(e phrase) string { return either(e.Outcome == Failed, "fails: ", "prints: ") + e.text() },

	HalfSent:      func(e phrase) string { return e.fill("sends the half of {key}") + e.via(" to ") + e.sendDetail() },
	Sent:          func(e phrase) string { return e.fill("sends {key} to {topic}") + e.via(" on ") + e.sendDetail() },
	SendAcked:     says("hears that {key} is stored{: text}"),
	SendFailed:    says("fails to send {key}{: text}"),
	LocalBegin:    says("begins the local transaction of {key}"),
	LocalCommit:   says("commits {key} in MySQL"),
	LocalRollback: says("rolls back {key} in MySQL"),
	LocalAnswer:   says("answers {outcome} for {key}{: text}"),
	EndSent: func(e phrase) string {
		return e.fill("sends {outcome} for {key}") + cmp.Or(e.via(" to "), " to the broker")
	},
	SendResult: func(e phrase) string {
		return e.fill(either(e.Outcome == Failed, "gives up sending {key}{: text}", "returns {outcome} from the send of {key}"))
	},
	Check:        says("is asked about {key} (check {checks})"),
	CheckAnswer:  says("answers the check of {key} with {outcome}{: text}"),
	CheckDropped: says("drops check {checks} of {key}{: text}"),

	HalfStored: func(e phrase) string {
		if e.Copy() != 0 && e.about().Kind != Discard {
			return e.fill("stores {key} as a half again, at offset {offset}, as its timer has cost it its real topic")
		}
		return e.fill(either(e.about().Kind == Discard, "resumes", "stores") + " the half of {key} at offset {offset}")
	},
	HalfCopied: says("copies the half of {key} to offset {offset} with check count {checks}"),
	Scan: func(e phrase) string {
		return "scans " + prose.Counted(e.Count(), "half") + e.fill(" from offset {offset}")
	},
	ScanPhase:  func(e phrase) string { return "will next scan at " + span(e.NextScan()) },
	Immune:     says("finds the half of {key} within its check immunity"),
	CheckSent:  says("sends check {checks} of {key} to {peer}"),
	EndLost:    func(e phrase) string { return "drops the " + e.about().Outcome.String() + e.fill(" for {key}{: text}") },
	Committed:  says("commits {key} to {place}"),
	RolledBack: says("rolls back the half of {key}"),
	OpStored:   func(e phrase) string { return "marks " + prose.Counted(e.Count(), "half") + " as settled" },
	Discard: func(e phrase) string {
		return e.fill("discards the half of {key} at offset {offset} after ") + prose.Counted(e.Checks(), "check")
	},
	Stored: says("stores {key} in {place}"),
	Delayed: func(e phrase) string {
		return e.fill(either(e.Retries() > 0, "holds retry {retries} of {key}", "holds {key}")) + e.delay()
	},
	Released: func(e phrase) string {
		return e.fill("releases " + unless(e.Retries() == 0, "retry {retries} of ") + "{key} to {place}")
	},
	DelayDropped: func(e phrase) string {
		return e.fill(either(e.h.Events[e.Message].Kind == Sent, "drops the timer message of {key}, having failed to store it", "drops the delayed half of {key}"))
	},
	DeadLetter:   says("moves {key} to the dead-letter queue of {group}"),
	Visible:      says("makes {key} consumable in {topic}"),
	Registered:   says("registers {peer} in {group}"),
	Unregistered: says("forgets {peer} in {group}"),
	Recovered: func(e phrase) string {
		return "recovers its log and has lost " + prose.Counted(e.Count(), "record")
	},
	RecordLost: func(e phrase) string { return "has lost " + e.about().record() },

	Assigned: func(e phrase) string {
		return "owns " + prose.Counted(e.Count(), "queue") + e.fill(" of {topic} for {group}")
	},
	OffsetMoved: func(e phrase) string {
		return e.fill("moves {group} to {place}, from offset ") + strconv.Itoa(e.OldOffset())
	},
	Pulled: func(e phrase) string { return e.fill("pulls {key} from {place}") + e.via(" on ") },
	Consumed: func(e phrase) string {
		return e.fill("consumes {key}") + e.orderedTag() + e.fill(unless(e.Retries() == 0, " (retry {retries})")) + e.whichGroup() + e.placeInBatch()
	},
	ConsumeAnswer: says("answers {outcome} for {key}{: text}"),
	SendBack: func(e phrase) string {
		return e.fill(either(e.Outcome == Failed, "publishes {key} to its retry topic itself", "sends {key} back"+either(e.DelayLevel() < 0, " as dead", " for a retry")))
	},
	SendBackFailed: func(e phrase) string {
		return e.fill("fails to send {key} back" + unless(e.Outcome != OK, ", and takes that for success") + "{: text}")
	},

	SQL: phrase.statement,
	DBCommit: func(e phrase) string {
		return "commits " + prose.Counted(e.Rows(), "row") + e.purpose()
	},
	DBRollback: func(e phrase) string { return "rolls back a transaction" + e.purpose() },
	RowWrite: func(e phrase) string {
		return e.fill(either(e.Hash() == 0, "deletes", "writes") + " row {item} of {table}")
	},
	RowRead: func(e phrase) string {
		return e.fill(either(e.Hash() == 0, "finds no", "reads") + " row {item} of {table}")
	},
	Redis: func(e phrase) string {
		failure := either(e.Has(Writes), ", which is applied but fails", ", which fails")
		return e.fill("runs Redis {statement}"+unless(e.Item().Key == 0, " {item}")) + either(e.Outcome == Failed, failure, unless(!e.Has(Writes), ", which writes"))
	},
	Call: says("calls {name}"),
	CallDone: func(e phrase) string {
		return either(e.Outcome == Failed, "fails to call ", "returns from ") + e.about().name() + e.fill("{: text}")
	},
	Effect: says("applies {name} to {key}"),

	Owed:      func(e phrase) string { return e.owed() + " as it becomes consumable" },
	FinalOwed: func(e phrase) string { return e.owed() + " at the end" },
	FinalEffects: func(e phrase) string {
		return e.fill("{key} has "+either(e.Name() == 0, "its effect ", "the effect {name} ")) + prose.Counted(e.Count(), "time") + e.fill(" for {group}")
	},
	Invariant: func(e phrase) string {
		return e.fill("the invariant {name} " + either(e.Outcome == Failed, "fails{: text}", "holds"))
	},
	Unsettled: says("still pending at the end: {name} ({count})"),

	Replicated: func(e phrase) string { return "replicates " + e.about().record() },
	Truncated: func(e phrase) string {
		return "cuts off " + prose.Counted(e.Count(), "record") + " that its master lacks"
	},
	Promoted: says("becomes master, in epoch {count}"),
	Demoted:  says("learns that it is no longer master"),
	Elected: func(e phrase) string {
		if e.Has(Unclean) {
			return e.fill("elects {peer} master for epoch {count}, though it is not in sync")
		}
		return e.fill(either(e.Outcome == Failed, "has no replica in sync to take over from {peer}", "elects {peer} master for epoch {count}"))
	},
	SyncSet: func(e phrase) string {
		return "records " + prose.Counted(e.Count(), "replica") + e.fill(" as in sync, {peer} included")
	},

	Locked: func(e phrase) string {
		return e.fill("locks {topic} queue " + strconv.Itoa(e.QueueID()) + " for {group}")
	},
	Skipped:   says("finds no offset for {group}, and begins at {place}"),
	ShutDown:  says("shuts down its producer of {group}"),
	Abandoned: says("gives up on {key}{: text}"),
}

func says(template string) func(phrase) string {
	return func(e phrase) string { return e.fill(template) }
}

// fill replaces each {field} of a template. What it puts in is not read again, so
// braces in a user's text stay as they are.
func (e phrase) fill(template string) string {
	var b strings.Builder
	for template != "" {
		plain, rest, _ := strings.Cut(template, "{")
		field, rest, _ := strings.Cut(rest, "}")
		b.WriteString(plain)
		b.WriteString(e.field(field))
		template = rest
	}
	return b.String()
}

func (e phrase) field(name string) string {
	switch name {
	case "":
		return ""
	case "key":
		return e.key()
	case "topic":
		return e.h.Text(e.Topic)
	case "group":
		return e.h.Text(e.Group)
	case "text":
		return e.text()
	case ": text":
		return unless(e.Text() == 0, ": "+e.text())
	case "outcome":
		return e.Outcome.String()
	case "count":
		return strconv.Itoa(e.Count())
	case "checks":
		return strconv.Itoa(e.Checks())
	case "retries":
		return strconv.Itoa(e.Retries())
	case "name":
		return e.name()
	case "peer":
		return e.h.Text(e.Peer())
	case "statement":
		return e.line(e.Statement())
	case "table":
		return e.h.Text(e.Item().Table)
	case "item":
		return e.line(e.Item().Key)
	case "offset":
		return strconv.Itoa(e.Offset())
	case "place":
		return fmt.Sprintf("%s queue %d offset %d", e.h.Text(e.Topic), e.QueueID(), e.Offset())
	default:
		panic("history: a sentence names the unknown field " + name)
	}
}

func (e phrase) key() string { return e.h.Text(e.Key) }

// line puts a text on one line, however the application laid out its SQL or its message.
func (e phrase) line(text Name) string { return strings.Join(strings.Fields(e.h.Text(text)), " ") }

func (e phrase) text() string { return e.line(e.Text()) }
func (e phrase) name() string { return e.line(e.Name()) }

func (e phrase) about() phrase { return e.h.phraseAt(e.About()) }

func (e phrase) lasting() string { return unless(e.Duration() <= 0, " for "+span(e.Duration())) }

// via names the broker, if there are several.
func (e phrase) via(preposition string) string {
	if len(e.h.Facts.Brokers) <= 1 {
		return ""
	}
	return preposition + cmp.Or(e.h.ViaOf(e.Event), "a group with no master in its route")
}

func (e phrase) sendDetail() string {
	return unless(e.Tag() == 0, " with tag "+e.line(e.Tag())) +
		unless(e.DelayLevel() <= 0, fmt.Sprintf(" at delay level %d", e.DelayLevel())) +
		unless(e.Timer() == 0, " with a timer of "+span(e.Timer())) +
		unless(!e.Manner().Async, ", asynchronously") + unless(!e.Manner().OneWay, ", one way") +
		unless(e.Attempt() <= 1, fmt.Sprintf(" (attempt %d)", e.Attempt()))
}

// orderedTag tells apart the messages of a key that were sent or consumed so as to keep their order.
func (e phrase) orderedTag() string {
	send := &e.h.Events[e.Message]
	return unless(send.Tag() == 0 || send.Manner().Among == 0 && !e.h.Facts.IsOrderly(e.h.Text(e.Group)), " with tag "+e.line(send.Tag()))
}

// whichGroup names it only if its service has another on the same topic.
func (e phrase) whichGroup() string {
	group, all := e.h.Text(e.Group), e.h.Facts.Subscriptions
	for _, own := range all {
		rival := func(s Subscription) bool { return s.Service == own.Service && s.Topic == own.Topic && s.Group != group }
		if own.Group == group && slices.ContainsFunc(all, rival) {
			return " in " + e.line(e.Group)
		}
	}
	return ""
}

func (e phrase) placeInBatch() string {
	batch := e.h.BatchOf(e.seq)
	return unless(batch == nil, fmt.Sprintf(", number %d in a batch of %d", slices.Index(batch, e.seq)+1, len(batch)))
}

// purpose names what the call was for. Which message of a batch a step is for is not known.
func (e phrase) purpose() string {
	return unless(e.Key == 0, either(e.h.BatchOf(e.seq) == nil, " for ", " for the batch that begins with ")+e.key())
}

func (e phrase) delay() string {
	if e.QueueID() == TimerQueue {
		return " for " + span(e.Timer()) + " (timer)"
	}
	if levels := e.h.Facts.DelayLevels; e.ScheduleLevel() <= len(levels) {
		return fmt.Sprintf(" for %s (level %d)", span(levels[e.ScheduleLevel()-1]), e.ScheduleLevel())
	}
	return fmt.Sprintf(" at level %d", e.ScheduleLevel())
}

// record names what an append wrote.
func (e phrase) record() string {
	switch e.Kind {
	case HalfStored:
		return e.fill("the half of {key}")
	case HalfCopied:
		return e.fill("a copy of the half of {key}")
	case OpStored:
		return "an op record"
	case Discard, DeadLetter:
		return e.fill("the " + e.Kind.String() + " record of {key}")
	case Delayed:
		return e.fill("the delayed record of {key}")
	default:
		return e.fill("{key} in {place}")
	}
}

func (e phrase) statement() string {
	result := prose.Counted(e.Rows(), "row")
	switch {
	case e.Outcome == Failed:
		result = either(e.ErrorCode() == 0, "the connection breaks", fmt.Sprint("error ", e.ErrorCode()))
	case !e.Has(Reads | Writes):
		return e.fill("runs {statement}")
	case e.Outcome == Stale:
		result += ", out of date"
	}
	slow := e.Duration() >= 100*time.Millisecond
	return e.fill("runs {statement}") + unless(!e.Has(Replica), " on the replica") + ": " + result +
		unless(!slow, " after "+span(e.Duration())) + unless(!e.Has(Waited), ", having waited for a lock")
}

func (e phrase) owed() string {
	subject := e.key() + unless(e.Tag() == 0 || !e.Has(ByTag), " with tag "+e.line(e.Tag()))
	switch e.Outcome {
	case Yes:
		return subject + e.fill(" is owed to {group}")
	case No:
		return subject + e.fill(" is not owed to {group}")
	default:
		return subject + e.fill(" may or may not go to {group}")
	}
}

func span(d time.Duration) string { return d.Round(time.Millisecond).String() }

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func unless(omit bool, words string) string { return either(omit, "", words) }
