package reports_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

func passing(name string) *result.Scenario {
	s := &result.Scenario{Name: name, Setup: result.Setup{
		Mix: "standard", Window: result.Duration(2 * time.Minute), MaxOutage: result.Duration(time.Minute),
	}}
	s.Seeds, s.Requests, s.Events = 1000, 20_000, 1_234_567
	s.Figures = result.Figures{Owed: 20_000, Deliveries: 20_000, Repeats: 31, Checks: 1, Appends: 65_000, PeakPending: 7}
	s.Fired = map[string]int64{"kill": 900}
	s.Figures.Latency.Add(12_345 * time.Microsecond)
	s.Judge(result.Whole)
	return s
}

func failing(name, key string) *result.Scenario {
	s := passing(name)
	s.AddFinding(&result.Finding{
		Kind: checker.DuplicateEffect, Cause: "no-dedupe", Seeds: 412, FirstSeed: 3, Faults: 1,
		Plan: []string{"kill shipping at consumed"}, Story: key + " is shipped twice", Remedy: "Use a unique key.",
		Evidence: []result.Step{
			{At: result.Duration(2010 * time.Millisecond), Actor: "shipping/1", Text: "consumes " + key},
			{At: result.Duration(31 * time.Second), Actor: "订单/2", Text: "consumes " + key},
		},
		Where: "shop.yaml:21", Code: "db.exec(...)", Replay: "simrun replay out/f.yaml",
	})
	s.Judge(result.Whole)
	return s
}

func summary(t *testing.T, terminal reports.Terminal, all ...*result.Scenario) string {
	var text strings.Builder
	require.NoError(t, terminal.Summary(&text, &result.Suite{Scenarios: all}))
	return text.String()
}

func TestSummary(t *testing.T) {
	s := failing("shop", "o-7")
	s.Setup.ChecksOff, s.Setup.Notices = []string{"effects for cg-mail"}, []string{"brokerRole is not modelled"}
	assert.Equal(t, `verdict  scenario  seeds  faults (window, max outage)  found
FAIL     shop      1,000  standard (2m, 1m)            duplicate-effect
  unchecked effects for cg-mail
  note      brokerRole is not modelled
  latency   12.3ms median, 12.3ms p99, 12.3ms max, from commit to delivery
  traffic   20,000 requests, 31 repeats, 1 check, 0 discards, 0 dead letters
  broker    3.2 log appends a request, pending halves peak at 7

duplicate-effect (no-dedupe) in shop: 412 of 1,000 seeds, first in seed 3
  what      o-7 is shipped twice
  faults    kill shipping at consumed
  evidence   2.010s  shipping/1  consumes o-7
            31.000s  订单/2      consumes o-7
  code      shop.yaml:21  db.exec(...)
  remedy    Use a unique key.
  replay    ./simrun replay out/f.yaml

1 failed (1,000 seeds, 1,234,567 events)
`, summary(t, reports.Terminal{Program: "./simrun"}, s))
}

func TestManyFindingsStayShortAndEachKeepsItsCommand(t *testing.T) {
	var all []*result.Scenario
	for i := range 8 {
		all = append(all, failing(fmt.Sprint("shop-", i), "o-7"))
	}
	text := summary(t, reports.Terminal{}, all...)
	assert.Equal(t, 8, strings.Count(text, "simrun replay"))
	assert.LessOrEqual(t, strings.Count(text, "\n"), 45)
}

func TestWhatHoldsForEveryScenarioIsSaidOnce(t *testing.T) {
	a, b, c := passing("a"), passing("b"), passing("c")
	a.Setup.Notices, b.Setup.Notices, c.Setup.Notices = []string{"shared", "rare"}, []string{"shared"}, []string{"rare", "shared"}
	text := summary(t, reports.Terminal{}, a, b, c)
	assert.Contains(t, text, "for all of them\n  note      shared\n")
	assert.Equal(t, 1, strings.Count(text, "shared"))
	assert.Equal(t, 2, strings.Count(text, "rare"))
}

const hostile = "</script>]]>\"'&../订单\x1b[2J\x00\u202e\xff"

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	text := summary(t, reports.Terminal{}, failing(hostile, hostile))
	assert.Contains(t, text, `</script>]]>"'&../订单\x1b[2J\x00\u202e`)
	assert.NotContains(t, text, "\x1b")

	coloured := summary(t, reports.Terminal{Colour: true}, failing(hostile, hostile))
	assert.Contains(t, coloured, "\x1b[1;31mFAIL\x1b[0m")
	assert.NotContains(t, coloured, "\x1b[2J")
}

