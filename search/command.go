package search

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rmqsim/rmqsim/search/result"
)

func (r *Runner) command(job *Job, seed uint64, file string) string {
	if r.Command != nil {
		return r.Command(job, seed, file)
	}
	if file != "" { // it holds the options too
		return ReplayCommand(file)
	}
	words := []string{"simrun", "replay", operand(job.source.Path)}
	if job.Failure == nil {
		words = append(words, "--seed", strconv.FormatUint(seed, 10))
	} else if job.Regression {
		words[1] = "run"
	}
	for _, set := range job.options.Set {
		words = append(words, "--set", set)
	}
	for _, path := range job.options.BrokerConf {
		words = append(words, "--broker-conf", path)
	}
	return ShellLine(words...)
}

// ReplayCommand is the shell command that replays a scenario's failure file.
func ReplayCommand(file string) string { return result.ReplayPrefix + ShellLine(operand(file)) }

// operand keeps a path from being read as a flag.
func operand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// ShellLine joins words into a command that a POSIX shell splits into the same
// words. It is one line, and holds no control character.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./-][\pL\pN_./:=,+@%-]*$`)

func quote(word string) string {
	switch {
	case plainWord.MatchString(word):
		return word
	case utf8.ValidString(word) && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}
