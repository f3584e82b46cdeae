package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"
)

// progressLine is one line of a terminal that is written over and over. Elsewhere it shows nothing.
type progressLine struct{ out io.Writer }

func (c console) progress() progressLine {
	if file, ok := c.err.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		return progressLine{file}
	}
	return progressLine{io.Discard}
}

const progressWidth = 72

func (p progressLine) show(format string, args ...any) {
	_, _ = fmt.Fprintf(p.out, "\r%-*s\r", progressWidth, fmt.Sprintf(format, args...))
}

func (p progressLine) clear() { p.show("") }
