package diagnosis

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// Diagnosis explains a violation to a person.
type Diagnosis struct {
	checker.Violation
	Cause    Cause
	Story    string        // what went wrong: "order o-7 is committed and was never delivered to cg-ship"
	Why      string        // how it came about, in a few sentences
	Evidence []history.Seq // the few events that prove it, in order
	Faults   []history.Seq // the Fault events that had a part, in order
	// Lines has the application's line at fault and up to two others that take part, if the history has notes.
	Lines   []Line
	Setting string // the setting at fault, if one is
	Remedy  string
	Patch   *Patch // nil unless the search has found one
}

// Culprit is the line at fault, or the zero Line.
func (d *Diagnosis) Culprit() Line { return cmp.Or(d.Lines...) }

// What a diagnosis says whose cause is withdrawn.
const (
	WithdrawnWhy    = "A far commoner finding has the same kind, and this may be that bug met another way."
	WithdrawnRemedy = "Mend the commoner one and run again. If this one remains, it is then explained."
)

// Withdraw takes back a cause that IsInferred. The evidence stays.
func (d *Diagnosis) Withdraw() {
	d.Cause, d.Why, d.Lines, d.Setting, d.Remedy = UnknownCause, WithdrawnWhy, nil, "", WithdrawnRemedy
}

// Classifier names the causes of one history's violations after another's, and reuses its memory.
type Classifier struct{ index index }

// Causes names the cause of each violation, as well as the history allows.
func (c *Classifier) Causes(h *history.History, violations []checker.Violation) []Cause {
	return slices.Collect(c.causes(h, violations))
}

// Untraced is Causes for a history with no Flow. It returns nil as soon as a cause needs one,
// which a run that is traced with the violations' Questions has.
func (c *Classifier) Untraced(h *history.History, violations []checker.Violation) (causes []Cause) {
	for cause := range c.causes(h, violations) {
		if c.index.flow != nil {
			return nil
		}
		causes = append(causes, cause)
	}
	return causes
}

func (c *Classifier) causes(h *history.History, violations []checker.Violation) iter.Seq[Cause] {
	return func(yield func(Cause) bool) {
		c.index.read(h)
		c.index.rules = rules
		named := map[checker.Violation]Cause{}
		for _, v := range violations {
			if v = c.index.standIn(v); named[v] == "" {
				r, _ := c.index.open(v).diagnose()
				named[v] = r.cause
			}
			if !yield(named[v]) {
				return
			}
		}
	}
}

// Explain diagnoses v, which the checker found in h or in an equal history.
func Explain(h *history.History, v checker.Violation) Diagnosis {
	x := newIndex(h)
	x.rules = rules
	an := x.open(v)
	first := x.standIn(v)
	r, f := x.open(first).diagnose()
	if first != v {
		f = because("So many keys went wrong in this run that this one was not followed. It is counted with %s.", first.Key)
	}
	d := Diagnosis{
		Violation: v, Cause: r.cause, Story: an.story(), Why: an.inUsersTerms(f.why),
		Lines: an.linesOf(f), Setting: f.setting, Remedy: an.inUsersTerms(cmp.Or(f.remedy, r.remedy)),
	}
	for _, e := range append(f.evidence, an.shown) {
		toldByStatement := e.Kind == history.DBCommit && an.replyTo(e).Has(history.Writes) && an.replyTo(e).Outcome == history.OK && slices.Contains(f.evidence, an.replyTo(e))
		if e.found() && !toldByStatement {
			d.Evidence = append(d.Evidence, e.seq)
		}
	}
	slices.Sort(d.Evidence)
	d.Evidence = slices.Compact(d.Evidence)
	d.Faults = an.faultsBehind(d.Evidence)
	return d
}

func (an *anomaly) story() string {
	order := "order " + an.Key
	if an.Tag != "" {
		order = fmt.Sprintf("the %q message of order %s", an.Tag, an.Key)
	}
	if an.Instance != "" {
		member := *an
		member.Instance, member.Group = "", an.Instance+" of "+an.Group
		return member.story()
	}
	switch an.Kind {
	case checker.OutOfOrder:
		if an.At == an.Overtaker {
			return fmt.Sprintf("%s applied the steps of order %s out of order, in one delivery", an.Group, an.Key)
		}
		return fmt.Sprintf("%s applied %s of order %s after %s", an.Group, an.messageName(an.shown, "a message"), an.Key, an.messageName(an.at(an.Overtaker), "a later one"))
	case checker.LostMessage:
		if an.tx.commit.found() {
			return fmt.Sprintf("%s is committed and was never delivered to %s", order, an.Group)
		}
		return fmt.Sprintf("%s is owed to %s and was never delivered", order, an.Group)
	case checker.PhantomMessage:
		if an.presumed {
			return fmt.Sprintf("%s was delivered to %s and was never committed", order, an.Group)
		}
		return fmt.Sprintf("%s was delivered to %s and was never owed to it", order, an.Group)
	case checker.EarlyMessage:
		return fmt.Sprintf("%s could be consumed by %s before it was committed", order, an.Group)
	case checker.LostEffect:
		return an.lackStory(order)
	case checker.PhantomEffect:
		return fmt.Sprintf("%s has %s, and was never owed to %s", order, an.effectShown(), an.Group)
	case checker.LeakedTransaction:
		return fmt.Sprintf("the code left %s open for good", prose.Counted(an.shown.Count(), "database transaction"))
	case checker.DuplicateEffect:
		if an.Group == "" {
			return fmt.Sprintf("%s had %s %d times", order, an.effectShown(), an.timesApplied())
		}
		return fmt.Sprintf("%s had %s %d times in %s", order, an.effectShown(), an.timesApplied(), an.Group)
	case checker.DeadLetter:
		return fmt.Sprintf("%s ended in the dead-letter queue of %s without its effect", order, an.Group)
	case checker.EarlyDelay:
		waited, due := checker.DelayOf(an.h, an.shown.Event)
		return fmt.Sprintf("%s came out after %v of its %v delay", order, waited.Round(time.Millisecond), due)
	case checker.WrongRetry:
		return fmt.Sprintf("a retry of %s broke the schedule of %s", order, an.text(an.at(an.shown.Cause).Group))
	case checker.NotLinearizable:
		return an.illegalStory()
	case checker.Unsettled:
		return "the run did not come to rest in time"
	}
	if why := an.text(an.shown.Text()); why != "" {
		return fmt.Sprintf("the invariant %s does not hold: %s", an.Kind, why)
	}
	return fmt.Sprintf("the invariant %s does not hold", an.Kind)
}

