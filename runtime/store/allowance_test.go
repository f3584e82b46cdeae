package store

import (
	"strconv"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// tick returns once the clock has moved on, which on Windows takes a while.
func tick() {
	for then := series.Now(); series.Now() == then; {
		time.Sleep(time.Millisecond)
	}
}

func TestACallersOldestPinsMakeRoom(t *testing.T) {
	onBoth(t, func(f fixture) {
		large := ChangeSet{Batches: []plan.Batch{make(plan.Batch, 10_000)}}
		for _, tt := range []struct {
			name      string
			allowance allowance
			// Each letter is the digest of one plan.
			plans, kept string
			sets        int
		}{
			{"too many", allowance{2, 1 << 30}, "abcd", "cd", 2},
			{"too large together", allowance{9, 35_000}, "abcd", "bcd", 3},
			{"a shared set counts once", allowance{9, 25_000}, "aaab", "aaab", 2},
			{"a set stays while a pin needs it", allowance{2, 1 << 30}, "aba", "ba", 2},
			{"the newest stays whatever its size", allowance{9, 1}, "ab", "b", 1},
		} {
			f.ok(exec(f.ctx, f.writer, `DELETE FROM change_sets`))
			f.allowance = tt.allowance
			f.ok(f.Pin(f.ctx, "another", "theirs", time.Hour, previewOf("theirs"), large))
			for i, digest := range tt.plans {
				tick()
				f.ok(f.Pin(f.ctx, "me", strconv.Itoa(i), time.Hour, previewOf(string(digest)), large))
			}
			kept := ""
			for i := range tt.plans {
				preview, _ := f.Pinned(f.ctx, strconv.Itoa(i))
				kept += preview.Changes.Digest
			}
			f.equal(tt.name, kept, tt.kept)
			f.equal(tt.name+": sets, with the other caller's", f.rows("changes"), tt.sets+1)
			f.ok(errOf(f.Pinned(f.ctx, "theirs")))
		}
	})
}

func TestACallersOldestHoldsMakeRoom(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.allowance.plans = 2
		f.ok(f.Pin(f.ctx, "me", "key", time.Hour, previewOf("d"), setOf(1)))
		for i, caller := range []string{"another", "me", "me", "me"} {
			tick()
			f.ok(f.SetHold(f.ctx, caller, api.Hold{Digest: "d", Nonce: strconv.Itoa(i), On: true}))
		}
		for i, want := range []bool{true, false, true, true} {
			f.equal("hold "+strconv.Itoa(i), must(f.Held(f.ctx, "d", strconv.Itoa(i))), want)
		}
	})
}
