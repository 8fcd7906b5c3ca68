package redis

import (
	"strconv"
	"strings"
	"time"
)

// plain is the data of a run for as long as it has used only GET, SET with NX and an
// expiry, DEL and INCRBY on database 0. Most runs use no more, and need no engine.
type plain map[string]item

type item struct {
	value   string
	expires time.Duration // 0 for never
}

// live returns the key's item unless it has expired. As in Redis, a key
// outlives the very instant of its expiry.
func (p plain) live(now time.Duration, key string) (item, bool) {
	it, ok := p[key]
	if it.expires != 0 && now > it.expires {
		return item{}, false
	}
	return it, ok
}

// plainCommand is one of those commands, parsed.
type plainCommand struct {
	name, key, value string
	nx               bool
	ttl              time.Duration
	by               int64
}

// parsePlain leaves all else to the engine, bad arguments included.
func parsePlain(c Command) (p plainCommand, ok bool) {
	if len(c.Args) == 0 {
		return p, false
	}
	p.name, p.key = c.Name, c.Args[0]
	switch {
	case c.Name == "GET", c.Name == "DEL":
		return p, len(c.Args) == 1
	case c.Name == "INCRBY" && len(c.Args) == 2:
		p.by, ok = parseInteger(c.Args[1])
		return p, ok
	case c.Name == "SET" && len(c.Args) >= 2:
		p.value = c.Args[1]
		options := c.Args[2:]
		if p.nx = len(options) > 0 && strings.EqualFold(options[0], "NX"); p.nx {
			options = options[1:]
		}
		if len(options) == 2 && strings.EqualFold(options[0], "PX") {
			ms, ok := parseInteger(options[1])
			p.ttl = time.Duration(ms) * time.Millisecond
			return p, ok && ms > 0 && ms <= longestTTL.Milliseconds()
		}
		return p, len(options) == 0
	}
	return p, false
}

// parseInteger takes a number only as Redis would print it.
func parseInteger(text string) (int64, bool) {
	var printed [20]byte
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && string(strconv.AppendInt(printed[:0], n, 10)) == text
}

// do also returns what the key held, and holds now.
func (p plain) do(now time.Duration, c *plainCommand) (reply Reply, was, is Contents, err error) {
	it, exists := p.live(now, c.key)
	was = Contents{it.value, exists}
	switch c.name {
	case "GET":
		if exists {
			reply = bulk(it.value)
		}
		return reply, was, was, nil
	case "DEL":
		delete(p, c.key)
		if reply.Type = Integer; exists {
			reply.Int = 1
		}
		return reply, was, Contents{}, nil
	case "SET":
		if c.nx && exists {
			return reply, was, was, nil
		}
		if it, reply = (item{value: c.value}), replyOK; c.ttl > 0 {
			it.expires = now + c.ttl
		}
	default:
		n, ok := parseInteger(it.value)
		if exists && !ok {
			return reply, was, was, ErrNotInteger
		}
		if reply = integer(n + c.by); (reply.Int > n) != (c.by > 0) {
			return Reply{}, was, was, ErrOverflow
		}
		it.value = strconv.FormatInt(reply.Int, 10)
	}
	p[c.key] = it
	return reply, was, Contents{it.value, true}, nil
}