func TestJUnitCarriesEachFindingAsText(t *testing.T) {
	vacuous := passing("vacuous")
	vacuous.Figures.Owed = 0
	vacuous.Judge(result.Whole)
	var text strings.Builder
	require.NoError(t, reports.JUnit(&text, &result.Suite{
		Stopped: "interrupted", Scenarios: []*result.Scenario{passing("fine"), failing(hostile, hostile), vacuous},
	}))

	var read struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
			Error   string `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text.String()), &read))
	assert.Equal(t, []int{4, 1, 2}, []int{read.Tests, read.Failures, read.Errors})
	require.Len(t, read.Cases, 4)
	assert.Empty(t, read.Cases[0].Failure+read.Cases[0].Error)
	assert.Equal(t, reports.Printable(hostile), read.Cases[1].Name)
	assert.Contains(t, read.Cases[1].Failure, reports.Printable(hostile)+" is shipped twice")
	assert.Contains(t, read.Cases[1].Failure, "simrun replay out/f.yaml")
	assert.Contains(t, read.Cases[2].Error, "no key was ever owed")
}

func TestJUnitHasTimesAndWhatStoppedTheSuite(t *testing.T) {
	first := passing("first")
	first.Took = 1500 * time.Millisecond
	var text strings.Builder
	require.NoError(t, reports.JUnit(&text, &result.Suite{
		Stopped: "an error", StoppedIn: "second", Error: "second.yaml:3: \x1b", NotRun: []string{"third"}, Scenarios: []*result.Scenario{first},
	}))
	for _, want := range []string{
		`<testsuite name="simrun" tests="3" failures="0" errors="1" skipped="1" time="1.500">`, `<testcase name="first" classname="simrun" time="1.500">`,
		`<error message="an error: second">second.yaml:3: \x1b</error>`, "<testcase name=\"third\" classname=\"simrun\">\n      <skipped",
	} {
		assert.Contains(t, text.String(), want)
	}
}

func TestAComparisonShowsRareLossesAndItsCaveat(t *testing.T) {
	rare, none := passing("shop"), passing("shop")
	rare.Figures.Lost = 1
	var text strings.Builder
	require.NoError(t, reports.Terminal{}.Comparison(&text, &result.Comparison{Variants: []result.Variant{
		{Label: "max=3", Scenario: *rare}, {Label: "max=15", Scenario: *none},
	}}))
	assert.Regexp(t, `(?m)^max=3 +<0.01% +0 +0.15% +12.3ms`, text.String())
	assert.Regexp(t, `(?m)^max=15 +0 +0 `, text.String())
	assert.Contains(t, text.String(), "standard (2m, 1m)")
	assert.Contains(t, text.String(), result.RatesCaveat)
}

func TestATitleSaysThatACauseIsUnknown(t *testing.T) {
	var f result.Finding
	f.Kind, f.Cause = checker.LostMessage, diagnosis.UnknownCause
	assert.Equal(t, "lost-message (cause unknown)", reports.Title(&f))
	f.Kind = "all_paid"
	assert.Equal(t, "all_paid (invariant, cause unknown)", reports.Title(&f))
}

func TestASummarySaysWhoseOrderWasNotJudged(t *testing.T) {
	s := failing("shop", "o-7")
	s.AddActivity([]checker.Activity{{Group: "cg", Topic: "paid"}, {Group: "cg-mail", Topic: "paid"}})
	s.AddActivity([]checker.Activity{{Group: "cg", Topic: "paid", OrderUnchecked: true}})
	text := summary(t, reports.Terminal{}, s)
	assert.Contains(t, text, "unchecked the order of messages for cg on paid")
	assert.NotContains(t, text, "cg-mail")
}

func TestAWithdrawnFindingLeavesItsRoomToOneWithACause(t *testing.T) {
	found := func(cause diagnosis.Cause) result.Finding {
		return result.Finding{Kind: checker.LostEffect, Cause: cause, Why: "the story of " + string(cause), Standing: result.Unexpected}
	}
	findings := []result.Finding{found("mark-shared"), found("lost-update"), found("retry-skipped")}
	findings[0].Withdraw()
	text := summary(t, reports.Terminal{}, &result.Scenario{Tally: result.Tally{Violations: findings}})
	assert.Contains(t, text, "the story of retry-skipped")
	assert.Contains(t, text, "lost-effect (cause unknown)")
}

func TestALossIsToldBeforeWhatFollowsFromIt(t *testing.T) {
	findings := []result.Finding{{Cause: "lost-upstream"}, {Cause: "replica-check"}}
	assert.Same(t, &findings[1], reports.BestFirst(findings)[0])
	findings[0].Where = "shop.yaml:7"
	assert.Same(t, &findings[0], reports.BestFirst(findings)[0])
}

func TestFindingsThatOnePatchMendsAreToldOnce(t *testing.T) {
	scenario := failing("shop", "o-1")
	scenario.Violations[0].Patch = &diagnosis.Patch{File: "shop.yaml", Line: 7, Old: []string{"    break"}, New: []string{"    continue"}, Runs: 12}
	scenario.Violations = append(scenario.Violations, scenario.Violations[0])
	text := summary(t, reports.Terminal{}, scenario)
	assert.Equal(t, 1, strings.Count(text, "With this edit at shop.yaml:7, the search passes (12 runs).\n            - break\n            + continue\n"))
	assert.Contains(t, text, "The same edit at shop.yaml:7 mends this too.")
}

func TestEveryQueueWithParkedOrdersIsNamed(t *testing.T) {
	assert.Contains(t, reports.RidesOut(&result.RidesOut{Dependency: 60_000, Group: "a", Others: []string{"b", "c"}}), "look in %DLQ%a, %DLQ%b and %DLQ%c")
}

func TestADesignThatRidesOutNothingIsGivenNoLength(t *testing.T) {
	assert.Equal(t, "any outage of what a consumer needs can park an order; after that, look in %DLQ%cg",
		reports.RidesOut(&result.RidesOut{Dependency: result.AnyOutage, Group: "cg"}))
	assert.Contains(t, reports.RidesOut(&result.RidesOut{Producer: 425_000, Dependency: result.AnyOutage, Group: "cg"}),
		"a producer or its database under 7m5s, but any outage of what a consumer needs can park an order")
}
