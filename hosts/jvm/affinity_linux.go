package jvm

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// carrierName is that of the JVM's threads that run the application; see Carrier.java.
const carrierName = "rmqsim"

// stayOnCore is how long the two sides keep a core before they look for an idle one.
const stayOnCore = 200 * time.Millisecond

// affinity keeps the simulator and the application's threads on one core. They only ever run in
// turn, and to wake a thread on an idle core costs more than most turns do. The JVM's compilers and
// collector stay free. No result depends on it, so it goes without whatever the kernel refuses.
type affinity struct {
	allowed unix.CPUSet // to the test
	chosen  time.Time
	carries map[int]bool // of each thread of the JVM that has been looked at
}

// chooseDuring calls wait, which must wait for the JVM at the end of a run. Now and then it lets the kernel wake the
// simulator wherever it likes, which is on an idle core, and brings the carriers there. So tests that run side by
// side spread out. The threads that the application starts later inherit the core.
func (a *affinity) chooseDuring(wait func()) {
	if time.Since(a.chosen) < stayOnCore {
		wait()
		return
	}
	if a.chosen.IsZero() {
		_ = unix.SchedGetaffinity(0, &a.allowed)
		a.carries = map[int]bool{}
	}
	own := threadsOf(os.Getpid())
	confine(own, &a.allowed)
	wait()
	if found := a.carriers(); len(found) > 0 {
		confine(append(own, found...), currentCore())
	}
	a.chosen = time.Now()
}

// release frees the carriers as a test ends, since one that hangs outlives it.
func (a *affinity) release() {
	if !a.chosen.IsZero() {
		confine(a.carriers(), &a.allowed)
	}
}

// carriers lists those of this test, which were started after the simulator.
func (a *affinity) carriers() []int {
	return slices.DeleteFunc(threadsOf(os.Getppid()), func(thread int) bool {
		if _, known := a.carries[thread]; !known {
			name, started := describe(thread)
			_, since := describe(os.Getpid())
			a.carries[thread] = name == carrierName && started >= since
		}
		return !a.carries[thread]
	})
}

// describe gives a thread's name, and when it was started, in the kernel's ticks. Its number would not tell, as numbers wrap around.
func describe(thread int) (name string, started int64) {
	const startField = 21
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", thread))
	if fields := strings.Fields(string(stat)); len(fields) > startField { // a carrier's name is one field
		name = strings.Trim(fields[1], "()")
		started, _ = strconv.ParseInt(fields[startField], 10, 64)
	}
	return name, started
}

func currentCore() *unix.CPUSet {
	var core uint32
	var set unix.CPUSet
	if _, _, failure := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0); failure == 0 {
		set.Set(int(core))
	}
	return &set
}

func threadsOf(process int) (threads []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", process))
	for _, entry := range entries {
		if thread, err := strconv.Atoi(entry.Name()); err == nil {
			threads = append(threads, thread)
		}
	}
	return threads
}

func confine(threads []int, cores *unix.CPUSet) {
	for _, thread := range threads {
		_ = unix.SchedSetaffinity(thread, cores)
	}
}
