package linear_test

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/checker/linear"
	. "github.com/rmqsim/rmqsim/model/history"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// recorder writes the history of one queue and one row by hand.
type recorder struct {
	*History
	threads int32
}

func newRecorder() *recorder { return &recorder{History: New(Facts{})} }

func (r *recorder) store(offset int) Seq {
	return r.Add(Event{Kind: Stored, Topic: r.Intern("t"), Cause: r.Add(Event{Kind: Sent})}.WithOffset(offset))
}

func (r *recorder) ack(record Seq, outcome Outcome) Seq {
	r.Add(Event{Kind: SendAcked, Cause: r.Events[record].Cause, Outcome: outcome}.WithCopy(record))
	return record
}

func (r *recorder) pull(since, record Seq, offset int) Seq {
	return r.Add(Event{Kind: Pulled, Topic: r.Intern("t")}.WithOffset(offset).WithCopy(record).WithSince(since))
}

func (r *recorder) lose(record Seq) Seq { return r.Add(Event{Kind: RecordLost}.WithCopy(record)) }

// statement is a write or read of the row that is under way.
type statement struct {
	*recorder
	since  Seq
	thread int32
}

func (r *recorder) begin() statement {
	r.threads++
	return statement{r, r.Add(Event{Kind: Print}), r.threads}
}

func (s statement) apply(kind Kind, value uint64) Seq {
	return s.Add(Event{Kind: kind, Thread: s.thread}.WithItem(Item{Table: s.Intern("stock"), Key: s.Intern("1")}, 0).WithHash(value).WithSince(s.since))
}

func (s statement) end() Seq { return s.Add(Event{Kind: SQL, Thread: s.thread}.WithSince(s.since)) }

// row is a whole statement.
func (r *recorder) row(kind Kind, value uint64) Seq {
	s := r.begin()
	defer s.end()
	return s.apply(kind, value)
}

// touching is two statements, of which the second is issued at the event that ends the first.
func (r *recorder) touching(firstKind Kind, firstValue uint64, kind Kind, value uint64) {
	first, second := r.begin(), r.begin()
	second.since = first.apply(firstKind, firstValue)
	first.end()
	second.apply(kind, value)
	second.end()
}

// swapped is two requests at once, whose appends are recorded in the order opposite to their offsets.
func (r *recorder) swapped(request, appended Kind) Seq {
	a, b := r.Add(Event{Kind: request}), r.Add(Event{Kind: request})
	r.Add(Event{Kind: appended, Topic: r.Intern("t"), Cause: a}.WithOffset(1))
	return r.Add(Event{Kind: appended, Topic: r.Intern("t"), Cause: b}.WithOffset(0))
}

func (r *recorder) check() linear.Result { return new(linear.Checker).Check(r.History) }

func TestLegalHistories(t *testing.T) {
	for name, write := range map[string]func(*recorder){
		"appends and pulls": func(r *recorder) {
			first, second := r.ack(r.store(0), OK), r.store(1)
			r.pull(0, first, 0)
			r.pull(0, second, 1)
			r.pull(r.Last(), first, 0)
		},
		"a queue with a past":         func(r *recorder) { r.pull(0, r.store(7), 7) },
		"a pull of an unknown record": func(r *recorder) { r.pull(0, 0, 3) },
		"an offset that is reused after a loss that nobody saw": func(r *recorder) {
			r.ack(r.store(0), OK)
			first, second := r.store(1), r.ack(r.store(2), Failed)
			r.lose(first)
			r.lose(second)
			r.pull(0, r.ack(r.store(1), OK), 1)
		},
		"a row's initial value": func(r *recorder) { r.row(RowRead, 5); r.row(RowRead, 5) },
		"a write whose caller died": func(r *recorder) {
			r.begin().apply(RowWrite, 1)
			r.row(RowRead, 1)
		},
		"a slow read of the value at its start": func(r *recorder) {
			r.row(RowWrite, 1)
			read := r.begin()
			r.row(RowWrite, 2)
			read.apply(RowRead, 1)
			read.end()
		},
		"either of two overlapping writes winning": func(r *recorder) {
			a, b := r.begin(), r.begin()
			a.apply(RowWrite, 1)
			b.apply(RowWrite, 2)
			a.end()
			b.end()
			r.row(RowRead, 1)
		},
		"a read that is issued as a write returns": func(r *recorder) {
			r.row(RowWrite, 1)
			r.touching(RowWrite, 2, RowRead, 1)
			r.row(RowRead, 2)
		},
		"a write that is issued as another returns, and loses": func(r *recorder) {
			r.touching(RowWrite, 1, RowWrite, 2)
			r.row(RowRead, 1)
		},
		"overlapping sends that are recorded out of order":  func(r *recorder) { r.swapped(Sent, Stored) },
		"overlapping halves that are recorded out of order": func(r *recorder) { r.swapped(HalfSent, HalfStored) },
		"rows of one name in two tables": func(r *recorder) {
			r.row(RowWrite, 1)
			r.Add(Event{Kind: RowWrite}.WithItem(Item{Table: r.Intern("orders"), Key: r.Intern("1")}, 0).WithHash(2).WithSince(r.Last()))
			r.row(RowRead, 1)
		},
	} {
		r := newRecorder()
		write(r)
		assert.Zero(t, r.check(), name)
	}
}

