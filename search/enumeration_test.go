package search_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// fewRetries makes the whole retry schedule 100 s, and so the long faults cheap.
const fewRetries = "services.printer.consumer.maxReconsumeTimes=3"

func jobOf(t *testing.T, text string, set ...string) *search.Job {
	path := filepath.Join(t.TempDir(), "bookings.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	jobs, err := new(search.Runner).Load([]string{path}, scenarios.Options{Set: set})
	require.NoError(t, err)
	return jobs[0]
}

// enumerated has one seed, so that whatever else it finds is enumeration's.
func enumerated(t *testing.T, depth int, text string, set ...string) *result.Scenario {
	s, err := new(search.Runner).Sweep(t.Context(), jobOf(t, text, set...), search.Seeds{First: 1, Count: 1, Depth: depth})
	require.NoError(t, err)
	return s
}

func TestEnumerationFindsWhatNeedsALongOrRepeatedFault(t *testing.T) {
	for name, c := range map[string]struct {
		change      functions
		depth       int
		kind        checker.Kind
		least, most time.Duration
	}{
		"giving up at the last retry": {
			functions{"consume(msg)": `return ACK if attempt(db.transaction, issue, msg.key).ok or msg.reconsume_times == 3 else RETRY`},
			1, checker.LostEffect, 100 * time.Second, 135 * time.Second,
		},
		"a mark that expires": {
			functions{"consume(msg)": `redis.atomic(punch, msg.key) | return ACK`, "effects(key)": `return int(redis.get("n" + key) or 0)`,
				"punch(key)": `if redis.set("m" + key, 1, nx=True, ttl="10m"): redis.incr("n" + key)`, "issue(key)": "", "ticket(key)": ""},
			1, checker.DuplicateEffect, 9 * time.Minute, 11 * time.Minute,
		},
		"a rollback after a grace period": {
			functions{"check(msg)": `return COMMIT if owed(msg.key) else ROLLBACK if now() - msg.born > 180000 else UNKNOWN`},
			2, checker.LostMessage, 3 * time.Minute, 4 * time.Minute,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := enumerated(t, c.depth, bookingsWith(c.change), fewRetries)
			require.NotEmpty(t, s.Violations)
			for _, f := range s.Violations {
				assert.Equal(t, c.kind, f.Kind)
			}
			needs := s.Violations[0].NeedsOutage.Duration()
			assert.True(t, c.least <= needs && needs <= c.most, needs)
			assert.Empty(t, enumerated(t, c.depth, bookingsWith(c.change), fewRetries, "faults.long=false").Violations)
		})
	}
}

func TestEnumerationLosesARecordThatWasStoredWithAWarning(t *testing.T) {
	const forwarding = `
broker: {flushDiskType: SYNC_FLUSH, syncFlushTimeout: 1000}
schema: CREATE TABLE forwarded (id INT PRIMARY KEY)
services:
  api: {producer: {group: pg-api, topic: first, transactional: false}}
  relay:
    producer: {group: pg-relay, topic: second, transactional: false}
    consumer: {group: cg-relay, topic: first, consume: forward, owed: none, effects: none}
  end: {consumer: {group: cg-end, topic: second, effects: none}}
workload: {service: api, requests: 1}
faults: {random: [power-loss, slow-disk], long: false}
allow: [not-linearizable]
app: |
  def request(key):
      mq.send("first", key)
  def forward(msg):
      db.exec("INSERT IGNORE INTO forwarded VALUES (1)")
      mq.send("second", msg.key)
      return ACK
  def consume(msg):
      return ACK
  def owed(key):
      return True if db.value("SELECT 1 FROM forwarded") else None
`
	assert.True(t, slices.ContainsFunc(enumerated(t, 2, forwarding).Violations, func(f result.Finding) bool { return f.Cause == "send-status-ignored" }))
}

