package simtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/simtest"
)

// recorder is a test that keeps its outcome to itself.
type recorder struct {
	testing.TB
	output string
	failed bool
}

func (r *recorder) Name() string                    { return "TestShop/it's_1+1" }
func (r *recorder) Logf(format string, args ...any) { r.output += fmt.Sprintf(format, args...) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Logf(format, args...)
	r.failed = true
	runtime.Goexit()
}

func record(t *testing.T, sh shop, with ...simtest.Option) *recorder {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		simtest.Run(r, sh.describe, with...)
	}()
	<-done
	return r
}

var (
	hasty = shop{check: func(*simtest.Process, *primitive.MessageExt) primitive.LocalTransactionState { return rollback }}
	// lostEnds is a search that finds hasty's bug.
	lostEnds = []simtest.Option{simtest.Seeds(30), simtest.Set("faults.random=[lose-end]")}
)

func TestAFailureIsSavedReplayedAndTriedFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	found := record(t, hasty, lostEnds...)
	require.True(t, found.failed)
	assert.Contains(t, found.output, "is committed and was never delivered")
	command := regexp.MustCompile(`RMQSIM_REPLAY=(testdata/simtest/TestShop/it-s-1-1/\S+) (.*)`).FindStringSubmatch(found.output)
	require.NotNil(t, command, found.output)
	assert.Equal(t, `go test -v -run '^TestShop$/^it'\''s_1\+1$' github.com/rmqsim/rmqsim/simtest`, command[2])

	again := record(t, hasty, calm...)
	assert.True(t, again.failed, "with no faults to draw, only the saved plan can show it")
	assert.Contains(t, again.output, command[0])
	mended := record(t, shop{}, calm...)
	assert.False(t, mended.failed, mended.output)
	assert.Contains(t, mended.output, "tried first: 1")

	t.Setenv("RMQSIM_REPLAY", command[1])
	replayed := record(t, hasty, calm...)
	assert.True(t, replayed.failed)
	assert.Contains(t, replayed.output, "INSERT INTO orders")
	assert.False(t, record(t, shop{}, calm...).failed)

	assert.NotContains(t, replayed.output, "another test")

	moved := filepath.Join("testdata", "simtest", "TestShop", filepath.Base(command[1]))
	require.NoError(t, os.Link(command[1], moved))
	t.Setenv("RMQSIM_REPLAY", moved)
	assert.Contains(t, record(t, shop{}, calm...).output, "saved by another test")

	t.Setenv("RMQSIM_REPLAY", "")
	require.NoError(t, os.WriteFile(command[1], []byte("plan: ["), 0o600))
	damaged := record(t, shop{}, calm...)
	assert.True(t, damaged.failed)
	assert.Contains(t, damaged.output, command[1])
}

func TestAReplayFoldsTheQueriesOfATicker(t *testing.T) {
	t.Setenv("RMQSIM_REPLAY", "1")
	polling := hasty
	polling.boot = func(p *simtest.Process) error {
		go func() {
			for p.DB().QueryRow("SELECT COUNT(*) FROM things").Scan(new(int)) == nil {
				time.Sleep(time.Minute)
			}
		}()
		return nil
	}
	replayed := record(t, polling, scripted("{do: lose-end, key: o-1}")...)
	assert.True(t, replayed.failed)
	assert.Regexp(t, `and 3\d\d more such lines`, replayed.output)
	assert.Less(t, strings.Count(replayed.output, "FROM things"), 20)
}

// The first release wrote this file for hasty, and it is never to be rewritten.
func TestASavedFailureOfFormatOneStillReplays(t *testing.T) {
	t.Setenv("RMQSIM_REPLAY", "testdata/format-1.failure.yaml")

	replayed := record(t, hasty, calm...)

	assert.True(t, replayed.failed)
	assert.Contains(t, replayed.output, "lost-message (blind-check)")
}

func TestExpect(t *testing.T) {
	t.Chdir(t.TempDir())
	known := append([]simtest.Option{simtest.Expect("lost-message")}, lostEnds...)
	assert.False(t, record(t, hasty, known...).failed)
	assert.NoDirExists(t, "testdata")
	gone := record(t, shop{}, known...)
	assert.True(t, gone.failed)
	assert.Contains(t, gone.output, "expected and not found")
}

func TestAPassSaysThatNothingWasEnumerated(t *testing.T) {
	t.Setenv("RMQSIM_DEPTH", "0")
	assert.Contains(t, record(t, shop{}, append(lostEnds, simtest.Depth(1))...).output, "only seeds were run")
	assert.NotContains(t, record(t, shop{}, calm...).output, "only seeds were run")
	t.Setenv("RMQSIM_DEPTH", "9")
	assert.Contains(t, record(t, shop{}).output, `RMQSIM_DEPTH="9"`)
}

func TestTheEnvironmentWinsOverOptions(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("RMQSIM_SEEDS", "7")
	t.Setenv("RMQSIM_SEED", "500")
	t.Setenv("RMQSIM_OUT", "out")
	assert.Contains(t, record(t, shop{consume: ignore}, calm...).output, "7 of 7 seeds, first in seed 500")
	assert.FileExists(t, filepath.Join("out", "TestShop", "it-s-1-1", "report.html"))
	t.Setenv("RMQSIM_SEEDS", "many")
	assert.Contains(t, record(t, shop{}).output, `RMQSIM_SEEDS="many"`)
	assert.Contains(t, string(must(os.ReadFile(filepath.Join("out", "TestShop", "it-s-1-1", "result.json")))), `"error": "RMQSIM_SEEDS=\"many\"`)
}

func TestParallelFindsTheSame(t *testing.T) {
	alone, err := simtest.Search(hasty.describe, lostEnds...)
	require.NoError(t, err)
	require.NotEmpty(t, alone)
	assert.Equal(t, alone, must(simtest.Search(hasty.describe, append(lostEnds, simtest.Parallel())...)))
}

func TestABrokerConfIsRead(t *testing.T) {
	conf := filepath.Join(t.TempDir(), "broker.conf")
	require.NoError(t, os.WriteFile(conf, []byte("transactionCheckMax=1\r\n"), 0o600))
	away := scripted("{do: kill, target: shop, at: local-commit, key: o-2, restart: 2m}")
	passes(t, shop{}.describe, away...)
	finds(t, "lost-message", shop{}.describe, append(away, simtest.BrokerConf(conf))...)
}

func TestAGoroutineThatNeverEndsIsOnlyNoted(t *testing.T) {
	t.Chdir(t.TempDir())
	output := record(t, shop{boot: func(*simtest.Process) error {
		go func() {
			for {
				time.Sleep(time.Minute)
			}
		}()
		return nil
	}}, calm...)
	assert.False(t, output.failed)
	assert.Regexp(t, `run_test.go:\d+: a goroutine outlives`, output.output)
}

func TestAFailureThatCannotBeSavedIsStillTold(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("testdata", nil, 0o600))
	found := record(t, hasty, lostEnds...)
	assert.True(t, found.failed)
	assert.Regexp(t, `(?s)was never delivered.*RMQSIM_REPLAY=\d+ .*testdata`, found.output)
}
