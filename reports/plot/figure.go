// Package plot draws results with gonum/plot, as SVG and PNG: the timing of one
// key's events, the backlog of a run, the latency of a sweep, and a comparison.
package plot

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/rmqsim/rmqsim/reports/plot/stamp"
)

// Figure is a picture that is ready to be written.
type Figure struct {
	width float64
	// lay puts the picture on a sheet, and returns its height.
	lay func(*sheet) float64
}

// Lengths are in points.
const (
	figureWidth = 780
	margin      = 22
)

// A PNG has sharpDPI dots to the inch, or fewer if it would pass mostPixels.
const (
	sharpDPI   = 144
	mostPixels = 12e6
)

// SVG writes the figure with its text as text.
func (f *Figure) SVG(w io.Writer) error {
	s := f.sheet(false)
	canvas := vgsvg.New(vg.Length(s.width), vg.Length(s.height))
	s.paint(canvas)
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	const family = `style="font-family:`
	_, errWrite := w.Write(bytes.ReplaceAll(svg.Bytes(), []byte(family+"Liberation Sans"), []byte(family+stamp.FontFamily)))
	return cmp.Or(err, errWrite)
}

// PNG writes the figure as pixels. A character that is neither in its own font nor in a
// Chinese one of the system is spelled out as an escape, and a footnote says so.
func (f *Figure) PNG(w io.Writer) error {
	s := f.sheet(true)
	dpi := min(sharpDPI, 72*math.Sqrt(mostPixels/(s.width*s.height)))
	canvas := vgimg.NewWith(vgimg.UseWH(vg.Length(s.width), vg.Length(s.height)), vgimg.UseDPI(int(dpi)))
	s.paint(canvas)
	return encodePNG(w, canvas.Image().(*image.RGBA))
}

func (f *Figure) sheet(pixels bool) *sheet {
	s := &sheet{width: f.width, pixels: pixels}
	s.height = f.lay(s)
	if s.hasSpelled {
		s.height = s.paragraph(margin, s.height+6, s.width-2*margin, 1,
			small.says(`Each \u escape stands for a character for which no font was found. The SVG shows them all.`))
	}
	s.height = math.Ceil(s.height + margin - 6)
	return s
}

// The palette. Good, doubtful and bad differ in lightness and shape too.
var (
	paper  = rgb(0xffffff)
	ink    = rgb(0x1f2937)
	muted  = rgb(0x667085)
	wire   = rgb(0x98a2b3)
	rule   = rgb(0xe4e7ec)
	blue   = rgb(0x2f6fde)
	green  = rgb(0x12805c)
	amber  = rgb(0xb25e09)
	purple = rgb(0x7a3fd1)
	red    = rgb(0xcf2e2e)
	dusk   = rgb(0xf0f4fb) // the time that a half is invisible
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// tint is c, seen through.
func tint(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}
