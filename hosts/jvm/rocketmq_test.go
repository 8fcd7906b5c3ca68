package jvm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// Up to 5.1.0, DefaultMQProducerImpl.start adds the default topic, so an idle producer gets checks.
func TestEachClientGetsTheProfileThatItBehavesLike(t *testing.T) {
	for want, versions := range map[settings.Version][]string{
		settings.V49: {"V4_5_2", "V4_9_8", "V5_0_0", "V5_1_0"},
		settings.V55: {"V5_1_1", "V5_3_2", "V5_10_0", "HIGHER_VERSION"},
	} {
		for _, version := range versions {
			assert.Equal(t, want, profileFor(version), version)
		}
	}
}
