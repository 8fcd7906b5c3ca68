package diagnosis

import (
	"regexp"
	"slices"
)

// Work that a query matched, and that was not done all the same.

// matchedUnsent is for a relay whose search found the order's row, and that stopped making it.
var matchedUnsent = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		if attempt.found() || !an.isRelayed() {
			return nil
		}
		feeds := an.feeds()
		for _, entry := range an.entries() {
			r := lastOf(an.data().Reads, func(r *read) bool {
				return r.Table == entry.Table && r.Saw(entry) && r.Finds(entry.After) && slices.Contains(feeds, an.shape(r.Statement)) && an.inBackground(r.Thread)
			})
			if r == nil || !names(entry, an.Key) {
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

var hasOffset = regexp.MustCompile(`(?i)\bOFFSET\b|\bLIMIT\s+\S+\s*,`)

// pagedPast explains the last page of a query, if its thread had taken rows out of that query. Otherwise it is nil.
func (x *index) pagedPast(last *read) *explanation {
	turned := slices.ContainsFunc(x.data().readsOf[last.Thread], func(r *read) bool {
		return r.Tick < last.Tick && x.isSameSearch(r, last) && !isSameCall(r.Step, last.Step)
	})
	done := lastOf(x.lastingWrites(last.Thread), func(w *write) bool { return last.Saw(w) && flips(last, w) })
	if !hasOffset.MatchString(last.Statement) || !turned || done == nil {
		return nil
	}
	return because("%s paged through %s by an offset, while its writes took the rows that were done out of that query. So the offset passed over others.",
		capital(x.who(last.Thread)), last.Table).blamingSite(x.siteOfRead(last)).involving(x.siteOfWrite(done)).
		advising("Page by the last key that was seen, or always read the first page.")
}
