package mysqld

import "syscall"

// dieWithParent ends the server even if this process is killed.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
