package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// Routine is one part of an application that no message sets off, and how its calls went.
type Routine struct {
	Kind RoutineKind
	Load int    // of a Requests routine
	Name string // a job's, a service's, or a statement
	// Failed of its Calls ended in an error, or gave up after one.
	Calls, Failed int
	// Error is the commonest, at File and Line if the history has notes.
	Error string
	File  string
	Line  int

	failures []history.Note
}

// RoutineKind is a sort of Routine.
type RoutineKind uint8

// The kinds of routine.
const (
	Requests   RoutineKind = iota // the handler of one load
	JobRuns                       // a job
	Starts                        // the start function of a service
	Background                    // a statement of a goroutine that outlives its service's boot
)

// leastBackground is how often a statement must run to be taken for background work,
// and not for one that each boot tries.
const leastBackground = 10

// Routines lists those of a history, in the order of their first calls.
func Routines(h *history.History) []Routine {
	r := routines{index: newIndex(h), changed: map[history.Name]bool{}, worked: map[history.Name]bool{}}
	for seq := range history.Seq(len(h.Events)) {
		e := r.at(seq)
		switch thread := r.thread(e); {
		case len(thread) == 0:
		case e.Kind == history.Request:
			r.add(Routine{Kind: Requests, Load: e.Index()}, r.failureOfRequest(thread))
		case e.Kind == history.Job:
			r.add(Routine{Kind: JobRuns, Name: r.text(e.Name())}, r.failureOfJob(thread))
		case thread[0].Kind == history.Job || thread[0].Key != 0:
		case e.Kind == history.Print && e.Outcome == history.Failed:
			r.add(Routine{Kind: Starts, Name: r.serviceOf(e.Actor)}, e)
		case e.Kind == history.SQL:
			r.add(Routine{Kind: Background, Name: r.text(e.Statement())}, events{e}.first(isFailure))
		}
	}
	for i := range r.all {
		r.all[i].conclude(h.Facts.Instances)
	}
	return slices.DeleteFunc(r.all, func(r Routine) bool { return r.Kind == Background && r.Calls < leastBackground })
}

type routines struct {
	*index
	all     []Routine
	worked  map[history.Name]bool // the jobs that have changed something
	changed map[history.Name]bool // the keys for which a request has changed something
}

func (r *routines) add(routine Routine, failure event) {
	i := slices.IndexFunc(r.all, func(old Routine) bool {
		return old.Kind == routine.Kind && old.Load == routine.Load && old.Name == routine.Name
	})
	if i < 0 {
		i, r.all = len(r.all), append(r.all, routine)
	}
	if r.all[i].Calls++; failure.found() {
		note := r.h.Notes[failure.seq]
		note.Error = cmp.Or(note.Error, r.text(failure.Text()))
		r.all[i].failures = append(r.all[i].failures, note)
	}
}

// failureOfRequest passes over an error that the handler caught, if it or an
// earlier request for the key did some work.
func (r *routines) failureOfRequest(thread events) event {
	key := thread[0].Key
	refused := thread.last(func(e event) bool {
		return e.Outcome == history.Failed && (e.Kind == history.SQL || e.Kind == history.CallDone)
	})
	r.changed[key] = r.changed[key] || thread.first(accomplishes).found()
	if r.changed[key] && !thread.first(isUncaught).found() {
		return noEvent
	}
	return r.failureOf(thread, refused)
}

// failureOfJob takes a duplicate key for a failure only until the job has changed something:
// it may be how instances take turns.
func (r *routines) failureOfJob(thread events) event {
	job := thread[0].Name()
	r.worked[job] = r.worked[job] || thread.first(func(e event) bool { return e.MayChange() }).found()
	return r.failureOf(thread, thread.last(func(e event) bool {
		return isFailure(e) || e.Kind == history.SQL && e.Outcome == history.Failed && !r.worked[job]
	}))
}

// failureOf is the step that failed, or else the error that ended the call.
func (r *routines) failureOf(thread events, step event) event {
	if uncaught := thread.first(isUncaught); uncaught.found() && r.h.Notes[step.seq].Line == 0 {
		return uncaught
	}
	return step
}

func accomplishes(e event) bool {
	return e.MayChange() && e.Outcome != history.Failed || e.Kind == history.LocalAnswer && e.Outcome == history.Commit
}

func isUncaught(e event) bool {
	return e.Kind == history.LocalAnswer && e.Text() != 0 || e.Outcome == history.Failed && (e.Kind == history.RequestDone || e.Kind == history.Print)
}

// conclude finds the line that failed most often. Its errors may differ by their keys.
func (r *Routine) conclude(instances []history.Instance) {
	if r.Kind == Starts { // one that goes well leaves no event
		r.Calls = len(slices.DeleteFunc(slices.Clone(instances), func(i history.Instance) bool { return i.Service != r.Name }))
	}
	counts, most := map[history.Note]int{}, 0
	for _, failure := range slices.Backward(r.failures) {
		place := history.Note{File: failure.File, Line: failure.Line}
		if counts[place]++; counts[place] >= most {
			most, r.Error, r.File, r.Line = counts[place], failure.Error, failure.File, failure.Line
		}
	}
	r.Failed, r.failures = len(r.failures), nil
}
