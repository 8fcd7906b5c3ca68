// Package page writes results as HTML. Each page is one file that needs no
// network: its style, its scripts and its data are all inside it.
package page

import (
	"embed"
	"html/template"
	"net/url"
	"strings"
	"sync"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

//go:embed assets
var assets embed.FS

// templates are parsed when the first page is written, and not at every start.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func(names ...string) template.CSS { return template.CSS(concatenate(names)) },
		"script":  func(names ...string) template.JS { return template.JS(concatenate(names)) },
		"text":    reports.Printable,
		"prose":   oneLine,
		"lines":   reports.PrintableLines,
		"split":   strings.Split,
		"size":    func(list []string) int64 { return int64(len(list)) },
		"odd":     func(n int) bool { return n%2 == 1 },
		"sibling": func(file string) string { return "./" + url.PathEscape(file) },
		"number":  prose.Number,
		"counted": prose.Counted[int64],
		"roughly": reports.Roughly,
		"clock":   reports.Clock[result.Duration],
		"percent": reports.Percent,
		"mix":     reports.Mix,
		"title":   reports.Title,
		"covers":  coversOf,
		"listing": listingOf,
		"seen":    reports.Seen,
		"tested":  reports.Tested,
		"diff":    reports.Diff,
		"needs":   reports.Needs,
	}).ParseFS(assets, "assets/*.html"))
})

func concatenate(names []string) string {
	var all strings.Builder
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		all.Write(content)
	}
	return all.String()
}

// oneLine makes one printable line of text in which line breaks mean nothing.
func oneLine(text string) string { return reports.Printable(strings.Join(strings.Fields(text), " ")) }
