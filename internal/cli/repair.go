package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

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
		line.show("Repairing: %s written, %s to go", count(repair.Written, "value"), count(repair.Remaining, "tag"))
		repair, err = c.await(ctx, runtime, repair)
	}
	if line.clear(); err != nil {
		return fmt.Errorf("%w. The runtime goes on with the repair when it can; `tagsync incidents %s` shows it", err, c.Task)
	}
	if c.JSON {
		err = con.printJSON(repair)
	} else {
		printRepair(con, repair)
	}
	switch {
	case err != nil:
		return err
	case repair.Blocked > 0:
		return fmt.Errorf("the repair waits for %s; `tagsync tags %s --state stopped` says why", count(repair.Blocked, "stopped tag"), c.Task)
	case repair.Kept > 0:
		return errDifferent
	default:
		return nil
	}
}

func printRepair(con console, repair api.Incident) {
	con.printf("Wrote %s, and deleted %s.\n", count(repair.Written, "value"), display(repair.Deleted))
	if repair.Kept > 0 {
		con.printf("Kept %s that only the destination has. Only deletes = \"mirror\" removes such values, within its guards.\n", count(repair.Kept, "value"))
	}
	if repair.Note != "" {
		con.printf("%s\n", display(repair.Note))
	}
}

// await returns the repair as it stands a moment later, or what has interrupted it.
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
	if repair = list.Items[0]; repair.Error != "" {
		return repair, errors.New(repair.Error)
	}
	return repair, nil
}
