// Package redis simulates the string commands that applications use to dedupe
// and to count: GET, SET with NX and an expiry, DEL and INCRBY. Each takes
// effect at one instant. It leaves out eviction, persistence and replication.
package redis

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

// Store is one Redis database.
type Store struct {
	items   map[string]item
	version uint64
}

type item struct {
	value   string
	expires time.Duration // 0 for never
}

// New returns an empty store.
func New() *Store { return &Store{items: map[string]item{}} }

// Reset empties the store and keeps its memory.
func (s *Store) Reset() {
	clear(s.items)
	s.version = 0
}

// Version counts the commands that made, changed or deleted a value. Expiry, and
// renewing a key with the value that it has, do not count.
func (s *Store) Version() uint64 { return s.version }

// Keys lists the keys that have a value, in order.
func (s *Store) Keys(now time.Duration) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.items)), func(key string) bool {
		_, live := s.live(now, key)
		return !live
	})
}

// Get returns the key's value, and whether it has one.
func (s *Store) Get(now time.Duration, key string) (string, bool) {
	it, ok := s.live(now, key)
	return it.value, ok
}

// Set stores a value that expires after ttl, or never if ttl is 0. With nx it
// leaves an existing key alone. It reports whether it wrote.
func (s *Store) Set(now time.Duration, key, value string, nx bool, ttl time.Duration) bool {
	old, exists := s.live(now, key)
	if nx && exists {
		return false
	}
	it := item{value: value}
	if ttl > 0 {
		it.expires = now + ttl
	}
	s.items[key] = it
	if !exists || old.value != value {
		s.version++
	}
	return true
}

// Delete removes the key, and reports whether it was there.
func (s *Store) Delete(now time.Duration, key string) bool {
	_, exists := s.live(now, key)
	delete(s.items, key)
	if exists {
		s.version++
	}
	return exists
}

// Incr adds to the key's integer, which is 0 if missing, and keeps its expiry.
func (s *Store) Incr(now time.Duration, key string, by int64) (int64, error) {
	it, exists := s.live(now, key)
	n, _ := strconv.ParseInt(it.value, 10, 64)
	if exists && strconv.FormatInt(n, 10) != it.value {
		return 0, ErrNotInteger
	}
	sum := n + by
	if (sum > n) != (by > 0) {
		return 0, ErrOverflow
	}
	it.value = strconv.FormatInt(sum, 10)
	s.items[key] = it
	if !exists || by != 0 {
		s.version++
	}
	return sum, nil
}

// live returns the key's item unless it has expired. As in Redis, a key
// outlives the very instant of its expiry.
func (s *Store) live(now time.Duration, key string) (item, bool) {
	it, ok := s.items[key]
	if it.expires != 0 && now > it.expires {
		return item{}, false
	}
	return it, ok
}