// If an outage spared one instance, that one's relay would send the row.
func TestADependencyIsOutForEveryInstance(t *testing.T) {
	s := enumerated(t, 1, `
schema: CREATE TABLE outbox (id VARCHAR(8) PRIMARY KEY, sent INT DEFAULT 0, tries INT DEFAULT 0);
services:
  desk: {instances: 2, producer: {group: pg, topic: booked, transactional: false}, jobs: [{run: relay, every: 10s}]}
  printer: {consumer: {group: cg, topic: booked, effects: none, maxReconsumeTimes: 1}}
workload: {service: desk, requests: 1}
settle: 5m
faults: {random: [broker-busy]}
app: |
  def request(key):
      db.exec("INSERT INTO outbox (id) VALUES (?)", key)
  def relay():
      for row in db.query("SELECT id FROM outbox WHERE sent = 0 AND tries < 40"):
          sent = attempt(mq.send, "booked", row["id"]).ok
          db.exec("UPDATE outbox SET sent = sent + ?, tries = tries + 1 WHERE id = ?", sent, row["id"])
  def consume(msg):
      return ACK
  def owed(key):
      return db.value("SELECT 1 FROM outbox WHERE id = ?", key) != None
`)
	require.Len(t, s.Violations, 1)
	assert.EqualValues(t, "outbox-skipped", s.Violations[0].Cause)
}

func TestARequestIsMovedIntoWorkThatComesMuchLater(t *testing.T) {
	const confirming = `workload=[{requests: 3, exact: true}, {keys: [o-2], start: 20m, run: confirm, exact: %t}]`
	// A booking is confirmed or it lapses, and tickets has a row for each that happens.
	settle := func(n int, guard string) string {
		return fmt.Sprintf(`if not db.value("SELECT COUNT(*) FROM seen WHERE id = ?", "x" + key): %s db.exec("INSERT IGNORE INTO tickets (booking) VALUES (?)", "%d" + key)`, guard, n)
	}
	const racy, atomic = `db.exec("INSERT IGNORE INTO seen VALUES (?)", "x" + key) >= 0 and`, `db.exec("INSERT IGNORE INTO seen VALUES (?)", "x" + key) and`
	for _, c := range []struct {
		guard        string
		exact, fails bool
	}{{racy, false, true}, {racy, true, false}, {atomic, false, false}} {
		s := enumerated(t, 1, bookingsWith(functions{
			"confirm(key)": settle(1, c.guard), "lapse(key)": settle(2, c.guard), "one_outcome()": `return db.value("SELECT COUNT(DISTINCT booking) FROM tickets WHERE booking IN ('1o-2', '2o-2')") < 2`,
			// One that is overdue from the start has the job take all its steps at once.
			"boot()":    `db.exec("INSERT IGNORE INTO bookings VALUES ('old', 'void', '2020-01-01')")`,
			"nightly()": fmt.Sprintf(overdue, "CONCAT('x', id) NOT IN (SELECT id FROM seen)", 60, `lapse(b["id"])`),
		}), fmt.Sprintf(confirming, c.exact), nightly, "services.printer.instances=2", "services.desk.start=boot", "invariants=[one_outcome]", "faults.long=false", "settle=2h")
		assert.Equal(t, c.fails, s.Verdict == result.Fail, "%+v", c)
		assert.Equal(t, c.exact, s.Exhaustive.Races == 0, "%+v", c)
	}
}

func TestAPassSaysWhatItCovers(t *testing.T) {
	text := bookingsWith(functions{"consume(msg)": `if msg.key == "none": return ACK | if msg.reconsume_times == 3: print("last") | db.transaction(issue, msg.key) | return ACK`})
	s := enumerated(t, 2, text, fewRetries, "broker.transactionCheckMax=8")

	require.Equal(t, result.Pass, s.Verdict, s.Violations)
	assert.True(t, s.Exhaustive.Complete)
	assert.Greater(t, s.Exhaustive.Runs, 10*enumerated(t, 1, text, fewRetries).Exhaustive.Runs)
	// The eighth check comes 6 s and seven intervals after the half. The third retry comes after 10 s, 30 s and 1 min,
	// and the first waits up to 30 s more for the route of the retry topic.
	assert.InDelta(t, 215, s.RidesOut.Producer.Duration().Seconds(), 3)
	assert.InDelta(t, 115, s.RidesOut.Dependency.Duration().Seconds(), 16)
	assert.Equal(t, "cg", s.RidesOut.Group)
	require.Len(t, s.Unreached, 1)
	before, _, _ := strings.Cut(text, `"none"`)
	line := 1 + strings.Count(before, "\n")
	assert.True(t, strings.HasSuffix(s.Unreached[0], fmt.Sprint("bookings.yaml:", line)), s.Unreached)
}

