package diagnosis

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// queued is an order that waits for a job, as a row or as a member of a Redis collection.
// Its work is safe for as long as one of the polls would find it.
type queued struct {
	*anomaly
	versions []*write // from the one that put it there
	searches []*read  // the last run of each that jobs repeat when they have nothing to do
	polls    []*read  // those of them that lead to the work, or to a write that brings the row back
	tagged   bool     // some version has the message's tag
}

// queuedFor finds where the order waited for the job that should have made the missing step, or returns nil.
func (an *anomaly) queuedFor() *queued {
	feeds := an.feeds()
	entries := filter(an.entries(), func(w *write) bool { return an.queuedAs(w, feeds).polls != nil })
	for _, text := range []string{an.Tag, an.Topic} {
		entries = narrowed(entries, func(w *write) bool { return holds(w.After, text) })
	}
	if due := an.due(); due != nil && an.Kind == checker.LostMessage {
		entries = narrowed(entries, func(w *write) bool { return w.Table == "" || w.Thread == due.Thread })
	}
	if len(entries) == 0 {
		return nil
	}
	return an.queuedAs(slices.MaxFunc(entries, func(a, b *write) int { return int(a.Lasted - b.Lasted) }), feeds)
}

func (an *anomaly) queuedAs(entry *write, feeds []string) *queued {
	versions := an.data().versions[itemOf(entry)]
	q := &queued{anomaly: an, versions: versions[slices.Index(versions, entry):], searches: an.idleSearches(entry)}
	if slices.ContainsFunc(q.searches, func(r *read) bool { return slices.Contains(feeds, an.shape(r.Statement)) }) {
		q.polls = filter(q.searches, func(r *read) bool { return slices.Contains(feeds, an.shape(r.Statement)) || q.leadsToWrite(r) })
	}
	q.tagged = slices.ContainsFunc(q.versions, func(w *write) bool { return holds(w.After, an.Tag) })
	return q
}

// entries is the writes that made a row for the order, or put it into a Redis value.
func (an *anomaly) entries() []*write {
	f := an.data()
	entries, known := f.entries[an.Key]
	if known {
		return entries
	}
	for _, w := range an.gists() {
		if w.isNew && w.madeFor == an.Key || strings.Contains(w.text, an.Key) && holds(w.After, an.Key) && !holds(w.Before, an.Key) {
			entries = append(entries, w.write)
		}
	}
	f.entries[an.Key] = entries
	return entries
}

// gist is a write that lasted, in a form that is quick to search for a key.
type gist struct {
	*write
	text    string // all of its values
	isNew   bool   // it made a row
	madeFor string // the key of the thread that did
}

func (x *index) gists() []gist {
	f := x.data()
	if f.gists != nil {
		return f.gists
	}
	for _, w := range f.Writes {
		if w.Lasted == 0 {
			continue
		}
		var text strings.Builder
		for _, v := range w.After {
			text.WriteString(v.Text())
		}
		f.gists = append(f.gists, gist{w, text.String(), w.Table != "" && w.Before == nil, x.keyOf(w.Thread)})
	}
	return f.gists
}

// leadsToWrite reports whether a search is an UPDATE, or was once followed by a write to its table.
func (q *queued) leadsToWrite(search *read) bool {
	return q.at(search.Event).Has(history.Writes) || slices.ContainsFunc(q.versions, func(w *write) bool {
		return slices.ContainsFunc(q.data().readsOf[w.Thread], func(r *read) bool { return r.Tick < w.Tick && r.Covers(w) && q.isSameSearch(r, search) })
	})
}

func (x *index) isSameSearch(a, b *read) bool {
	return a.Table == b.Table && x.shape(a.Statement) == x.shape(b.Statement)
}

