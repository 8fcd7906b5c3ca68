package jvm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rmqsim/rmqsim/hosts/guest"
)

// The two sides take turns. A turn is its length and its frames; a frame is its kind and
// its fields. A number takes 8 bytes, and a text or a list has its length before it. The
// simulator's turns begin with the virtual time, and the JVM's with whether it has
// threads that can still run. Command.java and Report.java have the same kinds in the same order.

// command is a frame of the simulator's.
type command int64

const (
	beginRun command = iota
	endRun
	kill
	skewClock
	boot
	request
	check
	consume
	runRemote
	reply
	askTruth
	locate
	verdict
)

// report is a frame of the JVM's.
type report int64

const (
	declare report = iota
	finish
	refuse
	hang
	exit
	sourceFile
	note
	use
	expectWork
	setAlarm
	cancelAlarm
	takeConnection
	releaseConnection
	closeConnection
	tellMySQL
	// These are calls, which get a reply.
	startProducer
	startConsumer
	send
	listQueues
	acquireConnection
	connectMySQL
	callMySQL
	callRedis
	callRemote
	// These come while the ground truth is asked, or a thread is located.
	query
	readRedis
	answer

	// nothing is what follows a turn's last frame.
	nothing report = -1
)

// frames is what is being written.
type frames []byte

func (c command) frame() frames { return make(frames, 0, 64).number(int64(c)) }

func (f frames) number(n int64) frames { return binary.BigEndian.AppendUint64(f, uint64(n)) }
func (f frames) index(n int) frames    { return f.number(int64(n)) }
func (f frames) text(s string) frames  { return append(f.index(len(s)), s...) }
func (f frames) bytes(b []byte) frames { return append(f.index(len(b)), b...) }

func (f frames) flag(set bool) frames {
	if set {
		return f.number(1)
	}
	return f.number(0)
}

func (f frames) texts(list []string) frames {
	f = f.index(len(list))
	for _, s := range list {
		f = f.text(s)
	}
	return f
}

// turn is what is left to read of the JVM's frames. The jar holds both sides, so one that
// is cut short is our own mistake, and panics with errForeign.
type turn []byte

var errForeign = errors.New("the input is not from rmqsim-junit")

// catchForeign, when deferred, makes an error of that panic.
func catchForeign(err *error) {
	if cause := recover(); cause == errForeign { //nolint:errorlint // it is never wrapped
		*err = errForeign
	} else if cause != nil {
		panic(cause)
	}
}

func (t *turn) take(n int) (taken []byte) {
	if n < 0 || n > len(*t) {
		panic(errForeign)
	}
	taken, *t = (*t)[:n], (*t)[n:]
	return taken
}

func (t *turn) number() int64 { return int64(binary.BigEndian.Uint64(t.take(8))) }
func (t *turn) index() int    { return int(t.number()) }
func (t *turn) flag() bool    { return t.number() != 0 }
func (t *turn) bytes() []byte { return t.take(t.index()) }
func (t *turn) text() string  { return string(t.bytes()) }

func (t *turn) texts() []string {
	n := t.index()
	if n < 0 || n > len(*t) {
		panic(errForeign)
	}
	list := make([]string, n)
	for i := range list {
		list[i] = t.text()
	}
	return list
}

func (t *turn) settings() (settings []guest.Setting) {
	for list := t.texts(); len(list) > 1; list = list[2:] {
		settings = append(settings, guest.Setting{Key: list[0], Value: list[1]})
	}
	return settings
}

func (t *turn) position() guest.Position { return guest.Position{File: t.text(), Line: t.index()} }

const (
	usualTurn   = 1 << 10
	longestTurn = 1 << 28
)

var errGone = errors.New("the JVM has ended")

// link is the pipes to the JVM.
type link struct {
	in     io.Reader
	out    io.Writer
	buffer []byte
	last   []byte // the turn that was read last, whose place the next takes
	broken error  // why the JVM takes no more turns
}

func (l *link) write(now int64, f frames) error {
	l.buffer = append(frames(binary.BigEndian.AppendUint32(l.buffer[:0], uint32(8+len(f)))).number(now), f...)
	if _, err := l.out.Write(l.buffer); err != nil {
		return fmt.Errorf("%w: %w", errGone, err)
	}
	return nil
}

// receive reads a whole turn, mostly in one call. Nothing may follow it, as the JVM then waits for ours.
func (l *link) receive() (turn, error) {
	l.last = slices.Grow(l.last[:0], usualTurn)[:usualTurn]
	n, err := io.ReadAtLeast(l.in, l.last, 4)
	if err == nil {
		end := 4 + int(binary.BigEndian.Uint32(l.last))
		if end < max(n, 4+8) || end > longestTurn {
			return nil, errForeign
		}
		l.last = slices.Grow(l.last[:n], end-n)[:end]
		_, err = io.ReadFull(l.in, l.last[n:])
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errGone, err)
	}
	return l.last[4:], nil
}

func (l *link) read() (t turn, more bool, err error) {
	if t, err = l.receive(); err != nil {
		return nil, false, err
	}
	more = t.flag()
	switch ahead := t; {
	case len(t) == 0:
	case len(t) < 8:
		return nil, false, errForeign
	case report(ahead.number()) == hang:
		return nil, false, ahead.hang()
	}
	return t, more, nil
}

// hang reads why no thread of the JVM can go on.
func (t *turn) hang() (err error) {
	defer catchForeign(&err)
	return t.position().Mistake("%s", t.text())
}

// exchange takes a turn, and waits for the JVM's, which is valid until the next.
func (l *link) exchange(now int64, f frames) (t turn, more bool, err error) {
	if l.broken == nil {
		l.broken = l.write(now, f)
	}
	if l.broken == nil {
		t, more, l.broken = l.read()
	}
	return t, more, l.broken
}
