package config

import "fmt"

// Finding is a line that does not do what it seems to.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Key      string `json:"key,omitempty"`       // the real key that the line is about, if there is one
	Problem  string `json:"problem"`             // what silently happens
	InEffect string `json:"in_effect,omitempty"` // the value that Key has once the whole file is read
	Intent   string `json:"intent"`              // what the author likely wanted, as advice
}

// String gives the finding on one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s. %s", f.File, f.Line, f.Problem, f.advice())
}

func (f Finding) advice() string {
	if f.InEffect == "" {
		return f.Intent + "."
	}
	return fmt.Sprintf("In effect: %s=%s. %s.", f.Key, f.InEffect, f.Intent)
}

// Unmodelled is a real setting that bears on the verdict and that the simulation
// does not follow.
type Unmodelled struct {
	Setting
	Line    int    `json:"line"`
	Instead string `json:"instead"` // what is simulated in its place
}

// String gives the setting and what is simulated on one line.
func (u Unmodelled) String() string {
	return fmt.Sprintf("%s=%s is not modelled: %s", u.Key, u.Value, u.Instead)
}
