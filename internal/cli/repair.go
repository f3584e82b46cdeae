package cli

import (
	"cmp"
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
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
	repair, err = runtime.AwaitRepair(ctx, repair, func(now api.Incident) { line.show("%s", now.RepairProgress()) })
	if line.clear(); err != nil {
		return err
	}
	if c.JSON {
		err = con.printJSON(repair)
	} else {
		done, remarks := repair.RepairOutcome()
		for _, sentence := range append([]string{done}, remarks...) {
			con.printf("%s\n", display(sentence))
		}
	}
	if err = cmp.Or(err, repair.RepairFailure()); err == nil && repair.Kept > 0 {
		return errDifferent
	}
	return err
}
