//go:build unix

package postgres

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// guard picks the server's account, and starts a shell that cleans up when its
// input closes. A panic or a timeout ends a test binary without running its own cleanup.
func (s *server) guard() error {
	// Its own process group keeps Ctrl-C from ending the shell too.
	s.account = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		if err := s.leaveRoot(); err != nil {
			return err
		}
	}
	shell := s.command("sh", "-c", `read -r _; "$0" stop --mode=immediate; rm -rf "$1"`, s.pgCtl, s.dir)
	input, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	s.dismiss = func() { _, _ = input.Close(), shell.Wait() }
	return nil
}

// leaveRoot is needed because PostgreSQL refuses to run as root.
func (s *server) leaveRoot() error {
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return err
		}
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	s.account.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(s.dir, int(uid), int(gid))
}
