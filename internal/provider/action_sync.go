package provider

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/action"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

// rowsShown is how many changes the plan of a sync lists.
const rowsShown = 100

// syncArguments has a digest because nothing that an action learns at plan time reaches its apply. A data source's result does.
type syncArguments struct {
	ownerArguments
	Digest string `json:"digest" doc:"The digest of a tagsync_preview data source that names the same pattern or asset sync. It must be known at plan time. The action makes exactly those changes."`
}

func newSyncAction(s *session) action.Action {
	return &operation[syncArguments]{
		session: s, name: "sync", plan: planSync, invoke: invokeSync,
		description: "Makes the changes that a preview of a pattern or an asset sync showed at plan time, within its policies and guards. A tag or object that appears after the plan waits for the next.",
		validate:    syncArguments.check,
		unknown: "so the plan cannot show what would be written. Terraform reads a data source only at apply if it refers to a resource that is changing; " +
			"a changing resource syncs by itself, so apply that first",
		cutShort: restAdvice,
	}
}

func planSync(ctx context.Context, r reading[syncArguments]) error {
	a := r.arguments
	if a.Digest == "" {
		return api.Errorf(api.Invalid, api.Path{"digest"}, "there is no digest; take it from a tagsync_preview that has %s = %q", a.kind(), a.name())
	}
	page, err := r.runtime.Changes(ctx, api.ChangeFilter{Digest: a.Digest})
	switch {
	case err != nil:
		return err
	case page.Kind != a.kind() || !strings.EqualFold(page.Pattern, a.name()):
		return api.Errorf(api.Invalid, api.Path{"digest"}, "the digest is of the %s %q; take it from a tagsync_preview that has %s = %q", page.Kind.InWords(), page.Pattern, a.kind(), a.name())
	case page.Refusal != nil:
		return page.Refusal.Err()
	}
	lines := []string{page.Summary}
	for _, row := range page.Rows[:min(len(page.Rows), rowsShown)] {
		lines = append(lines, "  "+row.String())
	}
	if len(page.Rows) > rowsShown || page.Next != 0 {
		lines = append(lines, "To see all: "+api.ListCommand(a.Digest))
	}
	// Terraform shows an action's arguments and diagnostics, and nothing else.
	r.warn("What the sync of "+a.title()+" will do", api.Problems{{Message: strings.Join(lines, "\n")}})
	return nil
}

func invokeSync(ctx context.Context, r reading[syncArguments], out *progress) error {
	a := r.arguments
	out.say("Syncing the " + a.title())
	counts, warnings, err := runSync(ctx, r, out)
	if err != nil {
		return api.ReferredTo(api.NotFound, api.Path{string(a.kind())}, err)
	}
	out.say("Done. " + counts.SentenceOf(a.kind().Noun()))
	r.warn("Synced "+a.title(), warnings)
	return nil
}

func runSync(ctx context.Context, r reading[syncArguments], out *progress) (api.Counts, api.Problems, error) {
	request := api.SyncRequest{Pattern: r.arguments.name(), Digest: r.arguments.Digest}
	if r.arguments.AssetSync != nil {
		record, err := r.runtime.SyncAssets(ctx, request)
		return record.Status.Counts, record.Warnings, err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		// Progress is a courtesy: the sync itself reports any failure.
		_ = client.Poll(watching, func() (bool, error) {
			now, err := r.runtime.ApplyProgress(watching, request.Pattern)
			if err == nil {
				out.update(fmt.Sprintf("Syncing: %.0f%%", 100*now.Done))
			}
			return false, err
		})
	})
	record, err := r.runtime.Sync(ctx, request)
	stop()
	watcher.Wait()
	return record.Status.Counts, record.Warnings, err
}
