package views

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Runtimes have stored what these tests hold. A change that fails one needs a migration, and not another expectation.

func TestAStoredBlockIsRead(t *testing.T) {
	want := []series.Value{
		{Time: 10, Number: 1.5, Quality: series.Questionable},
		{Time: 20, Kind: series.Text, Text: "a", Quality: series.Substituted},
		{Time: 20, Kind: series.State, Number: 2, Text: "On", Quality: provisional},
		{Time: 35, Kind: series.SystemState, Text: "Bad", Quality: series.Bad},
		{Time: 36, Kind: series.Empty, Quality: series.Bad},
	}
	body, err := hex.DecodeString("013be80010000000000000f83f14a10000000000000000016113c20000000000000040024f6e1e8b0000000000000000034261641b0c0000000000000000")
	must(t, err)
	var got series.Column
	must(t, unpack(&got, store.Block{First: 10, Body: body}))
	if !slices.Equal(got.Values(), want) {
		t.Errorf("got %v, want %v", got.Values(), want)
	}
}

func TestAStoredMatchLosesNothing(t *testing.T) {
	stored, err := os.ReadFile("testdata/match.json")
	must(t, err)
	var m storedMatch
	must(t, json.Unmarshal(stored, &m))
	saved, err := json.Marshal(m)
	must(t, err)
	var want, got any
	must(t, json.Unmarshal(stored, &want))
	must(t, json.Unmarshal(saved, &got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("match (-stored +saved again):\n%s", diff)
	}
}

// Another target would have all history published again, another layout every row rewritten, and another id a repeat taken for news.
func TestStoredIdentitiesStay(t *testing.T) {
	spec := api.View{Form: api.RecordedView, Topic: new("t"), Filters: []api.RowFilter{{Column: "value", Operator: ">", Value: "1"}}}
	layout, err := NewLayout(spec, nil)
	must(t, err)
	r := (&View{Spec: spec, Layout: layout, Outlet: new(modelView)}).newRun(Shift{})
	r.identify()
	s := newSheet(layout, new(match), 1)
	s.addEvent(series.Value{Number: 2})
	var c composer
	c.start(topic{viewID: 1}, s)
	c.addRow(s, 0, 0)
	got := strings.Join([]string{r.target, r.layout, string(c.messages[0].ID)}, " ")
	if want := "ba1e6a1b666356b9c957a2c9948908fe a38e126f9c25005ed78e676360efe21b 58a4a68ed75d9541d24b8aa5fffa30cf"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
