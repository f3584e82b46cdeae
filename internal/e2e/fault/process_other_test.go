//go:build !linux

package fault

import (
	"errors"
	"fmt"
	"os/exec"
)

func dieWithTest(*exec.Cmd) {}

func refuseWrites(int, bool) error {
	return fmt.Errorf("%w: only Linux can limit the files of a running process", errors.ErrUnsupported)
}
