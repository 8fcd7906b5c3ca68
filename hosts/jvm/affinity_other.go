//go:build !linux

package jvm

// affinity is for Linux. Elsewhere the system places the threads.
type affinity struct{}

func (affinity) chooseDuring(wait func()) { wait() }
func (affinity) release()                 {}
