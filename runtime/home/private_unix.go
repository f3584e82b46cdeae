//go:build unix

package home

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// shortFolder ignores TMPDIR, as all of a user's processes must agree on it.
func shortFolder() string { return "/tmp" }

func makePrivate(folder string) error {
	link, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	info, err := os.Stat(folder)
	if err != nil {
		return err
	}
	// A link that root made is the administrator's choice; the folder itself must be ours.
	if me := os.Geteuid(); owner(info) != me || (owner(link) != me && owner(link) != 0) {
		return fmt.Errorf("%s belongs to another user; run tagsync as that user, or set %s to a folder of your own", folder, Variable)
	}
	switch {
	case info.Mode().Perm() == 0o700:
		return nil
	case info.Mode()&fs.ModeSticky != 0:
		return fmt.Errorf("%s is shared by all users; set %s to a folder of its own", folder, Variable)
	default:
		return os.Chmod(folder, 0o700)
	}
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