func TestWhatTheTopLevelRunsIsReachedWhateverTheWorkers(t *testing.T) {
	text := bookingsWith(functions{
		"pick(first)":  `if first: return 1 | return 2`,
		"consume(msg)": `pick(True) | db.transaction(issue, msg.key) | return ACK`,
	}) + "  SECOND = pick(False)\n"
	for workers := 1; workers <= 2; workers++ {
		s := sweep(t, &search.Runner{Workers: workers}, jobOf(t, text, fewRetries), 100)
		assert.Empty(t, s.Unreached, "%d workers", workers)
	}
}

func TestOnlyALongFaultExcusesAReaderThatGivesUp(t *testing.T) {
	const mend = `db.transaction(issue, msg.key) | return ACK`
	for name, c := range map[string]struct {
		redo    string
		retries int
		want    result.Verdict
	}{
		"a correct reader":                {mend, 16, result.Pass},
		"one that always fails":           {`throw("no printer")`, 16, result.Fail},
		"one that a short fault uses up":  {mend, 0, result.Fail},
		"one that swallows its failures":  {`attempt(db.transaction, issue, msg.key) | return ACK`, 16, result.Fail},
		"one that swallows only the last": {`return ACK if attempt(db.transaction, issue, msg.key).ok or msg.reconsume_times == 16 else RETRY`, 16, result.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			s := enumerated(t, 1, bookingsWith(functions{"consume(msg)": `if msg.key == "o-1": return RETRY | ` + mend, "redo(msg)": c.redo}),
				"workload.requests=2", "services.printer.consumer.maxReconsumeTimes=0",
				fmt.Sprintf(`services.ops={consumer: {group: ops, topic: "%%DLQ%%cg", consume: redo, mends: true, maxReconsumeTimes: %d}}`, c.retries))
			assert.Equal(t, c.want, s.Verdict, "%v %v", s.Reasons, s.Violations)
		})
	}
}

func TestAPassNamesEveryQueueThatAnOutageFills(t *testing.T) {
	s := enumerated(t, 1, bookingsWith(functions{"glance(msg)": `owed(msg.key) | return ACK`}), fewRetries, fmt.Sprintf(secondHalf, "consume: glance, effects: none"))
	require.Equal(t, result.Pass, s.Verdict, "%v %v", s.Reasons, s.Violations)
	assert.Equal(t, "cg", s.RidesOut.Group)
	assert.Equal(t, []string{"cm"}, s.RidesOut.Others)
}

func TestAReconcilerRidesOutEverything(t *testing.T) {
	s := enumerated(t, 1, bookingsWith(reconciler), nightly, fewRetries)
	assert.Equal(t, result.Pass, s.Verdict, "%v %v", s.Reasons, s.Doubts)
	assert.Nil(t, s.RidesOut)
}

func TestPairsOverTheBudgetAreSampled(t *testing.T) {
	s, err := new(search.Runner).Sweep(t.Context(), jobOf(t, bookingsWith()), search.Seeds{First: 1, Count: 1, Depth: 2, Budget: 200_000})
	require.NoError(t, err)
	assert.False(t, s.Exhaustive.Complete)
	assert.Equal(t, 1, s.Exhaustive.CompleteTo)
	assert.Less(t, 4*s.Exhaustive.Runs, s.Exhaustive.Planned)
}

func TestAWholeSweepHasNoBudget(t *testing.T) {
	s, err := new(search.Runner).Sweep(t.Context(), jobOf(t, bookingsWith()), search.Seeds{First: 1, Count: 1, Depth: 2, Budget: 200_000, Whole: true})
	require.NoError(t, err)
	assert.True(t, s.Exhaustive.Complete)
	assert.Equal(t, s.Exhaustive.Planned, s.Exhaustive.Runs)
}

