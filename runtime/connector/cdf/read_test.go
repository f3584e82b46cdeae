package cdf

import (
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestPack(t *testing.T) {
	for _, test := range []struct {
		name          string
		weights, want []int
	}{
		{"a hundred series fill a request", slices.Repeat([]int{1}, 201), []int{100, 100, 1}},
		{"so do 100,000 datapoints", slices.Repeat([]int{25_000}, 5), []int{4, 1}},
		{"small queries fill the room that large ones leave", []int{30_000, 30_000, 30_000, 70_000, 70_000, 70_000}, []int{2, 2, 2}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var queries []datapointsQuery
			for _, weight := range test.weights {
				queries = append(queries, datapointsQuery{weight: weight})
			}
			var got []int
			for _, request := range pack(queries) {
				got = append(got, len(request))
			}
			equal(t, got, test.want)
		})
	}
}

func TestIncompleteAnswersToARead(t *testing.T) {
	first, second := oneValue(connector.Target{ID: "1"}), oneValue(connector.Target{ID: "2"})
	// An insertion has the layout of a reply.
	answer := func(item connector.Item) string { return string(appendInsertion(nil, []connector.Item{item})) }
	cursorOnly := protowire.AppendString(protowire.AppendTag(appendVarint(nil, fieldItemID, 2), fieldItemCursor, protowire.BytesType), "next")
	starved := string(protowire.AppendBytes(protowire.AppendTag(nil, fieldEntry, protowire.BytesType), cursorOnly))
	for _, test := range []struct {
		name    string
		replies []string
		want    error
	}{
		{"a series that is left out is not taken for gone", []string{answer(first)}, errMalformed},
		{"one that found no room is asked for again", []string{answer(first) + starved, answer(second)}, nil},
		{"but not for ever", []string{answer(first) + starved, starved}, errMalformed},
	} {
		t.Run(test.name, func(t *testing.T) {
			var calls atomic.Int32
			d := openOn(t, diverting(simulate(t, sim.Config{}), "/data/list", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				reply(200, test.replies[calls.Add(1)-1])(w, r)
			})))
			window := series.Range{To: afterLatest}
			queries := []connector.Query{{Target: first.Target, Window: window, Limit: 5}, {Target: second.Target, Window: window, Limit: 5}}
			pages, err := d.Read(t.Context(), queries, new(series.Column))
			if !errors.Is(err, test.want) {
				t.Fatalf("error %v, want %v", err, test.want)
			}
			for _, page := range pages {
				equal(t, page.Events.Values(), first.Events.Values())
			}
		})
	}
}
