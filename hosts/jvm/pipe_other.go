//go:build !linux

package jvm

import "io"

// directly is for Linux.
func directly(in io.Reader, out io.Writer) (io.Reader, io.Writer) { return in, out }
