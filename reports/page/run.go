package page

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
	"github.com/rmqsim/rmqsim/search/result"
)

// Run writes the page of one run. It opens on the events of key, or if that is
// empty, on those of the violated key if there is one.
func Run(w io.Writer, run *result.Run, key string) error {
	view := runView{Run: run, Trace: newTrace(run, cmp.Or(key, diagram.ViolatedKey(run)))}
	if i := slices.IndexFunc(run.Diagnoses, func(d diagnosis.Diagnosis) bool { return d.Kind == checker.NotLinearizable }); i >= 0 {
		var picture strings.Builder
		if err := checker.Visualize(&picture, run.History, run.Diagnoses[i].Violation); err != nil {
			return err
		}
		view.Trace.Picture = picture.String()
	}
	return templates().ExecuteTemplate(w, "run.html", &view)
}

type runView struct {
	*result.Run
	Trace *trace
}

// Findings are those of the run, with their evidence tied to its events.
func (v *runView) Findings() (findings []finding) {
	for i := range v.Violations {
		f := finding{Finding: &v.Violations[i], In: &v.Scenario}
		first := slices.IndexFunc(v.Diagnoses, func(d diagnosis.Diagnosis) bool { return d.Kind == f.Kind && d.Cause == f.Cause })
		if first >= 0 && len(v.Diagnoses[first].Evidence) == len(f.Evidence) {
			f.Seqs = v.Diagnoses[first].Evidence
		}
		findings = append(findings, f)
	}
	return findings
}

// plannedFault is a fault of the plan, and the event at which it first fired, or 0.
type plannedFault struct {
	Text  string
	Fired history.Seq
}

// Faults lists the plan.
func (v *runView) Faults() []plannedFault {
	faults := make([]plannedFault, len(v.Plan))
	for i, text := range v.Plan {
		faults[i].Text = text
	}
	for i := range v.History.Events {
		if e := &v.History.Events[i]; e.Kind == history.Fault && faults[e.Index()].Fired == 0 {
			faults[e.Index()].Fired = history.Seq(i)
		}
	}
	return faults
}
