//go:build !linux

package stack

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the real stack runs only on Linux: the broker binds every interface, so it needs a private network namespace")

// Isolate is refused: there are no namespaces here.
func Isolate(*exec.Cmd) error { return errNotLinux }

// Enter is refused: there are no namespaces here.
func Enter(string) error { return errNotLinux }

func lowerPriority(int, string) {}
