package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// Bounds on flags. Seeds stay below 2^53, so that every JSON reader gets them right.
const (
	mostSeeds   = 1_000_000_000_000_000
	mostWorkers = 4096
	mostShards  = 100_000
	mostHeapMiB = 1 << 30
)

// parsed is a flag that checks its own text.
type parsed struct {
	kind, text string
	parse      func(string) error
}

func (p *parsed) Type() string   { return p.kind }
func (p *parsed) String() string { return p.text }
func (p *parsed) Set(text string) error {
	p.text = text
	return p.parse(text)
}

// single is a flag with one value. Left to itself, it would drop an earlier one unseen.
type single struct {
	pflag.Value
	given bool
}

func (s *single) Set(text string) error {
	if s.given {
		return fmt.Errorf("it takes one value, and was given %q already", s.String())
	}
	s.given = true
	return s.Value.Set(text)
}

func takeOnce(flag *pflag.Flag) {
	switch flag.Value.(type) {
	case pflag.SliceValue, fileNames:
	default:
		if flag.Value.Type() != "bool" {
			flag.Value = &single{Value: flag.Value}
		}
	}
}

func flagError(c *cobra.Command, err error) error {
	return fmt.Errorf("%w\nsee %s --help", err, c.CommandPath())
}

// fileName refuses an empty name, such as a shell variable that was never set gives.
func fileName(into *string) *parsed {
	return &parsed{kind: "FILE", parse: func(text string) error {
		if *into = text; text == "" {
			return errors.New("give a file")
		}
		return nil
	}}
}

// fileNames is fileName for a flag that may be repeated.
type fileNames struct{ into *[]string }

func (f fileNames) Type() string   { return "FILE" }
func (f fileNames) String() string { return strings.Join(*f.into, " ") }
func (f fileNames) Set(text string) error {
	*f.into = append(*f.into, text)
	return fileName(&text).Set(text)
}

func wholeNumber[N int | int64 | uint64](into *N, least, most uint64) *parsed {
	return &parsed{kind: "N", parse: func(text string) error {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil || n < least || n > most {
			return fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		*into = N(n)
		return nil
	}}
}

func positiveTime(into *time.Duration) *parsed {
	return &parsed{kind: "TIME", parse: func(text string) (err error) {
		if *into, err = time.ParseDuration(text); err != nil || *into <= 0 {
			return errors.New("give a time with its unit, such as 30s or 2h")
		}
		return nil
	}}
}

func addScenarioFlags(c *cobra.Command, o *scenarios.Options) {
	c.Flags().SortFlags = false
	c.Flags().StringArrayVar(&o.Set, "set", nil, "change the scenario: `PATH=VALUE`, such as broker.transactionCheckMax=5; may be repeated")
	c.Flags().Var(fileNames{&o.BrokerConf}, "broker-conf", "take the brokers and their settings from this `FILE` or folder, which wins over the scenario; may be repeated")
	c.ValidArgsFunction = completeScenario
}

// addFormatFlag sets *json if the user asks for JSON.
func addFormatFlag(c *cobra.Command, json *bool) {
	c.Flags().Var(&parsed{kind: "text|json", parse: func(text string) error {
		if *json = text == "json"; !*json && text != "text" {
			return errors.New("give text or json")
		}
		return nil
	}}, "format", "what to print (default text)")
	_ = c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func addOutFlag(c *cobra.Command, out *string, holds string) {
	*out = scenarios.DefaultOut
	c.Flags().Var(&parsed{kind: "DIR", text: *out, parse: func(text string) error {
		if *out = text; text == "" {
			return errors.New("give a folder")
		}
		return nil
	}}, "out", "the folder for "+holds)
	_ = c.MarkFlagDirname("out")
}

// sweepFlags say which seeds to run, and with what means.
type sweepFlags struct {
	seeds      search.Seeds
	randomSeed bool
	runner     search.Runner
}

func (f *sweepFlags) add(c *cobra.Command) {
	c.Flags().Var(wholeNumber(&f.seeds.Count, 1, mostSeeds), "seeds", "how many seeds to run (default 1000, or 1 if nothing is random)")
	f.seeds.First = 1
	c.Flags().Var(&parsed{kind: "FIRST", parse: func(text string) error {
		if f.randomSeed = text == "random"; f.randomSeed {
			f.seeds.First = rand.Uint64N(mostSeeds)
		} else if err := wholeNumber(&f.seeds.First, 0, mostSeeds).Set(text); err != nil {
			return fmt.Errorf("%w, or random", err)
		}
		return nil
	}}, "seed", "the first seed, or random (default 1)")
	c.Flags().Var(wholeNumber(&f.runner.Workers, 1, mostWorkers), "workers", "how many seeds to run at once (default: one for each core)")
	addWatchdogFlags(c, &f.runner.Watchdog)
}

var defaultWatchdog = search.Watchdog{RunTime: 5 * time.Minute, HeapMiB: 4096, BallastMiB: ballastMiB}

func addWatchdogFlags(c *cobra.Command, w *search.Watchdog) {
	*w = defaultWatchdog
	c.Flags().Var(positiveTime(&w.RunTime), "max-run-time", "give up if one run takes this long (default 5m)")
	c.Flags().Var(&parsed{kind: "N", parse: func(text string) error {
		err := wholeNumber(&w.HeapMiB, 1, mostHeapMiB).Set(text)
		collectBelow(w.HeapMiB)
		return err
	}}, "max-heap", "give up if the heap grows past this many MiB (default 4096)")
}

func shardFlag(into **result.Shard) *parsed {
	return &parsed{kind: "I/N", parse: func(text string) error {
		shard := &result.Shard{Release: release()}
		index, of, _ := strings.Cut(text, "/")
		if wholeNumber(&shard.Of, 1, mostShards).Set(of) != nil || wholeNumber(&shard.Index, 1, uint64(shard.Of)).Set(index) != nil {
			return fmt.Errorf("give I/N, such as 1/4, with I from 1 to N and N up to %d", mostShards)
		}
		*into = shard
		return nil
	}}
}

// completeScenario offers the built-in names that begin with what was typed, or
// failing that, the shell's own file names.
func completeScenario(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	library, _ := scenarios.Find()
	for _, source := range library {
		if typed != "" && strings.HasPrefix(source.Path, typed) {
			names = append(names, source.Path)
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

// takes checks how many arguments a command has, and if it is wrong, shows the usage.
func takes(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments\nusage: %s", c.UseLine())
		}
		return nil
	}
}
