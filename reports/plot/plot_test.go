package plot_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/plot"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

func load(t require.TestingT, names []string, set ...string) []*search.Job {
	jobs, err := new(search.Runner).LoadRecorded(names, scenarios.Options{Set: set})
	require.NoError(t, err)
	return jobs
}

func replayJob(t require.TestingT, job *search.Job, seed uint64) *result.Run {
	run, err := new(search.Runner).Replay(job, seed)
	require.NoError(t, err)
	return run
}

func replay(t require.TestingT, name string, set ...string) *result.Run {
	return replayJob(t, load(t, []string{name}, set...)[0], 1)
}

func documented(t require.TestingT) (runs []*result.Run) {
	for _, job := range load(t, []string{"documented"}) {
		runs = append(runs, replayJob(t, job, 1))
	}
	return runs
}

func TestEveryRunOfTheLibraryIsLegible(t *testing.T) {
	for _, job := range load(t, nil) {
		t.Run(job.Name(), func(t *testing.T) {
			t.Parallel()
			run := replayJob(t, job, 1)
			assert.Contains(t, read(t, plot.Timing(run, "")), "Broker")
			read(t, plot.Backlog(run))
			read(t, plot.Latency(&run.Scenario))
		})
	}
}

func TestAnyKeyOfAnySeedIsLegible(t *testing.T) {
	jobs := load(t, []string{"pitfalls/tutorial-order-service", "safe/outbox", "pitfalls/poison-message"}, "faults.random=harsh")
	rapid.Check(t, func(t *rapid.T) {
		run := replayJob(t, rapid.SampledFrom(jobs).Draw(t, "job"), rapid.Uint64Range(1, 1<<20).Draw(t, "seed"))
		key := rapid.SampledFrom([]string{"", "o-1", "o-7"}).Draw(t, "key")
		assert.NotContains(t, read(t, plot.Timing(run, key)), "−0 ms")
	})
}

func TestTimingTellsTheStory(t *testing.T) {
	for name, want := range map[string][]string{
		"1-commit":              {"o-1 committed, delivered once", "MySQL", "Producer", "Broker", "Consumer", "local commit", "measured 1,643 ms", "measured 1,645 ms", "measured 1,656 ms"},
		"2-rollback":            {"o-2 rolled back, never delivered", "local rollback", "Consumer"},
		"3-check-back":          {"o-3 committed, checked once, delivered once", "UNKNOWN", "check 1", "measured 5,502 ms"},
		"4a-idle-successor":     {"lost-message: o-4 committed, discarded, never delivered", "kill -9", "check 1: no channel", "check 2: no channel", "check 3: no channel", "discarded"},
		"4b-declared-successor": {"kill + 461 ms", "measured 461 ms", "measured 2,997 ms", "measured 3,003 ms"},
		"5-crash-before-commit": {"o-5 rolled back, checked once, never delivered", "finds no row", "ROLLBACK"},
		"6-unknown-forever":     {"check 3", "measured 3,423 ms", "measured 6,426 ms", "measured 9,430 ms", "12s"},
	} {
		assert.Subset(t, read(t, plot.Timing(replay(t, "documented/"+name), "")), want, name)
	}
}

func TestTimingShowsTheKeyThatMatters(t *testing.T) {
	run := replay(t, "documented/4a-idle-successor", "workload.keys=[o-1, o-4, o-9]", "workload.every=1ms", "measured=[]",
		"faults.script=[{do: lose-end, key: o-4}, {do: unregistered, target: orders, at: 1s, for: 1m}]")
	assert.Contains(t, read(t, plot.Timing(run, "")), "lost-message: o-4 committed, discarded, never delivered")
	assert.Contains(t, read(t, plot.Timing(run, "o-9")), "o-9 committed, delivered once")
	assert.Contains(t, strings.Join(read(t, plot.Timing(run, "o-9")), " "), "The run also shows lost-message")
}

func TestTheTitleNamesAViolationThatTheRunDidNotExplain(t *testing.T) {
	run := replay(t, "documented/6-unknown-forever", "workload={service: orders, requests: 60, every: 1ms}")
	require.Less(t, len(run.Diagnoses), 60)
	assert.Contains(t, read(t, plot.Timing(run, "o-60")), "lost-message: o-60 committed, checked 3 times, discarded, never delivered")
}

