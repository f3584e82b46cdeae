package fault

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// dieWithTest covers a test that times out or is killed, and so runs no clean-up.
func dieWithTest(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// refuseWrites makes all of a process's writes to files fail, or lets them succeed again.
func refuseWrites(pid int, refuse bool) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	if refuse {
		limit.Cur = 0
	}
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
}
