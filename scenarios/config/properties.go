package config

import (
	"fmt"
	"strings"

	"github.com/magiconair/properties"
)

// blanks is the white space of java.util.Properties.
const blanks = " \t\f"

// entry is one key of a Java properties file. Its text may hold a password.
type entry struct {
	key, value string
	line       int      // where it starts
	lines      []string // its bytes as saved; more than one if a backslash continues it
	document   int      // how many of Spring's #--- separators came before
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readProperties returns the entries of a file in order, duplicates included, as
// java.util.Properties reads a byte stream. The library decodes each entry. Lines
// are joined here, because it gives no line numbers and does not continue a key
// or a line that ends in CRLF.
func readProperties(name string, data []byte) ([]entry, error) {
	var entries []entry
	lines := strings.Split(lineEnds.Replace(string(data)), "\n")
	for i, document := 0, 0; i < len(lines); {
		text, used := logicalLine(lines[i:])
		if separator := strings.TrimRight(lines[i], blanks); separator == "#---" || separator == "!---" {
			document++
		}
		if text != "" {
			key, value, ok := decodeEntry(text)
			if !ok {
				return nil, errorAt(name, i+1, `Java cannot load this file: \u must be followed by four hex digits. In a path, write / for \`)
			}
			if len(entries) == maxEntries {
				return nil, errorAt(name, i+1, "%w", errTooManyEntries)
			}
			entries = append(entries, entry{key, value, i + 1, lines[i : i+used], document})
		}
		i += used
	}
	return entries, nil
}

// logicalLine joins the first line with those that continue it. The text of a
// comment is empty.
func logicalLine(lines []string) (text string, used int) {
	var joined strings.Builder
	for _, line := range lines {
		used++
		line = strings.TrimLeft(line, blanks)
		if joined.Len() == 0 && (strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!")) {
			break
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 0 {
			joined.WriteString(line)
			break
		}
		joined.WriteString(line[:len(line)-1])
	}
	return joined.String(), used
}

func decodeEntry(text string) (key, value string, ok bool) {
	const pad = "_" // Java allows an empty key, and the library does not
	loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(pad + text + "\n"))
	if err != nil {
		return "", "", false
	}
	key = parsed.Keys()[0]
	value, _ = parsed.Get(key)
	return key[len(pad):], value, true
}

func errorAt(name string, line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", name, line, fmt.Errorf(format, args...))
}
