package result

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is the largest result file that Read accepts.
const maxFileSize = 64 << 20

// Read opens a result file of this or an earlier release.
func Read(path string) (*Suite, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	// A shell's redirection may have added a byte order mark, or made it UTF-16.
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: a result file is limited to %d MiB", path, maxFileSize>>20)
	}
	var version struct{ Format int }
	if json.Unmarshal(data, &version) == nil && version.Format > Format {
		return nil, fmt.Errorf("%s: a newer simrun wrote it, in format %d; this one reads up to %d", path, version.Format, Format)
	}
	var suite Suite
	if !json.Valid(data) { // the decoder's error would quote the file
		return nil, fmt.Errorf("%s: not the JSON result of simrun run: it is not JSON, or is cut short", path)
	}
	if err := json.Unmarshal(data, &suite); err != nil {
		return nil, fmt.Errorf("%s: not the JSON result of simrun run: %w", path, err)
	}
	if suite.Format < 1 || len(suite.Scenarios) == 0 && suite.Stopped == "" || slices.Contains(suite.Scenarios, nil) {
		return nil, fmt.Errorf("%s: not the JSON result of simrun run: it lacks a format or scenarios", path)
	}
	return &suite, nil
}

// WriteFile makes the file and its folder, and has write fill it. A reader sees
// the old file or the whole new one, never a part.
func WriteFile(path string, write func(io.Writer) error) error {
	err := replace(path, write)
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = cause.Err // its path may be the temporary file's
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// A link, pipe or device, such as /dev/stdout, is written through and not replaced.
		return fill(path, os.O_TRUNC, write)
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(dir, ".simrun-"+rand.Text())
	defer os.Remove(temporary) //nolint:errcheck // it is gone if all went well
	if err := fill(temporary, os.O_EXCL, write); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func fill(path string, flag int, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return cmp.Or(write(buffered), buffered.Flush(), file.Close())
}

// maxSlug is in bytes. It leaves room in a file name for several slugs.
const maxSlug = 60

// Slug makes a part of a file name out of any text: its letters and digits, in
// any script, joined by hyphens. Different texts may have the same slug.
func Slug(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := strings.Join(words, "-")
	if len(slug) > maxSlug { // the end of a path says the most
		slug = strings.TrimLeft(strings.ToValidUTF8(slug[len(slug)-maxSlug:], ""), "-")
	}
	return cmp.Or(slug, "unnamed")
}