func TestTimingSaysWhatItLeavesOut(t *testing.T) {
	long := strings.Join(read(t, plot.Timing(replay(t, "mechanisms/retry-to-dlq"), "")), "\n")
	assert.Regexp(t, `no room for \d+ events`, long)
	assert.Contains(t, long, "\ndead letter\n")

	fewer := strings.Join(read(t, plot.Timing(replay(t, "documented/6-unknown-forever", "broker.transactionCheckMax=2"), "")), "\n")
	assert.Contains(t, fewer, "The check measured at 9,430 ms does not happen in this run.")
}

func TestOverviewHasEveryRunOrSaysSo(t *testing.T) {
	runs := documented(t)
	texts := read(t, plot.Overview(runs))
	for _, run := range runs {
		assert.Contains(t, texts, run.Name)
	}
	for len(runs) < 25 {
		runs = append(runs, runs[1])
	}
	assert.Contains(t, strings.Join(read(t, plot.Overview(runs)), " "), "the first 24 of 25 runs")
}

func TestEmptyResultsAreDrawn(t *testing.T) {
	run := &result.Run{History: history.New(history.Facts{})}
	assert.Contains(t, read(t, plot.Timing(run, "")), "no order to show")
	assert.Contains(t, read(t, plot.Latency(&run.Scenario)), "Nothing was delivered.")
	assert.Contains(t, read(t, plot.Backlog(run)), "Pending halves")
	assert.Contains(t, read(t, plot.Comparison(&result.Comparison{Variants: make([]result.Variant, 1)})), "nothing was delivered")
}

func TestBacklogKeepsABriefPeak(t *testing.T) {
	run := replay(t, "documented/1-commit", "workload=[{service: orders, keys: [o-1, o-2, o-3], every: 1ms}, {service: orders, keys: [o-4], start: 3h}]")
	assert.Contains(t, read(t, plot.Backlog(run)), "neither ended nor discarded; at most 3")
}

func TestComparisonAndLatencyGiveTheirFigures(t *testing.T) {
	c := &result.Comparison{Variants: []result.Variant{{Label: "checkMax=3"}, {Label: strings.Repeat("a long label, ", 30)}}}
	c.Variants[0].Figures = result.Figures{Owed: 200, Lost: 3, Duplicated: 10}
	for _, d := range []time.Duration{0, 0, 0, 900 * time.Hour} {
		c.Variants[0].Figures.Latency.Add(d)
	}
	c.Variants[1].Verdict = result.Inconclusive
	texts := read(t, plot.Comparison(c))
	assert.Subset(t, texts, []string{result.RatesCaveat, "checkMax=3", "1.50%", "5.00%", "median 0s", "max 900h"})
	assert.Contains(t, texts, "inconclusive")
	assert.Equal(t, 30, strings.Count(strings.Join(texts, " "), "a long label,"))
	assert.Subset(t, read(t, plot.Latency(&c.Variants[0].Scenario)), []string{"median 0s", "max 900h"})
}

func TestEachSettingOfAVariantIsWhole(t *testing.T) {
	settings := []string{"shop", "transactionCheckMax=15", "transactionCheckInterval=60000", "kinds=[kill, pause]"}
	c := &result.Comparison{Variants: []result.Variant{{Label: strings.Join(settings, " ")}, {Label: "other"}}}
	assert.Subset(t, read(t, plot.Comparison(c)), settings)
}

func TestOnlyARepeatReadsAsOne(t *testing.T) {
	for want, c := range map[string]struct{ second, sends string }{
		"o-1 delivered once to each group":              {"{group: cg2, topic: t2}", `[("t1", ""), ("t2", "")]`},
		"o-1 delivered twice to cg1 and once to cg2":    {"{group: cg2, topic: t2}", `[("t1", ""), ("t1", ""), ("t2", "")]`},
		"o-1 delivered once to cg1":                     {"{group: cg2, topic: t2}", `[("t1", "")]`},
		"o-1 delivered as 2 messages to each group":     {"{group: cg2, topic: t1}", `[("t1", "made"), ("t1", "paid")]`},
		"o-1 delivered once to two/1 and once to two/2": {"{group: cg2, topic: t2, messageModel: BROADCASTING}", `[("t2", "")]`},
	} {
		scenario, err := scenarios.Parse("groups.yaml", fmt.Appendf(nil, `
schema: CREATE TABLE unused (id INT PRIMARY KEY)
services:
  api: {producer: {group: pg, topic: t1, transactional: false}}
  one: {consumer: {group: cg1, topic: t1, owed: none, effects: none}}
  two: {instances: 2, consumer: %s, owed: none, effects: none}}
workload: {service: api, requests: 1}
faults: {random: none}
app: |
  def request(key):
      for topic, tag in %s:
          mq.send(topic, key, tag=tag)
  def consume(msg):
      return ACK
`, strings.TrimSuffix(c.second, "}"), c.sends), scenarios.Options{})
		require.NoError(t, err)
		assert.Contains(t, read(t, plot.Timing(replayJob(t, &search.Job{Scenario: scenario}, 1), "")), want)
	}
}

