package wire

import (
	"bufio"
	"net"
	"sync"
)

// Fate is what becomes of a frame.
type Fate uint8

// The fates.
const (
	Pass  Fate = iota
	Drop       // the frame is lost, and the connection goes on
	Break      // the frame is lost with its connection
)

// A Filter sees each frame before it is passed on. For a response, request is the client's request that
// it answers; otherwise it is nil. It is called from several goroutines.
type Filter func(frame, request *Frame) Fate

// Proxy stands between clients and one server. Each client connection gets its own to the server, and when
// either closes so does the other, so both ends see a kill as they would without it.
type Proxy struct {
	listener net.Listener
	server   string
	filter   Filter
}

// Listen starts a proxy for server at address.
func Listen(address, server string, filter Filter) (*Proxy, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, server: server, filter: filter}
	go p.accept()
	return p, nil
}

// Address is where clients connect.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Close refuses new connections, as a dead server does.
func (p *Proxy) Close() { _ = p.listener.Close() }

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.server)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{filter: p.filter, client: client, server: server, requests: map[int]*Frame{}}
		go l.pump(client, server)
		go l.pump(server, client)
	}
}

type link struct {
	filter         Filter
	client, server net.Conn

	mu       sync.Mutex
	requests map[int]*Frame // the client's, by opaque
}

func (l *link) pump(from, to net.Conn) {
	defer func() { _, _ = from.Close(), to.Close() }()
	for in := bufio.NewReader(from); ; {
		frame, err := readFrame(in)
		if err != nil {
			return
		}
		switch l.filter(frame, l.match(frame, from == l.client)) {
		case Pass:
			// A failed write shows as a failed read in the other pump, once that has passed on all it holds.
			_, _ = to.Write(frame.raw)
		case Break:
			return
		}
	}
}

// match remembers a client's request, and returns it for the server's response.
func (l *link) match(frame *Frame, fromClient bool) *Frame {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case fromClient && !frame.IsResponse():
		l.requests[frame.Opaque] = frame
	case !fromClient && frame.IsResponse():
		defer delete(l.requests, frame.Opaque)
		return l.requests[frame.Opaque]
	}
	return nil
}
