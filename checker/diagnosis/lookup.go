package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// lookups is the queries and Redis commands with which a check asked about its order:
// those that depend on what the local transaction wrote or, failing that, search the same
// tables or name the message. In a history with no flow it is all of them.
func (an *anomaly) lookups(check call) events {
	asked := check.steps.all(func(e event) bool {
		return sqlWith(history.Reads|history.Writes)(e) || e.Kind == history.Redis && e.Outcome != history.Failed
	})
	if !an.traced() {
		return asked
	}
	f, key := an.data(), an.text(check.begin.Key)
	var written []*write
	for _, begin := range an.ofKey.all(is(history.LocalBegin)) {
		written = append(written, f.writesOf[begin.Thread]...)
	}
	if ofOrder := filter(written, func(w *write) bool { return names(w, key) || names(w, f.MessageIDs[check.begin.Thread]) }); ofOrder != nil {
		written = ofOrder
	}
	with := func(wanted func(*read) bool) events {
		return asked.all(func(e event) bool {
			return slices.ContainsFunc(f.readsOf[e.Thread], func(r *read) bool { return r.Event == e.seq && wanted(r) })
		})
	}
	if exact := with(func(r *read) bool { return slices.ContainsFunc(written, r.Covers) }); len(exact) > 0 {
		return exact
	}
	return with(func(r *read) bool {
		return mentions(r.Step, key) || mentions(r.Step, f.MessageIDs[r.Thread]) ||
			r.Table != "" && slices.ContainsFunc(written, func(w *write) bool { return w.Table == r.Table })
	})
}

// lookup is the last of them, by which the check decided.
func (an *anomaly) lookup(check call) event { return an.lookups(check).last(anything) }

// sawLocal reports whether a check read anything that the local transaction had committed.
func (an *anomaly) sawLocal(check, local call) bool {
	return slices.ContainsFunc(an.data().readsOf[check.begin.Thread], func(r *read) bool {
		return slices.ContainsFunc(an.lastingWrites(local.begin.Thread), func(w *write) bool {
			return an.lasting(w).Kind == history.LocalCommit && r.Covers(w) && r.Saw(w)
		})
	})
}

// commitMeansUndo reports whether the listener answers ROLLBACK whenever all has gone well.
func (x *index) commitMeansUndo() bool {
	undoes := false
	for seq := range history.Seq(len(x.h.Events)) {
		if answer := x.at(seq); x.answersSuccess(answer) {
			if undoes = answer.Outcome == history.Rollback; !undoes {
				break
			}
		}
	}
	return undoes
}

// answersSuccess reports whether e is the COMMIT or ROLLBACK of a local transaction that committed with no setback.
func (x *index) answersSuccess(e event) bool {
	if e.Kind != history.LocalAnswer || e.Outcome == history.Unknown {
		return false
	}
	steps := x.callOf(x.at(e.Cause)).steps
	return steps.first(isCommit).found() && !steps.first(isSetback).found()
}

// isSetback reports whether e is a step that failed, or a write that changed no row.
func isSetback(e event) bool {
	return e.Outcome == history.Failed || sqlWith(history.Writes)(e) && e.Rows() == 0
}
