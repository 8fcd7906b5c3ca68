package page_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/reports/page"
	"github.com/rmqsim/rmqsim/search/result"
)

func openSuite(t *testing.T, suite *result.Suite) *tab {
	outputs := files.Outputs{Dir: t.TempDir()}
	require.NoError(t, outputs.Publish(suite))
	return open(t, outputs.Report())
}

func TestAStoppedSuiteSaysWhereWhyAndWhatNeverRan(t *testing.T) {
	b := openSuite(t, &result.Suite{
		Stopped: "an error ended scenario 2 of 3", StoppedIn: "second", Error: "second.yaml:24: no <b>\nin seed 1", NotRun: []string{"third"},
		Scenarios: []*result.Scenario{{Name: "first", Verdict: result.Fail}},
	})
	assert.Equal(t, []string{"fail 1 of 3 scenarios failed"}, b.texts("h1"))
	assert.Equal(t, []string{"second", "second.yaml:24: no <b>\nin seed 1", "third"}, b.texts("#stopped dd"))
	assert.Equal(t, []string{"fail", "stopped", "never ran"}, b.texts(".verdict .badge"))
}

func TestOnlyTheFirstFindingsOfACauseAreOpen(t *testing.T) {
	findings := append(slices.Repeat([]result.Finding{{Cause: "no-dedupe", Standing: result.Unexpected}}, 5), result.Finding{Cause: "racy-check", Standing: result.Unexpected})
	b := openSuite(t, &result.Suite{Scenarios: []*result.Scenario{{Tally: result.Tally{Violations: findings}}}})
	assert.Len(t, b.texts(".finding"), 6)
	assert.Len(t, b.texts(".finding[open]"), 4)
}

func TestAPassShowsWhatItCovers(t *testing.T) {
	b := openSuite(t, &result.Suite{Scenarios: []*result.Scenario{{
		Verdict: result.Pass, RidesOut: &result.RidesOut{Producer: 425_000, Dependency: 17_040_000, Group: "cg"},
		Tally:   result.Tally{Exhaustive: &result.Exhaustive{Depth: 2, CompleteTo: 1, Points: 9, Runs: 300, Planned: 1200}, Unreached: []string{"a.yaml:11"}},
		Listing: &result.Script{File: "a.yaml", FirstLine: 10, Text: "if never:\n\treturn '<b>'\nreturn ACK\n"},
	}}})
	assert.Equal(t, []string{"300 runs", "outages under 7m5s", "1 line"}, b.texts(".covers b"))
	assert.Contains(t, b.texts(".covers p")[0], "every single fault and some pairs")
	assert.Equal(t, "25%", eval[string](b, `document.querySelector(".meter span").style.width`))
	assert.Len(t, b.texts(".listing div"), 3)
	assert.Equal(t, []string{"11    return '<b>'"}, b.texts(".unreached"))
}

func TestTheSidesOfARaceStandNextToEachOther(t *testing.T) {
	_, path := report(t, 40, []string{"pitfalls/check-then-act", "documented/4a-idle-successor"})
	b := open(t, path)
	b.click("#known summary")
	require.Len(t, b.texts(".race"), 1, "a kill is no race")
	for _, side := range []string{".side-1", ".side-2"} {
		assert.Contains(t, b.texts("b" + side)[0], "delivery of o-")
		assert.Contains(t, strings.Join(b.texts("span"+side), "\n"), "INSERT INTO shipments")
	}
	assert.Positive(t, eval[float64](b, `{
		const [left, right] = ["span.side-1", "span.side-2"].map((side) => document.querySelector(side).getBoundingClientRect());
		right.left - left.right;
	}`))
}

func TestAStepOfAnotherProcessNamesItInARace(t *testing.T) {
	b := openSuite(t, &result.Suite{Scenarios: []*result.Scenario{{Tally: result.Tally{Violations: []result.Finding{{
		Kind: "lost-message", Standing: result.Unexpected, Enumerated: 5, Sides: []string{"a request for o-1 on shop/1", "a check of o-1 on shop/2"},
		Evidence: []result.Step{{Actor: "mysql", Text: "suffers pause", Side: 1}, {Actor: "shop/2", Text: "answers", Side: 2}, {Actor: "shop/1", Text: "commits", Side: 1}},
	}}}}}})
	assert.Equal(t, []string{"mysql suffers pause", "answers", "commits"}, b.texts("span.side-1, span.side-2"))
	assert.Contains(t, b.texts("#verdicts dd")[0], " in 5 enumerated runs, unexpected")
}

