package scenarios

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

//go:embed library
var library embed.FS

const (
	libraryRoot = "library"
	// DefaultOut is the folder that results go to. A search for scenarios passes over it.
	DefaultOut = "simrun-out"
)

var (
	endings     = []string{".yaml", ".yml"}
	partEndings = []string{".star", ".sql", ".conf"} // of the files that a scenario names
)

func hasEnding(name string) bool { return slices.Contains(endings, strings.ToLower(path.Ext(name))) }

// Source is where a scenario is kept.
type Source struct {
	// Path is a file's path, or a built-in name. Either can be given to the command.
	Path    string `yaml:"path"`
	Builtin bool   `yaml:"builtin,omitempty"`
}

// Find resolves files, folders, and the names of built-in scenarios and folders.
// What is on disk wins over the library. With no names it returns the whole library.
func Find(names ...string) ([]Source, error) {
	if len(names) == 0 {
		return builtins(), nil
	}
	var sources []Source
	seen := map[Source]bool{}
	for _, name := range names {
		found, err := find(name)
		if err != nil {
			return nil, err
		}
		for _, source := range found {
			if !seen[source] {
				seen[source] = true
				sources = append(sources, source)
			}
		}
	}
	return sources, nil
}

func find(name string) ([]Source, error) {
	for _, ending := range append([]string{""}, endings...) {
		if info, err := os.Stat(name + ending); err == nil && !info.IsDir() {
			return []Source{{Path: filepath.Clean(name + ending)}}, nil
		}
	}
	_, missing := os.Stat(name)
	if missing == nil {
		if found, err := filesIn(name); err != nil || len(found) > 0 {
			return found, err
		}
	}
	if found := builtinsNamed(name); len(found) > 0 {
		return found, nil
	}
	if missing == nil {
		return nil, fmt.Errorf("the folder %s holds no .yaml or .yml file that could be a scenario", name)
	}
	return nil, fmt.Errorf("%q is not a file, a folder or a built-in scenario%s", name, suggestBuiltin(name))
}

func filesIn(folder string) ([]Source, error) {
	paths, err := walk(os.DirFS(folder), ".")
	if err != nil {
		return nil, fmt.Errorf("reading the folder %s: %w", folder, err)
	}
	sources := make([]Source, len(paths))
	for i, p := range paths {
		sources[i].Path = filepath.Join(folder, p)
	}
	return slices.DeleteFunc(sources, Source.isSpring), nil
}

// isSpring reports whether the file is an application's settings, which may lie among its scenarios.
func (s Source) isSpring() bool {
	data, err := s.Read()
	if err != nil {
		data, err = s.bytes() // its comments may be in GBK
	}
	return err == nil && config.SurelySpring(s.Path, data)
}

// walk lists the YAML files under root in order, but no hidden one.
func walk(files fs.FS, root string) (paths []string, err error) {
	err = fs.WalkDir(files, root, func(p string, entry fs.DirEntry, err error) error {
		if err != nil || p == root {
			return err
		}
		skipped := strings.HasPrefix(entry.Name(), ".") || entry.Name() == DefaultOut
		if entry.IsDir() && skipped {
			return fs.SkipDir
		}
		if !entry.IsDir() && !skipped && hasEnding(p) {
			paths = append(paths, p)
		}
		return nil
	})
	return paths, err
}

func builtins() []Source {
	paths, err := walk(library, libraryRoot)
	if err != nil {
		panic("scenarios: the embedded library cannot be read: " + err.Error())
	}
	sources := make([]Source, len(paths))
	for i, p := range paths {
		sources[i] = Source{Path: strings.TrimSuffix(strings.TrimPrefix(p, libraryRoot+"/"), endings[0]), Builtin: true}
	}
	return sources
}

func builtinsNamed(name string) []Source {
	name = strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(name), "/"), endings[0])
	return slices.DeleteFunc(builtins(), func(s Source) bool {
		return s.Path != name && !strings.HasPrefix(s.Path, name+"/")
	})
}

func suggestBuiltin(name string) string {
	var names []string
	for _, s := range builtins() {
		if path.Base(s.Path) == name {
			return prose.Suggest(s.Path, []string{s.Path})
		}
		names = append(names, s.Path, path.Dir(s.Path))
	}
	return prose.Suggest(name, names)
}

// FindOne is Find for a name that must mean one scenario.
func FindOne(name string) (Source, error) {
	sources, err := find(name)
	if err != nil {
		return Source{}, err
	}
	if len(sources) > 1 {
		return Source{}, fmt.Errorf("%s holds %d scenarios: name one, such as %s", name, len(sources), sources[0].Path)
	}
	return sources[0], nil
}

// Name is the scenario's name: its path without the ending.
func (s Source) Name() string {
	name := filepath.ToSlash(s.Path)
	if hasEnding(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// file is what errors and reports call the file.
func (s Source) file() string {
	if s.Builtin && !slices.Contains(partEndings, path.Ext(s.Path)) {
		return s.Path + endings[0]
	}
	return s.Path
}

// Read returns the file as UTF-8 with no byte order mark, and with "\n" ending its lines.
func (s Source) Read() ([]byte, error) {
	data, err := s.bytes()
	if err != nil {
		return nil, err
	}
	return decode(s.file(), data)
}

func (s Source) bytes() ([]byte, error) {
	switch name := strings.ToLower(s.Path); {
	case s.Builtin:
		return library.ReadFile(path.Join(libraryRoot, s.file()))
	case strings.HasSuffix(name, ".sql"):
		dump, err := readLarge(s.Path, "a schema", mysql.MaxSchemaBytes)
		return spellBlobs(dump), err
	case strings.HasSuffix(name, ".failure.yaml"):
		return readLarge(s.Path, "a failure file", maxFailureBytes)
	}
	return config.ReadFile(s.Path)
}

// beside returns the file that a scenario names.
func (s Source) beside(name string) Source {
	if s.Builtin {
		return Source{Path: path.Join(path.Dir(s.Path), name), Builtin: true}
	}
	if filepath.IsAbs(name) {
		return Source{Path: name}
	}
	return Source{Path: filepath.Join(filepath.Dir(s.Path), name)}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func decode(file string, data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	data = []byte(lineEnds.Replace(string(data)))
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &app.Mistake{File: file, Line: number, Cause: "this line is not UTF-8 text: save the file as UTF-8"}
		}
	}
	return data, nil
}
