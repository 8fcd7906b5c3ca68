// Package stamp is how a plot of ours is told from other pictures, with no need to link what draws them.
package stamp

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

const (
	// FontFamily is that of an SVG. Few readers have Liberation Sans, and Arial and Helvetica have its widths.
	FontFamily = "Liberation Sans,Arial,Helvetica,sans-serif"
	// PNG is a text chunk, with its length and checksum. It follows the first PNGHeaderSize bytes.
	PNG           = "\x00\x00\x00\x0ftEXtSoftware\x00rmqsim\xf4\x5c\x9c\x56"
	PNGHeaderSize = 33
)

// Chunk frames data as a part of a PNG file.
func Chunk(kind string, data []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(kind), data)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}
