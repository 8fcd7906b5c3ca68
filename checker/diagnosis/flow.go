package diagnosis

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

type (
	read  = history.Read
	write = history.Write
)

// flow indexes a history's Flow. That of a history which has none is empty.
type flow struct {
	history.Flow
	readsOf    map[int32][]*read                         // by thread
	writesOf   map[int32][]*write                        // by thread, whether or not they lasted
	versions   map[item][]*write                         // those that lasted, in that order
	created    map[string][]*write                       // by table: the rows that lasted
	usual      *index                                    // of Usual, once it is asked for
	wantsUsual bool                                      // it was asked for in vain
	followed   map[checker.Violation][]checker.Violation // by sort: those that have trails
	entries    map[string][]*write                       // by key, once they are asked for
	gists      []gist                                    // once they are asked for
	shapes     map[string]string                         // by statement
}

// item is a row or a Redis key.
type item struct{ table, key string }

func itemOf(w *write) item { return item{w.Table, w.Key} }

func (i item) String() string {
	if i.table == "" {
		return "the Redis key " + i.key
	}
	return fmt.Sprintf("row %s of %s", i.key, i.table)
}

// data is the flow of the history. To ask for it is to ask for a traced run, if this is none.
func (x *index) data() *flow {
	if x.flow != nil {
		return x.flow
	}
	f := &flow{readsOf: map[int32][]*read{}, writesOf: map[int32][]*write{}, versions: map[item][]*write{}, created: map[string][]*write{}, shapes: map[string]string{}, entries: map[string][]*write{}}
	if x.flow = f; x.h.Flow != nil {
		f.Flow = *x.h.Flow
	}
	for _, r := range f.Reads {
		f.readsOf[r.Thread] = append(f.readsOf[r.Thread], r)
	}
	for _, w := range f.Writes {
		if f.writesOf[w.Thread] = append(f.writesOf[w.Thread], w); w.Lasted == 0 {
			continue
		}
		if f.versions[itemOf(w)] = append(f.versions[itemOf(w)], w); w.Before == nil {
			f.created[w.Table] = append(f.created[w.Table], w)
		}
	}
	return f
}

// traced reports whether the history has a Flow, and asks for one if not.
func (x *index) traced() bool {
	x.data()
	return x.h.Flow != nil
}

// lastingWrites is those of a thread.
func (x *index) lastingWrites(thread int32) []*write {
	return filter(x.data().writesOf[thread], func(w *write) bool { return w.Lasted != 0 })
}

func (x *index) rolledBackWrites(thread int32) []*write {
	return filter(x.data().writesOf[thread], func(w *write) bool { return w.Lasted == 0 })
}

// previous is the write of another transaction that w replaced, or nil.
func (x *index) previous(w *write) *write {
	return lastOf(x.data().versions[itemOf(w)], func(p *write) bool { return p.Lasted < w.Lasted })
}

// lastSeen is the write that gave an item the content that r saw, or nil.
func (x *index) lastSeen(r *read, of item) *write { return lastOf(x.data().versions[of], r.Saw) }

// readBefore is the last query or GET on which a thread could have based w, among those that pass the test.
func (x *index) readBefore(w *write, wanted func(*read) bool) *read {
	return lastOf(x.data().readsOf[w.Thread], func(r *read) bool {
		return r.Tick < w.Tick && !x.at(r.Event).Has(history.Writes) && x.at(r.Event).Outcome != history.Failed && wanted(r)
	})
}

// looksFor reports whether a thread has a read that depends on w.
func (x *index) looksFor(thread int32, w *write) bool {
	return slices.ContainsFunc(x.data().readsOf[thread], func(r *read) bool { return r.Covers(w) })
}

// flips reports whether w made a row appear to r, or disappear.
func flips(r *read, w *write) bool {
	return r.Table == w.Table && r.Finds(w.Before) != r.Finds(w.After)
}

// findsWith reports whether r would find a row, had that another value in one column.
func findsWith(r *read, row history.Row, column int, v value.Value) bool {
	return r.Finds(slices.Replace(slices.Clone(row), column, column+1, v))
}

// changed reports whether w changed a column.
func changed(w *write, column int) bool {
	return w.Before == nil || w.After == nil || column >= len(w.Before) || w.Before[column] != w.After[column]
}

// replaces reports whether w put a value of its own where p had put one. A number or a Redis
// value that w was not given was computed by the server from the old one, which loses nothing.
func replaces(w, p *write) bool {
	if w.Before == nil || p.After == nil {
		return false
	}
	for column, v := range w.After {
		computed := v.IsNumber() || w.Table == ""
		if changed(w, column) && changed(p, column) && !v.IsTime() && (!computed || givesValue(w.Step, v.Text())) {
			return true
		}
	}
	return w.After == nil
}

func givesValue(s *history.Step, text string) bool {
	return slices.Contains(s.Args, text) || hasWord(strings.ReplaceAll(s.Statement, "= ", "="), "="+text)
}

