package tags

import (
	"fmt"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// NotesShown is the most lines that a warning lists.
const NotesShown = 20

// notes counts lines, and keeps the first few.
type notes struct {
	count int
	lines []string
}

func notesOf(lines []string) *notes { return &notes{len(lines), lines[:min(len(lines), NotesShown)]} }

func (n *notes) add(line string) { n.merge(notes{1, []string{line}}) }

func (n *notes) merge(more notes) {
	n.count += more.count
	n.lines = append(n.lines, more.lines[:min(len(more.lines), NotesShown-len(n.lines))]...)
}

// warn adds a warning, unless there are no lines.
func (n *notes) warn(warnings *api.Problems, at api.Path, heading string) {
	if n.count == 0 {
		return
	}
	text := fmt.Sprintf("%s (%d):\n  %s", heading, n.count, strings.Join(n.lines, "\n  "))
	if n.count > len(n.lines) {
		text += fmt.Sprintf("\n  and %d more", n.count-len(n.lines))
	}
	warnings.Add(at, "%s", text)
}

// Warn adds a warning that lists the first few lines, unless there are none.
func Warn(warnings *api.Problems, at api.Path, heading string, lines []string) {
	notesOf(lines).warn(warnings, at, heading)
}

// WarnUnmatched adds a warning of a list's entries that fit no tag, if there are any.
func WarnUnmatched(warnings *api.Problems, attribute string, entries api.Unmatched) {
	notesOf(entries.Rest()).warn(warnings, api.Path{attribute}, "Entries of "+attribute+" that fit none of the pattern's tags, and so do nothing")
}
