package cli

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type pauseFlags struct {
	operatorFlags
	Task string `arg:"" help:"The task's or view's name."`
}

type (
	pauseCommand  struct{ pauseFlags }
	resumeCommand struct{ pauseFlags }
)

func (c pauseCommand) Run(ctx context.Context, con console) error {
	return c.set(ctx, con, true, "is paused. The next plan shows that as drift, and an apply undoes it unless the configuration has paused = true.")
}

func (c resumeCommand) Run(ctx context.Context, con console) error {
	return c.set(ctx, con, false, "goes on, and copies what it missed.")
}

func (f pauseFlags) set(ctx context.Context, con console, paused bool, outcome string) error {
	runtime, err := f.client()
	if err != nil {
		return err
	}
	task, err := runtime.Pause(ctx, api.PauseRequest{Task: f.Task, Paused: paused})
	if err != nil {
		return err
	}
	if f.JSON {
		return con.printJSON(api.PauseRequest{Task: task.Name, Paused: paused})
	}
	kind := "Task"
	if task.Pattern == "" {
		kind = "View"
	}
	con.printf("%s %s %s\n", kind, task.Name, outcome)
	return nil
}