// unqualified is the name of a table without its database.
func unqualified(table string) string { return table[strings.LastIndex(table, ".")+1:] }

var literal = regexp.MustCompile(`'[^']*'|\b[0-9.]+`)

// shape is a statement without its literals, so that it is the same however its arguments are passed.
func (x *index) shape(statement string) string {
	shapes := x.data().shapes
	if shapes[statement] == "" {
		shapes[statement] = literal.ReplaceAllString(statement, "?")
	}
	return shapes[statement]
}

func isSameCall(a, b *history.Step) bool {
	return a.Statement == b.Statement && slices.Equal(a.Args, b.Args)
}

// begins reports whether that is the first word of a statement.
func begins(s *history.Step, keyword string) bool {
	return strings.HasPrefix(strings.ToUpper(strings.TrimSpace(s.Statement)), keyword)
}

// mentions reports whether a step has the text in its statement or its arguments.
func mentions(s *history.Step, text string) bool {
	return hasWord(s.Statement, "'"+text+"'") || slices.ContainsFunc(s.Args, func(arg string) bool { return hasWord(arg, text) })
}

// names reports whether the row or key that w wrote has the text in it.
func names(w *write, text string) bool { return holds(w.Before, text) || holds(w.After, text) }

func holds(row history.Row, text string) bool {
	return slices.ContainsFunc(row, func(v value.Value) bool { return hasWord(v.Text(), text) })
}

// hasWord reports whether word is in text, and not as a part of a longer one: o-1 is not in o-10.
func hasWord(text, word string) bool {
	joins := func(a, b string) bool {
		return a != "" && b != "" && isAlphanumeric(a[len(a)-1]) && isAlphanumeric(b[0])
	}
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		if from += i; !joins(text[:from], word) && !joins(word, text[from+len(word):]) {
			return true
		}
		from++
	}
	return false
}

func isAlphanumeric(b byte) bool {
	return b < unicode.MaxASCII && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

func (x *index) siteOfRead(r *read) site { return site{step: r.Step, event: x.at(r.Event)} }

func (x *index) siteOfWrite(w *write) site {
	return site{step: w.Step, event: x.at(cmp.Or(w.Event, w.Commit)), inner: w.InnerLine}
}

// siteOfCommit is where a script committed the transaction of w. In real code that is a
// proxy's doing or a bare Commit, which tell less than the write itself.
func (x *index) siteOfCommit(w *write) site {
	if w.Commit == 0 || x.at(w.Event).Has(history.Commits) || x.h.Facts.Guest {
		return x.siteOfWrite(w)
	}
	return site{event: x.at(w.Commit)}
}

// lasting is the event at which w became permanent, if there is one.
func (x *index) lasting(w *write) event { return x.at(cmp.Or(w.Commit, w.Event)) }

// origin is the first event of a thread.
func (x *index) origin(thread int32) event { return x.byThread.group(thread).first(anything) }

// keyOf is the key of the request or message that set a thread off, if one did.
func (x *index) keyOf(thread int32) string { return x.text(x.origin(thread).Key) }

// inBackground reports whether no request or message set a thread off: it is a job's, or one that the application started.
func (x *index) inBackground(thread int32) bool {
	begin := x.origin(thread)
	return begin.found() && begin.Kind != history.Request && begin.Kind != history.Consumed && begin.Kind != history.Check
}

// who names a thread, as the subject of a sentence that has begun.
func (x *index) who(thread int32) string {
	switch begin := x.origin(thread); begin.Kind {
	case history.Job:
		return "the job " + x.text(begin.Name())
	case history.Consumed:
		return fmt.Sprintf("a delivery of %s to %s", x.text(begin.Key), x.text(begin.Group))
	case history.Check:
		return "the check of " + x.text(begin.Key)
	case history.Request:
		return "a request for " + x.text(begin.Key)
	default:
		return "background work in " + x.text(begin.Actor)
	}
}

// whoElse is who for a sentence that has named another thread, perhaps in the same words.
func (x *index) whoElse(thread, named int32) string {
	switch who := x.who(thread); {
	case who != x.who(named):
		return who
	case x.inBackground(thread):
		return "another run of " + who
	default:
		_, rest, _ := strings.Cut(who, " ")
		return "another " + rest
	}
}

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func filter[T any](all []T, wanted func(T) bool) (some []T) {
	for _, v := range all {
		if wanted(v) {
			some = append(some, v)
		}
	}
	return some
}

// narrowed is filter, unless that would leave none.
func narrowed[T any](all []T, wanted func(T) bool) []T {
	if some := filter(all, wanted); some != nil {
		return some
	}
	return all
}

func firstOf[T any](all []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return all[i]
	}
	return nil
}

func lastOf[T any](all []*T, wanted func(*T) bool) *T {
	for _, v := range slices.Backward(all) {
		if wanted(v) {
			return v
		}
	}
	return nil
}

func (x *index) columnName(table string, column int) string {
	if columns := x.data().Columns[table]; column < len(columns) {
		return columns[column].Name
	}
	return "row id"
}
