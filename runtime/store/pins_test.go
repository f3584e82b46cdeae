package store

import (
	"strconv"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func previewOf(digest string) api.Preview {
	return api.Preview{Counts: api.Counts{Total: 1}, Changes: api.Changes{Digest: digest, Create: map[string]string{"a": "pi:a"}}}
}

func setOf(n int) ChangeSet {
	set := ChangeSet{Subject: "settings", Counts: api.Counts{Total: n}}
	for i := range n {
		set.Batches = append(set.Batches, plan.Pack([]plan.Change{{
			Action: plan.Update, Object: plan.Object{Kind: plan.Tag, SourceID: strconv.Itoa(n - i)},
			SetMark: true, Edits: map[string]plan.Edit{"unit": {Old: "m"}},
		}}))
	}
	return set
}

func TestPinnedSetComesBackWholeAndInOrder(t *testing.T) {
	onBoth(t, func(f fixture) {
		for _, n := range []int{0, 3, 30} {
			digest := strconv.Itoa(n)
			f.ok(f.Pin(f.ctx, "me", "key", time.Hour, previewOf(digest), setOf(n)))
			f.equal("preview", must(f.Pinned(f.ctx, "key")), previewOf(digest))
			f.equal("set", must(f.ChangeSet(f.ctx, digest)), setOf(n))
		}
		f.equal("a set whose pin has moved on", errOf(f.ChangeSet(f.ctx, "3")), ErrNotFound)
	})
}

func TestInterruptedPinIsHiddenAndThenCompleted(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.ok(f.Pin(f.ctx, "me", "key", time.Hour, previewOf("d"), setOf(5)))
		must(f.writer.ExecContext(f.ctx, `DELETE FROM pins; DELETE FROM changes WHERE position > 2`))
		f.equal("incomplete set", errOf(f.ChangeSet(f.ctx, "d")), ErrNotFound)

		f.ok(f.Pin(f.ctx, "me", "key", time.Hour, previewOf("d"), setOf(5)))
		f.equal("completed set", must(f.ChangeSet(f.ctx, "d")), setOf(5))
	})
}

func TestDigestCannotNameASetOfAnotherSize(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.ok(f.Pin(f.ctx, "me", "first", time.Hour, previewOf("d"), setOf(3)))
		f.equal("a shorter set is refused", f.Pin(f.ctx, "me", "second", time.Hour, previewOf("d"), setOf(2)) != nil, true)
	})
}

func TestDroppedOrExpiredPinIsNotFound(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.ok(f.Pin(f.ctx, "me", "expired", -time.Second, previewOf("old"), setOf(0)))
		f.ok(f.Pin(f.ctx, "me", "first", time.Hour, previewOf("d"), setOf(2)))
		f.ok(f.Pin(f.ctx, "me", "second", time.Hour, previewOf("d"), setOf(2)))
		f.equal("changes stored", f.rows("changes"), 2)
		f.ok(f.DropChangeSet(f.ctx, "d"))
		for _, key := range []string{"expired", "first", "second", "unknown"} {
			f.equal(key, errOf(f.Pinned(f.ctx, key)), ErrNotFound)
		}
		f.equal("changes left", f.rows("changes"), 0)
	})
}
