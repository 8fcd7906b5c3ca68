package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Describe says what happened at seq in a short sentence with no full stop. Its
// subject is the event's actor, which it leaves out, as it does the time.
func (h *History) Describe(seq Seq) string {
	e := &h.Events[seq]
	return sentences[e.Kind](told{e, h})
}

// told is an event that can put its fields into words.
type told struct {
	*Event
	h *History
}

var sentences = [KindCount]func(told) string{
	Begin:     says("the run begins"),
	Start:     func(e told) string { return either(e.Count > 1, "starts again", "starts") },
	Kill:      func(e told) string { return either(e.Text == 0, "is killed", "crashes: "+e.text()) },
	Stop:      says("stops cleanly"),
	PowerLoss: says("loses power"),
	Fault:     func(e told) string { return "suffers " + e.text() + unless(e.Key == 0, " at "+e.key()) + e.lasting() },
	Heal:      func(e told) string { return "is over " + e.ref().text() },

	Request: says("gets a request for {key}"),
	RequestDone: func(e told) string {
		return either(e.Outcome == Failed, "fails", "finishes") + e.fill(" the request for {key}{: text}")
	},
	Job:   says("runs the job {text}"),
	Print: func(e told) string { return either(e.Outcome == Failed, "fails: ", "prints: ") + e.text() },

	HalfSent:      func(e told) string { return e.fill("sends the half of {key}") + e.sendDetail() },
	Sent:          func(e told) string { return e.fill("sends {key} to {topic}") + e.sendDetail() },
	SendAcked:     says("hears that {key} is stored{: text}"),
	SendFailed:    says("fails to send {key}{: text}"),
	LocalBegin:    says("begins the local transaction of {key}"),
	LocalCommit:   says("commits {key} in MySQL"),
	LocalRollback: says("rolls back {key} in MySQL"),
	LocalAnswer:   says("answers {outcome} for {key}{: text}"),
	EndSent:       says("sends {outcome} for {key} to the broker"),
	SendResult: func(e told) string {
		return e.fill(either(e.Outcome == Failed, "gives up sending {key}{: text}", "returns {outcome} from the send of {key}"))
	},
	Check:        says("is asked about {key} (check {count})"),
	CheckAnswer:  says("answers the check of {key} with {outcome}{: text}"),
	CheckDropped: says("drops check {count} of {key}{: text}"),

	HalfStored: func(e told) string {
		return e.fill(either(e.ref().Kind == Discard, "resumes", "stores") + " the half of {key} at offset {offset}")
	},
	HalfCopied: says("copies the half of {key} to offset {offset} with check count {count}"),
	Scan: func(e told) string {
		return "scans " + plural(e.Count, "half", "halves") + e.fill(" from offset {offset}")
	},
	ScanPhase:  func(e told) string { return "will next scan at " + span(e.Value) },
	Immune:     says("finds the half of {key} within its check immunity"),
	CheckSent:  says("sends check {count} of {key} to {text}"),
	EndLost:    func(e told) string { return "drops the " + e.ref().Outcome.String() + e.fill(" for {key}{: text}") },
	Committed:  says("commits {key} to {place}"),
	RolledBack: says("rolls back the half of {key}"),
	OpStored:   func(e told) string { return "marks " + plural(e.Count, "half", "halves") + " as settled" },
	Discard: func(e told) string {
		return e.fill("discards the half of {key} at offset {offset} after ") + plural(e.Count, "check", "checks")
	},
	Stored: says("stores {key} in {place}"),
	Delayed: func(e told) string {
		return e.fill(either(e.Count > 0, "holds retry {count} of {key}", "holds {key}")) + e.delay()
	},
	Released: func(e told) string {
		return e.fill("releases " + unless(e.Count == 0, "retry {count} of ") + "{key} to {place}")
	},
	DelayDropped: says("drops the delayed half of {key}"),
	DeadLetter:   says("moves {key} to the dead-letter queue of {group}"),
	Visible:      says("makes {key} consumable in {topic}"),
	Registered:   says("registers {text} in {group}"),
	Unregistered: says("forgets {text} in {group}"),
	Recovered:    func(e told) string { return "recovers its log and has lost " + plural(e.Count, "record", "records") },
	RecordLost:   func(e told) string { return "has lost " + e.ref().record() },

	Assigned: func(e told) string {
		return "owns " + plural(e.Count, "queue", "queues") + e.fill(" of {topic} for {group}")
	},
	OffsetMoved: func(e told) string {
		return e.fill("moves {group} to {place}, from offset ") + strconv.FormatInt(e.Value, 10)
	},
	Pulled:        says("pulls {key} from {place}"),
	Consumed:      func(e told) string { return e.fill("consumes {key}" + unless(e.Count == 0, " (retry {count})")) },
	ConsumeAnswer: says("answers {outcome} for {key}{: text}"),
	SendBack: func(e told) string {
		return e.fill(either(e.Outcome == Failed, "publishes {key} to its retry topic itself", "sends {key} back"+either(e.Value < 0, " as dead", " for a retry")))
	},
	SendBackFailed: func(e told) string {
		return e.fill("fails to send {key} back" + unless(e.Outcome != OK, ", and takes that for success") + "{: text}")
	},

	SQL: told.statement,
	DBCommit: func(e told) string {
		return "commits " + plural(e.Count, "row", "rows") + unless(e.Key == 0, " for "+e.key())
	},
	DBRollback: func(e told) string { return "rolls back a transaction" + unless(e.Key == 0, " for "+e.key()) },
	RowWrite: func(e told) string {
		return e.fill(either(e.Value == 0, "deletes", "writes") + " row {text} of {topic}")
	},
	RowRead: func(e told) string {
		return e.fill(either(e.Value == 0, "finds no", "reads") + " row {text} of {topic}")
	},
	Redis: func(e told) string {
		failure := either(e.Count > 0, ", which is applied but fails", ", which fails")
		return e.fill("runs Redis {text}"+unless(e.Topic == 0, " {topic}")) + either(e.Outcome == Failed, failure, unless(e.Count == 0, ", which writes"))
	},
	Call: says("calls {text}"),
	CallDone: func(e told) string {
		return either(e.Outcome == Failed, "fails to call ", "returns from ") + e.ref().text() + e.fill("{: text}")
	},
	Effect: says("applies {text} to {key}"),

	Owed:      func(e told) string { return e.owed() + " as it becomes consumable" },
	FinalOwed: func(e told) string { return e.owed() + " at the end" },
	FinalEffects: func(e told) string {
		return e.fill("{key} has "+either(e.Text == 0, "its effect ", "the effect {text} ")) + plural(e.Count, "time", "times") + e.fill(" for {group}")
	},
	Invariant: func(e told) string {
		return e.fill("the invariant {group} " + either(e.Outcome == Failed, "fails{: text}", "holds"))
	},
	Unsettled: says("still pending at the end: {text} ({count})"),
}

