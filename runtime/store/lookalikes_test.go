package store

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestLookalikesAreKnownByTagAndTime(t *testing.T) {
	onBoth(t, func(f fixture) {
		early, late := series.Stamp{Tag: "a", Time: 1}, series.Stamp{Tag: "b", Time: 1<<60 + 1}
		f.ok(f.NoteWritten(f.ctx, []series.Stamp{early}))
		f.ok(f.NoteWritten(f.ctx, []series.Stamp{early, late}))
		asked := []series.Stamp{early, late, {Tag: "a", Time: late.Time}, {Tag: "c", Time: 1}}
		f.equal("written", must(f.Written(f.ctx, asked)), map[series.Stamp]bool{early: true, late: true})
	})
}
