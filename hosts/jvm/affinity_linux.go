package jvm

import (
	"os"
	"path/filepath"
	"runtime"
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
		runtime.GOMAXPROCS(2) // left to itself Go would take one, and its monitor would then contend for the core
	}
	own := threadsOf(os.Getpid())
	confine(own, &a.allowed)
	wait()
	carriers := slices.DeleteFunc(threadsOf(os.Getppid()), func(thread string) bool {
		name, _ := os.ReadFile(filepath.Join(thread, "comm"))
		return string(name) != carrierName+"\n"
	})
	if len(carriers) > 0 {
		confine(append(own, carriers...), currentCore())
	}
	a.chosen = time.Now()
}

func currentCore() *unix.CPUSet {
	var core uint32
	var set unix.CPUSet
	if _, _, failure := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0); failure == 0 {
		set.Set(int(core))
	}
	return &set
}

// threadsOf lists the folders of a process's threads.
func threadsOf(process int) []string {
	threads, _ := filepath.Glob(filepath.Join("/proc", strconv.Itoa(process), "task", "*"))
	return threads
}

func confine(threads []string, cores *unix.CPUSet) {
	for _, thread := range threads {
		if id, err := strconv.Atoi(filepath.Base(thread)); err == nil {
			_ = unix.SchedSetaffinity(id, cores)
		}
	}
}
