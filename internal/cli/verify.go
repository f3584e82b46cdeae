package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

type selectionFlags struct {
	Task  string   `arg:"" help:"The task's name."`
	Tag   []string `sep:"none" help:"Only the source tags with this name or mask. Repeatable." placeholder:"MASK"`
	Start string   `help:"The first time, as a PI time or RFC 3339. Default: the start of what the task has copied." placeholder:"TIME"`
	End   string   `help:"The last time. Default: as far as the task has got." placeholder:"TIME"`
}

func (f selectionFlags) selection() api.Selection {
	return api.Selection{Task: f.Task, Tags: f.Tag, Start: f.Start, End: f.End}
}

type verifyCommand struct {
	listFlags
	selectionFlags
}

var comparisonColumns = []column[api.TagComparison]{
	{"TAG", func(t api.TagComparison) any { return t.Tag }},
	{"EQUAL", func(t api.TagComparison) any { return t.Equal }},
	{"MISSING", func(t api.TagComparison) any { return t.Missing }},
	{"DIFFERENT", func(t api.TagComparison) any { return t.Different }},
	{"EXTRA", func(t api.TagComparison) any { return t.Extra }},
	{"FIRST", func(t api.TagComparison) any { return t.First }},
	{"LAST", func(t api.TagComparison) any { return t.Last }},
	{"ERROR", func(t api.TagComparison) any { return t.Error }},
}

func (c verifyCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	line := con.progress()
	v, err := runtime.Verify(ctx, c.selection(), func(done float64) { line.show("Comparing: %.0f%%", 100*done) })
	if line.clear(); err != nil {
		return err
	}
	switch {
	case c.JSON:
		err = con.printJSON(v)
	case c.CSV:
		err = printCSV(con, comparisonColumns, v.Differences)
	default:
		printVerification(con, v)
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(v.Differences, func(t api.TagComparison) bool { return t.Error != "" }):
		return errors.New("some tags could not be compared")
	case len(v.Differences) > 0:
		return errDifferent
	default:
		return nil
	}
}

func printVerification(con console, v api.Verification) {
	con.printf("Compared %s tags: %s values equal, %s missing, %s different, %s extra.\n",
		display(v.Tags), display(v.Equal), display(v.Missing), display(v.Different), display(v.Extra))
	printTable(con, comparisonColumns, v.Differences)
	if v.Owing > 0 {
		con.printf("%s tags have history still to copy, which was not compared.\n", display(v.Owing))
	} else if len(v.Differences) == 0 {
		con.printf("Source and destination are equal.\n")
	}
}

type repairCommand struct {
	operatorFlags
	selectionFlags
}

func (c repairCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	repair, err := runtime.Repair(ctx, c.selection())
	if err != nil {
		return err
	}
	line := con.progress()
	for err == nil && repair.RepairCompletedAt.IsZero() && (repair.Blocked == 0 || repair.Blocked < repair.Remaining) {
		line.show("Repairing: %s values written, %s tags to go", display(repair.Written), display(repair.Remaining))
		repair, err = c.await(ctx, runtime, repair)
	}
	if line.clear(); err != nil {
		return fmt.Errorf("%w. The repair goes on in the runtime; `tagsync incidents %s` shows it", err, c.Task)
	}
	if c.JSON {
		err = con.printJSON(repair)
	} else {
		con.printf("Wrote %s values, and deleted %s.\n", display(repair.Written), display(repair.Deleted))
		if repair.Kept > 0 {
			con.printf("%s values that only the destination has were kept.\n", display(repair.Kept))
		}
	}
	switch {
	case err != nil:
		return err
	case repair.Blocked > 0:
		return fmt.Errorf("%d tags have stopped, and are repaired once they can go on; `tagsync tags %s --state stopped` says why", repair.Blocked, c.Task)
	case repair.Kept > 0:
		return errDifferent
	default:
		return nil
	}
}

// await returns the repair as it stands a moment later.
func (repairCommand) await(ctx context.Context, runtime *client.Client, repair api.Incident) (api.Incident, error) {
	select {
	case <-time.After(200 * time.Millisecond):
	case <-ctx.Done():
		return repair, ctx.Err()
	}
	list, err := runtime.Incidents(ctx, api.IncidentFilter{ID: repair.ID})
	if err != nil {
		return repair, err
	}
	if len(list.Items) == 0 {
		return repair, errors.New("the task has been destroyed")
	}
	return list.Items[0], nil
}
