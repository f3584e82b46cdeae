package cli

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

type runsCommand struct {
	pageFlags
	Name    string `arg:"" optional:"" help:"Only those of the pattern, asset sync, task or view with this name."`
	Kind    string `help:"Only those of a pattern, asset_sync, task or view."`
	Outcome string `help:"Only those that are running, succeeded, failed, stopped or interrupted."`
}

func (c runsCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	return printList(con, c.pageFlags, table.Runs, "No runs.", func(page api.Page) (api.List[api.Run], error) {
		return runtime.Runs(ctx, api.RunFilter{Name: c.Name, Kind: api.Kind(c.Kind), Outcome: c.Outcome, Page: page})
	})
}
