package scenarios

import (
	_ "embed" // for the template
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed template.yaml
var template []byte

// Init writes scenario.yaml in dir, and returns its path. It is a commented
// template, or a copy of the scenario that from names. Init never overwrites a file.
func Init(dir, from string) (path string, err error) {
	text := template
	if from != "" {
		if text, err = copyOf(from); err != nil {
			return "", err
		}
	}
	path = filepath.Join(dir, "scenario.yaml")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, create(path, text)
}

// copyOf keeps a scenario's comments, unless it names other files.
func copyOf(name string) ([]byte, error) {
	source, err := FindOne(name)
	if err != nil {
		return nil, err
	}
	text, err := source.Read()
	if err != nil {
		return nil, err
	}
	l := newLoader(source, Options{})
	s, err := l.load(source.file(), string(text))
	if err != nil {
		return nil, err
	}
	if l.namesFiles {
		return []byte(s.Resolved.Text), nil
	}
	return text, nil
}

func create(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and init never overwrites a file: name another folder", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
