package diagnosis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
)

// Work that a query matched, and that was not done all the same.

// matchedUnsent is for a relay whose search matched the order's row, and that sent nothing for it.
var matchedUnsent = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		if attempt.found() || !an.isRelayed() {
			return nil
		}
		feeds := an.feeds()
		for _, entry := range filter(an.entries(), func(w *write) bool { return names(w, an.Key) }) {
			r := lastOf(an.data().Reads, func(r *read) bool {
				return r.Table == entry.Table && r.Saw(entry) && r.Finds(entry.After) && slices.Contains(feeds, an.shape(r.Statement)) && an.inBackground(r.Thread)
			})
			if r == nil {
				continue
			}
			if f := an.pagedPast(r); f != nil {
				return f.shownBy(an.lasting(entry)).as(outboxSkipped)
			}
			return because("A query of %s matched %s, and no message was sent for it.", an.who(r.Thread), itemOf(entry)).
				shownBy(an.lasting(entry)).blamingSite(an.siteOfRead(r)).involving(an.usualStep().site()).as(unknownCause)
		}
		return nil
	}),
}

var offsetClause = regexp.MustCompile(`(?i)\bOFFSET\s+(\d+|\?)|\bLIMIT\s+(\d+|\?)\s*,`)

// skipsRows reports whether a query has an offset above 0.
func skipsRows(s *history.Step) bool {
	at := offsetClause.FindStringSubmatchIndex(s.Statement)
	if at == nil {
		return false
	}
	offset := s.Statement[max(at[2], at[4]):max(at[3], at[5])]
	if param := strings.Count(s.Statement[:at[0]], "?"); offset == "?" && param < len(s.Args) {
		offset = s.Args[param]
	}
	return offset != "0"
}

// pagedPast explains a later page of a query, if its thread had taken rows out of that query. Otherwise it is nil.
func (x *index) pagedPast(last *read) *explanation {
	if !skipsRows(last.Step) {
		return nil
	}
	done := lastOf(x.lastingWrites(last.Thread), func(w *write) bool { return last.Saw(w) && flips(last, w) })
	if done == nil {
		return nil
	}
	return because("%s paged through %s by an offset, while its writes took the rows that were done out of that query. So the offset passed over others.",
		capital(x.who(last.Thread)), last.Table).blamingSite(x.siteOfRead(last)).involving(x.siteOfWrite(done)).
		advising("Page by the last key that was seen, or always read the first page.")
}
