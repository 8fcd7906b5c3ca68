package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// The cause of a message that was taken for another.

var markShared = &rule{
	cause:   "mark-shared",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer took the mark of another message or group for its own",
	remedy:  "Name the mark after the consumer group, the order and the step.",
	find: func(an *anomaly) *explanation {
		ack := an.idleAck()
		g, found := an.markSeenBy(ack)
		if !found {
			g, found = an.sharedRowSeenBy(ack)
		}
		if !found || ack.steps.first(isFailure).found() {
			return nil
		}
		marker := an.callOf(an.origin(g.mark.Thread))
		sameStep := an.h.TagOf(marker.begin.Event) == an.h.TagOf(ack.begin.Event) && marker.begin.Key == ack.begin.Key && marker.begin.Topic == an.topic
		if an.isOwn(marker) && sameStep {
			return nil
		}
		if marker.begin.Key != ack.begin.Key {
			return an.takenForRepeat(ack, g)
		}
		other, remedy := "another message of the order", ""
		if marker.begin.Group != an.group {
			other = "the group " + an.text(marker.begin.Group)
		} else if sameStep && an.inBroadcast() && marker.begin.Actor != ack.begin.Actor {
			other, remedy = "the same message by "+an.text(marker.begin.Actor), dedupeInInstance
		}
		if column := an.ignoredColumn(g); column != "" && remedy == "" {
			remedy = fmt.Sprintf("The two marks differ in the column %s, which the unique key of %s leaves out. Add it to that key.", column, g.Table)
		}
		return because("The listener found %s, which had been written for %s, and acknowledged its own message with nothing done.", itemOf(g.mark), other).
			advising(remedy).shownBy(marker.begin, ack.begin, ack.answer).blamingSite(an.siteOfRead(g.read)).goingBackTo(an.building(g.Thread, g.mark.Key)).involving(an.siteOfWrite(g.mark))
	},
}

// takenForRepeat explains a delivery that went by what another order had written.
func (an *anomaly) takenForRepeat(ack call, g guard) *explanation {
	if f := an.confusedByColumn(g); f != nil {
		return f.shownBy(an.siteOfWrite(g.mark).event, an.lasting(g.mark), ack.begin, an.at(g.Event), ack.answer)
	}
	if an.presumed && slices.ContainsFunc(an.data().Writes, func(w *write) bool { return w.Statement == g.mark.Statement && !isAddition(w) }) {
		return nil // orders replace it in turn, as they do a version, and nothing says that this one was due
	}
	f := because("The listener went by %s, which %s had written. It took its own message for done, and acknowledged it.", itemOf(g.mark), an.who(g.mark.Thread)).
		advising("Take a message for a repeat only on a mark that names its own order and step.")
	if an.at(g.Event).Has(history.Writes) && (g.mark.Before != nil || slices.Contains(an.shownTrail().Tables, g.Table)) && g.Table != "" {
		f = because("The listener's write to %s changed nothing, as %s had written %s first. The listener acknowledged its message all the same.",
			g.Table, an.who(g.mark.Thread), itemOf(g.mark)).as(conflictIgnored).
			advising("Take a write that changes nothing for a repeat only if this very order is recorded as done. Otherwise the work is still to do.")
		if shared := an.sharedKey(g); shared != "" {
			f.why += " Both rows have " + shared + "."
			f.remedy = "If both orders are to be applied, that unique key must tell them apart: make it from the order's own id. " + f.remedy
		}
	}
	return f.shownBy(an.lasting(g.mark), ack.begin, ack.answer).blamingSite(an.siteOfRead(g.read)).involving(an.siteOfWrite(g.mark), site{event: ack.answer})
}

// sharedKey spells the unique key on which an INSERT met the row of another order, or is empty.
func (an *anomaly) sharedKey(g guard) string {
	if !begins(g.Step, "INSERT") || g.Statement != g.mark.Statement {
		return ""
	}
	var parts []string
	for i, v := range g.mark.After {
		if g.goesBy(i) {
			parts = append(parts, fmt.Sprintf("%s %q", an.columnName(g.Table, i), v.Text()))
		}
	}
	return strings.Join(parts, " and ")
}

// confusedByColumn explains a search that was given one text and found a row with another, or returns nil.
func (an *anomaly) confusedByColumn(g guard) *explanation {
	for i, column := range an.data().Columns[g.Table] {
		if i >= len(g.mark.After) || g.mark.After[i].Kind() != value.KindText || !g.goesBy(i) {
			continue
		}
		stored, name := g.mark.After[i].Text(), g.Table+"."+column.Name
		if slices.Contains(g.Args, stored) {
			continue
		}
		for _, given := range g.Args {
			found := fmt.Sprintf("The listener looked for %q in %s, and found %q, which %s had written.", given, name, stored, an.who(g.mark.Thread))
			switch fitted, tooLong := column.Type.Store(value.Text(given), column.Name); {
			case column.Type.Collation.Compare(value.Text(given), value.Text(stored)) == 0:
				return because("%s The column's collation takes the two for equal, so the message was taken for a repeat.", found).
					blamingSetting("the collation of " + name).advising("Give that column a binary collation, such as utf8mb4_0900_bin.")
			case tooLong != nil && fitted.Text() == stored && toleratesDuplicate(g.Statement):
				return because("%s The column is too short, and INSERT IGNORE cuts a value to fit, so the message was taken for a repeat.", found).
					blamingSetting("the length of " + name).advising("Widen that column, so that it holds the longest mark.")
			}
		}
	}
	return nil
}

// goesBy reports whether a guard would miss its mark, had that another value in the column.
func (g guard) goesBy(column int) bool {
	return !findsWith(g.read, g.mark.After, column, value.Text("another order"))
}

// ignoredColumn is one in which a mark names its tag, topic or group, and which the same INSERT for another does not go by. It is "" if there is none.
func (x *index) ignoredColumn(g guard) string {
	begin := x.origin(g.mark.Thread)
	for column, v := range g.mark.After {
		tellsApart := v.Text() == x.text(x.h.TagOf(begin.Event)) || hasWord(x.text(begin.Topic), v.Text()) || hasWord(x.text(begin.Group), v.Text())
		if tellsApart && g.Statement == g.mark.Statement && slices.Contains(g.mark.Args, v.Text()) && !slices.Contains(g.Args, v.Text()) && !g.goesBy(column) {
			return x.columnName(g.Table, column)
		}
	}
	return ""
}
