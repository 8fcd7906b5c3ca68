package plot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

// outcome says in a line how the key fared, and which guarantees that breaks.
func (st *story) outcome() text {
	verdict := style{11, true, green}
	fate := st.History.Text(st.key) + " " + strings.Join(st.fate(), ", ")
	if len(st.own) == 0 {
		fate = "no order to show"
	}
	switch kinds := st.brokenKinds(); {
	case len(kinds) > 0:
		return verdict.in(red).says(strings.Join(kinds, ", ") + ": " + fate)
	case len(st.Doubts) > 0:
		return verdict.in(amber).says(string(st.Doubts[0].Kind) + ": " + fate)
	case len(st.own) == 0:
		return verdict.in(muted).says(fate)
	}
	return verdict.says(fate)
}

func (st *story) brokenKinds() (kinds []string) {
	for i := range st.broken {
		if kind := string(st.broken[i].Kind); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (st *story) fate() (clauses []string) {
	count := map[history.Kind]int{}
	for _, seq := range st.own {
		count[st.event(seq).Kind]++
	}
	for _, c := range []struct {
		holds bool
		words string
	}{
		{count[history.LocalCommit] > 0, "committed"},
		{count[history.LocalCommit] == 0 && count[history.RolledBack] > 0, "rolled back"},
		{count[history.Check] > 0, "checked " + times(count[history.Check])},
		{count[history.Discard] > 0, "discarded"},
		{true, st.deliveries()},
		{count[history.DeadLetter] > 0, "dead-lettered"},
	} {
		if c.holds {
			clauses = append(clauses, c.words)
		}
	}
	return clauses
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return prose.Counted(n, "time")
}

// footnote says what the plot leaves out, if anything.
func (st *story) footnote() string {
	var notes []string
	if st.unsaid > 0 {
		notes = append(notes, fmt.Sprintf("There is no room for %s, which the run's page has.", prose.Counted(st.unsaid, "event")))
	}
	if st.cut != 0 {
		notes = append(notes, "Most belong at the zigzag.")
	}
	for _, m := range st.Measured {
		if m.At == 0 {
			notes = append(notes, fmt.Sprintf("The %s measured at %s does not happen in this run.", m.Event, elapsed(m.Real)))
		}
	}
	for i := range st.Violations {
		if f := &st.Violations[i]; !slices.Contains(st.brokenKinds(), string(f.Kind)) && f.Standing != result.Allowed {
			notes = append(notes, "The run also shows "+reports.Title(f)+".")
		}
	}
	return strings.Join(notes, " ")
}
