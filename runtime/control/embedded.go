package control

import (
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// embeddedWarning names this very program, since somebody who has only the provider has no tagsync on their PATH.
func embeddedWarning(kind api.Kind, home string) string {
	program, err := os.Executable()
	if err != nil {
		program = "tagsync"
	}
	command := "`sudo " + shellWord(program, `'\''`) + " service install --home " + shellWord(home, `'\''`) + "`"
	switch runtime.GOOS {
	case "windows":
		command = "`& " + shellWord(program, "''") + " service install --home " + shellWord(home, "''") + "` in PowerShell, as an administrator"
	case "darwin":
		command = "`tagsync service install` on a Linux or Windows server, and give the provider its address"
	}
	return "This " + string(kind) + " runs in the embedded runtime, which lasts until this machine restarts. The next Terraform command then starts it again, " +
		"and it copies what it missed. For production, run " + command + ". `tagsync status` shows progress."
}

var plainWord = regexp.MustCompile(`^[\w/.-]+$`)

// shellWord quotes a path for a shell that writes a quote within quotes as given.
func shellWord(path, quote string) string {
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", quote) + "'"
}
