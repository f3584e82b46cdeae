package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type runsCommand struct {
	pageFlags
	Name    string `arg:"" optional:"" help:"Only those of the pattern, asset sync or task with this name."`
	Kind    string `help:"Only those of a pattern, asset_sync or task."`
	Outcome string `help:"Only those that are running, succeeded, failed, stopped or interrupted."`
}

var runColumns = []column[api.Run]{
	{"STARTED", func(r api.Run) any { return r.StartedAt }},
	{"ENDED", func(r api.Run) any { return r.EndedAt }},
	{"KIND", func(r api.Run) any { return r.Kind }},
	{"NAME", func(r api.Run) any { return r.Name }},
	{"CALLER", func(r api.Run) any { return r.Caller }},
	{"TRIGGER", func(r api.Run) any { return r.Trigger }},
	{"OUTCOME", func(r api.Run) any { return r.Outcome }},
	{"DID", func(r api.Run) any { return describeRun(r) }},
}

func describeRun(r api.Run) string {
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(r.Changes)) {
		parts = append(parts, action+" "+display(r.Changes[action]))
	}
	if c := r.Counts; c != nil {
		parts = append(parts, fmt.Sprintf("then %s of %s found", display(c.Found), count(c.Total, r.Kind.Noun())))
	}
	values := func(n int64, verb string) {
		if n != 0 {
			parts = append(parts, verb+" "+count(n, "value"))
		}
	}
	values(r.Values.Copied, "copied")
	values(r.Values.Repaired, "repaired")
	values(r.Values.Deleted, "deleted")
	values(r.Values.Rejected, "rejected")
	if r.Attempts > 1 {
		parts = append(parts, count(r.Attempts, "attempt"))
	}
	if r.Error != "" {
		parts = append(parts, r.Error)
	}
	return strings.Join(append(parts, r.Notes...), "; ")
}

func (c runsCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	return printList(con, c.pageFlags, runColumns, "No runs.", func(page api.Page) (api.List[api.Run], error) {
		return runtime.Runs(ctx, api.RunFilter{Name: c.Name, Kind: api.Kind(c.Kind), Outcome: c.Outcome, Page: page})
	})
}
