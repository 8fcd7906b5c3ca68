package config_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

// examinesCleanly requires an error that names the file, or a whole report.
func examinesCleanly(t *testing.T, name string, data []byte, version settings.Version) {
	report, err := config.Examine(name, data, string(version), nil)
	if err != nil {
		require.ErrorContains(t, err, name+":")
		return
	}
	require.Contains(t, report.String(), "What follows")
	for _, finding := range report.Findings {
		require.Positive(t, finding.Line)
		require.NotEmpty(t, finding.Intent)
	}
}

func FuzzBrokerConf(f *testing.F) {
	for _, o := range observations(f, "testdata/observed-broker.tsv") {
		f.Add(o.data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, version := range versions {
			examinesCleanly(t, "broker.conf", data, version)
		}
	})
}

func FuzzSpring(f *testing.F) {
	for _, o := range observations(f, "testdata/observed-spring.tsv") {
		f.Add(o.data)
	}
	f.Add([]byte(streamFile("rocketmq.bindings[a.b].producer.transactional=true bindings.c-in-0.consumer.max-attempts=2")))
	f.Fuzz(func(t *testing.T, data []byte) {
		examinesCleanly(t, "application.yml", data, settings.V55)
		examinesCleanly(t, "application.properties", data, settings.V55)
	})
}

func FuzzSet(f *testing.F) {
	defaults, profile := settings.DefaultBroker(settings.V55), java(settings.V55)
	for _, s := range config.List(&defaults, profile) {
		f.Add(s.Key, s.Value)
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		broker := defaults
		if err := config.Set(&broker, profile, key, text); err != nil {
			require.Equal(t, defaults, broker)
		}
		require.NoError(t, config.Check(&broker))
	})
}
