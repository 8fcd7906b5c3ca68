package search

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/search/result"
)

// completeByReruns adds to each finding of a run what only other runs can show: whether
// its setting is a cure, and where a send is that never ran.
func (w *worker) completeByReruns(plan *faults.Plan, run *result.Run) {
	for i := range run.Violations {
		f := &run.Violations[i]
		d := &run.Diagnoses[slices.IndexFunc(run.Diagnoses, func(d diagnosis.Diagnosis) bool { return classOf(&d) == class{f.Kind, f.Cause} })]
		if d.Remedy += w.tryCure(plan, d); d.BeforeSend && len(d.Lines) > 0 {
			faultless := *plan
			faultless.Faults, faultless.Linger = nil, 0
			if h, err := w.simulate(&faultless, cluster.Options{Explain: true}); err == nil {
				d.FindSend(h)
			}
		}
		tell(f, run, d)
	}
}
