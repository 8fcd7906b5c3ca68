package page_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/reports/page"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

func replay(tb testing.TB, name string, set ...string) *result.Run {
	var r search.Runner
	jobs, err := r.LoadRecorded([]string{name}, scenarios.Options{Set: set})
	require.NoError(tb, err)
	run, err := r.Replay(jobs[0], 1)
	require.NoError(tb, err)
	return run
}

func pageOf(tb testing.TB, run *result.Run) string {
	path := filepath.Join(tb.TempDir(), "run.html")
	require.NoError(tb, files.Page(path, run, ""))
	return path
}

// report sweeps scenarios, and returns the result and the path of its page.
func report(t *testing.T, seeds int64, names []string, set ...string) (*result.Suite, string) {
	r := search.Runner{Out: t.TempDir()}
	jobs, err := r.LoadRecorded(names, scenarios.Options{Set: set})
	require.NoError(t, err)
	suite, err := r.Run(t.Context(), jobs, search.Seeds{First: 1, Count: seeds})
	require.NoError(t, err)
	outputs := files.Outputs{Dir: r.Out}
	require.NoError(t, outputs.Publish(suite))
	return suite, outputs.Report()
}

// threeOrders loses o-4, and delivers the other two.
func threeOrders(tb testing.TB) *result.Run {
	return replay(tb, "documented/4a-idle-successor", "workload.keys=[o-1, o-2, o-4]", "workload.every=1s")
}

func TestAFindingsPageOpensOnItsOwnKey(t *testing.T) {
	run := threeOrders(t)
	own := checker.Violation{Kind: checker.DuplicateEffect, Key: "o-2"}
	run.Diagnoses = append(run.Diagnoses, diagnosis.Diagnosis{Violation: own})
	dir := t.TempDir()
	file := filepath.Join(dir, "x.failure.yaml")
	require.NoError(t, os.WriteFile(file, []byte("violation:"), 0o600))
	scenario := &result.Scenario{Tally: result.Tally{Violations: []result.Finding{{Kind: own.Kind, File: file, Run: run}}}}
	require.NoError(t, (&files.Outputs{Dir: dir}).Publish(&result.Suite{Scenarios: []*result.Scenario{scenario}}))
	assert.Equal(t, "o-2", eval[string](open(t, filepath.Join(dir, "x.html")), `key.value`))
}

func TestRunFiltersByOrder(t *testing.T) {
	b := open(t, pageOf(t, threeOrders(t)))
	assert.Equal(t, []string{"mysql", "orders/1", "broker", "shipping/1"}, b.texts("#lanes b"))
	rows := func() string { return strings.Join(b.texts(".row"), "\n") }
	assert.Contains(t, rows(), "is killed")
	assert.NotContains(t, rows(), "o-1")
	b.scrollTo(1)
	assert.Contains(t, b.texts(".row.violation")[0], "lost-message")

	b.click("#all")
	b.scrollTo(0)
	assert.Contains(t, rows(), "o-1")

	b.do(chromedp.SendKeys(chromedp.CSS("#key"), "o-2"))
	assert.Contains(t, rows(), "consumes o-2")
	assert.Contains(t, rows(), "INSERT IGNORE INTO shipments")
	assert.NotContains(t, rows(), "o-1")
	b.do(chromedp.SendKeys(chromedp.CSS("#key"), "x"))
	assert.Equal(t, []string{"No order has this key"}, b.texts("#shown"))
}

func TestAViolationsRowComesAfterItsEvidence(t *testing.T) {
	run := threeOrders(t)
	d := &run.Diagnoses[0]
	d.At = d.Evidence[0]
	b := open(t, pageOf(t, run))
	assert.NotEmpty(t, b.texts(".proves ~ .violation"))
	assert.True(t, eval[bool](b, `[...document.querySelectorAll(".violation")].at(0).previousSibling.id === "event-`+fmt.Sprint(slices.Max(d.Evidence))+`"`))
}

func TestRunFoldsIdleTime(t *testing.T) {
	b := open(t, pageOf(t, replay(t, "documented/3-check-back")))
	assert.Contains(t, b.texts(".row.idle"), "3s later")
	assert.Empty(t, b.texts(".row.blank"))
	b.click("#fold")
	assert.Empty(t, b.texts(".row.idle"))
	assert.NotEmpty(t, b.texts(".row.blank"))
}

func TestRunFoldsJobsThatFindNothing(t *testing.T) {
	b := open(t, pageOf(t, replay(t, "safe/outbox", "workload={service: orders, requests: 1, start: 2m}", "faults.random=none")))
	assert.Regexp(t, `^2m later, after \d+ routine events`, b.texts(".row")[0])
	b.click(".row.routine")
	assert.Contains(t, b.texts(".row")[1], "runs the job")
}