func TestTheTitleNamesTheGroupThatNeverGotTheOrder(t *testing.T) {
	run := replay(t, "documented/1-commit", "measured=[]",
		"services.late={producer: {group: pg-late, topic: elsewhere, transactional: false}, consumer: {group: cg-late, topic: elsewhere, effects: none}}")
	assert.Contains(t, read(t, plot.Timing(run, "")), "lost-message: o-1 committed, never delivered to cg-late")
}

func TestTwoBroadcastsToOneInstanceAreNoRepeat(t *testing.T) {
	scenario, err := scenarios.Parse("caches.yaml", []byte(`
schema: CREATE TABLE unused (id INT PRIMARY KEY)
services:
  api: {producer: {group: pg, topic: t1, transactional: false}}
  web:
    consumers:
      - {group: cg1, topic: t1, messageModel: BROADCASTING, owed: none, effects: none}
      - {group: cg2, topic: t1, messageModel: BROADCASTING, owed: none, effects: none}
workload: {service: api, requests: 1}
faults: {random: none}
app: |
  def request(key): mq.send("t1", key)
  def consume(msg): return ACK
`), scenarios.Options{})
	require.NoError(t, err)
	assert.Contains(t, read(t, plot.Timing(replayJob(t, &search.Job{Scenario: scenario}, 1), "")), "o-1 delivered as 2 messages to web/1")
}

func TestUsersTextStaysText(t *testing.T) {
	run := replay(t, "documented/1-commit", `workload.keys=["</svg>&'\"../订单\a"]`, "measured=[]", "counts={}")
	run.Name, run.About = "<script>\x00\u202e\xff", strings.Repeat("很长的说明", 2000)
	assert.Subset(t, read(t, plot.Timing(run, "")), []string{`<script>\x00\u202e` + "\ufffd", `</svg>&'"../订单\a committed, delivered once`})
}

func TestAnyTextIsLegible(t *testing.T) {
	run := replay(t, "documented/2-rollback")
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.StringN(0, 400, -1).Draw(t, "words")
		run.Name, run.About = words, strings.Repeat(words, 3)
		read(t, plot.Timing(run, ""))
		read(t, plot.Comparison(&result.Comparison{Variants: []result.Variant{{Label: words}, {Label: words}}}))
	})
}

// picture is the PNG of a plot with that title.
func picture(t *testing.T, title string) *image.RGBA {
	var file bytes.Buffer
	require.NoError(t, plot.Latency(&result.Scenario{Name: title}).PNG(&file))
	decoded, err := png.Decode(&file)
	require.NoError(t, err)
	return decoded.(*image.RGBA)
}

func TestPNGSpellsWhatNoFontHas(t *testing.T) {
	hieroglyph, spelled := picture(t, "\U00013000"), picture(t, `\U00013000`)
	title := 70 * spelled.Stride
	assert.True(t, bytes.Equal(spelled.Pix[:title], hieroglyph.Pix[:title]), "the titles differ")
	assert.Greater(t, hieroglyph.Bounds().Dy(), spelled.Bounds().Dy(), "a footnote explains the escapes")
	assert.Equal(t, color.RGBA{0xff, 0xff, 0xff, 0xff}, spelled.At(0, 0))
	assert.True(t, bytes.Contains(spelled.Pix, []byte{0x1f, 0x29, 0x37, 0xff}), "the colour of the title")
}

func TestPNGUsesAChineseFontOfTheSystem(t *testing.T) {
	if _, err := os.Stat("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc"); err != nil {
		t.Skip("fonts-wqy-microhei is not installed")
	}
	order, other := picture(t, "订单"), picture(t, "消息")
	assert.Equal(t, picture(t, "order").Bounds(), order.Bounds(), "there is no footnote")
	assert.False(t, bytes.Equal(order.Pix, other.Pix), "each character has a shape of its own")
}

func BenchmarkOverview(b *testing.B) {
	runs := documented(b)
	for b.Loop() {
		require.NoError(b, plot.Overview(runs).SVG(new(bytes.Buffer)))
	}
}

func BenchmarkPNG(b *testing.B) {
	figure := plot.Timing(replay(b, "documented/4a-idle-successor"), "")
	for b.Loop() {
		require.NoError(b, figure.PNG(new(bytes.Buffer)))
	}
}
