package table

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Edits writes old and new values on one line.
func Edits(edits map[string]api.Edit) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		texts = append(texts, fmt.Sprintf("%s: %q -> %q", name, edits[name].Old, edits[name].New))
	}
	return strings.Join(texts, ", ")
}

func properties(all map[string]string) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		texts = append(texts, fmt.Sprintf("%s: %q", name, all[name]))
	}
	return strings.Join(texts, ", ")
}

func describeRun(r api.Run) string {
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(r.Changes)) {
		parts = append(parts, action+" "+Display(r.Changes[action]))
	}
	if c := r.Counts; c != nil {
		found := fmt.Sprintf("%s of %s found", Display(c.Found), api.Count(c.Total, r.Kind.Noun()))
		if len(parts) > 0 {
			found = "then " + found
		}
		parts = append(parts, found)
	}
	values := func(n int64, verb string) {
		if n != 0 {
			parts = append(parts, verb+" "+api.Count(n, "value"))
		}
	}
	values(r.Values.Copied, "copied")
	values(r.Values.Repaired, "repaired")
	values(r.Values.Deleted, "deleted")
	values(r.Values.Rejected, "rejected")
	if r.Shard > 0 {
		parts = append(parts, fmt.Sprintf("shard %d", r.Shard))
	}
	if r.Node != "" {
		parts = append(parts, "on "+r.Node)
	}
	if r.Attempts > 1 {
		parts = append(parts, api.Count(r.Attempts, "attempt"))
	}
	if r.Error != "" {
		parts = append(parts, r.Error)
	}
	return strings.Join(append(parts, r.Notes...), "; ")
}

// Seconds returns a whole number of seconds as a length of time.
func Seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(time.Second)
}

// Remarks returns what the task's line in the table has no room for.
func Remarks(t api.TaskState) (lines []string) {
	add := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	v := t.Verification
	add(t.Error != "", "It keeps trying: %s", t.Error)
	add(t.Owing > 0, "History is %v%% copied.", t.BackfillPercent)
	add(t.Feed != "", "New values are noticed by %s.", t.Feed)
	add(t.Missing > 0, "Missing at the destination, and so skipped: %s.", api.Count(t.Missing, "tag"))
	add(t.Off > 0, "Switched off: %s.", api.Count(t.Off, "tag"))
	add(v.Passes > 0, "All history has been verified %s, last at %s.", api.Count(v.Passes, "time"), Display(v.CompletedAt))
	add(!v.BackTo.IsZero(), "Verification has worked back to %s.", Display(v.BackTo))
	add(v.Off, "Verification in the background is switched off.")
	add(!v.Off && v.Passes == 0 && v.BackTo.IsZero(), "No history has been verified in the background yet.")
	add(t.Repaired > 0, "Repaired: %s.", api.Count(t.Repaired, "value"))
	add(t.Extra > 0, "Only at the destination: %s; `tagsync tags %s --extra` lists the tags.", api.Count(t.Extra, "value"), t.Name)
	for _, notice := range t.Notices {
		lines = append(lines, strings.Split(notice, "\n")...)
	}
	return lines
}