func TestRunShowsTheScriptAndTheQueuesAtAnEvent(t *testing.T) {
	run := threeOrders(t)
	b := open(t, pageOf(t, run))
	goTo := func(sentence string) {
		step := slices.IndexFunc(b.texts(".evidence li"), func(text string) bool { return strings.Contains(text, sentence) })
		b.click(fmt.Sprintf(".evidence li:nth-child(%d) a", step+1))
		assert.Contains(t, b.texts(".row.selected")[0], sentence)
	}
	goTo("commits o-4")
	assert.Contains(t, b.texts(".listing .current")[0], `db.exec("INSERT INTO orders`)
	assert.Equal(t, []string{"Pending halves1o-4offset 2"}, b.texts(".queue:not(.muted)"))

	goTo("discards")
	assert.Contains(t, b.texts(".queue:not(.muted)")[0], "Discarded halves1o-4")
	b.do(chromedp.Focus(chromedp.CSS("#diagram")), chromedp.KeyEvent(kb.ArrowUp))
	assert.Contains(t, b.texts(".queue:not(.muted)")[0], "Pending halves1o-4")
}

func TestRunLinksPorcupinesPicture(t *testing.T) {
	suite, path := report(t, 200, []string{"pitfalls/async-flush"}, `workload={service: orders, keys: ['<b>"订单1', '<b>"订单2'], every: 1s}`)
	findings := suite.Scenarios[0].Violations
	i := slices.IndexFunc(findings, func(f result.Finding) bool { return f.Kind == checker.NotLinearizable })
	require.GreaterOrEqual(t, i, 0)
	b := open(t, filepath.Join(filepath.Dir(path), findings[i].Page))
	eval[string](b, `document.querySelector("a.picture").target = ""`)
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("a.picture")))
	require.NoError(t, err)
	assert.Regexp(t, `<b>"订单\d: append at offset`, strings.Join(b.texts(".history-text"), "\n"))
	b.do(chromedp.EmulateViewport(390, 800))
	b.click("#jump")
	assert.InDelta(t, 195, eval[float64](b, `document.querySelector(".linearization-invalid.linearization-point").getBoundingClientRect().left`), 195)
	visible := eval[string](b, `document.body.innerText`)
	assert.Contains(t, visible, "linearization point")
	assert.NotContains(t, visible, "LP")
}

func TestUsersTextStaysText(t *testing.T) {
	const typed = `</script><img src=x onerror=alert(1)><!--'\"../$&订单\a`
	const shown = `</script><img src=x onerror=alert(1)><!--'"../$&订单\a`
	suite, path := report(t, 1, []string{"documented/6-unknown-forever"},
		`about="`+typed+`"`, `workload.keys=["`+typed+`"]`, "counts={}", "measured=[]",
		"schema=CREATE TABLE orders (id VARCHAR(99) PRIMARY KEY); CREATE TABLE shipments (order_id VARCHAR(99))")
	b := open(t, path)
	assert.Contains(t, b.texts("#verdicts .muted"), shown)
	assert.Contains(t, b.texts(".story")[0], shown)
	assert.Empty(t, b.texts("img, script"))

	b.do(chromedp.Navigate("file://" + filepath.Join(filepath.Dir(path), suite.Scenarios[0].Violations[0].Page)))
	assert.Equal(t, []string{shown}, b.texts(".about"))
	assert.Equal(t, shown, eval[string](b, `key.value`))
	assert.Contains(t, b.texts(".says"), "is asked about "+shown+" (check 3)")
	assert.Empty(t, b.texts("img"))
}

func longRun(tb testing.TB) *result.Run {
	run := replay(tb, "safe/fence", "workload={service: orders, requests: 5000, every: 20ms}", "faults.random=none")
	require.Greater(tb, len(run.History.Events), 100_000)
	return run
}

func TestALongRunIsSmallAndDrawsOnlyWhatIsInView(t *testing.T) {
	run := longRun(t)
	path := pageOf(t, run)
	file, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, int(file.Size())/len(run.History.Events), 70, "bytes an event")

	b := open(t, path)
	b.scrollTo(0.9)
	assert.Regexp(t, `o-4\d\d\d`, strings.Join(b.texts(".row"), "\n"))
	assert.Less(t, eval[int](b, `document.querySelectorAll("*").length`), 3000)
	b.do(chromedp.SendKeys(chromedp.CSS("#key"), "o-4321"))
	assert.Contains(t, b.texts(".says"), "sends the half of o-4321")
}

func BenchmarkWriteShortRun(b *testing.B) {
	run := threeOrders(b)
	for b.Loop() {
		require.NoError(b, page.Run(io.Discard, run, ""))
	}
}

func BenchmarkOpenLongRun(b *testing.B) {
	path := pageOf(b, longRun(b))
	t := open(b, path)
	before := t.processorTime()
	for b.Loop() {
		t.do(chromedp.Navigate("file://" + path))
	}
	b.ReportMetric(1000*(t.processorTime()-before)/float64(b.N), "renderer-cpu-ms/op")
}
