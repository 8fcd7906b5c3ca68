package files

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rmqsim/rmqsim/reports/plot"
	"github.com/rmqsim/rmqsim/scenarios/result"
)

// Subject is a run to plot.
type Subject struct {
	Run *result.Run
	// Key picks the events of the timing plot. If it is empty, the plot picks.
	Key string
	// Sweep, if set, is drawn as a latency plot, and the run's backlog with it.
	Sweep *result.Scenario
}

// Plots draws each subject, and of several an overview. It returns the paths that it wrote.
func Plots(dir string, subjects []Subject) ([]string, error) {
	g := gallery{dir: dir, taken: map[string]bool{}}
	var runs []*result.Run
	for _, s := range subjects {
		runs = append(runs, s.Run)
	}
	if len(runs) > 1 {
		g.add("overview", plot.Overview(runs))
	}
	for _, s := range subjects {
		name := g.add(result.Slug(s.Run.Name), plot.Timing(s.Run, s.Key))
		if s.Sweep != nil {
			g.add(name+"-latency", plot.Latency(s.Sweep))
			g.add(name+"-backlog", plot.Backlog(s.Run))
		}
	}
	return g.written, g.err
}

// Comparison draws a comparison, and returns the paths that it wrote.
func Comparison(dir string, c *result.Comparison) ([]string, error) {
	g := gallery{dir: dir, taken: map[string]bool{}}
	g.add("compare", plot.Comparison(c))
	return g.written, g.err
}

// gallery writes figures into a folder until one fails.
type gallery struct {
	dir     string
	taken   map[string]bool // in lower case, which is all that some file systems tell apart
	written []string
	err     error
}

// add writes a figure in both formats, with a number after its name if another has that name.
func (g *gallery) add(wanted string, figure *plot.Figure) (name string) {
	name = wanted
	for n := 2; g.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(wanted, "-", n)
	}
	g.taken[strings.ToLower(name)] = true
	g.write(name+".svg", figure.SVG)
	g.write(name+".png", figure.PNG)
	return name
}

func (g *gallery) write(name string, content func(io.Writer) error) {
	if g.err != nil {
		return
	}
	path := filepath.Join(g.dir, name)
	if g.err = result.WriteFile(path, content); g.err == nil {
		g.written = append(g.written, path)
	}
}
