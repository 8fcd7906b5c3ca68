package reuse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/internal/reuse"
)

func TestAnArenaHandsEachValueOutOnceAndInTheSameOrder(t *testing.T) {
	var arena reuse.Arena[int]
	for i := range 200 {
		*arena.Take() = i
	}
	last := arena.Take()
	arena.Free(last)
	assert.Same(t, last, arena.Take())
	arena.Free(last)
	arena.Reset()
	for i := range 200 {
		require.Equal(t, i, *arena.Take())
	}
}
