package redis

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// databases is how many Redis has by default.
const databases = 16

// engine is miniredis, called directly: no command crosses a socket or a goroutine.
type engine struct {
	redis *miniredis.Miniredis
	start time.Time
	now   time.Duration

	peers  [databases]*server.Peer // nil for a database that was never used
	writer *bufio.Writer           // of every peer
	output bytes.Buffer
}

func newEngine(start time.Time) *engine {
	e := &engine{redis: miniredis.NewMiniRedis(), start: start}
	e.writer = bufio.NewWriterSize(&e.output, 256)
	e.redis.SetTime(start)
	// Only a first connection makes it fill its table of commands without listening on a port.
	pipe, err := e.redis.Dial()
	if err != nil {
		panic(err)
	}
	_ = pipe.Close() // a pipe cannot fail to
	return e
}

func (e *engine) advance(now time.Duration) {
	if now > e.now {
		e.redis.FastForward(now - e.now)
		e.redis.SetTime(e.start.Add(now))
		e.now = now
	}
}

// send is one request and its reply.
func (e *engine) send(peer *server.Peer, name string, args ...string) (reply Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.redis.TryLock() // it may have held its lock, or not
			e.redis.Unlock()
			e.writer.Reset(&e.output)
			err = Unsupported(fmt.Sprintf("the simulated Redis cannot run %s with the arguments %q", name, args))
		}
	}()
	e.output.Reset()
	e.redis.Server().Dispatch(peer, append([]string{name}, args...))
	peer.Flush()
	if reply, _, err = ParseReply(e.output.Bytes()); err != nil {
		panic(err)
	}
	return unfold(reply)
}

// ask is send for a request that cannot fail.
func (e *engine) ask(peer *server.Peer, name string, args ...string) Reply {
	reply, err := e.send(peer, name, args...)
	if err != nil {
		panic(err)
	}
	return reply
}

func (e *engine) connect(db int) *server.Peer {
	peer := server.NewPeer(e.writer)
	e.ask(peer, "SELECT", strconv.Itoa(db))
	return peer
}

func (e *engine) peer(db int) *server.Peer {
	if e.peers[db] == nil {
		e.peers[db] = e.connect(db)
	}
	return e.peers[db]
}

func (e *engine) mayWrite(name string) bool {
	return !e.redis.IsReadOnlyCommand(name) && !slices.Contains([]string{"PING", "ECHO", "TIME", "PUBLISH"}, name)
}

// place is a key in a database.
type place struct {
	db  int
	key string
}

// places lists all that hold a value.
func (e *engine) places() (places []place) {
	for db, peer := range e.peers {
		if peer != nil {
			places = append(places, placesIn(db, e.redis.DB(db).Keys())...)
		}
	}
	return places
}

func placesIn(db int, keys []string) []place {
	places := make([]place, len(keys))
	for i, key := range keys {
		places[i] = place{db, key}
	}
	return places
}

// placesOf lists those that a command may read or write.
func (e *engine) placesOf(db int, c Command) []place {
	switch c.Name {
	case "FLUSHALL":
		return e.places()
	case "FLUSHDB":
		return placesIn(db, e.redis.DB(db).Keys())
	default:
		return placesIn(db, c.Keys())
	}
}

