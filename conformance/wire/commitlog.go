package wire

import (
	"encoding/binary"
	"io"
	"strings"
	"time"
)

const recordMagic = 0xDAA320A7

// From MessageSysFlag.
const (
	transactionType = 12
	commitType      = 8
)

// Where the fixed fields of a record lie, when both hosts are IPv4 (CommitLog.calMsgLength).
const (
	atMagic          = 4
	atQueue          = 12
	atQueueOffset    = 20
	atLogOffset      = 28
	atFlags          = 36
	atBorn           = 40
	atStored         = 56
	atStorePort      = 68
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
	Commits        bool  // it is, or was made from, the message that a commit appends
	PreparedOffset int64 // for that message, the log offset of its half
	StorePort      int   // that of the broker which first stored the message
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
		Commits: int32At(atFlags)&transactionType == commitType, StorePort: int32At(atStorePort),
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

// BatchProperties reads those of each message in the body of a batch send (MessageDecoder.encodeMessages).
func BatchProperties(data []byte) (all []map[string]string) {
	const head = 16 // the size, magic number, checksum and flag
	for len(data) > head {
		_, rest, ok1 := cut(data[head:], 4)
		properties, rest, ok2 := cut(rest, 2)
		if !ok1 || !ok2 {
			break
		}
		all, data = append(all, ParseProperties(string(properties))), rest
	}
	return all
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

// RecordAt reads a record of a commit log's first segment, if the broker has finished writing one there, and returns its size.
// The segment is zeros beyond the last record, and a record ends in its properties, which are text and never empty: so its
// last byte says that it is whole.
func RecordAt(segment io.ReaderAt, offset int64) (record Record, size int64, ok bool) {
	var head [atMagic + 4]byte
	if _, err := segment.ReadAt(head[:], offset); err != nil || binary.BigEndian.Uint32(head[atMagic:]) != recordMagic {
		return Record{}, 0, false
	}
	data := make([]byte, min(binary.BigEndian.Uint32(head[:]), maxFrame))
	if _, err := segment.ReadAt(data, offset); err != nil {
		return Record{}, 0, false
	}
	record, ok = decodeRecord(data)
	return record, int64(len(data)), ok && data[len(data)-1] != 0
}
