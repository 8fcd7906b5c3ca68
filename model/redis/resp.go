package redis

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
)

var errProtocol = errors.New("this is not the protocol of Redis")

var markers = [...]byte{Status: '+', Failure: '-', Integer: ':', Bulk: '$', Nil: '$', Array: '*', NilArray: '*'}

// Append appends the reply as it goes over the wire.
func (r Reply) Append(wire []byte) []byte {
	wire = append(wire, markers[r.Type])
	switch r.Type {
	case Status, Failure:
		wire = append(wire, r.Text...)
	case Integer:
		wire = strconv.AppendInt(wire, r.Int, 10)
	case Bulk:
		wire = append(append(strconv.AppendInt(wire, int64(len(r.Text)), 10), "\r\n"...), r.Text...)
	case Array:
		wire = strconv.AppendInt(wire, int64(len(r.Items)), 10)
	case Nil, NilArray:
		wire = append(wire, "-1"...)
	}
	wire = append(wire, "\r\n"...)
	for _, item := range r.Items {
		wire = item.Append(wire)
	}
	return wire
}

// ParseCommand takes the first command from wire. The error is io.ErrUnexpectedEOF if some of it is yet to come.
func ParseCommand(wire []byte) (c Command, rest []byte, err error) {
	request, rest, err := ParseReply(wire)
	if err != nil {
		return c, nil, err
	}
	if len(request.Items) == 0 || slices.ContainsFunc(request.Items, func(word Reply) bool { return word.Type != Bulk }) {
		return c, nil, errProtocol
	}
	words := texts(request.Items)
	return Command{Name: words[0], Args: words[1:]}, rest, nil
}

// ParseCommands takes the whole commands that a client has written to the connection.
func (c *Conn) ParseCommands(wire []byte) (commands []Command, rest []byte, err error) {
	for {
		command, rest, err := ParseCommand(wire)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return commands, wire, nil
		} else if err != nil {
			return nil, nil, err
		}
		command.Conn = c
		commands, wire = append(commands, command), rest
	}
}

// AnswerHandshake answers the first commands, as far as they only set the connection up.
func (c *Conn) AnswerHandshake(commands []Command) (wire []byte, rest []Command) {
	for ; len(commands) > 0; commands = commands[1:] {
		reply, answered := c.Handshake(commands[0])
		if !answered {
			break
		}
		wire = reply.Append(wire)
	}
	return wire, commands
}

func texts(items []Reply) []string {
	words := make([]string, len(items))
	for i := range items {
		words[i] = items[i].Text
	}
	return words
}

// ParseReply is ParseCommand for a reply.
func ParseReply(wire []byte) (r Reply, rest []byte, err error) { return parseValue(wire, 0) }

func parseValue(wire []byte, depth int) (r Reply, rest []byte, err error) {
	if depth > 2*deepest || len(wire) > 0 && bytes.IndexByte(markers[:], wire[0]) < 0 {
		return r, nil, errProtocol
	}
	line, rest, whole := bytes.Cut(wire, []byte("\r\n"))
	if !whole {
		return r, nil, io.ErrUnexpectedEOF
	}
	switch line[0] {
	case '+':
		return Reply{Type: Status, Text: string(line[1:])}, rest, nil
	case '-':
		return Reply{Type: Failure, Text: string(line[1:])}, rest, nil
	}
	n, err := strconv.ParseInt(string(line[1:]), 10, 64)
	switch {
	case err != nil:
		return r, nil, errProtocol
	case line[0] == ':':
		return integer(n), rest, nil
	case line[0] == '*':
		return parseArray(n, rest, depth)
	case n < 0:
		return Reply{Type: Nil}, rest, nil
	case n > int64(len(rest)-2):
		return r, nil, io.ErrUnexpectedEOF
	case string(rest[n:n+2]) != "\r\n":
		return r, nil, errProtocol
	default:
		return bulk(string(rest[:n])), rest[n+2:], nil
	}
}

func parseArray(n int64, wire []byte, depth int) (array Reply, rest []byte, err error) {
	if n < 0 {
		return Reply{Type: NilArray}, wire, nil
	}
	array.Type = Array
	for ; n > 0 && err == nil; n-- {
		var item Reply
		item, wire, err = parseValue(wire, depth+1)
		array.Items = append(array.Items, item)
	}
	return array, wire, err
}
