package store

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestChangePagesRunThroughChangesAndThenFindings(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.ok(f.Pin(f.ctx, "me", "key", time.Hour, previewOf("d"), setOf(2)))
		missing := plan.PackFindings([]plan.Finding{{Name: "a", Status: plan.Missing}})
		f.ok(f.SaveFindings(f.ctx, "d", []plan.FindingBatch{missing, missing}))
		f.ok(f.SaveFindings(f.ctx, "d", []plan.FindingBatch{missing}))
		var actions []string
		for at, more := 0, true; more; more = at != 0 {
			page := must(f.ChangePage(f.ctx, "d", at))
			actions, at = append(actions, page.Rows[0].Action), page.Next
		}
		f.equal("actions", actions, []string{"update", "update", "missing"})
		f.equal("past the end", errOf(f.ChangePage(f.ctx, "d", 3)), ErrNotFound)
	})
}

func TestHoldBelongsToOnePlan(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.ok(f.Pin(f.ctx, "me", "key", time.Hour, previewOf("d"), setOf(1)))
		for _, hold := range []api.Hold{{Digest: "d", Nonce: "on", On: true}, {Digest: "d", Nonce: "on", On: true}, {Digest: "d", Nonce: "off", On: true}, {Digest: "d", Nonce: "off"}, {Digest: "gone", On: true}} {
			f.ok(f.SetHold(f.ctx, "me", hold))
		}
		f.equal("held", []bool{must(f.Held(f.ctx, "d", "on")), must(f.Held(f.ctx, "d", "off")), must(f.Held(f.ctx, "gone", ""))}, []bool{true, false, false})

		owner := f.create("a", pair("old", "old"))
		since := series.Now() + 1
		// A clock can be coarse.
		for series.Now() < since {
			time.Sleep(time.Millisecond)
		}
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair("new", "new")}))
		f.equal("paired since", must(f.PairedSince(f.ctx, feedOf(owner), since)), []string{"name of new"})
	})
}

func TestAttemptIsReplacedAndDropped(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("a")
		for _, batch := range setOf(2).Batches {
			attempt := Attempt{Pattern: api.Pattern{Name: "a"}, Scope: scope, Origin: api.Origin{Trigger: "apply"}, Batch: batch}
			f.ok(f.SaveAttempt(f.ctx, owner, attempt))
			f.equal("attempt", must(f.Attempt(f.ctx, owner)), attempt)
		}
		f.ok(f.DropAttempt(f.ctx, owner))
		f.equal("dropped", errOf(f.Attempt(f.ctx, owner)), ErrNotFound)
	})
}
