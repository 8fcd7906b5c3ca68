package jvm

import (
	"fmt"
	"os"
	"slices"
	"strconv"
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
	}
	own := threadsOf(os.Getpid())
	confine(own, &a.allowed)
	wait()
	if found := carriers(); len(found) > 0 {
		confine(append(own, found...), currentCore())
	}
	a.chosen = time.Now()
}

// release frees the carriers as a test ends, since one that hangs outlives it.
func (a *affinity) release() {
	if !a.chosen.IsZero() {
		confine(carriers(), &a.allowed)
	}
}

// carriers lists those of this test, which were started after the simulator.
func carriers() []int {
	return slices.DeleteFunc(threadsOf(os.Getppid()), func(thread int) bool {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/comm", os.Getppid(), thread))
		return string(name) != carrierName+"\n" || thread < os.Getpid()
	})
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
