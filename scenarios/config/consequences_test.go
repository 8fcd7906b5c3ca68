package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/search/draw"
)

func consequence(t *testing.T, version, text, about string) string {
	t.Helper()
	report, err := config.Examine("broker.conf", []byte(text), version, nil)
	require.NoError(t, err)
	for _, c := range report.Consequences {
		if c.About == about {
			return c.Text
		}
	}
	return ""
}

func TestWhatFollowsFromTheSettings(t *testing.T) {
	for _, c := range []struct{ version, text, about, want string }{
		{"4.9", "", "First check", "6s to 1m6s"},
		{"5.5", "", "First check", "6s to 37s"},
		{"4.9", "", "Producer away", "At most 14m6s"},
		{"5.5", "", "Producer away", "At most 7m6s"},
		{"5.5", "transactionCheckMax=0", "Producer away", "At most 6s: the last check, number 1"},
		{"5.5", "transactionCheckMax=2147483647\nfileReservedTime=1", "Producer away", "At most 59m30s: fileReservedTime"},
		{"5.5", "fileReservedTime=0", "Producer away", "No time at all"},
		{"4.9", "autoCreateTopicEnable=false", "Producer back", "no check until"},
		{"5.5", "", "Retries", "10s 30s 1m 2m 3m 4m 5m 6m 7m 8m 9m 10m 20m 30m 1h 2h. By default it is dead after 17 deliveries and 4h45m40s"},
		{"5.5", "messageDelayLevel=1s", "Retries", "17 deliveries and 16s"},
		{"5.5", "", "Power loss", "Up to 10s of acknowledged messages under light traffic; 500ms if each such interval fills 16 KiB"},
		{"5.5", "flushIntervalCommitLog=3000", "Power loss", "Up to 12s"},
		{"5.5", "flushCommitLogLeastPages=0", "Power loss", "Up to 500ms of"},
		{"5.5", "flushDiskType=SYNC_FLUSH", "Power loss", "A send is on disk before SEND_OK"},
		{"5.5", "rejectTransactionMessage=true", "Sends", "refused"},
	} {
		assert.Contains(t, consequence(t, c.version, c.text, c.about), c.want)
	}
}

const undecided = `
schema: CREATE TABLE orders (id INT PRIMARY KEY);
services:
  orders: {producer: {group: g, topic: t}}
workload: {service: orders, requests: 1}
faults: {random: none}
app: |
  def execute(msg):
      return UNKNOWN

  def check(msg):
      return UNKNOWN
`

// checkAges returns how old an undecided half was at its first and last check, for each of some seeds.
func checkAges(t *testing.T, version, conf string) (first, last []time.Duration) {
	path := filepath.Join(t.TempDir(), "broker.conf")
	require.NoError(t, os.WriteFile(path, []byte(conf), 0o600))
	s, err := scenarios.Parse("undecided.yaml", []byte(undecided), scenarios.Options{BrokerConf: []string{path}, Set: []string{"rocketmq=" + version}})
	require.NoError(t, err)
	c := cluster.New(s.Spec, s.NewApplication())
	defer c.Close()
	for seed := range uint64(200) {
		plan := draw.Plan(s.Spec, &s.Faults, seed)
		h, err := c.Run(&plan, cluster.Options{})
		require.NoError(t, err)
		sent, checks := timesOf(h, history.HalfSent)[0], timesOf(h, history.CheckSent)
		first, last = append(first, checks[0]-sent), append(last, checks[len(checks)-1]-sent)
	}
	return first, last
}

func timesOf(h *history.History, kind history.Kind) (times []time.Duration) {
	for _, e := range h.Events {
		if e.Kind == kind {
			times = append(times, e.At)
		}
	}
	return times
}

// stated returns the time that the first group of pattern finds in text.
func stated(t *testing.T, text, pattern string) time.Duration {
	d, err := time.ParseDuration(regexp.MustCompile(pattern).FindStringSubmatch(text)[1])
	require.NoError(t, err)
	return d
}

func TestStatedTimesBoundTheSimulatedChecksClosely(t *testing.T) {
	const latency, slack = 50 * time.Millisecond, 3 * time.Second
	for _, version := range []string{"4.9", "5.5"} {
		for _, conf := range []string{"brokerName=a", "transactionCheckMax=0", "transactionTimeOut=20000\ntransactionCheckInterval=4000"} {
			first, last := checkAges(t, version, conf)
			firstCheck := consequence(t, version, conf, "First check")
			for name, margin := range map[string]time.Duration{
				"earliest first check": slices.Min(first) - stated(t, firstCheck, `^(\w+)`),
				"latest first check":   stated(t, firstCheck, `to (\w+)`) - slices.Max(first),
				"earliest last check":  slices.Min(last) - stated(t, consequence(t, version, conf, "Producer away"), `At most (\w+)`),
			} {
				assert.True(t, -latency < margin && margin < slack, "%s in %s with %q is %s inside its bound", name, version, conf, margin)
			}
		}
	}
}
