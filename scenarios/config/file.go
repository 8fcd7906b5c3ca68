package config

import (
	"fmt"
	"io"
	"os"
)

// The limits of a configuration file.
const (
	maxFileSize = 1 << 20 // bytes
	maxEntries  = 10_000  // keys; in YAML also sections and list items, once aliases are expanded
	maxNesting  = 64      // levels of YAML, or of placeholders that name each other
	maxFlatSize = 8 << 20 // bytes of YAML, once aliases are expanded and each key has its sections before it
)

var errTooManyEntries = fmt.Errorf("a configuration file may hold at most %d entries", maxEntries)

// ReadFile returns a file's bytes, or an error if it is too large to be a configuration.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	return data, checkSize(path, data)
}

func checkSize(name string, data []byte) error {
	if len(data) > maxFileSize {
		return fmt.Errorf("%s: a configuration file may hold at most %d MiB", name, maxFileSize>>20)
	}
	return nil
}
