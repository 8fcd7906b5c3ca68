package scenarios

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rmqsim/rmqsim/model/mysql"
)

// maxFailureBytes leaves room for a schema that is quoted twice over.
const maxFailureBytes = 6 * mysql.MaxSchemaBytes

// readLarge reads a file that may hold a dump.
func readLarge(path, kind string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s: %s may hold at most %d MiB", path, kind, limit>>20)
	}
	return data, err
}

var (
	binaryString = regexp.MustCompile(`(?s)_binary '(?:[^'\\]|\\.)*'`)
	dumpEscapes  = strings.NewReplacer(`\0`, "\x00", `\n`, "\n", `\r`, "\r", `\Z`, "\x1a", `\'`, "'", `\"`, `"`, `\\`, `\`)
)

// spellBlobs writes in hex the raw bytes that mysqldump leaves in a file, so that it is text.
func spellBlobs(dump []byte) []byte {
	if utf8.Valid(dump) {
		return dump
	}
	return binaryString.ReplaceAllFunc(dump, func(literal []byte) []byte {
		if utf8.Valid(literal) {
			return literal
		}
		_, quoted, _ := bytes.Cut(literal, []byte("'"))
		return fmt.Appendf(nil, "x'%x'", dumpEscapes.Replace(string(quoted[:len(quoted)-1])))
	})
}
