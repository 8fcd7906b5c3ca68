package mysql

import (
	"bytes"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

const (
	// Above this many rows a plain full scan is answered through a finder.
	largeToRead = 64
	// Above this many a locking one is too, and locks the table in place of each record.
	largeToLock = 10_000
	// maxVisits bounds the work of one statement, so that a join without a condition ends.
	maxVisits = 30_000_000
)

// scan reads the rows of one table for one statement. It remembers its place by
// key, so it can stop for a lock and go on later, whatever has changed.
type scan struct {
	c       *connection
	source  *plan.Source
	locking plan.Locking
	purpose purpose
	view    uint64

	table         *table
	index         *index
	path          *plan.Path
	ranges, trial plan.Ranges
	opened        bool // by this statement, before
	lumped        bool // its further searches were traced as one of the whole table
	narrowed      bool // the ranges come from a finder
	prepaid       bool // rows are not counted one by one

	entered  bool   // it has its table lock
	visited  int    // ranges that are done
	inRange  bool   // from is set
	from     []byte // the current key is the first from here on or, going backward, the last below
	found    bool   // the current range had a live row
	resting  bool   // the current row has been delivered
	closing  bool   // the current record is the range's last
	row      *record
	baseRow  []Value
	cells    []Value // the rows of a subquery in FROM
	checkKey []byte
}

// purpose is what the rows are read for.
type purpose uint8

const (
	forSubquery purpose = iota
	forResult
	forUpdate
	forDelete
)

func (sc *scan) open(source *plan.Source, locking plan.Locking, p purpose) {
	sc.source, sc.locking, sc.purpose = source, locking, p
	sc.entered, sc.visited, sc.inRange, sc.resting, sc.narrowed, sc.prepaid = false, 0, false, false, false, false
	if source.Table.System {
		sc.path, sc.cells = &inOrderOfDefinition, nil
		return
	}
	c := sc.c
	c.tx.touched = true
	sc.table, sc.view = c.db.tables[source.Table.ID], latest
	sc.choosePath()
	if !locking.Locks() && len(sc.ranges.List) > 0 {
		sc.view = c.tx.snapshot()
	}
	if sc.path.Whole {
		sc.openWhole()
	}
	if sc.opened = true; c.db.tracer != nil {
		sc.trace()
	}
}

var inOrderOfDefinition plan.Path

// choosePath takes a unique lookup if there is one, or else the index with fewest rows in range.
func (sc *scan) choosePath() {
	paths, env := sc.source.Paths, &sc.c.env
	sc.path = nil
	for i := range paths {
		p := &paths[i]
		if sc.path != nil && (sc.path.Point || p.Whole) {
			break
		}
		switch x := sc.table.indexes[p.Index]; {
		case sc.path == nil:
			if sc.ranges.Compute(env, p) {
				sc.path, sc.index = p, x
			}
		case sc.trial.Compute(env, p) && x.count(sc.trial.List) < sc.index.count(sc.ranges.List):
			sc.path, sc.index, sc.ranges, sc.trial = p, x, sc.trial, sc.ranges
		}
	}
}

// openWhole prices a full scan. A table that a join or subquery scans again and
// again is paid for once, as the server would build a hash table of it.
func (sc *scan) openWhole() {
	large := sc.index.size > largeToLock || !sc.locking.Locks() && sc.index.size > largeToRead
	sc.narrowed = large && sc.index.clustered() && sc.narrow()
	sc.prepaid = sc.narrowed || sc.opened
	if sc.narrowed && !sc.opened {
		sc.c.result.Examined += int64(sc.index.size)
	}
}

// stopEarly refunds the part of a full scan that a LIMIT has spared.
func (sc *scan) stopEarly() {
	if !sc.narrowed || !sc.resting {
		return
	}
	rest := plan.Range{Low: append(sc.from, value.KeyEnd), High: supremumKey}
	if sc.path.Backward {
		rest = plan.Range{High: sc.from}
	}
	sc.c.result.Examined -= int64(min(sc.index.count([]plan.Range{rest}), sc.index.size-1))
}

// again makes the current row the next one too.
func (sc *scan) again() { sc.resting = false }

// next puts the next matching row in its slot. It reports false at the end.
func (sc *scan) next() (bool, error) {
	if sc.source.Table.System {
		return sc.nextFixed()
	}
	if err := sc.enter(); err != nil {
		return false, err
	}
	if sc.resting {
		sc.advance()
	}
	for ; sc.visited < len(sc.ranges.List); sc.advance() {
		if matched, err := sc.visit(); matched || err != nil {
			sc.resting = err == nil
			return sc.resting, err
		}
	}
	return false, sc.c.env.Err
}

// nextFixed is next for a table that is not stored.
func (sc *scan) nextFixed() (bool, error) {
	env := &sc.c.env
	if sc.source.Cells != nil && !sc.entered {
		if sc.cells = sc.source.Cells(env); env.Err != nil {
			return false, env.Err
		}
		sc.entered = true
	}
	if sc.resting {
		sc.visited, sc.resting = sc.visited+1, false
	}
	for ; sc.fixedRow() != nil; sc.visited++ {
		if env.Fail(sc.c.spend()); sc.matches(sc.fixedRow()) || env.Err != nil {
			sc.resting = env.Err == nil
			return sc.resting, env.Err
		}
	}
	return false, nil
}

func (sc *scan) fixedRow() []Value {
	t := sc.source.Table
	if sc.visited < len(t.Fixed) {
		return t.Fixed[sc.visited]
	}
	if start := sc.visited * len(t.Columns); start < len(sc.cells) {
		return sc.cells[start:][:len(t.Columns)]
	}
	return nil
}

func (sc *scan) currentRange() *plan.Range {
	if sc.path.Backward {
		return &sc.ranges.List[len(sc.ranges.List)-1-sc.visited]
	}
	return &sc.ranges.List[sc.visited]
}

func (sc *scan) backward(r *plan.Range) bool { return sc.path.Backward && !r.Unique }

// advance leaves the current record.
func (sc *scan) advance() {
	sc.resting = false
	switch r := sc.currentRange(); {
	case sc.closing:
		if !sc.found && sc.path.Point && sc.path.Index == 0 {
			sc.reportMissing()
		}
		sc.visited, sc.inRange = sc.visited+1, false
	case sc.backward(r):
		sc.from = sc.from[:len(sc.from)-1]
	default:
		sc.from = append(sc.from, value.KeyEnd)
	}
}

// visit looks at the current record, and reports whether it is a matching row.
func (sc *scan) visit() (bool, error) {
	if err := sc.c.spend(); err != nil {
		return false, err
	}
	r := sc.currentRange()
	if !sc.inRange {
		if err := sc.startRange(r); err != nil {
			return false, err
		}
	}
	s, inside := sc.locate(r)
	sc.closing = !inside || r.Unique && sc.index.clustered()
	switch {
	case sc.locking.Locks():
		return sc.visitLocking(r, s, inside)
	case !inside:
		return false, nil
	}
	sc.count()
	matched := sc.read(s)
	return matched, sc.c.env.Err
}

// spend counts one step of a statement against the limit.
func (c *connection) spend() error {
	if c.visits++; c.visits > maxVisits {
		return value.Mistakef("the statement goes through more than %d rows, which is the limit", maxVisits)
	}
	return nil
}

func (sc *scan) startRange(r *plan.Range) error {
	sc.from, sc.found = append(sc.from[:0], r.Low...), false
	if sc.backward(r) {
		sc.from = append(sc.from[:0], r.High...)
		if err := sc.lockGap(sc.index.ceiling(r.High)); err != nil {
			return err
		}
	}
	sc.inRange = true
	return nil
}

// locate finds the current record and rests on it. Before the first record the spot has no key.
func (sc *scan) locate(r *plan.Range) (s spot, inside bool) {
	if !sc.backward(r) {
		s = sc.index.ceiling(sc.from)
		sc.from = append(sc.from[:0], s.key...)
		return s, bytes.Compare(s.key, r.High) < 0
	}
	s, ok := sc.index.below(sc.from)
	sc.from = append(append(sc.from[:0], s.key...), value.KeyEnd)
	return s, ok && bytes.Compare(s.key, r.Low) >= 0
}

func (sc *scan) count() {
	if !sc.prepaid {
		sc.c.result.Examined++
	}
}

// read judges the version of a row that the scan's view shows.
func (sc *scan) read(s spot) bool {
	if s.record == nil {
		sc.row, sc.baseRow, sc.found = nil, sc.table.base.row(s.baseRow, sc.baseRow), true
		return sc.matches(sc.baseRow) && sc.report(sc.baseRow)
	}
	tx := &sc.c.tx
	sc.row = s.record.row
	sc.found = sc.found || sc.row.writer == tx
	outdated := sc.row.commit > sc.view && sc.row.writer != tx
	if outdated && !sc.c.result.Stale {
		current := sc.row.visible(latest, tx)
		sc.c.result.Stale = current != nil && sc.matches(current.values)
	}
	v := sc.row.visible(sc.view, tx)
	if v == nil || !sc.leadsTo(s.record, v) {
		return false
	}
	sc.found = true
	if !sc.matches(v.values) {
		return false
	}
	sc.c.result.Stale = sc.c.result.Stale || outdated
	return sc.report(v.values)
}

// leadsTo reports whether a record is the one that its index has for this version of the row.
func (sc *scan) leadsTo(r *record, v *version) bool {
	if r == r.row || v == r.row.newest && !r.deleted {
		return true
	}
	sc.checkKey = plan.AppendKey(sc.checkKey[:0], sc.index.Parts, v.values)
	return bytes.Equal(sc.checkKey, r.key)
}

// matches judges a row. The WHERE clause of a LEFT JOIN's table is left to the join.
func (sc *scan) matches(row []Value) bool {
	env, source := &sc.c.env, sc.source
	env.Rows[source.Slot] = row
	return source.On.Holds(env) && (source.Outer || source.Where.Holds(env))
}