func (e *engine) keys() (keys []string) {
	for _, p := range e.places() {
		keys = append(keys, p.key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (e *engine) contents(places []place) []Contents {
	all := make([]Contents, len(places))
	for i, p := range places {
		peer, db := e.peer(p.db), e.redis.DB(p.db)
		var text string
		switch kind := db.Type(p.key); kind {
		case "":
			continue
		case "string":
			text, _ = db.Get(p.key) // it is one
		case "hash":
			text = list(kind, e.ask(peer, "HGETALL", p.key))
		case "set":
			text = list(kind, e.ask(peer, "SMEMBERS", p.key))
		case "list":
			text = list(kind, e.ask(peer, "LRANGE", p.key, "0", "-1"))
		case "zset":
			text = list(kind, e.ask(peer, "ZRANGE", p.key, "0", "-1", "WITHSCORES"))
		default:
			text = fmt.Sprint(kind, " of ", e.ask(peer, "PFCOUNT", p.key).Int)
		}
		all[i] = Contents{text, true}
	}
	return all
}

func list(kind string, array Reply) string {
	text := []byte(kind)
	for _, item := range array.Items {
		text = strconv.AppendQuote(append(text, ' '), item.Text)
	}
	return string(text)
}

// do runs a command. Where miniredis goes by the order of a Go map or differs from Redis, it is corrected.
func (e *engine) do(w write) (Reply, error) {
	peer, c := e.peer(w.db), Command{Name: w.name, Args: w.args}
	if drawsAtRandom(c.Name) {
		e.redis.Seed(int(w.seed >> 33))
	}
	switch {
	case c.Name == "SDIFF", c.Name == "SINTER", c.Name == "SUNION":
		reply, err := e.send(peer, c.Name, c.Args...)
		slices.SortFunc(reply.Items, func(a, b Reply) int { return strings.Compare(a.Text, b.Text) })
		return reply, err
	case c.Name == "HVALS" && len(c.Args) == 1: // in the order of HKEYS
		reply, err := e.send(peer, "HGETALL", c.Args...)
		pairs := reply.Items
		reply.Items = nil
		for pair := range slices.Chunk(pairs, 2) {
			reply.Items = append(reply.Items, pair[1])
		}
		return reply, err
	case c.Name == "RANDOMKEY" && len(c.Args) == 0:
		if keys := e.redis.DB(w.db).Keys(); len(keys) > 0 {
			return bulk(keys[w.seed%uint64(len(keys))]), nil
		}
		return Reply{}, nil
	case c.Name == "TTL" && len(c.Args) == 1: // to the nearest second
		reply, err := e.send(peer, "PTTL", c.Args...)
		if reply.Int > 0 {
			reply.Int = (reply.Int + 500) / 1000
		}
		return reply, err
	case strings.HasSuffix(c.Name, "SCAN"):
		return e.send(peer, c.Name, inOnePage(c)...)
	case e.mayWrite(c.Name):
		return e.write(w.db, c)
	default:
		return e.send(peer, c.Name, c.Args...)
	}
}

func drawsAtRandom(name string) bool { return name == "SPOP" || strings.Contains(name, "RAND") }

// inOnePage drops COUNT, which is only a hint. A cursor of miniredis skips keys if others are deleted meanwhile.
func inOnePage(c Command) []string {
	for i := len(c.Keys()) + 1; i+1 < len(c.Args); i += 2 {
		if n, _ := parseInteger(c.Args[i+1]); n > 0 && strings.EqualFold(c.Args[i], "COUNT") {
			return slices.Concat(c.Args[:i], c.Args[i+2:])
		}
	}
	return c.Args
}

// write lets a key outlive the very instant of the expiry that c gives it, as in Redis.
func (e *engine) write(db int, c Command) (Reply, error) {
	if strings.HasPrefix(c.Name, "FLUSH") { // which by itself would escape WATCH
		for _, p := range e.placesOf(db, c) {
			e.redis.DB(p.db).Del(p.key)
		}
	}
	data, key := e.redis.DB(db), c.Key()
	before := data.TTL(key)
	reply, err := e.send(e.peer(db), c.Name, c.Args...)
	if ttl := data.TTL(key); ttl > 0 && ttl <= longestTTL && (ttl != before || err == nil && renews(c, reply)) {
		data.SetTTL(key, ttl+1)
	}
	return reply, err
}

// renews reports whether a command that succeeded has replaced an expiry, which may be by an equal one.
func renews(c Command, reply Reply) bool {
	switch c.Name {
	case "SET":
		return option(c.Args[2:], "NX") < 0 && option(c.Args[2:], "KEEPTTL") < 0
	case "SETEX", "PSETEX":
		return true
	case "GETEX":
		return len(c.Args) > 1
	case "EXPIRE", "EXPIREAT", "PEXPIRE", "PEXPIREAT":
		return reply.Int == 1
	default:
		return false
	}
}
