package files

// This file knows simrun's own files by their content, so that no other is replaced.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rmqsim/rmqsim/reports/plot/stamp"
	"github.com/rmqsim/rmqsim/search/result"
)

// kind is a sort of output. A file is replaced only by one of its own kind, so
// that --junit cannot take the place of a failure file.
type kind struct {
	name string
	// wrote judges a file, given its first headSize bytes.
	wrote func(path, head string) bool
}

const headSize = 32 << 10

var (
	resultFile  = kind{"a result", isResult}
	reportPage  = kind{"a report", matching(pageStart + `\w+ · rmqsim report</title>`)}
	runPage     = kind{"the page of a run", matching(pageStart + `[^<]* · rmqsim</title>`)}
	failureFile = kind{"a failure file", matching(`(?m)^violation:`)}
	junitFile   = kind{"a JUnit file", matching(`^<\?xml .*\r?\n<testsuites name="simrun" `)}
	svgPlot     = kind{"a plot", matching(`(?s)^<\?xml .*Plotinum VG.*font-family:` + stamp.FontFamily)}
	pngPlot     = kind{"a plot", isPNGPlot}
)

const pageStart = `(?s)^<!doctype html>.*?<title>`

func matching(pattern string) func(_, head string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(_, head string) bool { return compiled().MatchString(head) }
}

func isResult(path, _ string) bool {
	suite, err := result.Read(path)
	return err == nil && !slices.ContainsFunc(suite.Scenarios, func(s *result.Scenario) bool { return s.Input == "" || s.Verdict == "" })
}

func isPNGPlot(path, head string) bool {
	return strings.HasPrefix(head[min(stamp.PNGHeaderSize, len(head)):], stamp.PNG) || isUnmarkedPlot(path, head)
}

// isUnmarkedPlot knows the PNGs of the first release. They are bare RGB from Go's encoder,
// as wide as some columns of figures. Only a huge one is narrower, and its SVG vouches for it.
func isUnmarkedPlot(path, head string) bool {
	const rgb, columnWidth, fullChunk = 2, 1560, 1 << 15
	var png struct {
		_             [16]byte
		Width, _      uint32
		_, ColourType uint8
		_             [7]byte
		FirstSize     uint32
		FirstChunk    [4]byte
	}
	if _, err := binary.Decode([]byte(head), binary.BigEndian, &png); err != nil ||
		png.ColourType != rgb || string(png.FirstChunk[:]) != "IDAT" || png.FirstSize > fullChunk {
		return false
	}
	twin, _ := headOf(strings.TrimSuffix(path, ".png") + ".svg")
	return png.Width%columnWidth == 0 || png.FirstSize == fullChunk && svgPlot.wrote("", twin)
}

// headOf is empty where there is nothing to lose: no file, an empty one, a pipe or a device.
func headOf(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", errors.Unwrap(err)
	case info.IsDir():
		return "", errors.New("it is a folder")
	case isStream(path):
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	head, err := io.ReadAll(io.LimitReader(file, headSize))
	return string(head), err
}

// isStream reports whether what is written to path adds to what was written before.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() || ownStream(path) != nil
}

// ownStream returns standard output or error if path is a link to it, as /dev/stdout
// is. To open that anew would empty the log that the shell sends it to.
func ownStream(path string) *os.File {
	link, linkErr := os.Lstat(path)
	target, err := os.Stat(path)
	if linkErr != nil || err != nil || link.Mode().IsRegular() {
		return nil
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, target) {
			return stream
		}
	}
	return nil
}

// check says why a file of this kind may not be written at path, if it may not.
func (k kind) check(path string) error {
	head, err := headOf(path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if head != "" && !k.wrote(path, head) {
		return fmt.Errorf("%s is not %s that simrun wrote, so it will not be replaced: move it, or send the output elsewhere", path, k.name)
	}
	return nil
}

func (k kind) write(path string, content func(io.Writer) error) error {
	if stream := ownStream(path); stream != nil {
		return content(stream)
	}
	if err := k.check(path); err != nil {
		return err
	}
	return result.WriteFile(path, content)
}

// CheckPlot says why a figure may not be written at those paths, if it may not.
func CheckPlot(svg, png string) error { return errors.Join(svgPlot.check(svg), pngPlot.check(png)) }

// WritePlot writes a figure in both formats.
func WritePlot(svg, png string, asSVG, asPNG func(io.Writer) error) error {
	return errors.Join(svgPlot.write(svg, asSVG), pngPlot.write(png, asPNG))
}
