package jvm

import (
	"bytes"
	"errors"
	"time"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/hosts/jvm/mysqlwire"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// lease is a place in a process's pool. The driver's connections belong to no process: they
// outlive runs, and are as new each time that one is leased.
type lease struct {
	guest.Lease
	id      int
	process *process
}

func (p *process) newLease(t *turn) *lease {
	id, pool, limit := t.index(), t.index(), t.index()
	if p.pools[pool] == nil {
		p.pools[pool] = &guest.Pool{Limit: limit}
	}
	return &lease{guest.Lease{Pool: p.pools[pool]}, id, p}
}

// take grants a lease that the JVM has not waited for, as it has fewer than the limit.
func (r *run) take(l *lease) {
	if r.leases[l.id] = l; !l.process.dead() {
		_, _ = l.Acquire(nil) // it needs no thread, and cannot fail
	}
}

// acquire waits for a lease. A timeout of zero is none.
func (c *call) acquire(l *lease, timeout time.Duration) {
	c.scope.thread.Branch(func(t cluster.Proxy) {
		waiting := true
		if timeout > 0 {
			t.After(timeout, func() {
				if waiting {
					l.End()
				}
			})
		}
		granted, _ := l.Acquire(t) // a dead process gets no reply
		if waiting = false; granted {
			c.run.leases[l.id] = l
			c.reply(ok, nil)
		} else {
			c.reply(timedOut, nil)
		}
	})
}

func (r *run) release(leased, connection int) {
	l, conn := r.leases[leased], r.connections[connection]
	delete(r.leases, leased)
	if conn != nil {
		if !l.process.dead() {
			conn.Release()
		}
		conn.Reset()
	}
	if !l.process.dead() {
		l.End()
	}
}

// close forgets a connection. It has been released, or its process is dead.
func (r *run) close(connection int) {
	if conn := r.connections[connection]; conn != nil {
		conn.Reset()
		conn.Close()
		delete(r.connections, connection)
	}
}

func (c *call) connect(connection int) {
	r, database := c.run, ""
	if c.spec != nil {
		database = c.spec.Database
	}
	if r.servers[database] == nil {
		r.servers[database] = mysqlwire.NewServer(r.Spec.Schema, database)
	}
	conn, greeting := r.servers[database].Connect()
	r.connections[connection] = conn
	c.answer(conn, greeting)
}

// answer gives the driver what it is to read, and the replies to what it is likely to write next.
func (c *call) answer(conn *mysqlwire.Conn, read []byte) {
	foreseen := conn.Foresee()
	f := make(frames, 0, 256).bytes(read).index(len(foreseen))
	for _, exchange := range foreseen {
		f = f.bytes(exchange.Request).bytes(exchange.Reply)
	}
	c.reply(ok, f)
}

// callMySQL serves what the driver has written. What it sends only on a new connection is local:
// it needs no thread, so that a run does not show which connection it had.
func (c *call) callMySQL(t *turn) {
	conn, marks, local, written := c.run.connections[t.index()], t.flag(), t.flag(), bytes.Clone(t.bytes())
	if marks {
		conn.Mark()
	}
	if local {
		c.serveMySQL(conn, nil, written)
	} else {
		c.branch(func(t cluster.Proxy) { c.serveMySQL(conn, t, written) })
	}
}

func (c *call) serveMySQL(conn *mysqlwire.Conn, thread mysqlwire.Thread, written []byte) {
	answer, err := conn.Serve(thread, written)
	switch mistake, wrong := errors.AsType[*mysql.Mistake](err); {
	case err == nil:
		c.answer(conn, answer)
	case wrong:
		c.refuse("%s", mistake.Cause)
	case errors.Is(err, mysqlwire.ErrNoThread):
		c.refuse("a pool's statement for new connections may only set variables: %v", err)
	default:
		c.fail(failed, err)
	}
}
