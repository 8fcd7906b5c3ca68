// Package wire reads what a real broker says and writes: frames of the remoting protocol, through a proxy
// that can lose them, and the records of its commit log.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Request codes, from RequestCode.
const (
	SendMessage      = 10
	PullMessage      = 11
	UpdateOffset     = 15
	Heartbeat        = 34
	SendBack         = 36
	EndTransaction   = 37
	CheckTransaction = 39
	GetRoute         = 105
	SendMessageV2    = 310
	SendBatch        = 320
	ResumeHalf       = 323
)

const (
	maxFrame     = 16 << 20
	responseFlag = 1
	callLimit    = time.Minute
)

// Header is the head of a RemotingCommand.
type Header struct {
	Code     int               `json:"code"`
	Language string            `json:"language"`
	Opaque   int               `json:"opaque"`
	Flag     int               `json:"flag"`
	Remark   string            `json:"remark,omitempty"`
	Fields   map[string]string `json:"extFields"`
}

// IsResponse says whether Code is a response code, and Opaque names a request.
func (h Header) IsResponse() bool { return h.Flag&responseFlag != 0 }

// Number is a numeric field, or 0 if there is none.
func (h Header) Number(field string) int64 {
	n, _ := strconv.ParseInt(h.Fields[field], 10, 64)
	return n
}

// LogOffsets is where the reply to a send says that its records lie: the end of each offset message id.
func (h Header) LogOffsets() (offsets []int64) {
	for id := range strings.SplitSeq(h.Fields["msgId"], ",") {
		offset, _ := strconv.ParseInt(id[max(len(id)-16, 0):], 16, 64)
		offsets = append(offsets, offset)
	}
	return offsets
}

// Frame is one RemotingCommand.
type Frame struct {
	Header
	Body []byte
	raw  []byte
}

// readFrame reads a frame with a JSON header, which the Java and Go clients use by default.
func readFrame(r io.Reader) (*Frame, error) {
	var lengths [8]byte
	if _, err := io.ReadFull(r, lengths[:]); err != nil {
		return nil, err
	}
	total, head := binary.BigEndian.Uint32(lengths[:]), binary.BigEndian.Uint32(lengths[4:])
	if total > maxFrame || total < 4 || head > total-4 {
		return nil, errors.New("not a remoting frame with a JSON header")
	}
	f := &Frame{raw: make([]byte, 4+total)}
	copy(f.raw, lengths[:])
	if _, err := io.ReadFull(r, f.raw[8:]); err != nil {
		return nil, err
	}
	f.Body = f.raw[8+head:]
	return f, json.Unmarshal(f.raw[8:8+head], &f.Header)
}

func encode(h Header, body []byte) []byte {
	head, _ := json.Marshal(h)
	raw := binary.BigEndian.AppendUint32(nil, uint32(4+len(head)+len(body)))
	return slices.Concat(binary.BigEndian.AppendUint32(raw, uint32(len(head))), head, body)
}

// Call makes one request and closes the connection. It fails unless the server reports success.
func Call(conn net.Conn, code int, fields map[string]string, body []byte) (*Frame, error) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(callLimit))
	if _, err := conn.Write(encode(Header{Code: code, Language: "GO", Fields: fields}, body)); err != nil {
		return nil, err
	}
	reply, err := readFrame(conn)
	if err != nil {
		return nil, err
	}
	if reply.Code != 0 {
		return nil, fmt.Errorf("request %d was refused with code %d: %s", code, reply.Code, reply.Remark)
	}
	return reply, nil
}
