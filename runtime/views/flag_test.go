package views

import (
	"context"
	"slices"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// archiveSource has one tag.
type archiveSource struct {
	modelSource
	events      series.Column
	compressing bool
}

func (s archiveSource) Read(context.Context, []connector.Point, series.Range, int, *series.Column) ([]connector.Page, error) {
	return []connector.Page{{Events: s.events}}, nil
}

func (s archiveSource) Traits(_ context.Context, _ series.Archive, ids []series.TagID, learn func(map[series.TagID]connector.Traits)) error {
	learn(map[series.TagID]connector.Traits{ids[0]: {Compressing: s.compressing}})
	return nil
}

// A delete of an event that is flagged is taken for compression, and not followed.
func TestOnlyWhatCompressionMayDiscardIsFlagged(t *testing.T) {
	db, err := store.Open(t.Context(), store.SQLite, t.TempDir()+"/store.db")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	events := series.ColumnOf(series.Value{Time: 1}, series.Value{Time: 2}, series.Value{Time: 3})
	for _, c := range []struct {
		name              string
		compressing, read bool
		want              []series.Quality
	}{
		{"snapshots from a feed", true, false, []series.Quality{provisional, provisional, provisional}},
		{"the newest of a read that is not written yet", true, true, []series.Quality{0, 0, provisional}},
		{"none with compression off", false, false, []series.Quality{0, 0, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &snapshots{Source: archiveSource{events: events, compressing: c.compressing}, replica: &replica{store: db}, ends: map[series.TagID]*ends{"a": {}}}
			must(t, s.Traits(t.Context(), series.Archive{}, []series.TagID{"a"}, func(map[series.TagID]connector.Traits) {}))
			if c.read {
				_, err := s.Read(t.Context(), []connector.Point{{ID: "a"}}, always, 10, nil)
				must(t, err)
			}
			var got []series.Quality
			flagged := s.flag("a", events)
			for _, v := range flagged.Values() {
				got = append(got, v.Quality)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("flags = %v, want %v", got, c.want)
			}
		})
	}
}