func TestEnumerationDependsOnNeitherWorkersNorShards(t *testing.T) {
	job := jobOf(t, bookingsWith(functions{"check(msg)": `return COMMIT if owed(msg.key) else ROLLBACK`}), fewRetries)
	run := func(workers, depth int, shard *result.Shard) *result.Suite {
		suite, err := (&search.Runner{Workers: workers}).Run(t.Context(), []*search.Job{job},
			search.Seeds{First: 1, Count: 6, Depth: depth, Shard: shard, Budget: []int64{2: 300_000, 3: 100}[depth]})
		require.NoError(t, err)
		return suite
	}
	for depth := 2; depth <= 3; depth++ {
		var paths []string
		for index := 1; index <= 2; index++ {
			data, err := json.Marshal(run(index, depth, &result.Shard{Index: index, Of: 2}))
			require.NoError(t, err)
			paths = append(paths, filepath.Join(t.TempDir(), "shard.json"))
			require.NoError(t, os.WriteFile(paths[index-1], data, 0o600))
		}
		merged, err := result.MergeFiles(paths...)
		require.NoError(t, err)
		want, _ := json.Marshal(run(3, depth, nil))
		got, _ := json.Marshal(merged)
		assert.JSONEq(t, string(want), string(got), "depth %d", depth)
	}
}

func TestAnEnumeratedRunReplaysByItsNumber(t *testing.T) {
	text := bookingsWith(functions{"consume(msg)": `return ACK if attempt(db.transaction, issue, msg.key).ok or msg.reconsume_times == 3 else RETRY`})
	found := enumerated(t, 1, text, fewRetries).Violations[0]
	require.Zero(t, found.Seeds)

	run, err := new(search.Runner).Replay(jobOf(t, text, fewRetries), found.FirstSeed)

	require.NoError(t, err)
	require.NotEmpty(t, run.Violations)
	assert.Equal(t, found.Kind, run.Violations[0].Kind)
	_, err = new(search.Runner).Replay(jobOf(t, text), 1<<53-1)
	assert.ErrorContains(t, err, "no enumerated run of that number")
}

func TestALoopThatOutlastsALongFaultIsGivenUpAndSaidSo(t *testing.T) {
	s := enumerated(t, 1, bookingsWith(functions{"consume(msg)": `while not attempt(db.transaction, issue, msg.key).ok: sleep("1m") | return ACK`}))
	assert.Empty(t, s.Violations)
	assert.Empty(t, s.Doubts)
	assert.Positive(t, s.Abandoned)
	assert.Zero(t, s.Exhaustive.CompleteTo)
	assert.Zero(t, s.RidesOut.Dependency)
}

func TestAnOrderlyQueueThatWaitsOutALongFaultIsJudged(t *testing.T) {
	// The concurrent group's retries make the fault last for hours.
	s := enumerated(t, 1, bookingsWith(functions{"glance(msg)": `owed(msg.key) | return ACK`}),
		"services.printer.consumer.orderly=true", "services.printer.consumer.suspendCurrentQueueTimeMillis=400",
		"services.audit={consumer: {group: cg-audit, topic: booked, consume: glance, effects: none}}")
	assert.Zero(t, s.Abandoned)
	assert.True(t, s.Exhaustive.Complete)
}

func TestHarshSaysWhichFindingsOnlyPowerLossCauses(t *testing.T) {
	s := enumerated(t, 1, bookingsWith(functions{"issue(key)": "ticket(key)"}), "faults.random=harsh", "faults.max_outage=1m", fewRetries)
	only := map[checker.Kind]bool{}
	for _, f := range s.Violations {
		if old, seen := only[f.Kind]; old || !seen {
			only[f.Kind] = f.OnlyPowerLoss
		}
	}
	assert.True(t, only[checker.LostMessage])
	assert.Contains(t, only, checker.DuplicateEffect)
	assert.False(t, only[checker.DuplicateEffect])
}