func TestOnlyWhatIsInTheFolderIsLinked(t *testing.T) {
	var html strings.Builder
	scenario := &result.Scenario{Tally: result.Tally{Violations: []result.Finding{
		{Page: "x?y#z.html"}, {Page: "../up.html"}, {Page: "gone.html", File: "ci/gone.failure.yaml", Replay: "simrun replay ci/gone.failure.yaml"},
	}}}
	require.NoError(t, page.Suite(&html, &result.Suite{Scenarios: []*result.Scenario{scenario}}, fstest.MapFS{"x?y#z.html": {}}))
	assert.Equal(t, 2, strings.Count(html.String(), `href="./`))
	assert.Contains(t, html.String(), `href="./x%3Fy%23z.html"`)
	assert.Contains(t, html.String(), "simrun replay ci/gone.failure.yaml")
}

func TestATestsFailureFileIsCopiedToItsReport(t *testing.T) {
	suite, _ := report(t, 1, []string{"documented/4a-idle-successor"})
	f := &suite.Scenarios[0].Violations[0]
	f.Replay, f.Where, f.Code = "RMQSIM_REPLAY="+f.File+" go test", "shop.go:9", "tx.Commit()"
	b := openSuite(t, suite)
	assert.Equal(t, []string{f.Replay}, b.texts(".command"))
	_, err := os.Stat(strings.TrimPrefix(eval[string](b, `document.querySelector("a.failure").href`), "file://"))
	require.NoError(t, err)

	b.do(chromedp.Navigate(eval[string](b, `document.querySelector("a.open").href`)))
	assert.Equal(t, []string{f.Replay, f.Replay}, b.texts(".command"))
	assert.Equal(t, "tx.Commit()", b.texts(".source code")[0])
}

func TestSuiteLeadsFromVerdictsToRuns(t *testing.T) {
	_, path := report(t, 1, []string{"documented/1-commit", "documented/4a-idle-successor"}, "expect=[]")
	b := open(t, path)
	assert.Equal(t, []string{"fail 1 of 2 scenarios failed"}, b.texts("h1"))
	assert.Equal(t, []string{"documented/4a-idle-successor", "documented/1-commit"}, b.texts("#verdicts summary b"))
	assert.Equal(t, []string{"idle-successor"}, b.texts("#findings h3 code"))
	assert.Equal(t, []string{"lost-message (idle-successor)"}, b.texts(".verdict .unexpected"))
	assert.Contains(t, b.texts("#figures td.bad"), "100.00%")
	assert.Equal(t, []string{"kill1"}, b.texts("#faults .bar"))
	assert.Len(t, b.texts("#probes .bar"), len(checker.Probes()))
	assert.Contains(t, b.texts("#probes .bar:not(.zero)"), "A half used up its checks1")

	b.do(chromedp.Navigate(eval[string](b, `document.querySelector("#findings a.open").href`)))
	assert.Contains(t, b.texts(".story")[0], "o-4")
}

func TestSuiteSaysWhatQualifiesItsVerdict(t *testing.T) {
	var html strings.Builder
	require.NoError(t, page.Suite(&html, &result.Suite{
		Stopped: "interrupted", Shard: &result.Shard{Index: 2, Of: 4},
		Scenarios: []*result.Scenario{{
			Verdict: result.Inconclusive, Reasons: []string{"no seed was run"},
			Setup: result.Setup{ChecksOff: []string{"effects of cg-ship"}, Notices: []string{"brokerRole is not modelled"}},
			Tally: result.Tally{Doubts: []result.Doubt{{Kind: result.Panicked, Text: "index out of range"}}},
		}},
	}, fstest.MapFS{}))
	for _, want := range []string{"interrupted", "shard 2/4", "no seed was run", "effects of cg-ship", "brokerRole is not modelled", "index out of range"} {
		assert.Contains(t, html.String(), want)
	}
}

func TestAPatchIsShownAsText(t *testing.T) {
	patch := &diagnosis.Patch{File: "shop.yaml", Line: 7, Old: []string{"    if a <b> c:"}, New: []string{"    if a:", "      return"}, Runs: 12}
	b := openSuite(t, &result.Suite{Scenarios: []*result.Scenario{{Tally: result.Tally{Violations: []result.Finding{{Standing: result.Unexpected, Patch: patch}}}}}})
	assert.Equal(t, []string{"- if a <b> c:"}, b.texts(".diff.bad"))
	assert.Len(t, b.texts(".diff.good"), 2)
}
