package mysqlwire

import (
	"bytes"
	"fmt"
)

// Exchange is what a client writes, and what it then reads.
type Exchange struct{ Request, Reply []byte }

// autocommitOn follows each transaction of JDBC.
var autocommitOn = []Exchange{{
	Request: []byte("\x11\x00\x00\x00\x03SET autocommit=1"),
	Reply:   []byte("\x07\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00"),
}}

// Foresee returns the exchanges that are likely to come next, in order. They need no thread and their replies
// are certain, so the client need not wait for those. Its requests then go to ServeForeseen, and a Mark ends the list.
func (c *Conn) Foresee() []Exchange {
	switch {
	case c.wire == nil:
		c.foreseen = c.origin.setUp
	case c.transaction == none && !c.autocommit():
		c.foreseen = autocommitOn
	default:
		c.foreseen = nil
	}
	return c.foreseen
}

// ServeForeseen serves the next request of those. Its error says that the client has had the wrong reply.
func (c *Conn) ServeForeseen() error {
	next := c.foreseen[0]
	c.foreseen = c.foreseen[1:]
	if reply, err := c.Serve(nil, next.Request); err != nil {
		return fmt.Errorf("rmqsim foresaw that MySQL would take %q: %w", next.Request, err)
	} else if !bytes.Equal(reply, next.Reply) {
		return fmt.Errorf("rmqsim foresaw that MySQL would answer %q with %q, and it answered %q", next.Request, next.Reply, reply)
	}
	return nil
}

// Mark says that the driver and the pool have set the connection up. Reset goes back to here.
func (c *Conn) Mark() {
	c.initial, c.marked = c.local.Variables(), true
	c.origin.setUp, c.setUp = c.setUp, nil
}

func (c *Conn) remember(request, reply []byte) {
	if !c.marked && !c.varies {
		c.setUp = append(c.setUp, Exchange{bytes.Clone(request), bytes.Clone(reply)})
	}
}
