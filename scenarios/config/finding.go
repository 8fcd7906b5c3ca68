package config

import (
	"fmt"
	"io"
	"os"
)

// MaxFileSize is the most that a configuration file may hold, in bytes.
const MaxFileSize = 1 << 20

// Finding is a line that does not do what it seems to.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Key      string `json:"key,omitempty"`       // the real key that the line is about, if there is one
	Problem  string `json:"problem"`             // what silently happens
	InEffect string `json:"in_effect,omitempty"` // the value that Key has once the whole file is read
	Intent   string `json:"intent,omitempty"`    // what the author likely wanted, as advice
}

// String gives the finding on one line.
func (f Finding) String() string {
	text := fmt.Sprintf("%s:%d: %s.", f.File, f.Line, f.Problem)
	if f.InEffect != "" {
		text += fmt.Sprintf(" In effect: %s=%s.", f.Key, f.InEffect)
	}
	if f.Intent != "" {
		text += " " + f.Intent + "."
	}
	return text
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

// ReadFile returns a file's bytes, or an error if it is over MaxFileSize.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	return data, checkSize(path, data)
}

func checkSize(name string, data []byte) error {
	if len(data) > MaxFileSize {
		return fmt.Errorf("%s: a configuration file may hold at most %d MiB", name, MaxFileSize>>20)
	}
	return nil
}
