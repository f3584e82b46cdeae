package store

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestExpire(t *testing.T) {
	type rows struct{ Pins, Sets, Changes, Resources, Units, Pairs, Streams, Progress, Losses int }
	onBoth(t, func(f fixture) {
		c := Checkpoint{Losses: []Loss{{Reason: "cut", Events: 1}}}
		live, destroyed := f.create("live", pair("fed", "d1"), pair("orphan", "d2")), f.create("destroyed", pair("left", "d3"))
		f.record(live, map[string]Checkpoint{"fed": c, "orphan": c})
		f.record(destroyed, map[string]Checkpoint{"left": c})
		f.ok(f.SavePairs(f.ctx, live, scope, []plan.Pair{orphaned(pair("orphan", "d2"))}))
		f.ok(f.patterns.Delete(f.ctx, "destroyed"))
		f.ok(f.Pin(f.ctx, "me", "short", time.Minute, previewOf("short"), setOf(1)))
		f.ok(f.Pin(f.ctx, "me", "long", 24*time.Hour, previewOf("long"), setOf(1)))

		for _, tt := range []struct {
			name  string
			after time.Duration
			want  rows
		}{
			{"nothing goes early", 0, rows{2, 2, 2, 2, 2, 3, 3, 3, 3}},
			{"a young set may be about to get its pin", 2 * time.Minute, rows{1, 2, 2, 2, 2, 3, 3, 3, 3}},
			{"an old set stays only with a pin", 2 * time.Hour, rows{1, 1, 1, 2, 2, 3, 3, 3, 3}},
			{"pairs outlast pins", defaultRetention - time.Hour, rows{0, 0, 0, 2, 2, 3, 3, 3, 3}},
			{"only what is fed outlasts the retention", defaultRetention + time.Hour, rows{0, 0, 0, 1, 1, 1, 1, 1, 1}},
		} {
			f.ok(f.Expire(f.ctx, series.Now().Add(tt.after), api.Retention{}))
			f.equal(tt.name, rows{
				f.rows("pins"), f.rows("change_sets"), f.rows("changes"), f.rows("resources"), f.rows("units"),
				f.rows("pairs"), f.rows("streams"), f.rows("progress"), f.rows("losses"),
			}, tt.want)
		}
	})
}
