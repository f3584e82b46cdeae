package embedded

import (
	"syscall"

	"golang.org/x/sys/windows"
)

const executableSuffix = ".exe"

// detached keeps Ctrl-C in Terraform's console, or closing it, from reaching the runtime.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}
