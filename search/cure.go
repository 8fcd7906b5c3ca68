package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/search/result"
)

// A cure takes a setting one step further, and says how it now is, or returns "" if it goes no further.
type cure func(spec *app.Spec, v checker.Violation) string

// mostSteps is how often a setting is doubled.
const mostSteps = 6

// cures has the settings that a diagnosis may blame, and that a run can be repeated with.
var cures = map[string]cure{
	"transactionCheckMax": onBrokers(func(b *settings.Broker) string { return double("transactionCheckMax", &b.TransactionCheckMax) }),
	"flushDiskType":       onBrokers(func(b *settings.Broker) string { return set(&b.FlushDiskType, settings.SyncFlush, "SYNC_FLUSH") }),
	"allAckInSyncStateSet": onBrokers(func(b *settings.Broker) string {
		return set(&b.AllAckInSyncStateSet, true, "allAckInSyncStateSet=true")
	}),
	"maxReconsumeTimes": onConsumers(func(c *settings.Consumer) string {
		c.MaxReconsumeTimes = c.MaxRetries()
		return double("maxReconsumeTimes", &c.MaxReconsumeTimes)
	}),
	"delayLevelWhenNextConsume": onConsumers(func(c *settings.Consumer) string {
		return set(&c.DelayLevelWhenNextConsume, 0, "delayLevelWhenNextConsume=0")
	}),
	"consumeTimeout": onConsumers(func(c *settings.Consumer) string { return double("consumeTimeout", &c.ConsumeTimeout) }),
	"declares_topic": func(spec *app.Spec, v checker.Violation) (value string) {
		for _, service := range spec.Services {
			for i := range service.Producers {
				if p := &service.Producers[i]; p.Topic == v.Topic && !p.DeclaresTopic {
					p.DeclaresTopic, value = true, "the topic declared"
				}
			}
		}
		return value
	},
}

func double(name string, n *int) string {
	*n = max(2**n, 1)
	return fmt.Sprintf("%s=%d", name, *n)
}

// set returns the words, unless the setting has that value already.
func set[T comparable](setting *T, value T, words string) string {
	if *setting == value {
		return ""
	}
	*setting = value
	return words
}

func onBrokers(change func(*settings.Broker) string) cure {
	return func(spec *app.Spec, _ checker.Violation) (value string) {
		spec.EditBrokers(func(b *settings.Broker) { value = cmp.Or(change(b), value) })
		return value
	}
}

func onConsumers(change func(*settings.Consumer) string) cure {
	return func(spec *app.Spec, v checker.Violation) (value string) {
		for _, service := range spec.Services {
			for i := range service.Consumers {
				if c := &service.Consumers[i]; c.Group == v.Group {
					value = change(&c.Settings)
				}
			}
		}
		return value
	}
}

// tryCures adds to each finding of a run whether its setting is a cure.
func (w *worker) tryCures(plan *faults.Plan, run *result.Run) {
	for i := range run.Violations {
		f := &run.Violations[i]
		d := &run.Diagnoses[slices.IndexFunc(run.Diagnoses, func(d diagnosis.Diagnosis) bool { return classOf(&d) == class{f.Kind, f.Cause} })]
		d.Remedy += w.tryCure(plan, d)
		tell(f, run, d)
	}
}

// tryCure returns a sentence with a space before it, or nothing.
func (w *worker) tryCure(plan *faults.Plan, d *diagnosis.Diagnosis) (sentence string) {
	change, known := cures[d.Setting]
	if !known {
		return ""
	}
	spec := cloneServices(w.job.Scenario.Spec)
	first, err := w.judgeWith(spec, plan)
	if err != nil {
		return ""
	}
	first.verdict = &checker.Verdict{Violations: slices.Clone(first.verdict.Violations)} // the checker reuses its own
	// A run that is cut off, or fails in a new way, is not cured.
	uncured := func(v checker.Violation) bool { return v.Kind == d.Kind || !first.recurs(v) }
	for range mostSteps {
		value := change(spec, d.Violation)
		if value == "" {
			break
		}
		o, err := w.judgeWith(spec, plan)
		if err != nil {
			break
		}
		if !slices.ContainsFunc(o.verdict.Violations, uncured) {
			return fmt.Sprintf(" Run again with %s, this plan has no %s.", value, d.Kind)
		}
		sentence = fmt.Sprintf(" That alone is not enough: run again with %s, this plan still fails.", value)
	}
	return sentence
}

func cloneServices(spec *app.Spec) *app.Spec {
	clone := *spec
	clone.Services = slices.Clone(spec.Services)
	for i := range clone.Services {
		service := &clone.Services[i]
		service.Producers, service.Consumers = slices.Clone(service.Producers), slices.Clone(service.Consumers)
	}
	return &clone
}

// judgeWith is judge on another deployment of the application.
func (w *worker) judgeWith(spec *app.Spec, plan *faults.Plan) (outcome, error) {
	scenario, own := *w.job.Scenario, w.simulator
	scenario.Spec = spec
	w.simulator = w.newSimulator(&scenario)
	defer func() {
		w.close()
		w.simulator = own
	}()
	return w.judge(plan, cluster.Options{})
}
