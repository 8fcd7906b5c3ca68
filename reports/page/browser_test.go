package page_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var stopBrowser = func() {}

// browser is one headless Chromium for all the tests.
var browser = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.WindowSize(1400, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // as root, it will not start otherwise
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	stopBrowser = func() {
		stop()
		stopAllocator()
	}
	return ctx, chromedp.Do(ctx)
})

func TestMain(m *testing.M) {
	defer func() { stopBrowser() }()
	m.Run()
}

// tab is an open page. Anything on its console, such as an exception or a
// request that its policy blocked, fails the test.
type tab struct {
	testing.TB
	ctx context.Context
}

func open(tb testing.TB, path string) *tab {
	if _, err := exec.LookPath("chromium"); err != nil {
		tb.Skip("chromium is not on the PATH")
	}
	shared, err := browser()
	require.NoError(tb, err)
	ctx, closeTab := chromedp.NewContext(shared)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	var complaints []string
	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			complaints = append(complaints, message.String())
		}
	})
	tb.Cleanup(func() {
		closeTab()
		cancel()
		listening.Wait()
		assert.Empty(tb, complaints)
	})
	t := &tab{tb, ctx}
	t.do(chromedp.Navigate("file://" + path))
	return t
}

// do takes the steps, and lets the page answer them.
func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	require.NoError(t, chromedp.Do(t.ctx, steps...))
	eval[bool](t, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

func eval[T any](t *tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(t, err)
	return value
}

func (t *tab) click(selector string) {
	t.Helper()
	require.NotEmpty(t, t.texts(selector), "nothing matches %s", selector)
	t.do(chromedp.Click(chromedp.CSS(selector)))
}

// texts returns the text of each element that matches.
func (t *tab) texts(selector string) []string {
	t.Helper()
	return eval[[]string](t, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent.trim())`, selector))
}

// scrollTo moves the diagram to a share of its length.
func (t *tab) scrollTo(share float64) {
	eval[float64](t, fmt.Sprintf(`diagram.scrollTop = %g * diagram.scrollHeight`, share))
	t.do()
}

// processorTime is how many seconds of CPU the tab's renderer has used.
func (t *tab) processorTime() float64 {
	_, err := chromedp.Call(t.ctx, performance.Enable, performance.EnableParams{})
	require.NoError(t, err)
	all, err := chromedp.Call(t.ctx, performance.GetMetrics, cdp.Empty{})
	require.NoError(t, err)
	return all.Metrics[slices.IndexFunc(all.Metrics, func(m *performance.Metric) bool { return m.Name == "ProcessTime" })].Value
}
