package redis

import (
	"slices"
	"strconv"
	"strings"
)

// Command is a request as it goes over the wire.
type Command struct {
	Name string // in any case
	Args []string
	// Conn is nil for a connection that is made for this command alone.
	Conn *Conn
}

// Key is the first of its Keys, or "".
func (c Command) Key() string {
	if plain := c.Name == "GET" || c.Name == "SET" || c.Name == "DEL" || c.Name == "INCRBY"; plain && len(c.Args) > 0 {
		return c.Args[0]
	}
	if keys := c.Keys(); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Keys lists the keys that the command names. Those of EXEC are the queued commands'.
func (c Command) Keys() (keys []string) {
	args := c.Args
	switch strings.ToUpper(c.Name) {
	case "AUTH", "CLIENT", "DBSIZE", "ECHO", "FLUSHALL", "FLUSHDB", "HELLO", "KEYS", "PING", "PUBLISH", "SCAN", "SCRIPT", "SELECT", "WAIT":
		return nil
	case "DEL", "EXISTS", "MGET", "PFCOUNT", "PFMERGE", "SDIFF", "SDIFFSTORE", "SINTER", "SINTERSTORE", "SUNION", "SUNIONSTORE", "TOUCH", "UNLINK", "WATCH":
		return args
	case "COPY", "LMOVE", "RENAME", "RENAMENX", "RPOPLPUSH", "SMOVE":
		return first(2, args)
	case "BITOP":
		return after(1, args)
	case "LMPOP", "SINTERCARD", "ZDIFF", "ZINTER", "ZINTERCARD", "ZMPOP", "ZUNION":
		return counted(args)
	case "ZDIFFSTORE", "ZINTERSTORE", "ZUNIONSTORE":
		return slices.Concat(first(1, args), counted(after(1, args)))
	case "EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO":
		return counted(after(1, args))
	case "MSET", "MSETNX":
		for pair := range slices.Chunk(args, 2) {
			keys = append(keys, pair[0])
		}
		return keys
	case "EXEC":
		return c.Conn.queuedKeys()
	default:
		return first(1, args)
	}
}

func first(n int, args []string) []string { return args[:min(n, len(args))] }
func after(n int, args []string) []string { return args[min(n, len(args)):] }

// counted is the keys of "numkeys key [key ...]".
func counted(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	n, _ := strconv.Atoi(args[0]) // a bad count names none
	return first(max(n, 0), args[1:])
}

// option is the index of that word in args, in any case, or -1.
func option(args []string, word string) int {
	return slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, word) })
}

// Reply is a value of RESP2. An error reply is an Error instead, unless it is in an array.
type Reply struct {
	Type  Type
	Text  string  // of a Status, a Bulk or a Failure
	Int   int64   // of an Integer
	Items []Reply // of an Array
}

// Type is the type of a Reply.
type Type uint8

// The types.
const (
	Nil Type = iota
	Status
	Integer
	Bulk
	Array
	NilArray
	Failure
)

var replyOK = Reply{Type: Status, Text: "OK"}

func integer(n int64) Reply  { return Reply{Type: Integer, Int: n} }
func bulk(text string) Reply { return Reply{Type: Bulk, Text: text} }

// Fold makes an Error a Reply, and passes other errors on.
func Fold(reply Reply, err error) (Reply, error) {
	if failure, is := err.(Error); is { //nolint:errorlint // one that is wrapped is no reply
		return Reply{Type: Failure, Text: string(failure)}, nil
	}
	return reply, err
}

func unfold(reply Reply) (Reply, error) {
	if reply.Type == Failure {
		return Reply{}, Error(reply.Text)
	}
	return reply, nil
}

// Error is an error reply, in the server's words.
type Error string

func (e Error) Error() string { return string(e) }

// The errors that name no command.
const (
	ErrNotInteger Error = "ERR value is not an integer or out of range"
	ErrOverflow   Error = "ERR increment or decrement would overflow"
	ErrReadOnly   Error = "READONLY You can't write against a read only replica."
	ErrNoScript   Error = "NOSCRIPT No matching script. Please use EVAL."
)

func wrongArity(c Command) Error {
	return Error("ERR wrong number of arguments for '" + strings.ToLower(c.Name) + "' command")
}

// Unsupported says what the simulation cannot answer as Redis would. It is no
// failure for the application to handle: the host must end the run with it.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }
