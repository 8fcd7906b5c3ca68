// Package bridge drives a real RocketMQ client in a child process, which can be killed for real. The child
// is the Java class Bridge or ServeGo, and holds no logic: each listener call comes back as a Question.
//
// Both sides write lines of URL-encoded fields. Each has an op and an id. The parent's "producer",
// "consumer", "send" and "stop" are each ended by a "done" with the same id, and the child's "execute", "check" and
// "consume" by an "answer". The child's first line is "ready". The fields of a line's nth message begin with "n.".
package bridge

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The ops of a Question.
const (
	Execute = "execute"
	Check   = "check"
	Consume = "consume"
)

// The answers to a Question, by their names in the Java client.
const (
	Commit   = "COMMIT_MESSAGE"
	Rollback = "ROLLBACK_MESSAGE"
	Unknown  = "UNKNOW"
	Ack      = "CONSUME_SUCCESS"
	Retry    = "RECONSUME_LATER"
	Suspend  = "SUSPEND_CURRENT_QUEUE_A_MOMENT"
	Throw    = "THROW" // the listener throws, or in Go panics
)

const (
	settingPrefix  = "set."
	propertyPrefix = "property."
	maxLine        = 32 << 20
)

// QueuesProperty is left on a message by the selector of a shard key: how many queues it chose from.
const QueuesProperty = "RMQSIM_QUEUES"

// The modes of a Sending that is not synchronous.
const (
	Async  = "async"
	OneWay = "oneway"
)

// ErrGone says that the child has ended.
var ErrGone = errors.New("the client's process has ended")

// Question is the client calling a listener.
type Question struct {
	Op    string
	Group string
	Send  string     // for Execute, the ID of the Sending
	Batch []Delivery // what Check and Consume are handed
}

// Delivery is a stored message as a listener sees it.
type Delivery struct {
	Topic          string
	LogOffset      int64
	StorePort      int
	Stored         int64 // in Unix milliseconds
	ReconsumeTimes int
}

// Answer is what a listener returns, and what it leaves in its context.
type Answer struct {
	Word     string
	AckIndex int
	Suspend  time.Duration // 0 leaves the client's own pause
}

// Client is the parent's end. Its methods block, and may be called at the same time.
type Client struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	line   *line
	ready  chan struct{}
	gone   chan struct{}
	listen func(Question) Answer
}

// Launch has start run a child. Each Question is put to listen, on a goroutine of its own.
func Launch(cmd *exec.Cmd, start func(*exec.Cmd) error, listen func(Question) Answer) (*Client, error) {
	c := &Client{cmd: cmd, listen: listen, ready: make(chan struct{}), gone: make(chan struct{})}
	cmd.Stderr = &c.stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := start(cmd); err != nil {
		return nil, err
	}
	c.line = newLine(in, c.gone)
	go func() {
		c.line.read(out, "done", c.serve)
		_ = cmd.Wait()
		close(c.gone)
	}()
	return c, nil
}

func (c *Client) serve(fields url.Values) {
	if fields.Get("op") == "ready" {
		close(c.ready)
		return
	}
	q := Question{Op: fields.Get("op"), Group: fields.Get("group"), Send: fields.Get("send")}
	for _, m := range messagesOf(fields) {
		d := Delivery{Topic: m["topic"]}
		d.LogOffset, _ = strconv.ParseInt(m["logOffset"], 10, 64)
		d.StorePort, _ = strconv.Atoi(m["storePort"])
		d.Stored, _ = strconv.ParseInt(m["stored"], 10, 64)
		d.ReconsumeTimes, _ = strconv.Atoi(m["reconsumeTimes"])
		q.Batch = append(q.Batch, d)
	}
	answer := c.listen(q)
	c.line.write(url.Values{
		"op": {"answer"}, "id": fields["id"], "answer": {answer.Word},
		"ackIndex": {strconv.Itoa(answer.AckIndex)}, "suspend": {strconv.FormatInt(answer.Suspend.Milliseconds(), 10)},
	})
}

// Ready waits until the child has loaded its code.
func (c *Client) Ready() error {
	select {
	case <-c.ready:
		return nil
	case <-c.gone:
		return fmt.Errorf("%w:\n%s", ErrGone, &c.stderr)
	}
}

// Signal sends one to the child, unless it has ended.
func (c *Client) Signal(s os.Signal) { _ = c.cmd.Process.Signal(s) }

// Stop shuts down the consumers and then the producers. The child lives on.
func (c *Client) Stop() error {
	_, err := c.request(url.Values{"op": {"stop"}})
	return err
}

