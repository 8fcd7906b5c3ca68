package config_test

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

var versions = []settings.Version{settings.V49, settings.V55}

func java(version settings.Version) settings.Profile {
	return settings.NewProfile(version, settings.Java)
}

// observation is a file and what the real software made of it.
type observation struct {
	name    string
	data    []byte
	columns []string
}

func observations(t testing.TB, path string) []observation {
	table, err := os.ReadFile(path)
	require.NoError(t, err)
	var rows []observation
	for line := range strings.Lines(string(table)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		data, err := strconv.Unquote(columns[1])
		require.NoError(t, err)
		rows = append(rows, observation{columns[0], []byte(data), columns[2:]})
	}
	require.NotEmpty(t, rows)
	return rows
}

// changes writes the settings that are not defaults as the observations have them.
func changes(list, defaults []config.Setting) string {
	var changed []string
	for _, s := range list {
		if !slices.Contains(defaults, s) {
			changed = append(changed, s.Key+"="+s.Value)
		}
	}
	return cmp.Or(strings.Join(changed, ","), "defaults")
}

func brokerOutcome(data []byte, version settings.Version) string {
	conf, err := config.ReadBrokerConf("broker.conf", data, version)
	if err != nil {
		return "fatal"
	}
	list := config.List(&conf.Broker, java(version))
	for _, u := range conf.Unmodelled {
		list = append(list, u.Setting)
	}
	defaults := settings.DefaultBroker(version)
	return changes(list, config.List(&defaults, java(version)))
}

func TestBrokerConfIsReadAsRealBrokersReadIt(t *testing.T) {
	for _, o := range observations(t, "testdata/observed-broker.tsv") {
		for i, version := range versions {
			assert.Equal(t, o.columns[i], brokerOutcome(o.data, version), "%s in %s: %q", o.name, version, o.data)
		}
	}
}

func springOutcome(name string, data []byte, profiles ...string) string {
	report, err := config.Examine(name, data, "5.5", profiles)
	if err != nil {
		return "fatal"
	}
	var list []config.Setting
	for i, key := range []string{"sendMsgTimeout", "retryTimesWhenSendFailed", "retryAnotherBrokerWhenNotStoreOK"} {
		list = append(list, config.Setting{Key: key, Value: report.Settings[i].Value})
	}
	defaults := settings.DefaultProducer(settings.Java)
	return changes(list, config.List(&defaults, java(settings.V55)))
}

func TestSpringFilesAreReadAsSpringReadsThem(t *testing.T) {
	for _, o := range observations(t, "testdata/observed-spring.tsv") {
		assert.Equal(t, o.columns[1], springOutcome(o.columns[0], o.data), "%s: %q", o.name, o.data)
	}
}
