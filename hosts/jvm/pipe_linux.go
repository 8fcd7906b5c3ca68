package jvm

import (
	"io"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// direct reads and writes a pipe without Go's scheduler. The simulator has nothing else to do while
// it waits, and to hand its processor over at each turn keeps the runtime's other threads busy.
type direct struct{ fd uintptr }

// directly leaves alone what is no file.
func directly(in io.Reader, out io.Writer) (io.Reader, io.Writer) {
	from, isFile := in.(*os.File)
	to, isFileToo := out.(*os.File)
	if !isFile || !isFileToo {
		return in, out
	}
	runtime.GOMAXPROCS(1) // a collector on another would wait for the JVM, to stop this goroutine
	return &direct{from.Fd()}, &direct{to.Fd()}
}

func (d *direct) Read(p []byte) (int, error) {
	n, err := d.call(unix.SYS_READ, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (d *direct) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = d.call(unix.SYS_WRITE, p[written:])
		written += n
	}
	return written, err
}

func (d *direct) call(trap uintptr, p []byte) (int, error) {
	for {
		n, _, failure := unix.RawSyscall(trap, d.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
		if failure == 0 {
			return int(n), nil
		} else if failure != unix.EINTR {
			return 0, failure
		}
	}
}
