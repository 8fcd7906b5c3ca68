package redis

import (
	"cmp"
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

// parse leaves all else to the engine, bad arguments included.
func (p *plainCommand) parse(c *Command) (ok bool) {
	if len(c.Args) == 0 {
		return false
	}
	p.name, p.key = c.Name, c.Args[0]
	switch {
	case c.Name == "GET", c.Name == "DEL":
		return len(c.Args) == 1
	case c.Name == "INCRBY" && len(c.Args) == 2:
		p.by, ok = parseInteger(c.Args[1])
		return ok
	case c.Name == "SET" && len(c.Args) >= 2:
		p.value = c.Args[1]
		options := c.Args[2:]
		if p.nx = len(options) > 0 && strings.EqualFold(options[0], "NX"); p.nx {
			options = options[1:]
		}
		if len(options) == 2 && strings.EqualFold(options[0], "PX") {
			ms, ok := parseInteger(options[1])
			p.ttl = time.Duration(ms) * time.Millisecond
			return ok && ms > 0 && ms <= longestTTL.Milliseconds()
		}
		return len(options) == 0
	}
	return false
}

// parseInteger takes a number only as Redis would print it.
func parseInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && (text == "0" || text[0] != '+' && strings.TrimPrefix(text, "-")[0] != '0')
}

// do also tells what the key held, and holds now.
func (p plain) do(now time.Duration, c *plainCommand, before, after *Contents) (reply Reply, err error) {
	it, exists := p.live(now, c.key)
	*before = Contents{it.value, exists}
	*after = *before
	switch c.name {
	case "GET":
		if exists {
			reply = bulk(it.value)
		}
		return reply, nil
	case "DEL":
		delete(p, c.key)
		if *after, reply.Type = (Contents{}), Integer; exists {
			reply.Int = 1
		}
		return reply, nil
	case "SET":
		if c.nx && exists {
			return reply, nil
		}
		if it, reply = (item{value: c.value}), replyOK; c.ttl > 0 {
			it.expires = now + c.ttl
		}
	default:
		n, ok := parseInteger(cmp.Or(it.value, "0"))
		if !ok || exists && it.value == "" {
			return reply, ErrNotInteger
		}
		if reply = integer(n + c.by); (reply.Int > n) != (c.by > 0) {
			return Reply{}, ErrOverflow
		}
		it.value = strconv.FormatInt(reply.Int, 10)
	}
	p[c.key], *after = it, Contents{it.value, true}
	return reply, nil
}
