package suite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

// The environment variables, which win over options.
const (
	seedsVariable  = "RMQSIM_SEEDS"
	depthVariable  = "RMQSIM_DEPTH"
	seedVariable   = "RMQSIM_SEED"
	ReplayVariable = "RMQSIM_REPLAY"
	outVariable    = "RMQSIM_OUT"
)

// Options say how a system is tested.
type Options struct {
	Set         []string
	BrokerConfs []string
	Seeds       search.Seeds
	Workers     int
	Twice       bool
}

// DefaultOptions is those of a test that gives none.
func DefaultOptions() Options {
	return Options{Seeds: search.Seeds{First: 1, Count: search.DefaultSeeds, Depth: search.DefaultDepth}, Workers: 1}
}

// Expect has the test pass if these kinds of violation are all found, and no other is.
func (o *Options) Expect(kinds ...string) {
	quoted := make([]string, len(kinds))
	for i, kind := range kinds {
		quoted[i] = strconv.Quote(kind)
	}
	o.Set = append(o.Set, "expect=["+strings.Join(quoted, ", ")+"]")
}

func (o *Options) check(name func(option string) string) error {
	switch {
	case o.Seeds.Count < 1:
		return fmt.Errorf("%s(%d): a test needs at least one seed", name("Seeds"), o.Seeds.Count)
	case o.Seeds.Depth < 0 || o.Seeds.Depth > search.MostDepth:
		return fmt.Errorf("%s(%d): give 0 to %d", name("Depth"), o.Seeds.Depth, search.MostDepth)
	case slices.Contains(o.BrokerConfs, ""):
		return fmt.Errorf("%s needs the name of a file or a folder", name("BrokerConf"))
	}
	return nil
}

func (o *Options) scenario() scenarios.Options {
	return scenarios.Options{Set: o.Set, BrokerConf: o.BrokerConfs}
}

func (o *Options) readEnvironment(getenv func(string) string) (err error) {
	if text := getenv(seedsVariable); text != "" {
		if o.Seeds.Count, err = strconv.ParseInt(text, 10, 64); err != nil || o.Seeds.Count < 1 {
			return fmt.Errorf("%s=%q: write how many seeds to run, from 1", seedsVariable, text)
		}
	}
	if text := getenv(depthVariable); text != "" {
		if o.Seeds.Depth, err = strconv.Atoi(text); err != nil || o.Seeds.Depth < 0 || o.Seeds.Depth > search.MostDepth {
			return fmt.Errorf("%s=%q: write how many faults to enumerate together, 0 to %d", depthVariable, text, search.MostDepth)
		}
	}
	switch text := getenv(seedVariable); text {
	case "":
	case "random":
		o.Seeds.First = rand.Uint64N(1 << 48)
	default:
		if o.Seeds.First, err = strconv.ParseUint(text, 10, 63); err != nil {
			return fmt.Errorf("%s=%q: write the first seed, or random", seedVariable, text)
		}
	}
	return nil
}
