package search_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/search"
)

func TestOnlyHarshFaultsBreakADesignThatTrustsRedis(t *testing.T) {
	causes := func(mix string) (found []string) {
		job := load(t, "pitfalls/redis-failover", "faults.random="+mix, "workload.requests=3", "expect=")
		s, err := new(search.Runner).Count(t.Context(), job, search.Seeds{First: 1, Count: 300})
		require.NoError(t, err)
		require.Empty(t, s.Doubts)
		for _, finding := range s.Violations {
			found = append(found, string(finding.Cause))
		}
		return found
	}
	assert.Empty(t, causes("standard"))
	assert.Contains(t, causes("harsh"), "redis-failover")
}