// feeds is the shapes of the searches that background work makes before such a step, for any
// order here or in the run with no faults.
func (an *anomaly) feeds() (shapes []string) {
	add := func(run *index, made event) {
		for _, r := range run.data().readsOf[made.Thread] {
			if r.Since < made.seq && run.inBackground(r.Thread) && !slices.Contains(shapes, an.shape(r.Statement)) {
				shapes = append(shapes, an.shape(r.Statement))
			}
		}
	}
	if u := an.usualStep(); u.made.found() {
		add(u.run, u.made)
	} else if an.Kind == checker.LostEffect {
		for _, table := range an.shownTrail().Tables {
			if rows := an.data().created[table]; table != "" && rows != nil {
				add(an.index, an.lasting(rows[0]))
			}
		}
	}
	if an.Kind == checker.LostMessage {
		add(an.index, an.relayed[an.topic].first(anything))
	}
	return shapes
}

// idleSearches is the last run of each search that background work went on making of an
// entry's table or Redis key long after all writes to it. A DELETE offers no work, and is left out.
func (an *anomaly) idleSearches(entry *write) (searches []*read) {
	f := an.data()
	quiet := lastOf(f.Writes, func(w *write) bool { return w.Table == entry.Table && (w.Table != "" || w.Key == entry.Key) })
	idle := (an.at(quiet.Since).At + an.at(an.h.Last()).At) / 2
	for _, r := range slices.Backward(f.Reads) {
		if an.at(r.Since).At <= idle {
			break
		}
		here := r.Table == entry.Table && (r.Table != "" || r.Finds(entry.After))
		known := func(search *read) bool { return an.isSameSearch(search, r) && wordsOf(search.Step) == wordsOf(r.Step) }
		if here && len(searches) < mostSearches && !slices.ContainsFunc(searches, known) && an.inBackground(r.Thread) && !begins(r.Step, "DELETE") {
			searches = append(searches, r)
		}
	}
	return searches
}

// wordsOf tells a search for one state from that for another, and leaves out times and positions.
func wordsOf(s *history.Step) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, s.Statement+strings.Join(s.Args, ""))
}

// mostSearches bounds the work where each run of a query has another shape.
const mostSearches = 16

func (q *queued) entry() *write { return q.versions[0] }
func (q *queued) last() *write  { return q.versions[len(q.versions)-1] }

// isIn reports whether a version of the row or Redis value still stands for the message.
func (q *queued) isIn(row history.Row) bool {
	return row != nil && (q.entry().Table != "" || holds(row, q.Key)) && (!q.tagged || holds(row, q.Tag))
}

// isOffered reports whether a poll would find that version.
func (q *queued) isOffered(row history.Row) bool {
	return q.isIn(row) && slices.ContainsFunc(q.polls, func(r *read) bool { return r.Finds(row) })
}

// removal is the write that took the order out of the sight of every poll for good, or nil.
func (q *queued) removal() *write {
	return lastOf(q.versions[1:], func(w *write) bool { return q.isOffered(w.Before) && !q.isOffered(w.After) })
}

// nearMiss finds a poll that would find the row, were one column to have one of those other values.
func (q *queued) nearMiss(polls []*read, others func(column int, v value.Value) []value.Value) (poll *read, column int) {
	row := q.last().After
	if len(row) != len(q.entry().After) {
		return nil, 0
	}
	for _, r := range polls {
		for column, v := range row {
			for _, other := range others(column, v) {
				if findsWith(r, row, column, other) {
					return r, column
				}
			}
		}
	}
	return nil, 0
}

// reclaims is the searches that would not find the row as it began, whatever its NULLs were set to.
func (q *queued) reclaims() []*read {
	return filter(q.searches, func(r *read) bool {
		begun := &queued{anomaly: q.anomaly, versions: q.versions[:1]}
		miss, _ := begun.nearMiss([]*read{r}, ifSet)
		return miss == nil && !r.Finds(q.entry().After) && !r.Finds(q.last().After)
	})
}

// ifClaimedAs gives a column the other values that the statement of a claim has written to this row.
func (q *queued) ifClaimedAs(claim *write) func(int, value.Value) []value.Value {
	return func(column int, v value.Value) (others []value.Value) {
		for _, w := range q.versions[:min(len(q.versions), mostSuspects)] {
			if w.Statement == claim.Statement && len(w.After) == len(claim.After) && !v.IsTime() && changed(claim, column) {
				others = append(others, w.After[column])
			}
		}
		return others
	}
}

