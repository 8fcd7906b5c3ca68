package redis

import (
	"crypto/sha1" //nolint:gosec // Redis names scripts by it
	"encoding/hex"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// mostCompiled bounds the cache, for an application that writes its values into its scripts.
const mostCompiled = 1000

// script is a compiled Lua script.
type script struct {
	digest string
	code   *lua.FunctionProto
}

func digestOf(text string) string {
	sum := sha1.Sum([]byte(text)) //nolint:gosec // as above
	return hex.EncodeToString(sum[:])
}

// load compiles a script, and has the server keep it.
func (s step) load(source string) (script, error) {
	loaded, known := s.compiled[source]
	if !known {
		var err error
		if loaded.code, err = compile(source); err != nil {
			return loaded, Error("ERR Error compiling script (new function): " + oneLine(err.Error()))
		}
		if len(s.compiled) == mostCompiled {
			clear(s.compiled)
		}
		loaded.digest = digestOf(source)
		s.compiled[source] = loaded
	}
	if !s.onlooker {
		s.scripts[loaded.digest] = loaded.code
	}
	return loaded, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// script is SCRIPT LOAD, EXISTS or FLUSH.
func (s step) script(c Command) (Reply, error) {
	switch verb := strings.ToUpper(strings.Join(first(1, c.Args), "")); {
	case s.onlooker:
		return Reply{}, ErrReadOnly
	case verb == "LOAD" && len(c.Args) == 2:
		loaded, err := s.load(c.Args[1])
		return bulk(loaded.digest), err
	case verb == "EXISTS" && len(c.Args) > 1:
		known := Reply{Type: Array}
		for _, digest := range c.Args[1:] {
			reply := integer(0)
			if s.scripts[strings.ToLower(digest)] != nil {
				reply.Int = 1
			}
			known.Items = append(known.Items, reply)
		}
		return known, nil
	case verb == "FLUSH":
		clear(s.scripts)
		return replyOK, nil
	default:
		return Reply{}, Unsupported("the simulated Redis can run SCRIPT only as LOAD script, EXISTS digest or FLUSH")
	}
}

// eval is EVAL or EVALSHA, each with or without _RO.
func (s step) eval(c Command) (Reply, error) {
	if len(c.Args) < 2 {
		return Reply{}, wrongArity(c)
	}
	keys, ok := parseInteger(c.Args[1])
	switch {
	case !ok:
		return Reply{}, ErrNotInteger
	case keys < 0:
		return Reply{}, Error("ERR Number of keys can't be negative")
	case keys > int64(len(c.Args)-2):
		return Reply{}, Error("ERR Number of keys can't be greater than number of args")
	}
	var code *lua.FunctionProto
	if strings.HasPrefix(c.Name, "EVALSHA") {
		if code = s.scripts[strings.ToLower(c.Args[0])]; code == nil {
			return Reply{}, ErrNoScript
		}
	} else if loaded, err := s.load(c.Args[0]); err != nil {
		return Reply{}, err
	} else {
		code = loaded.code
	}
	if s.interpreter == nil {
		s.interpreter = newInterpreter()
	}
	s.readOnly = s.readOnly || strings.HasSuffix(c.Name, "_RO")
	return s.interpreter.run(s, c.Conn.Database(), code, c.Args[2:2+keys], c.Args[2+keys:])
}