func TestJobsLingerWhateverTheFirstSeed(t *testing.T) {
	late := functions{"nightly()": fmt.Sprintf(overdue, "state = 'made'", 120, `ticket(b["id"])`)}
	s, err := new(search.Runner).Sweep(t.Context(), jobOf(t, bookingsWith(late), nightly), search.Seeds{First: 2, Count: 1})
	require.NoError(t, err)
	assert.Equal(t, result.Fail, s.Verdict)
}

func TestLateRetriesGetTheirTimeAfterALongFault(t *testing.T) {
	long, err := new(search.Runner).Sweep(t.Context(), jobOf(t, bookingsWith(), "settle=30m", "faults.random=[kill]"), search.Seeds{First: 1, Count: 400})
	require.NoError(t, err)
	assert.Empty(t, long.Violations)
}

func TestEveryWayThatAnOrderTakesIsFollowed(t *testing.T) {
	const givesUp = `if msg.reconsume_times == 3: return ACK`
	many := ""
	for n := range 8 {
		many += fmt.Sprintf(`if msg.key == "o-%d": db.exec("INSERT IGNORE INTO numbers VALUES (%d)") | `, n+1, n)
	}
	for name, change := range map[string]functions{
		"tags that differ by a digit": {
			"request(key)": `mq.send_in_transaction("booked", key, tag="v2" if key == "o-8" else "v1")`,
			"consume(msg)": `if msg.tag == "v2" and msg.reconsume_times == 3: return ACK | ` + bookings["consume(msg)"],
		},
		"the last of many": {"consume(msg)": many + `if msg.key == "o-8" and msg.reconsume_times == 3: return ACK | ` + bookings["consume(msg)"]},
		"a branch with no step of its own": {
			"consume(msg)": `return odd(msg) if msg.key == "o-8" else usual(msg)`,
			"odd(msg)":     givesUp + ` | return usual(msg)`, "usual(msg)": bookings["consume(msg)"],
		},
		"one that only a dozen earlier orders open": {
			"consume(msg)": `if attempt(db.transaction, issue, msg.key).ok: return late(msg) | return ACK if msg.reconsume_times == 3 and msg.key > "o-12" and len(msg.key) == 4 else RETRY`,
			"late(msg)":    `if db.value("SELECT COUNT(*) FROM tickets") > 12: db.exec("INSERT IGNORE INTO numbers VALUES (1)") | return ACK`,
		},
	} {
		s := enumerated(t, 1, bookingsWith(change), fewRetries, "workload.requests=14")
		assert.Equal(t, result.Fail, s.Verdict, name)
	}
}

func TestAnInvariantOverTheWholeWorkloadIsLeftToSeeds(t *testing.T) {
	all := functions{"all_issued()": `return db.value("SELECT COUNT(*) FROM tickets") == 6`}
	s := enumerated(t, 1, bookingsWith(all), "invariants=[all_issued]", "faults.random=[lose-end]")
	assert.Equal(t, result.Pass, s.Verdict)
	assert.Equal(t, []string{"only seeds judge all_issued, as it needs the whole workload"}, s.Setup.Notices)
}

func TestJobsAreSlowedOnlyAsAPauseWouldAndAFindingSaysSo(t *testing.T) {
	narrow := bookingsWith(functions{
		"nightly()":  `db.exec("INSERT IGNORE INTO seen SELECT CONCAT('r', id) FROM bookings WHERE at BETWEEN NOW() - INTERVAL 1830 SECOND AND NOW() - INTERVAL 1820 SECOND")`,
		"reminded()": `return 0 == db.value("SELECT COUNT(*) FROM bookings b LEFT JOIN seen s ON s.id = CONCAT('r', b.id) WHERE s.id IS NULL AND b.at < NOW() - INTERVAL 1900 SECOND")`,
	})
	set := []string{"services.printer.jobs=[{run: nightly, every: 5s}]", "invariants=[reminded]", "settle=1h"}
	assert.Equal(t, result.Pass, enumerated(t, 0, narrow, append(set, noFaults)...).Verdict)
	paused := enumerated(t, 0, narrow, set...)
	require.NotEmpty(t, paused.Violations)
	assert.Contains(t, strings.Join(paused.Violations[0].Plan, "\n"), "idle jobs run late")
}
