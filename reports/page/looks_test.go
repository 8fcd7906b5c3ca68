package page_test

// These tests are of what a reader can make out: nothing is cut off or too faint, on any screen.

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eachText calls a function with each piece of text that is laid out and its element, and lists what it complains of.
const eachText = `((judge) => {
	document.querySelectorAll("details").forEach((details) => { details.open = true; });
	const complaints = [];
	for (const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
		const text = walker.currentNode;
		const complaint = text.data.trim() && text.parentElement.checkVisibility() && judge(text, text.parentElement);
		if (complaint) complaints.push(complaint + ": " + text.data);
	}
	return complaints;
})`

// cutOff finds text that passes the side of the window, or of a box that hides it. A table may scroll.
const cutOff = eachText + `((text, element) => {
	const range = document.createRange();
	range.selectNode(text);
	const { left, right, top } = range.getBoundingClientRect();
	for (let box = element; box && !box.matches(".wide"); box = box.parentElement) {
		const around = box.getBoundingClientRect();
		const hides = box === document.body || getComputedStyle(box).overflowX !== "visible";
		if (hides && (left < around.left - 1 || right > around.right + 1 || (box.id === "lanes" && top < around.top - 4))) return "cut off";
	}
})`

// tooFaint finds text under the contrast that WCAG asks for, by painting its backgrounds and then its colour.
const tooFaint = `{
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const paint = (colour, alpha = 1) => {
		Object.assign(canvas, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (element) => (element.parentElement && behind(element.parentElement), paint(getComputedStyle(element).backgroundColor));
	` + eachText + `((text, element) => {
		const { color, opacity } = getComputedStyle(element);
		const [paper, ink] = [behind(element), paint(color, opacity)];
		return !element.disabled && Math.max(paper / ink, ink / paper) < 4.5 && "too faint";
	});
}`

func TestAllTextIsWholeAndLegible(t *testing.T) {
	suite, path := report(t, 40, []string{"pitfalls/check-then-act", "pitfalls/default-controller", "safe/shop"}, "expect=[]", "allow=[]")
	paths := []string{path, pageOf(t, replay(t, "safe/shop", "cluster={groups: 2, slaves: 1}"))}
	for _, s := range suite.Scenarios[:2] {
		paths = append(paths, filepath.Join(filepath.Dir(path), s.Violations[0].Page))
	}
	b := open(t, path)
	for _, path := range paths {
		b.do(chromedp.Navigate("file://" + path))
		for _, screen := range []struct {
			width  int64
			scheme string
		}{{1280, "light"}, {390, "dark"}} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
			})
			require.NoError(t, err)
			b.do(chromedp.EmulateViewport(screen.width, 800))
			where := fmt.Sprint(filepath.Base(path), screen)
			assert.Empty(t, eval[[]string](b, cutOff), where)
			assert.Empty(t, eval[[]string](b, tooFaint), where)
		}
	}
	assert.Contains(t, b.texts(".row .actor"), "broker-a/1", "a phone has no lanes, so each row says who acts")
	assert.Contains(t, b.texts("#legend li"), "evidence")

	eval[string](b, `document.querySelector(".story").style.cssText = "white-space: nowrap; opacity: .4"`)
	assert.Len(t, eval[[]string](b, cutOff), 1)
	assert.Len(t, eval[[]string](b, tooFaint), 1)
}

func TestScrollingPassesEveryRowOnce(t *testing.T) {
	b := open(t, pageOf(t, replay(t, "safe/fence", "faults.random=none")))
	b.do(chromedp.EmulateViewport(390, 800))
	missed := eval[[]string](b, `(async () => {
		const missed = [];
		for (const way of [1, -1]) {
			for (let moved = true; moved; ) {
				const { top } = diagram.getBoundingClientRect();
				const row = [...document.querySelectorAll(".row")].find((row) => row.getBoundingClientRect().top >= top + 150);
				const [was, from] = [row.getBoundingClientRect().top, diagram.scrollTop];
				diagram.scrollTop += 140 * way;
				const step = diagram.scrollTop - from;
				diagram.dispatchEvent(new Event("scroll"));
				const now = document.querySelector('[data-index="' + row.dataset.index + '"]').getBoundingClientRect().top;
				if (Math.abs(was - step - now) > 1) missed.push(row.textContent);
				moved = step !== 0;
			}
			missed.push(way > 0 ? rows.lastChild.dataset.index > 200 && "end" : rows.firstChild.dataset.index);
		}
		return missed;
	})()`)
	assert.Equal(t, []string{"end", "0"}, missed)
}
