package control_test

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSyncRestartsTheTaskOnlyForNewPairs(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	plant.AwaitTask(t, r.Client, api.TaskFollowing)
	// A sync returns once the runs that it outdates have ended.
	stopsAfterSync := func() int {
		_, err := r.Sync(t.Context(), api.SyncRequest{Pattern: plant.Pattern().Name, Digest: r.Plan(plant.Pattern()).Changes.Digest})
		plant.Must(t, err)
		runs, err := r.Runs(t.Context(), api.RunFilter{Kind: api.KindTask, Outcome: api.RunStopped})
		plant.Must(t, err)
		return len(runs.Items)
	}
	plant.Equal(t, "stops after a sync with nothing to do", stopsAfterSync(), 0)

	p.AddTags("B")
	p.Record("B", time.Hour, 1, 2, 3)
	plant.Equal(t, "stops after a sync that pairs a tag", stopsAfterSync(), 1)
	r.AwaitCopied(3)
}