func says(template string) func(told) string {
	return func(e told) string { return e.fill(template) }
}

// fill replaces each {field} of a template. What it puts in is not read again, so
// braces in a user's text stay as they are.
func (e told) fill(template string) string {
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

func (e told) field(name string) string {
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
		return unless(e.Text == 0, ": "+e.text())
	case "outcome":
		return e.Outcome.String()
	case "count":
		return strconv.Itoa(int(e.Count))
	case "offset":
		return strconv.Itoa(int(e.Offset))
	case "place":
		return fmt.Sprintf("%s queue %d offset %d", e.h.Text(e.Topic), e.Queue, e.Offset)
	default:
		panic("history: a sentence names the unknown field " + name)
	}
}

func (e told) key() string { return e.h.Text(e.Key) }

// text is on one line, however the application laid out its SQL or its message.
func (e told) text() string { return strings.Join(strings.Fields(e.h.Text(e.Text)), " ") }

func (e told) ref() told { return told{&e.h.Events[e.Ref], e.h} }

func (e told) lasting() string { return unless(e.Value <= 0, " for "+span(e.Value)) }

func (e told) sendDetail() string {
	return unless(e.Text == 0, " with tag "+e.text()) +
		unless(e.Value <= 0, fmt.Sprintf(" at delay level %d", e.Value)) +
		unless(e.Count <= 1, e.fill(" (attempt {count})"))
}

func (e told) delay() string {
	if levels := e.h.Facts.DelayLevels; int(e.Queue) < len(levels) {
		return fmt.Sprintf(" for %s (level %d)", span(int64(levels[e.Queue])), e.Queue+1)
	}
	return fmt.Sprintf(" at level %d", e.Queue+1)
}

// record names what an append wrote.
func (e told) record() string {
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

func (e told) statement() string {
	result := plural(e.Count, "row", "rows")
	switch {
	case e.Outcome == Failed:
		result = either(e.Count == 0, "the connection breaks", e.fill("error {count}"))
	case e.Queue&(SQLReads|SQLWrites) == 0:
		return "runs " + e.text()
	case e.Outcome == Stale:
		result += ", out of date"
	}
	slow := time.Duration(e.Value) >= 100*time.Millisecond
	return "runs " + e.text() + unless(e.Queue&SQLReplica == 0, " on the replica") + ": " + result +
		unless(!slow, " after "+span(e.Value)) + unless(e.Queue&SQLWaited == 0, ", having waited for a lock")
}

func (e told) owed() string {
	switch e.Outcome {
	case Yes:
		return e.fill("{key} is owed to {group}")
	case No:
		return e.fill("{key} is not owed to {group}")
	default:
		return e.fill("{key} may or may not go to {group}")
	}
}

func span(ns int64) string { return time.Duration(ns).Round(time.Millisecond).String() }

func plural(n int32, one, many string) string {
	return fmt.Sprintf("%d %s", n, either(n == 1, one, many))
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func unless(omit bool, words string) string { return either(omit, "", words) }
