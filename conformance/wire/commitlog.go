package wire

import (
	"encoding/binary"
	"io"
	"strings"
	"time"
)

const recordMagic = 0xDAA320A7

// Where the fixed fields of a record lie, when both hosts are IPv4 (CommitLog.calMsgLength).
const (
	atMagic          = 4
	atQueue          = 12
	atQueueOffset    = 20
	atLogOffset      = 28
	atBorn           = 40
	atStored         = 56
	atReconsumeTimes = 72
	atPrepared       = 76
	atBody           = 84
)

// Record is one message as the broker stores it, and as it travels to a consumer.
type Record struct {
	Topic          string
	Queue          int
	QueueOffset    int64
	LogOffset      int64
	PreparedOffset int64 // for a committed message, the log offset of its half
	Born, Stored   time.Time
	ReconsumeTimes int
	Body           []byte
	Properties     map[string]string
}

// decodeRecord reads one record. It reports false unless data holds the whole of one.
func decodeRecord(data []byte) (Record, bool) {
	if len(data) < atBody || binary.BigEndian.Uint32(data[atMagic:]) != recordMagic {
		return Record{}, false
	}
	body, rest, ok1 := cut(data[atBody:], 4)
	topic, rest, ok2 := cut(rest, 1)
	properties, rest, ok3 := cut(rest, 2)
	if !ok1 || !ok2 || !ok3 || len(rest) != 0 {
		return Record{}, false
	}
	int32At := func(at int) int { return int(binary.BigEndian.Uint32(data[at:])) }
	int64At := func(at int) int64 { return int64(binary.BigEndian.Uint64(data[at:])) }
	return Record{
		Topic: string(topic), Queue: int32At(atQueue), QueueOffset: int64At(atQueueOffset),
		LogOffset: int64At(atLogOffset), PreparedOffset: int64At(atPrepared),
		Born: time.UnixMilli(int64At(atBorn)), Stored: time.UnixMilli(int64At(atStored)),
		ReconsumeTimes: int32At(atReconsumeTimes), Body: body, Properties: ParseProperties(string(properties)),
	}, true
}

// DecodeRecords reads the records in the reply to a pull.
func DecodeRecords(data []byte) []Record {
	var records []Record
	for len(data) >= atBody {
		size := min(int(binary.BigEndian.Uint32(data)), len(data))
		record, ok := decodeRecord(data[:size])
		if !ok {
			break
		}
		records, data = append(records, record), data[size:]
	}
	return records
}

// cut splits off a field that follows its own big-endian length of width bytes.
func cut(data []byte, width int) (field, rest []byte, ok bool) {
	if len(data) < width {
		return nil, nil, false
	}
	length := 0
	for _, b := range data[:width] {
		length = length<<8 | int(b)
	}
	if data = data[width:]; length > len(data) {
		return nil, nil, false
	}
	return data[:length], data[length:], true
}

// ParseProperties reads a message's properties, as records and send requests carry them.
func ParseProperties(text string) map[string]string {
	properties := map[string]string{}
	for pair := range strings.SplitSeq(text, "\x02") {
		if name, value, ok := strings.Cut(pair, "\x01"); ok {
			properties[name] = value
		}
	}
	return properties
}

// Tail follows a commit log segment while the broker writes it.
type Tail struct {
	Segment io.ReaderAt
	next    int64
}

// Next returns the next record, if the broker has finished writing one. The segment is zeros beyond the
// last record, and a record ends in its properties, which are text and never empty: so its last byte says that it is whole.
func (t *Tail) Next() (Record, bool) {
	var size [4]byte
	if _, err := t.Segment.ReadAt(size[:], t.next); err != nil {
		return Record{}, false
	}
	data := make([]byte, min(binary.BigEndian.Uint32(size[:]), maxFrame))
	if _, err := t.Segment.ReadAt(data, t.next); err != nil {
		return Record{}, false
	}
	record, ok := decodeRecord(data)
	if !ok || data[len(data)-1] == 0 {
		return Record{}, false
	}
	t.next += int64(len(data))
	return record, true
}
