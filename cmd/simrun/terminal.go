package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search"
)

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// terminal is how to print to file.
func terminal(file *os.File) reports.Terminal {
	return reports.Terminal{Colour: isTerminal(file) && os.Getenv("NO_COLOR") == "", Program: program()}
}

// program is how the user starts this program, so that a printed command works
// even if simrun is not on the PATH.
func program() string {
	self := os.Args[0]
	if installed, err := exec.LookPath("simrun"); err == nil && installed == self {
		return "simrun"
	}
	if strings.Contains(self, string(filepath.Separator)+"go-build") {
		return "go run ./cmd/simrun"
	}
	return search.ShellLine(self)
}

// showProgress gives r a progress bar if there is a terminal to show it on, and
// returns the function that takes it away.
func showProgress(r *search.Runner) (clear func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	var bar *progressbar.ProgressBar
	var lastName string
	var lastDone int64
	clear = func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
	r.Progress = func(name string, done, total int64) {
		if bar == nil || name != lastName || done < lastDone {
			clear()
			bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionSetDescription(reports.Printable(name)), progressbar.OptionSetWidth(20),
				progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
				progressbar.OptionClearOnFinish())
		}
		lastName, lastDone = name, done
		_ = bar.Set64(done)
	}
	return clear
}
