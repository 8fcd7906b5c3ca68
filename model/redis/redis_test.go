package redis_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/redis"
)

func TestSetNXHoldsUntilTheKeyExpires(t *testing.T) {
	s := redis.New()
	assert.True(t, s.Set(0, "k", "a", true, time.Second))
	assert.False(t, s.Set(time.Second, "k", "b", true, 0))
	assert.True(t, s.Set(time.Second+1, "k", "c", true, 0))
	got, _ := s.Get(time.Hour, "k")
	assert.Equal(t, "c", got)
}

func TestDeleteSaysWhetherTheKeyWasThere(t *testing.T) {
	s := redis.New()
	s.Set(0, "kept", "", false, 0)
	s.Set(0, "expired", "", false, 1)
	assert.True(t, s.Delete(2, "kept"))
	assert.False(t, s.Delete(2, "kept"))
	assert.False(t, s.Delete(2, "expired"))
}

func TestIncrKeepsTheExpiry(t *testing.T) {
	s := redis.New()
	s.Set(0, "k", "5", false, time.Second)
	n, err := s.Incr(0, "k", -7)
	require.NoError(t, err)
	assert.EqualValues(t, -2, n)
	n, err = s.Incr(2*time.Second, "k", 1)
	require.NoError(t, err)
	assert.EqualValues(t, 1, n)
}

func TestIncrRefusesWhatIsNoInteger(t *testing.T) {
	s := redis.New()
	for _, text := range []string{"", "x", " 1", "+1", "01", "1.0", "99999999999999999999"} {
		s.Set(0, "k", text, false, 0)
		_, err := s.Incr(0, "k", 1)
		require.ErrorIs(t, err, redis.ErrNotInteger, text)
	}
	s.Set(0, "k", "1", false, 0)
	_, err := s.Incr(0, "k", math.MaxInt64)
	require.ErrorIs(t, err, redis.ErrOverflow)
}

func TestVersionMovesOnlyWithAChange(t *testing.T) {
	s := redis.New()
	s.Set(0, "k", "a", false, 0)
	s.Set(0, "k", "a", false, 0)
	s.Set(0, "k", "b", true, 0)
	s.Delete(0, "other")
	assert.EqualValues(t, 1, s.Version())
	s.Reset()
	_, ok := s.Get(0, "k")
	assert.False(t, ok)
	assert.Zero(t, s.Version())
}
