package redis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// longestTTL fits in a time.Duration, when added to any time of a run.
const longestTTL = 250 * 365 * 24 * time.Hour

// mostDraws bounds a negative count of random members, which allows repeats.
const mostDraws = 1_000_000

// leftOut has the commands that miniredis knows, and would answer by its own goroutines, or not as Redis does.
var leftOut = []struct {
	names []string
	why   string
}{
	{strings.Fields("BLMOVE BLMPOP BLPOP BRPOP BRPOPLPUSH BZMPOP BZPOPMAX BZPOPMIN"), "no command waits; poll with the one that has no B"},
	{strings.Fields("PSUBSCRIBE PUBSUB PUNSUBSCRIBE SUBSCRIBE UNSUBSCRIBE"), "it has no subscribers"},
	{strings.Fields("CLUSTER"), "it is one server"},
	{strings.Fields("COMMAND DUMP INFO MEMORY MOVE OBJECT RESTORE SWAPDB"), "it has only the commands of applications"},
}

// refusal returns an Unsupported, or nil.
func (e *engine) refusal(c Command) error {
	refuse := func(why string) error {
		return Unsupported(fmt.Sprintf("the simulated Redis cannot run %s: %s", c.Name, why))
	}
	for _, group := range leftOut {
		if slices.Contains(group.names, c.Name) {
			return refuse(group.why)
		}
	}
	switch {
	case !e.redis.Server().IsRegisteredCommand(c.Name):
		return refuse("it knows no such command")
	case strings.HasPrefix(c.Name, "X"):
		return refuse("it has no streams")
	case c.Name == "COPY" && option(after(2, c.Args), "DB") >= 0:
		return refuse("it copies only within a database")
	case livesTooLong(c):
		return refuse("its clock has no room for a time to live of over 250 years")
	case drawsTooMany(c):
		return refuse("it draws no more than a million members")
	case findsTooMany(c):
		return refuse("it finds no more than a million places; COUNT 0 finds all")
	default:
		return nil
	}
}

func drawsTooMany(c Command) bool {
	if !drawsAtRandom(c.Name) || c.Name == "SPOP" || len(c.Args) < 2 {
		return false
	}
	n, _ := parseInteger(c.Args[1])
	return n < -mostDraws
}

// findsTooMany spots a COUNT for which miniredis would make room at once.
func findsTooMany(c Command) bool {
	for i := 2; c.Name == "LPOS" && i+1 < len(c.Args); i += 2 {
		if n, _ := strconv.Atoi(c.Args[i+1]); n > mostDraws && strings.EqualFold(c.Args[i], "COUNT") {
			return true
		}
	}
	return false
}

func livesTooLong(c Command) bool {
	exceeds := func(arg int, unit time.Duration) bool {
		n, _ := parseInteger(strings.Join(first(1, after(arg, c.Args)), ""))
		return n > int64(longestTTL/unit)
	}
	inOptions := func(from int) bool {
		seconds, ms := option(after(from, c.Args), "EX"), option(after(from, c.Args), "PX")
		return seconds >= 0 && exceeds(from+seconds+1, time.Second) || ms >= 0 && exceeds(from+ms+1, time.Millisecond)
	}
	switch c.Name {
	case "EXPIRE", "HEXPIRE", "SETEX":
		return exceeds(1, time.Second)
	case "PEXPIRE", "PSETEX":
		return exceeds(1, time.Millisecond)
	case "GETEX":
		return inOptions(1)
	default:
		return c.Name == "SET" && inOptions(2)
	}
}