// ifSet gives a column that is NULL a time long past.
func ifSet(_ int, v value.Value) []value.Value {
	if !v.IsNull() {
		return nil
	}
	return []value.Value{value.Text("1971-01-01 00:00:00"), value.Int(0)}
}

// ifReset gives a column its first value.
func (q *queued) ifReset(column int, _ value.Value) []value.Value {
	return q.entry().After[column : column+1]
}

// putsBack reports whether w gave some column its first value again.
func (q *queued) putsBack(w *write) bool {
	for column, v := range q.entry().After {
		if len(w.After) > column && changed(w, column) && w.After[column] == v {
			return true
		}
	}
	return false
}

// ifUncounted gives a number that one statement changed again and again its first value.
func (q *queued) ifUncounted(column int, v value.Value) []value.Value {
	changes := filter(q.versions[1:], func(w *write) bool { return changed(w, column) })
	if !v.IsNumber() || len(changes) < 2 || changes[0].Statement != changes[1].Statement {
		return nil
	}
	return []value.Value{q.entry().After[column]}
}

// ifLater gives a number or a time that has not changed greater values.
func (q *queued) ifLater(column int, v value.Value) (later []value.Value) {
	if v != q.entry().After[column] || len(q.polls) == 0 {
		return nil
	}
	age := q.at(q.polls[0].Since).At - q.at(q.entry().Since).At
	for younger := age / 2; younger >= time.Second/2; younger /= 2 {
		if v.IsTime() {
			later = append(later, v.Shift(age-younger))
		} else if v.IsNumber() {
			later = append(later, value.Int(v.Int()+(age-younger).Milliseconds()))
		}
	}
	return later
}

// movement says whether the condition of one instance's poll has ever changed, by its arguments or a
// subquery, and whether it still does now that nothing new comes.
func (q *queued) movement(poll *read, column int) (moved, moving bool) {
	same := func(r *read) bool {
		return r.Step != poll.Step && q.isSameSearch(r, poll) && q.origin(r.Thread).Actor == q.origin(poll.Thread).Actor
	}
	first, last := firstOf(q.data().Reads, same), lastOf(q.data().Reads, same)
	moved = first != nil && (!isSameCall(first.Step, poll.Step) || !q.entry().After[column].IsTime() && q.subqueryChanged(first, poll))
	return moved, last != nil && !isSameCall(last.Step, poll.Step)
}

// subqueryChanged reports whether background work has written, since an earlier poll, to what a poll reads in another table.
func (x *index) subqueryChanged(earlier, poll *read) bool {
	return slices.ContainsFunc(x.data().readsOf[poll.Thread], func(inner *read) bool {
		return inner.Step == poll.Step && inner.Table != poll.Table && slices.ContainsFunc(x.data().Writes, func(w *write) bool {
			return inner.Saw(w) && !earlier.Saw(w) && inner.Covers(w) && x.inBackground(w.Thread)
		})
	})
}

// takenBy is the poll with which the maker of a write came upon its work, or nil.
func (q *queued) takenBy(w *write) *read {
	return lastOf(q.data().readsOf[w.Thread], func(r *read) bool {
		return r.Tick <= w.Tick && q.inBackground(r.Thread) && q.isPoll(r) && r.Finds(q.entry().After)
	})
}

func (q *queued) isPoll(r *read) bool {
	return slices.ContainsFunc(q.polls, func(poll *read) bool { return q.isSameSearch(poll, r) })
}

// round is what a thread did from one poll to its next.
func (q *queued) round(poll *read) events {
	steps := q.byThread.group(poll.Thread).after(q.at(poll.Since))
	if next := firstOf(q.data().readsOf[poll.Thread], func(r *read) bool { return r.Tick > poll.Tick && q.isSameSearch(r, poll) }); next != nil {
		return steps.before(q.at(next.Since + 1))
	}
	return steps
}

func (q *queued) column(i int) string { return q.columnName(q.entry().Table, i) }
