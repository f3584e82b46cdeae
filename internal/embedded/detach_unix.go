//go:build unix

package embedded

import "syscall"

const executableSuffix = ""

// detached keeps Ctrl-C in Terraform's terminal from reaching the runtime.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
