// Package gallery draws figures into a folder.
package gallery

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/reports/plot"
	"github.com/rmqsim/rmqsim/search/result"
)

// Subject is a run to plot.
type Subject struct {
	Run *result.Run
	// Key picks the events of the timing plot. If it is empty, the plot picks.
	Key string
	// Sweep, if set, gives the sweep for a latency plot. The run's backlog is drawn with it.
	Sweep func() (*result.Scenario, error)
}

// Plots draws each subject, and of several an overview. It returns the paths that it wrote.
func Plots(dir string, subjects []Subject) ([]string, error) {
	g := gallery{dir: dir}
	var runs []*result.Run
	for _, s := range subjects {
		runs = append(runs, s.Run)
	}
	if len(runs) > 1 {
		g.add("overview", ready(plot.Overview(runs)))
	}
	for _, s := range subjects {
		name := g.add(result.Slug(s.Run.Name), ready(plot.Timing(s.Run, s.Key)))
		if s.Sweep == nil {
			continue
		}
		g.add(name+"-latency", func() (*plot.Figure, error) {
			sweep, err := s.Sweep()
			if err != nil {
				return nil, err
			}
			return plot.Latency(sweep), nil
		})
		g.add(name+"-backlog", ready(plot.Backlog(s.Run)))
	}
	return g.write()
}

// PrepareComparison is files.Prepare for the files that Comparison will write.
func PrepareComparison(dir string) error { return comparisonGallery(dir, nil).prepare() }

// Comparison draws a comparison, and returns the paths that it wrote.
func Comparison(dir string, c *result.Comparison) ([]string, error) {
	return comparisonGallery(dir, c).write()
}

func comparisonGallery(dir string, c *result.Comparison) *gallery {
	g := &gallery{dir: dir}
	g.add("compare", func() (*plot.Figure, error) { return plot.Comparison(c), nil })
	return g
}

// gallery is figures that go into one folder, each in both formats.
type gallery struct {
	dir      string
	pictures []picture
}

type picture struct {
	name string
	draw drawing
}

// drawing makes a figure, which may take a sweep.
type drawing func() (*plot.Figure, error)

func ready(figure *plot.Figure) drawing { return func() (*plot.Figure, error) { return figure, nil } }

// add puts a number after the name if another has it. Some file systems do not tell cases apart.
func (g *gallery) add(wanted string, draw drawing) (name string) {
	name = wanted
	for n := 2; slices.ContainsFunc(g.pictures, func(p picture) bool { return strings.EqualFold(p.name, name) }); n++ {
		name = fmt.Sprint(wanted, "-", n)
	}
	g.pictures = append(g.pictures, picture{name, draw})
	return name
}

func (g *gallery) paths(p picture) (svg, png string) {
	return filepath.Join(g.dir, p.name+".svg"), filepath.Join(g.dir, p.name+".png")
}

func (g *gallery) prepare() error {
	for _, p := range g.pictures {
		if err := files.CheckPlot(g.paths(p)); err != nil {
			return err
		}
	}
	return files.Prepare(g.dir)
}

// write draws nothing if any name is taken, and otherwise goes on until a figure cannot be made.
// Painting takes longest, so all cores do that.
func (g *gallery) write() (written []string, _ error) {
	if err := g.prepare(); err != nil {
		return nil, err
	}
	var painters errgroup.Group
	painters.SetLimit(min(runtime.GOMAXPROCS(0), mostPainters))
	paths := make([][]string, len(g.pictures))
	var err error
	for i, p := range g.pictures {
		var figure *plot.Figure
		if figure, err = p.draw(); err != nil {
			break
		}
		painters.Go(func() error {
			svg, png := g.paths(p)
			err := files.WritePlot(svg, png, figure.SVG, figure.PNG)
			if err == nil {
				paths[i] = []string{svg, png}
			}
			return err
		})
	}
	err = errors.Join(err, painters.Wait())
	return slices.Concat(paths...), err
}

// mostPainters bounds the memory that canvases take.
const mostPainters = 8