func TestIllegalHistories(t *testing.T) {
	for name, write := range map[string]func(*recorder) Seq{
		"an offset used twice": func(r *recorder) Seq { r.ack(r.store(0), OK); return r.ack(r.store(0), OK) },
		"a gap":                func(r *recorder) Seq { r.ack(r.store(0), OK); return r.ack(r.store(2), OK) },
		"a record pulled at another's offset": func(r *recorder) Seq {
			r.store(0)
			return r.pull(0, r.store(1), 0)
		},
		"the loss of an acknowledged record": func(r *recorder) Seq { return r.lose(r.ack(r.store(0), OK)) },
		"the loss of a record whose reply is on its way": func(r *recorder) Seq {
			record := r.store(0)
			defer r.ack(record, OK)
			return r.lose(record)
		},
		"the loss of an acknowledged record behind an unseen one": func(r *recorder) Seq {
			r.store(0)
			unseen, seen := r.store(1), r.ack(r.store(2), OK)
			r.lose(unseen)
			return r.lose(seen)
		},
		"the loss of a record from a pull of 32": func(r *recorder) Seq {
			var records []Seq
			for offset := range int32(32) {
				records = append(records, r.store(int(offset)))
			}
			defer func() {
				for offset, record := range records {
					r.pull(0, record, offset)
				}
			}()
			return r.lose(records[31])
		},
		"one-way commits out of order": func(r *recorder) Seq { return r.swapped(EndSent, Committed) },
		"a pull of another queue's record": func(r *recorder) Seq {
			return r.pull(0, r.Add(Event{Kind: Stored, Topic: r.Intern("u")}), 0)
		},
		"a stale read":             func(r *recorder) Seq { r.row(RowWrite, 1); r.row(RowWrite, 2); return r.row(RowRead, 1) },
		"a row that changes alone": func(r *recorder) Seq { r.row(RowRead, 1); return r.row(RowRead, 2) },
	} {
		r := newRecorder()
		at := write(r)
		assert.Equal(t, linear.Result{Illegal: []Seq{at}}, r.check(), name)

		var page bytes.Buffer
		require.NoError(t, linear.Visualize(&page, r.History, at), name)
		assert.Contains(t, page.String(), "PartialLinearizations", name)
	}
}

func TestASearchDecidesUnlessItIsOutOfBudget(t *testing.T) {
	for overlapping, decided := range map[int]bool{10: true, 1000: false} {
		r := newRecorder()
		var writes []statement
		for range overlapping {
			writes = append(writes, r.begin())
		}
		for i, s := range writes {
			s.apply(RowWrite, uint64(i+1))
		}
		unwritten := r.row(RowRead, 9999)
		r.row(RowRead, 9998)
		for _, s := range writes {
			s.end()
		}

		want := linear.Result{OutOfBudget: true}
		if decided {
			want = linear.Result{Illegal: []Seq{unwritten}}
		}
		assert.Equal(t, want, r.check())
	}
}

// Neither the pass in history order nor the cuts may change what one search of the
// whole history would say.
func TestAgreesWithOneWholeSearch(t *testing.T) {
	register := porcupine.Model{
		Init: func() any { return int64(-1) },
		Step: func(state, kind, value any) (bool, any) {
			return kind == RowWrite || state == int64(-1) || state == value, value
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		r := newRecorder()
		var ops []porcupine.Operation
		running := map[int]statement{}
		turns := slices.Repeat([]int{0, 1, 2, 3, 4, 5, 6}, 3)
		slices.Sort(turns)
		for range rapid.IntRange(0, 12).Draw(t, "swaps") {
			i, j := rapid.IntRange(0, 20).Draw(t, "i"), rapid.IntRange(0, 20).Draw(t, "j")
			turns[i], turns[j] = turns[j], turns[i]
		}
		applied := map[int]Seq{}
		for _, id := range turns {
			s, begun := running[id]
			switch {
			case !begun:
				running[id] = r.begin()
			case applied[id] == 0:
				name := strconv.Itoa(id)
				applied[id] = s.apply(rapid.SampledFrom([]Kind{RowWrite, RowRead}).Draw(t, "kind"+name), rapid.Uint64Range(0, 2).Draw(t, "value"+name))
			default:
				e := r.Events[applied[id]]
				ops = append(ops, porcupine.Operation{Input: e.Kind, Output: e.Hash(), Call: int64(s.since) + 1, Return: int64(s.end())})
			}
		}
		result := r.check()
		assert.False(t, result.OutOfBudget)
		assert.Equal(t, porcupine.CheckOperations(register, ops), len(result.Illegal) == 0)
	})
}
