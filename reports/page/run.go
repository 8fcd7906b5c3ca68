package page

import (
	"io"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/diagram"
	"github.com/rmqsim/rmqsim/search/result"
)

// Run writes the page of one run. It opens on the events of key, or if that is
// empty, on those of the violation that matters most.
func Run(w io.Writer, run *result.Run, key string) error {
	view := runView{Run: run, Command: run.Replay}
	chief := diagram.Chief(run)
	if key == "" {
		key = diagram.OrderOf(run, chief)
	} else if chief != nil && chief.Key != key {
		chief = view.first(func(d *diagnosis.Diagnosis) bool { return d.Key == key })
	}
	for i := range run.Violations {
		view.Findings = append(view.Findings, finding{Finding: &run.Violations[i]})
	}
	return view.write(w, key, chief)
}

// Finding writes the page of the run that a sweep's finding tells of. It links the failure
// file and report, the name of the suite's page, as files in the same folder.
func Finding(w io.Writer, f *result.Finding, report string) error {
	own := finding{Finding: f, FailureFile: failureName(f)}
	view := runView{Run: f.Run, Report: report, Found: f, Findings: []finding{own}, Command: own.Command()}
	for _, other := range f.Run.Violations {
		if other.Kind != f.Kind || other.Cause != f.Cause {
			other.Replay = "" // it is the same run
			view.Findings = append(view.Findings, finding{Finding: &other})
		}
	}
	chief := view.diagnosisOf(f)
	return view.write(w, diagram.OrderOf(f.Run, chief), chief)
}

type runView struct {
	*result.Run
	Findings []finding
	Command  string // that replays it
	Trace    *trace
	// Of a finding's page.
	Report string
	Found  *result.Finding
}

// write has the page open on key, at the code that chief blames.
func (v *runView) write(w io.Writer, key string, chief *diagnosis.Diagnosis) error {
	for i := range v.Findings {
		if err := v.tie(&v.Findings[i]); err != nil {
			return err
		}
	}
	v.Trace = newTrace(v.Run, key, v.culprit(chief))
	return templates().ExecuteTemplate(w, "run.html", v)
}

// tie joins a finding to the events of the run.
func (v *runView) tie(f *finding) (err error) {
	d := v.diagnosisOf(f.Finding)
	if d == nil || len(d.Evidence) != len(f.Evidence) {
		return nil
	}
	f.Seqs, f.Order = d.Evidence, reports.Printable(diagram.OrderOf(v.Run, d))
	if d.Kind == checker.NotLinearizable {
		f.Picture, err = picture(v.History, d)
	}
	return err
}

func (v *runView) diagnosisOf(f *result.Finding) *diagnosis.Diagnosis {
	return v.first(func(d *diagnosis.Diagnosis) bool { return d.Kind == f.Kind && d.Cause == f.Cause })
}

func (v *runView) first(holds func(*diagnosis.Diagnosis) bool) *diagnosis.Diagnosis {
	for i := range v.Diagnoses {
		if holds(&v.Diagnoses[i]) {
			return &v.Diagnoses[i]
		}
	}
	return nil
}

// culprit is the last event of the evidence at the line at fault, or else the first, or 0.
func (v *runView) culprit(d *diagnosis.Diagnosis) history.Seq {
	if d == nil || len(d.Evidence) == 0 {
		return 0
	}
	for _, seq := range slices.Backward(d.Evidence) {
		if note := v.History.Notes[seq]; note.Line > 0 && (diagnosis.Line{File: note.File, Line: note.Line}) == d.Culprit() {
			return seq
		}
	}
	return d.Evidence[0]
}

// plannedFault is a fault of the plan, and the event at which it first fired, or 0.
type plannedFault struct {
	Text    string
	Fired   history.Seq
	Unfired bool // a late request takes effect with no event
}

// Faults lists the plan.
func (v *runView) Faults() []plannedFault {
	faults := make([]plannedFault, len(v.Plan))
	for i, text := range v.Plan {
		faults[i] = plannedFault{Text: text, Unfired: slices.Contains(v.Unfired, i)}
	}
	for i := range v.History.Events {
		if e := &v.History.Events[i]; e.Kind == history.Fault && faults[e.Index()].Fired == 0 {
			faults[e.Index()].Fired = history.Seq(i)
		}
	}
	return faults
}
