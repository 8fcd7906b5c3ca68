package result

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// MergeFiles reads the results of all the shards of a sweep, in any order, and
// returns what one run of all the seeds would have given. The result of a run
// that had no shards may stand alone.
func MergeFiles(paths ...string) (*Suite, error) {
	parts := make([]part, len(paths))
	for i, path := range paths {
		suite, err := Read(path)
		if err != nil {
			return nil, err
		}
		if suite.Shard == nil && len(paths) == 1 {
			return suite, nil
		}
		parts[i] = part{suite, path}
		if err := parts[i].fits(parts[:i]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := noneMissing(parts); err != nil {
		return nil, err
	}
	slices.SortFunc(parts, func(a, b part) int { return a.Shard.Index - b.Shard.Index })
	merged := &Suite{Format: Format}
	for i := range parts[0].Scenarios {
		scenario, err := mergeScenario(parts, i)
		if err != nil {
			return nil, err
		}
		merged.Scenarios = append(merged.Scenarios, scenario)
	}
	return merged, nil
}

// part is one shard's result.
type part struct {
	*Suite
	path string
}

// fits says why p cannot be merged with the earlier parts, if it cannot.
func (p part) fits(earlier []part) error {
	switch {
	case p.Shard == nil:
		return errors.New("this is the result of a whole run, not of one with --shard")
	case p.Shard.Index < 1 || p.Shard.Index > p.Shard.Of:
		return fmt.Errorf("there is no shard %v", p.Shard)
	case p.Error != "":
		return fmt.Errorf("shard %v did not finish (%s):\n%s", p.Shard, p.Stopped, p.Error)
	case p.Stopped != "":
		return fmt.Errorf("shard %v did not finish (%s); run it again", p.Shard, p.Stopped)
	case len(earlier) == 0:
		return nil
	}
	if i := slices.IndexFunc(earlier, func(e part) bool { return *e.Shard == *p.Shard }); i >= 0 {
		return fmt.Errorf("shard %v is repeated: %s is the same shard", p.Shard, earlier[i].path)
	}
	return p.sameSweep(earlier[0])
}

func (p part) sameSweep(first part) error {
	switch {
	case p.Shard.Of != first.Shard.Of:
		return fmt.Errorf("this is one of %d shards, and %s is one of %d", p.Shard.Of, first.path, first.Shard.Of)
	case p.Shard.Release != first.Shard.Release:
		return fmt.Errorf("simrun %s wrote it, and simrun %s wrote %s", p.Shard.Release, first.Shard.Release, first.path)
	case !slices.EqualFunc(p.Scenarios, first.Scenarios, func(a, b *Scenario) bool { return a.Name == b.Name }):
		return fmt.Errorf("it has different scenarios from %s", first.path)
	}
	for i, s := range p.Scenarios {
		other := first.Scenarios[i]
		if s.Input != other.Input {
			return fmt.Errorf("%s had a different input in %s: its files, --set or --broker-conf differ", s.Name, first.path)
		}
		if s.Exhaustive.depth() != other.Exhaustive.depth() {
			return fmt.Errorf("%s ran with --depth %d, and in %s with --depth %d", s.Name, s.Exhaustive.depth(), first.path, other.Exhaustive.depth())
		}
		if s.FirstSeed != other.FirstSeed || s.AllSeeds != other.AllSeeds {
			return fmt.Errorf("%s ran with --seed %d --seeds %d, and in %s with --seed %d --seeds %d",
				s.Name, s.FirstSeed, s.AllSeeds, first.path, other.FirstSeed, other.AllSeeds)
		}
	}
	return nil
}

func noneMissing(parts []part) error {
	if len(parts) == 0 {
		return errors.New("there is no result to merge")
	}
	of := parts[0].Shard.Of
	for index := 1; index <= of; index++ {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.Shard.Index == index }) {
			return fmt.Errorf("shard %d/%d is missing: %d of the %d results are here", index, of, len(parts), of)
		}
	}
	return nil
}

func mergeScenario(parts []part, i int) (*Scenario, error) {
	merged := *parts[0].Scenarios[i]
	merged.Tally, merged.ShardTook = Tally{}, 0
	for _, p := range parts {
		merged.Merge(&p.Scenarios[i].Tally)
		merged.Took += p.Scenarios[i].ShardTook.Duration()
		merged.Listing = cmp.Or(merged.Listing, p.Scenarios[i].Listing)
	}
	if len(merged.Unreached) == 0 {
		merged.Listing = nil
	}
	if merged.Seeds != merged.AllSeeds && !merged.doubts(TooLong) {
		return nil, fmt.Errorf("the shards of %s hold %d seeds, and should hold %d", merged.Name, merged.Seeds, merged.AllSeeds)
	}
	merged.AllSeeds = 0
	for i := range merged.Violations {
		if f := &merged.Violations[i]; merged.Overshadows(f) {
			f.Withdraw()
			f.Page = "" // its shard wrote it, with that cause
		}
	}
	merged.Judge(Whole)
	return &merged, nil
}
