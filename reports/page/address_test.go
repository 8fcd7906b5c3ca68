package page_test

// These tests are of getting about: addresses, Back and Forward, links and the keyboard.

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// view is all that the reader has chosen, as the controls and the diagram show it.
func (t *tab) view() []any {
	return eval[[]any](t, `[key.value, fold.checked, bookkeeping.checked, shown.value, document.querySelector(".selected")?.id]`)
}

func (t *tab) address() string { return eval[string](t, `location.href`) }

func (t *tab) press(keys string) { t.do(chromedp.KeyEvent(keys)) }

func (t *tab) step(n int) {
	_, err := chromedp.RunResponse(t.ctx, chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`setTimeout(() => history.go(%d)), 0`, n)))
	require.NoError(t, err)
	t.do()
}

func TestAnAddressOpensOnWhatWasShown(t *testing.T) {
	b := open(t, pageOf(t, replay(t, "documented/4a-idle-successor", `workload.keys=["<b>订 &+#单", o-4]`, "workload.every=1s")))
	for _, act := range []func(){
		func() { b.click(".evidence li:nth-child(2) a") },
		func() { b.press(kb.ArrowUp) },
		func() { b.click("#all") },
		func() { b.click("#bookkeeping") },
		func() { b.click("#fold") },
		func() { b.do(chromedp.SendKeys(chromedp.CSS("#key"), "<b>订 &+#单")) },
		func() { b.click(".selected + .event") },
	} {
		before := b.view()
		act()
		shown, address := b.view(), b.address()
		require.NotEqual(t, before, shown)
		b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
		assert.Equal(t, shown, b.view(), address)
	}
}

func TestEvidenceOpensInTheStoryOfItsOwnOrder(t *testing.T) {
	run := threeOrders(t)
	second, _ := run.History.Lookup("o-2")
	var seq history.Seq
	for run.History.Events[seq].Key != second {
		seq++
	}
	run.Diagnoses = append(run.Diagnoses, diagnosis.Diagnosis{Violation: checker.Violation{Kind: checker.DuplicateEffect, Key: "o-2", At: seq}, Evidence: []history.Seq{seq}})
	run.Violations = append(run.Violations, result.Finding{Kind: checker.DuplicateEffect, Evidence: []result.Step{result.StepOf(run.History, seq)}})
	path := pageOf(t, run)
	b := open(t, path)
	require.Equal(t, "o-4", b.view()[0])

	b.click(".finding + .finding .evidence a")
	assert.Equal(t, "o-2", b.view()[0])
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(fmt.Sprint("file://", path, "#event=", seq)))
	assert.Equal(t, "o-2", b.view()[0], "an address that names only the event")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate("file://"+path+"#event=1e9&order=none"))
	assert.Equal(t, "o-4", b.view()[0], "one that names nothing of this run")
}

func TestAMovedFolderKeepsItsLinksAndBackIsOnePress(t *testing.T) {
	suite, path := report(t, 1, []string{"documented/4a-idle-successor"})
	moved := filepath.Join(t.TempDir(), "下载 (1)")
	require.NoError(t, os.Rename(filepath.Dir(path), moved))
	failure := filepath.Base(suite.Scenarios[0].Violations[0].File)
	b := open(t, filepath.Join(moved, "report.html"))
	top := b.address()
	offersTheReplay := func() {
		assert.Equal(t, "simrun replay "+failure, b.texts(".command")[0])
		assert.Equal(t, "./"+failure, eval[string](b, `document.querySelector("a.failure").getAttribute("href")`))
	}
	offersTheReplay()

	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("a.open")))
	require.NoError(t, err)
	offersTheReplay()
	assert.Equal(t, top, eval[string](b, `up.href`))
	b.click(".evidence li:nth-child(1) a")
	b.click(".evidence li:nth-child(2) a")
	b.click("#bookkeeping")
	b.click("#fold")
	shown := b.view()

	b.step(-1)
	assert.Equal(t, top, b.address())
	b.step(1)
	assert.Equal(t, shown, b.view())
}

func TestFocusFollowsTheChosenEvent(t *testing.T) {
	b := open(t, pageOf(t, threeOrders(t)))
	ringed := func() string {
		return eval[string](b, `{
			const row = document.getElementById(document.activeElement.getAttribute("aria-activedescendant"));
			const [box, around] = [row.getBoundingClientRect(), diagram.getBoundingClientRect()];
			const inView = box.top >= Math.max(around.top, 0) - 1 && box.bottom <= Math.min(around.bottom, innerHeight) + 1;
			inView && getComputedStyle(row).outlineStyle === "solid" ? row.textContent : "";
		}`)
	}
	b.press(kb.Tab)
	assert.Equal(t, "solid", eval[string](b, `getComputedStyle(document.activeElement).outlineStyle`))
	b.press(kb.Enter)
	first := ringed()
	assert.Contains(t, first, b.texts(".evidence .step span + span")[0])
	b.press(kb.ArrowDown)
	assert.NotContains(t, []string{"", first}, ringed())
	b.press(kb.End)
	assert.Contains(t, ringed(), "has its effect 0 times")
	b.press(kb.Home)
	assert.Contains(t, ringed(), "registers")
}
