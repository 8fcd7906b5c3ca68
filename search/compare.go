package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/result"
)

// mostVariants bounds the rows of a comparison.
const mostVariants = 200

// Variant is one row of a comparison, ready to run.
type Variant struct {
	job   *Job
	label string
	set   []string
}

// LoadVariants loads each named scenario with each combination of the values in
// vary, whose entries read PATH=A,B,C. A comma inside brackets or quotes is part
// of its value.
func (r *Runner) LoadVariants(names, vary []string, o scenarios.Options) ([]Variant, error) {
	combinations, err := combine(vary)
	if err != nil {
		return nil, err
	}
	var variants []Variant
	for _, set := range combinations {
		jobs, err := r.Load(names, scenarios.Options{Set: slices.Concat(o.Set, set), BrokerConf: o.BrokerConf})
		if err != nil {
			return nil, err
		}
		if len(jobs)*len(combinations) > mostVariants {
			return nil, errTooManyVariants
		}
		for _, job := range jobs {
			variants = append(variants, Variant{job, label(job, len(jobs) > 1, set, vary), set})
		}
	}
	if len(variants) < 2 {
		return nil, errors.New("there is nothing to compare: name two scenarios, or give --vary PATH=A,B")
	}
	return variants, nil
}

var errTooManyVariants = fmt.Errorf("a comparison is limited to %d rows", mostVariants)

func combine(vary []string) ([][]string, error) {
	combinations := [][]string{nil}
	for i, entry := range vary {
		path, list, _ := strings.Cut(entry, "=")
		values := splitValues(list)
		if path == "" || slices.Contains(values, "") {
			return nil, fmt.Errorf("--vary %q: write PATH=A,B,C, such as broker.transactionCheckMax=3,5,15", entry)
		}
		if slices.ContainsFunc(vary[:i], func(earlier string) bool { return strings.HasPrefix(earlier, path+"=") }) {
			return nil, fmt.Errorf("--vary names %s twice", path)
		}
		if len(combinations)*len(values) > mostVariants {
			return nil, errTooManyVariants
		}
		var longer [][]string
		for _, set := range combinations {
			for _, value := range values {
				longer = append(longer, slices.Concat(set, []string{path + "=" + value}))
			}
		}
		combinations = longer
	}
	return combinations, nil
}

func splitValues(list string) (values []string) {
	start, depth, quote := 0, 0, rune(0)
	for i, r := range list {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			values, start = append(values, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return append(values, strings.TrimSpace(list[start:]))
}

// label names a row by what sets it apart. A path is cut to its last key, unless
// another ends the same way.
func label(job *Job, named bool, set, vary []string) string {
	var words []string
	if named {
		words = append(words, job.Name())
	}
	lastKey := func(entry string) string {
		path, _, _ := strings.Cut(entry, "=")
		return path[strings.LastIndex(path, ".")+1:]
	}
	for i, entry := range set {
		others := slices.Concat(vary[:i], vary[i+1:])
		if key := lastKey(entry); !slices.ContainsFunc(others, func(other string) bool { return lastKey(other) == key }) {
			_, value, _ := strings.Cut(entry, "=")
			entry = key + "=" + value
		}
		words = append(words, entry)
	}
	return strings.Join(words, " ")
}

// Compare runs every variant on the same seeds: count of them from first, or if
// count is zero, as many as the most random variant would get. Like Run, it
// returns what was done when it is stopped.
func (r *Runner) Compare(ctx context.Context, variants []Variant, first uint64, count int64) (*result.Comparison, error) {
	if count == 0 && slices.ContainsFunc(variants, func(v Variant) bool { return v.job.random() }) {
		count = DefaultSeeds
	}
	comparison := &result.Comparison{Format: result.Format, Variants: []result.Variant{}}
	for i, v := range variants {
		scenario, err := r.Count(ctx, v.job, Seeds{First: first, Count: count})
		if err == nil && ctx.Err() == nil { // a row with fewer seeds would not compare
			scenario.Terms.Expect, scenario.Terms.Latency = nil, nil // they are about other settings
			scenario.Judge(result.Whole)
			comparison.Variants = append(comparison.Variants, result.Variant{Label: v.label, Set: v.set, Scenario: *scenario})
		}
		if comparison.Stopped = whyStopped(ctx, err, i+1, len(variants)); comparison.Stopped != "" {
			return comparison, err
		}
	}
	return comparison, nil
}
