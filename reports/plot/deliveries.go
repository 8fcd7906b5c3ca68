package plot

// This file words how often a key was delivered, so that two groups, two messages or
// two members of a broadcast do not read as a repeat.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// recipient is a consumer group, or a member of a broadcast group.
type recipient struct {
	name     string
	member   bool
	messages map[message]int // how often it got each
}

// message is what a repeat has in common with the first delivery. An instance may be in several groups.
type message struct{ group, topic, tag history.Name }

func (st *story) recipients() (all []recipient) {
	h := st.History
	for _, seq := range st.own {
		e := st.event(seq)
		if e.Kind != history.Consumed {
			continue
		}
		to := recipient{name: h.Text(e.Group), messages: map[message]int{}}
		if h.Facts.Broadcasts(to.name) {
			to.name, to.member = h.Text(e.Actor), true
		}
		i := slices.IndexFunc(all, func(r recipient) bool { return r.name == to.name })
		if i < 0 {
			i, all = len(all), append(all, to)
		}
		all[i].messages[message{e.Group, st.event(e.Message).Topic, h.TagOf(e)}]++
	}
	slices.SortFunc(all, func(a, b recipient) int { return strings.Compare(a.name, b.name) })
	return all
}

// got is such as "twice", or for several messages, "as 3 messages with 1 repeat".
func (r recipient) got() string {
	deliveries := 0
	for _, n := range r.messages {
		deliveries += n
	}
	switch repeats := deliveries - len(r.messages); {
	case len(r.messages) == 1:
		return times(deliveries)
	case repeats == 0:
		return fmt.Sprintf("as %d messages", deliveries)
	default:
		return fmt.Sprintf("as %d messages with %s", len(r.messages), prose.Counted(repeats, "repeat"))
	}
}

func (st *story) deliveries() string {
	recipients := st.recipients()
	if len(recipients) == 0 {
		return "never delivered"
	}
	if missed := st.missed(); missed != "" {
		return "never delivered to " + missed
	}
	alike := !slices.ContainsFunc(recipients, func(r recipient) bool { return r.got() != recipients[0].got() || r.member })
	switch toAll := len(recipients) == st.groups(); {
	case alike && toAll && len(recipients) == 1:
		return "delivered " + recipients[0].got()
	case alike && toAll:
		return "delivered " + recipients[0].got() + " to each group"
	}
	var clauses []string
	for _, r := range recipients {
		clauses = append(clauses, r.got()+" to "+r.name)
	}
	return "delivered " + strings.Join(clauses, " and ")
}

// missed names the groups that have lost a message of the key, and were given none.
func (st *story) missed() string {
	var groups []string
	for _, d := range st.broken {
		got := func(seq history.Seq) bool {
			return st.event(seq).Kind == history.Consumed && st.History.Text(st.event(seq).Group) == d.Group
		}
		if d.Kind == checker.LostMessage && !slices.ContainsFunc(st.own, got) && !slices.Contains(groups, d.Group) {
			groups = append(groups, d.Group)
		}
	}
	return strings.Join(groups, " or ")
}

// groups counts the consumer groups of the run.
func (st *story) groups() int {
	names := map[string]bool{}
	for _, s := range st.History.Facts.Subscriptions {
		names[s.Group] = true
	}
	return len(names)
}
