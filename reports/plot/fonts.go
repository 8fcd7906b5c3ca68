package plot

// This file finds a Chinese font of the system for PNGs. An SVG leaves that to its viewer.

import (
	"cmp"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"gonum.org/v1/plot/font"

	"github.com/rmqsim/rmqsim/reports"
)

// chineseFonts matches the files of the usual ones on Linux, macOS and Windows.
var chineseFonts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((NotoSans(CJK)?(SC)?|SourceHanSans(SC|CN)?)-Regular|wqy-\w+|DroidSansFallback\w*|Hiragino Sans GB|STHeiti \w+|msyh|simhei)\.(ttc|ttf|otf)$`)
})

func fontFolders() []string {
	home, _ := os.UserHomeDir()
	return []string{
		filepath.Join(home, ".local/share/fonts"), filepath.Join(home, ".fonts"), "/usr/local/share/fonts", "/usr/share/fonts",
		"/System/Library/Fonts", filepath.Join(cmp.Or(os.Getenv("WINDIR"), "/Windows"), "Fonts"),
	}
}

// chineseFont is the first that can be read, or nil. It is looked for only when a text needs it.
var chineseFont = sync.OnceValue(func() (found *opentype.Font) {
	for _, folder := range fontFolders() {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // most do not exist
			if found == nil && chineseFonts().MatchString(filepath.Base(path)) {
				found = readFont(path)
			}
			return nil
		})
	}
	return found
})

// readFont takes from a collection the font for simplified Chinese, or else the first.
func readFont(path string) (chosen *opentype.Font) {
	data, _ := os.ReadFile(path)
	collection, err := opentype.ParseCollection(aligned(data))
	for i := 0; err == nil && i < collection.NumFonts(); i++ {
		if f, err := collection.Font(i); err == nil {
			if family, _ := f.Name(nil, sfnt.NameIDFamily); chosen == nil || strings.HasSuffix(family, "Sans CJK SC") {
				chosen = f
			}
		}
	}
	return chosen
}

// aligned moves each table of a collection's first font to a multiple of four bytes. The
// parser insists on that, and the WenQuanYi fonts that Linux distributions ship do not keep to it.
func aligned(data []byte) []byte {
	const header, entry = 12, 16
	number := func(at int) int { return int(binary.BigEndian.Uint32(data[at:])) }
	if len(data) < header+4 || string(data[:4]) != "ttcf" || number(header)+header > len(data) {
		return data
	}
	first, size := number(header), len(data)
	for at, left := first+header, number(first+4)>>16; left > 0 && at+entry <= size; at, left = at+entry, left-1 {
		if offset, length := number(at+8), number(at+12); offset%4 != 0 && offset+length <= size {
			data = append(data, make([]byte, -len(data)&3)...)
			binary.BigEndian.PutUint32(data[at+8:], uint32(len(data)))
			data = append(data, data[offset:offset+length]...)
		}
	}
	return data
}

func has(f *opentype.Font, r rune) bool {
	if f == nil {
		return false
	}
	glyph, err := f.GlyphIndex(nil, r)
	return glyph != 0 && err == nil
}

// piece is a part of a text that one font sets.
type piece struct {
	face  font.Face
	words string
}

// pieces cuts t up for a PNG. A character that no font has is spelled as an escape.
func pieces(t text) (all []piece, spelled bool) {
	own := t.face()
	for _, r := range reports.Printable(t.words) {
		next := piece{own, string(r)}
		switch {
		case has(own.Face, r):
		case has(chineseFont(), r):
			next.face.Face = chineseFont()
		default:
			next.words, spelled = strings.Trim(strconv.QuoteRuneToASCII(r), "'"), true
		}
		if last := len(all) - 1; last >= 0 && all[last].face == next.face {
			all[last].words += next.words
		} else {
			all = append(all, next)
		}
	}
	return all, spelled
}
