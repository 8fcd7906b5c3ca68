package plot

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// A timing plot has room for mostMarks events, and labels all of a sort only if
// there are at most mostAlike.
const (
	mostMarks = 44
	mostAlike = 3
)

// thin drops marks until the rest fit: every aside, and then of each weight in
// turn those in the middle, where a long story repeats itself.
func (st *story) thin() {
	for w := aside; len(st.marks) > mostMarks; w++ {
		var light []history.Seq
		for _, m := range st.marks {
			if m.weight == w {
				light = append(light, m.seq)
			}
		}
		if w != aside && len(light) > 0 {
			excess := min(len(st.marks)-mostMarks, len(light))
			light = light[(len(light)-excess+1)/2:][:excess]
			st.cut = cmp.Or(st.cut, light[0])
		}
		st.marks = slices.DeleteFunc(st.marks, func(m mark) bool {
			_, dropped := slices.BinarySearch(light, m.seq)
			return dropped
		})
		st.unsaid += len(light)
	}
}

// findRepeats leaves only the first and the last of many like marks labelled.
func (st *story) findRepeats() {
	type sort struct {
		kind      history.Kind
		outcome   history.Outcome
		text, tag history.Name
	}
	alike := map[sort][]int{}
	for i, m := range st.marks {
		s := sort{m.Kind, m.Outcome, m.Label(), m.tag}
		alike[s] = append(alike[s], i)
	}
	for i := range st.marks {
		m := &st.marks[i]
		like := alike[sort{m.Kind, m.Outcome, m.Label(), m.tag}]
		m.repeats = len(like) > mostAlike && i != like[0] && i != like[len(like)-1] && m.measured == nil && m.Kind != history.Kill
	}
}
