package plot

// image/png tries five filters on every row, which is most of the cost of a plot. A
// plot's rows are nearly all like the one above, so that one filter does as well.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/rmqsim/rmqsim/reports/plot/stamp"
)

// encodePNG writes an opaque picture, with our stamp.
func encodePNG(w io.Writer, picture *image.RGBA) error {
	const signature, bitDepth, rgb, filterUp = "\x89PNG\r\n\x1a\n", 8, 2, 2
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	var data bytes.Buffer
	packer := zlib.NewWriter(&data)
	line, above := make([]byte, 1+3*width), make([]byte, 4*width)
	for y := range height {
		row := picture.Pix[y*picture.Stride:][:4*width]
		clear(line)
		line[0] = filterUp
		if !bytes.Equal(row, above) {
			for x := range width {
				to, this, up := line[1+3*x:][:3], row[4*x:][:3], above[4*x:][:3]
				to[0], to[1], to[2] = this[0]-up[0], this[1]-up[1], this[2]-up[2]
			}
		}
		_, _ = packer.Write(line) // Close reports it
		above = row
	}
	err := packer.Close()
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	_, errWrite := w.Write(slices.Concat([]byte(signature), stamp.Chunk("IHDR", append(size, bitDepth, rgb, 0, 0, 0)),
		[]byte(stamp.PNG), stamp.Chunk("IDAT", data.Bytes()), stamp.Chunk("IEND", nil)))
	return cmp.Or(err, errWrite)
}
