package store

import (
	"errors"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

type someMatch struct{ ID string }

func (m someMatch) Key() string { return m.ID }

func TestAViewsBlocksEditsAndMatches(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("a", pair("s", "d"))
		id, lease := f.streams(owner)[0].ID, f.lease(owner)
		blocks := []Block{{id, 1e18, 2e18, 9, []byte{0}}, {id, 3e18, 3e18, 1, []byte{0xff}}, {id, 4e18, 4e18, 1, []byte{2}}}
		f.ok(f.ReplaceBlocks(f.ctx, lease, nil, blocks, []Edit{{StreamID: id, Range: series.Range{From: 1, To: 2}}, {StreamID: id, Held: 2}}))
		within := func(from, to series.Time, before int) []Block {
			return must(f.Blocks(f.ctx, BlockQuery{id, series.Range{From: from, To: to}, before, 9}))
		}
		f.equal("blocks that overlap", within(2e18, 4e18, 0), blocks[:2])
		f.equal("without the one before", within(2e18+1, 4e18, 9), blocks[1:2])
		f.equal("with the one before", within(2e18+1, 4e18, 10), blocks[:2])
		f.equal("newest", must(f.NewestEvents(f.ctx, feedOf(owner))), map[int64]series.Time{id: 4e18})
		f.ok(f.DropBlocks(f.ctx, feedOf(owner), series.MaxTime))
		f.equal("after dropping", within(series.MinTime, series.MaxTime, 0), blocks[2:])

		edits := must(f.Edits(f.ctx, owner, 0, 9))
		f.ok(SaveView(f.ctx, f.Store, lease, []someMatch{{"m"}}, ViewReport{Applied: "x"}, edits[0].ID))
		f.equal("edits left", must(f.Edits(f.ctx, owner, 0, 9)), []Edit{{ID: edits[1].ID, StreamID: id, Held: 2}})
		f.equal("matches", must(ViewMatches[someMatch](f.ctx, f.Store, owner)), []someMatch{{"m"}})
		f.equal("report", must(f.ViewReport(f.ctx, owner)).Applied, "x")

		f.lease(owner)
		f.equal("a run that is superseded writes nothing", errors.Is(f.ReplaceBlocks(f.ctx, lease, blocks, nil, nil), ErrSuperseded), true)
	})
}
