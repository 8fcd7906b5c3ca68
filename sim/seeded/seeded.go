// Package seeded, imported by a test for its effect, makes rapid's properties try
// the same cases on every run. -rapid.seed or RAPID_SEED picks others, and
// -rapid.seed=0 random ones.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // it defines the flag
)

func init() {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1") // a valid seed
	}
}