func (an *anomaly) lackStory(order string) string {
	uncounted := slices.ContainsFunc(an.h.Facts.Subscriptions, func(s history.Subscription) bool {
		return s.Group == an.text(an.group) && s.Topic == an.Topic && s.Effects == history.EffectsOff
	})
	switch {
	case an.later && len(an.deliveries) == 0:
		return fmt.Sprintf("%s lacks %s, and no message has reached %s since the step that called for it", order, an.effectShown(), an.Group)
	case uncounted && !an.ack().answer.found():
		return fmt.Sprintf("%s was handed to %s, which never accepted it", order, an.Group)
	}
	return fmt.Sprintf("%s was delivered to %s and %s is missing", order, an.Group, an.effectShown())
}

func (an *anomaly) effectShown() string {
	if an.shown.Name() == 0 {
		return "its effect"
	}
	return fmt.Sprintf("its effect %q", an.text(an.shown.Name()))
}

func (an *anomaly) timesApplied() int {
	if an.shown.Kind == history.FinalEffects {
		return an.shown.Count()
	}
	return len(an.recordedEffects())
}

func (an *anomaly) illegalStory() string {
	switch an.shown.Kind {
	case history.RecordLost:
		return fmt.Sprintf("the broker lost a record of order %s that it had acknowledged or served", an.Key)
	case history.RowRead, history.RowWrite:
		return fmt.Sprintf("no order of the writes to row %s of %s explains what was read", an.Key, an.Topic)
	default:
		return fmt.Sprintf("no order of the appends to a queue explains its offset %d", an.shown.Offset())
	}
}

// landmarks is the last few turning points, for want of a diagnosis.
func (an *anomaly) landmarks() events {
	const few = 8
	var marks events
	if an.shown.Kind == history.Invariant {
		of := an.eventsNamedBy(an.shown)
		if an.turn != nil && an.origin(an.turn.Thread).Key != 0 {
			of = an.byKey.of(an.h, an.origin(an.turn.Thread).Key)
		}
		marks = of.all(func(e event) bool {
			decides := (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer) && e.Outcome != history.Unknown
			return isChange(e) || isRollback(e) || isFailure(e) || decides
		})
	} else {
		marks = an.ofKey.before(an.shown).all(is(
			history.LocalCommit, history.LocalAnswer, history.CheckAnswer, history.SendFailed, history.Committed,
			history.RolledBack, history.Discard, history.Stored, history.Delayed, history.SendBack, history.ConsumeAnswer,
		))
	}
	return marks[max(len(marks)-few, 0):]
}

// eventsNamedBy is the events of the first key in the text of e, or else all events.
func (an *anomaly) eventsNamedBy(e event) events {
	for word := range strings.FieldsSeq(an.text(e.Text())) {
		if t := an.about(strings.Trim(word, `"'()[].,:;`)); t != nil {
			return t
		}
	}
	all := make(events, len(an.h.Events))
	for seq := range all {
		all[seq] = an.at(history.Seq(seq))
	}
	return all
}

// faultsBehind picks the faults that hit the key or a thread of the evidence, and
// those that disturbed a machine on the key's path while the story ran. Only
// shrinking can prove that a fault is needed.
func (an *anomaly) faultsBehind(evidence []history.Seq) []history.Seq {
	var path events
	for _, seq := range evidence {
		path = append(path, an.at(seq))
	}
	path = slices.DeleteFunc(append(path, an.ofKey...), isTruth)
	var faults []history.Seq
	for _, f := range an.faults {
		if len(path) == 0 || an.touches(f, path) {
			faults = append(faults, f.seq)
		}
	}
	return faults
}

var isTruth = is(history.FinalOwed, history.FinalEffects, history.Invariant, history.Unsettled)

func (an *anomaly) touches(fault event, path events) bool {
	if fault.Thread != 0 { // it hit one step
		return path.first(func(e event) bool { return e.Thread == fault.Thread }).found()
	}
	until := fault.At + fault.Duration()
	shared := an.text(fault.Actor) == history.RedisServer || an.text(fault.Actor) == history.MySQL || an.h.Facts.IsBroker(an.text(fault.Actor)) ||
		an.h.Facts.IsCoordinator(an.text(fault.Actor))
	return path.first(func(e event) bool { return e.At >= fault.At }).found() &&
		path.first(func(e event) bool { return e.At <= until }).found() &&
		(shared || path.first(func(e event) bool {
			return e.Actor == fault.Actor || an.h.Facts.Serves(an.text(fault.Actor), an.text(e.Actor))
		}).found())
}
