package plot_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/stretchr/testify/require"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/rmqsim/rmqsim/reports/plot"
)

// svgText is a text element. X and Y are the start of its baseline.
type svgText struct {
	X     float64 `xml:"x,attr"`
	Y     float64 `xml:"y,attr"`
	Style string  `xml:"style,attr"`
	Words string  `xml:",chardata"`
}

var fontSize = regexp.MustCompile(`font-size:([\d.]+)px`)

// bounds is the room that the text's ink can take.
func (s svgText) bounds(t require.TestingT) (left, top, right, bottom float64) {
	size, err := strconv.ParseFloat(fontSize.FindStringSubmatch(s.Style)[1], 64)
	require.NoError(t, err)
	sans := font.Font{Typeface: "Liberation", Variant: "Sans"}
	if strings.Contains(s.Style, "bold") {
		sans.Weight = xfont.WeightBold
	}
	face := font.DefaultCache.Lookup(sans, vg.Length(size))
	width := face.Width(s.Words).Points()
	for _, r := range s.Words {
		if unicode.Is(unicode.Han, r) {
			width += size - face.Width(string(r)).Points()
		}
	}
	return s.X, s.Y - 0.9*size, s.X + width, s.Y + 0.22*size
}

// read returns the texts of a figure, having seen that its SVG is well formed,
// and that no text overlaps another or leaves the picture.
func read(t require.TestingT, figure *plot.Figure) (words []string) {
	var svg bytes.Buffer
	require.NoError(t, figure.SVG(&svg))
	require.NotContains(t, svg.String(), "NaN")
	width, height, texts := parse(t, &svg)
	var boxes [][4]float64
	for _, text := range texts {
		left, top, right, bottom := text.bounds(t)
		require.True(t, left >= 0 && top >= 0 && right <= width && bottom <= height, "%q leaves the picture", text.Words)
		for i, b := range boxes {
			if left < b[2] && b[0] < right && top < b[3] && b[1] < bottom {
				require.Failf(t, "labels overlap", "%q and %q", text.Words, words[i])
			}
		}
		boxes, words = append(boxes, [4]float64{left, top, right, bottom}), append(words, text.Words)
	}
	return words
}

func parse(t require.TestingT, svg io.Reader) (width, height float64, texts []svgText) {
	for decoder := xml.NewDecoder(svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return width, height, texts
		}
		require.NoError(t, err)
		start, _ := token.(xml.StartElement)
		for _, attribute := range start.Attr {
			if attribute.Name.Local == "viewBox" {
				_, err := fmt.Sscanf(attribute.Value, "0 0 %g %g", &width, &height)
				require.NoError(t, err)
			}
		}
		if start.Name.Local == "text" {
			var text svgText
			require.NoError(t, decoder.DecodeElement(&text, &start))
			texts = append(texts, text)
		}
	}
}