// Gone is closed when the child has ended.
func (c *Client) Gone() <-chan struct{} { return c.gone }

// StartProducer makes and starts a producer. It declares topic unless that is empty.
// Settings have the Java client's names.
func (c *Client) StartProducer(group, topic string, transactional bool, settings map[string]string) error {
	request := withSection(url.Values{"op": {"producer"}, "group": {group}}, settingPrefix, settings)
	if topic != "" {
		request.Set("topic", topic)
	}
	if transactional {
		request.Set("transactional", "true")
	}
	_, err := c.request(request)
	return err
}

// StartConsumer makes and starts a push consumer.
func (c *Client) StartConsumer(group, topic, tags string, settings map[string]string) error {
	request := url.Values{"op": {"consumer"}, "group": {group}, "topic": {topic}, "tags": {tags}}
	_, err := c.request(withSection(request, settingPrefix, settings))
	return err
}

// Sending is one call of a producer.
type Sending struct {
	ID            string
	Group         string
	Topic         string
	Batch         []Message
	Shard         string
	Mode          string
	Transactional bool
}

// Message is a message to send. Its key, tag and delay level are among its properties.
type Message struct {
	Body       string
	Properties map[string]string
}

// Send returns the send's status, and for a transactional message the state that the client reports.
// An asynchronous one returns when its callback is called.
func (c *Client) Send(s Sending) (status, state string, err error) {
	request := url.Values{"op": {"send"}, "send": {s.ID}, "group": {s.Group}, "topic": {s.Topic}, "shard": {s.Shard}, "mode": {s.Mode}}
	if s.Transactional {
		request.Set("transactional", "true")
	}
	for n, m := range s.Batch {
		request.Set(messagePrefix(n)+"body", m.Body)
		withSection(request, messagePrefix(n)+propertyPrefix, m.Properties)
	}
	reply, err := c.request(request)
	return reply.Get("status"), reply.Get("state"), err
}

func (c *Client) request(fields url.Values) (url.Values, error) {
	reply, err := c.line.call(fields)
	if reply.Has("error") {
		return nil, errors.New(reply.Get("error"))
	}
	return reply, err
}

func withSection(fields url.Values, prefix string, section map[string]string) url.Values {
	for name, value := range section {
		fields.Set(prefix+name, value)
	}
	return fields
}

func sectionOf(fields url.Values, prefix string) map[string]string {
	section := map[string]string{}
	for field := range fields {
		if name, ok := strings.CutPrefix(field, prefix); ok {
			section[name] = fields.Get(field)
		}
	}
	return section
}

func messagePrefix(n int) string { return strconv.Itoa(n) + "." }

func messagesOf(fields url.Values) (all []map[string]string) {
	for {
		m := sectionOf(fields, messagePrefix(len(all)))
		if len(m) == 0 {
			return all
		}
		all = append(all, m)
	}
}

// line is either end of the pipe: it makes calls, and hands the other end's calls to a server.
type line struct {
	gone <-chan struct{}

	mu      sync.Mutex
	out     io.Writer
	lastID  int
	waiting map[string]chan url.Values
}

func newLine(out io.Writer, gone <-chan struct{}) *line {
	return &line{out: out, gone: gone, waiting: map[string]chan url.Values{}}
}

// write ignores errors: a broken pipe shows as the end of the input.
func (l *line) write(fields url.Values) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.out, fields.Encode())
}

func (l *line) call(fields url.Values) (url.Values, error) {
	reply := make(chan url.Values, 1)
	l.mu.Lock()
	l.lastID++
	fields.Set("id", strconv.Itoa(l.lastID))
	l.waiting[fields.Get("id")] = reply
	l.mu.Unlock()
	l.write(fields)
	select {
	case fields := <-reply:
		return fields, nil
	case <-l.gone:
		return nil, ErrGone
	}
}

// read returns at the end of the input. Lines with the op replyOp end calls; serve gets the others.
func (l *line) read(in io.Reader, replyOp string, serve func(url.Values)) {
	lines := bufio.NewScanner(in)
	for lines.Buffer(nil, maxLine); lines.Scan(); {
		fields, _ := url.ParseQuery(lines.Text())
		if !fields.Has("op") {
			continue // the JVM writes its own warnings here too
		}
		if fields.Get("op") != replyOp {
			go serve(fields)
			continue
		}
		l.mu.Lock()
		l.waiting[fields.Get("id")] <- fields
		delete(l.waiting, fields.Get("id"))
		l.mu.Unlock()
	}
}
