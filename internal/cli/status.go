package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// troublesListed is how many of a task's troubles show when no name is given.
const troublesListed = 10

type statusCommand struct {
	operatorFlags
	Name string `arg:"" optional:"" help:"Show only what has this name, with all its troubles."`
}

var endpointColumns = []column[api.EndpointState]{
	{"ENDPOINT", func(e api.EndpointState) any { return e.Name }},
	{"TYPE", func(e api.EndpointState) any { return e.Type }},
}

var patternColumns = []column[api.PatternState]{
	{"PATTERN", func(p api.PatternState) any { return p.Name }},
	{"TOTAL", func(p api.PatternState) any { return p.Counts.Total }},
	{"FOUND", func(p api.PatternState) any { return p.Counts.Found }},
	{"MISSING", func(p api.PatternState) any { return p.Counts.Missing }},
	{"OUT OF SYNC", func(p api.PatternState) any { return p.Counts.OutOfSync }},
	{"CONFLICTS", func(p api.PatternState) any { return p.Counts.Conflicts }},
	{"LAST RUN", func(p api.PatternState) any { return p.LastRunAt }},
}

func assetSyncColumns() []column[api.PatternState] {
	columns := slices.Clone(patternColumns)
	columns[0].heading = "ASSET SYNC"
	return columns
}

var taskColumns = []column[api.TaskState]{
	{"TASK", func(t api.TaskState) any { return t.Name }},
	{"STATE", func(t api.TaskState) any { return t.State }},
	{"TAGS", func(t api.TaskState) any { return t.Tags }},
	{"OWING", func(t api.TaskState) any { return t.Owing + t.Waiting }},
	{"STOPPED", func(t api.TaskState) any { return t.Stopped }},
	{"COPIED", func(t api.TaskState) any { return t.Copied }},
	{"REJECTED", func(t api.TaskState) any { return t.Rejected }},
	{"INCIDENTS", func(t api.TaskState) any { return t.OpenIncidents }},
	{"LAST POLL", func(t api.TaskState) any { return t.PolledAt }},
}

var troubleColumns = []column[api.Trouble]{
	{"TAG", func(t api.Trouble) any { return t.Tag }},
	{"VALUES", func(t api.Trouble) any {
		if t.Values == 0 {
			return "-" // a stopped tag has no count
		}
		return t.Values
	}},
	{"LAST", func(t api.Trouble) any { return t.Last }},
	{"REASON", func(t api.Trouble) any { return t.Reason }},
}

func (c statusCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	status, err := runtime.Status(ctx)
	if err != nil {
		return err
	}
	if c.Name != "" {
		other := func(name string) bool { return !strings.EqualFold(name, c.Name) }
		status.Endpoints = slices.DeleteFunc(status.Endpoints, func(e api.EndpointState) bool { return other(e.Name) })
		status.Patterns = slices.DeleteFunc(status.Patterns, func(p api.PatternState) bool { return other(p.Name) })
		status.AssetSyncs = slices.DeleteFunc(status.AssetSyncs, func(p api.PatternState) bool { return other(p.Name) })
		status.Tasks = slices.DeleteFunc(status.Tasks, func(t api.TaskState) bool { return other(t.Name) })
		status.Views = slices.DeleteFunc(status.Views, func(v api.ViewState) bool { return other(v.Name) })
		if len(status.Views)+len(status.Endpoints)+len(status.Patterns)+len(status.AssetSyncs)+len(status.Tasks) == 0 {
			return fmt.Errorf("nothing is named %q; `tagsync status` lists what there is", c.Name)
		}
	}
	if c.JSON {
		return con.printJSON(status)
	}
	c.print(con, status)
	return nil
}

func (c statusCommand) print(con console, status api.Status) {
	r, sort := status.Runtime, "runtime"
	if r.Embedded {
		sort = "embedded runtime"
	}
	con.printf("tagsync %s, %s in %s, process %d, since %s\n", r.Version, sort, r.Home, r.PID, display(r.StartedAt))
	printTable(con, endpointColumns, status.Endpoints)
	printTable(con, patternColumns, status.Patterns)
	printTable(con, assetSyncColumns(), status.AssetSyncs)
	printTable(con, taskColumns, status.Tasks)
	printTable(con, viewColumns, status.Views)
	for _, p := range status.Patterns {
		if p.Error != "" {
			con.printf("\nPattern %s: %s\n", p.Name, display(p.Error))
		}
	}
	for _, s := range status.AssetSyncs {
		if s.Error != "" {
			con.printf("\nAsset sync %s: %s\n", s.Name, display(s.Error))
		}
	}
	for _, t := range status.Tasks {
		c.printDetails(con, "Task", t)
	}
	for _, v := range status.Views {
		c.printDetails(con, "View", v.Inputs)
	}
}

func (c statusCommand) printDetails(con console, kind string, t api.TaskState) {
	con.printf("\n%s %s\n", kind, t.Name)
	for _, line := range remarks(t) {
		con.printf("  %s\n", display(line))
	}
	shown := t.Troubles
	if c.Name == "" {
		shown = shown[:min(len(shown), troublesListed)]
	}
	if len(shown) > 0 {
		con.printf("  Tags have stopped, or values were not stored as they were:\n")
	}
	if printTable(con, troubleColumns, shown); len(shown) < len(t.Troubles) {
		con.printf("`tagsync tags %s` shows all.\n", t.Name)
	}
}

// remarks returns what the task's line in the table has no room for.
func remarks(t api.TaskState) (lines []string) {
	add := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	v := t.Verification
	add(t.Error != "", "It keeps trying: %s", t.Error)
	add(t.Owing > 0, "History is %v%% copied.", t.BackfillPercent)
	add(t.Feed != "", "New values are noticed by %s.", t.Feed)
	add(t.Missing > 0, "Missing at the destination, and so skipped: %s.", count(t.Missing, "tag"))
	add(t.Off > 0, "Switched off: %s.", count(t.Off, "tag"))
	add(v.Passes > 0, "All history has been verified %s, last at %s.", count(v.Passes, "time"), display(v.CompletedAt))
	add(!v.BackTo.IsZero(), "Verification has worked back to %s.", display(v.BackTo))
	add(v.Off, "Verification in the background is switched off.")
	add(!v.Off && v.Passes == 0 && v.BackTo.IsZero(), "No history has been verified in the background yet.")
	add(t.Repaired > 0, "Repaired: %s.", count(t.Repaired, "value"))
	add(t.Extra > 0, "Only at the destination: %s; `tagsync tags %s --extra` lists the tags.", count(t.Extra, "value"), t.Name)
	return append(lines, t.Notices...)
}
