package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/search/result"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr,omitempty"`
	Time     seconds `xml:"time,attr,omitempty"`
}

// seconds is a time as JUnit has it. That of merged shards is not known.
type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite struct {
		junitCounts
		Cases []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    seconds       `xml:"time,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a test case for each scenario, with all of its findings. A failed
// scenario is a failure, and an inconclusive one, or a stopped suite, an error. One that
// never ran is skipped.
func JUnit(w io.Writer, suite *result.Suite) error {
	var report junitReport
	for _, scenario := range suite.Scenarios {
		report.add(caseOf(scenario))
	}
	if suite.Stopped != "" {
		report.add(stoppedCase(suite))
	}
	for _, name := range suite.NotRun {
		report.add(junitCase{Name: Printable(name), Skipped: &junitProblem{Message: suite.Stopped}})
	}
	body, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(body)+"\n")
	}
	return err
}

func (r *junitReport) add(c junitCase) {
	r.Name, c.Class = "simrun", "simrun"
	r.Tests++
	r.Time += c.Time
	if c.Skipped != nil {
		r.Skipped++
	}
	if c.Failure != nil {
		r.Failures++
	}
	if c.Error != nil {
		r.Errors++
	}
	r.Suite.junitCounts, r.Suite.Cases = r.junitCounts, append(r.Suite.Cases, c)
}

func stoppedCase(suite *result.Suite) junitCase {
	problem := &junitProblem{Message: suite.Stopped, Text: PrintableLines(suite.Error)}
	if suite.StoppedIn != "" {
		problem.Message += ": " + Printable(suite.StoppedIn)
	}
	return junitCase{Name: "the suite ran to its end", Error: problem}
}

func caseOf(scenario *result.Scenario) junitCase {
	c := junitCase{Name: Printable(scenario.Name), Time: seconds(scenario.Took)}
	problem := &junitProblem{Message: Printable(strings.Join(grounds(scenario), "; ")), Text: Terminal{}.Account(scenario)}
	switch scenario.Verdict {
	case result.Fail:
		c.Failure = problem
	case result.Inconclusive:
		c.Error = problem
	default:
		c.Output = problem.Text
	}
	return c
}

// grounds lists, briefly, all that keeps a scenario from passing.
func grounds(scenario *result.Scenario) (brief []string) {
	for i := range scenario.Violations {
		if f := &scenario.Violations[i]; f.Standing == result.Unexpected {
			brief = append(brief, Title(f))
		}
	}
	for _, d := range scenario.Doubts {
		brief = append(brief, string(d.Kind))
	}
	return append(brief, scenario.Reasons...)
}
