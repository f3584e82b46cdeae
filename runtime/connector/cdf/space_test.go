package cdf

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// send makes a request as another client would.
func send(t *testing.T, d *Destination, path, body string) (reply json.RawMessage) {
	t.Helper()
	must(t, d.call(t.Context(), d.post(path, jsonType, []byte(body)), &reply))
	return reply
}

func openSpace(t *testing.T, h http.Handler) *Destination {
	t.Helper()
	settings := settingsFor(serve(t, h))
	settings.Space = new("plant")
	d := open(t, settings)
	send(t, d, "/models/spaces", `{"items":[{"space":"plant"}]}`)
	return d
}

func deleteNode(t *testing.T, d *Destination, id string) {
	t.Helper()
	must(t, d.call(t.Context(), d.postJSON("/models/instances/delete", items[nodeName]{Items: []nodeName{{"node", byID(id).InstanceID}}}), new(any)))
}

const (
	extractorNode = `"instanceType":"node","space":"plant","externalId":"pi:T1"`
	extractorView = `"source":{"type":"view","space":"cdf_extraction_extensions","externalId":"CogniteExtractorTimeSeries","version":"v1"}`
)

func writeAsExtractor(t *testing.T, d *Destination, properties string) {
	t.Helper()
	send(t, d, "/models/instances", `{"items":[{`+extractorNode+`,"sources":[{`+extractorView+`,"properties":{"type":"numeric",`+properties+`}}]}]}`)
}

func TestExtractorsNodeIsAdoptedAndKeepsWhatOthersWrote(t *testing.T) {
	t.Parallel()
	for _, quirks := range [][]string{nil, nodeQuirks} {
		cluster := simulate(t, sim.Config{Quirks: quirks})
		var d *Destination
		var armed atomic.Bool
		d = openSpace(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Someone adds a tag between our read of the node and our write.
			if strings.HasSuffix(r.URL.Path, "/instances") && armed.Swap(false) {
				writeAsExtractor(t, d, `"tags":["boiler","late"]`)
			}
			cluster.ServeHTTP(w, r)
		}))
		writeAsExtractor(t, d, `"name":"old","sourceId":"7","tags":["boiler"],"extractedData":{"pointid":"7"},"source":{"space":"plant","externalId":"PISRV01"}`)
		object := plan.Object{Key: "pi:T1", SourceID: "archive/7", Type: api.CDFNumeric, Properties: map[string]string{"name": "T1"}}
		changes, _ := planFor(t, d, object, "name")
		equal(t, []plan.Action{changes[0].Action}, []plan.Action{plan.Adopt})
		armed.Store(true)
		carryOut(t, d, changes)

		var got struct{ Items []struct{ Properties any } }
		must(t, json.Unmarshal(send(t, d, "/models/instances/byids", `{"items":[{`+extractorNode+`}],"sources":[{`+extractorView+`}]}`), &got))
		equal(t, fmt.Sprint(got.Items[0].Properties), "map[cdf_extraction_extensions:map[CogniteExtractorTimeSeries/v1:map[extractedData:map[pointid:7] "+
			"isStep:false name:T1 source:map[externalId:PISRV01 space:plant] sourceId:7 tags:[boiler late tagsync_source:archive/7] type:numeric]]]")
	}
}

func TestNodeOfAnotherKindIsAConflict(t *testing.T) {
	t.Parallel()
	for _, quirks := range [][]string{nil, nodeQuirks} {
		d := openSpace(t, simulate(t, sim.Config{Quirks: quirks}))
		send(t, d, "/models/instances", `{"items":[{`+extractorNode+`}]}`)
		changes, verdict := planFor(t, d, plan.Object{Key: "pi:T1", Type: api.CDFNumeric})
		if len(changes) > 0 || !strings.Contains(verdict.Fault, "not a time series") {
			t.Errorf("with %q the changes are %+v and the verdict %+v", quirks, changes, verdict)
		}
	}
}

func TestNodeIsMadeAgainOnlyOnceItsSeriesHasGone(t *testing.T) {
	t.Parallel()
	d := openSpace(t, simulate(t, sim.Config{Quirks: []string{"deleted-series-lingers"}, Lag: 300 * time.Millisecond}))
	old := newSeries(t, d, "a@1:b")
	deleteNode(t, d, old.ID)
	again := newSeries(t, d, "a@1:b")
	_, err := d.Write(t.Context(), []connector.Item{oneValue(again)})
	must(t, err)
	time.Sleep(300 * time.Millisecond)
	pages, err := d.Latest(t.Context(), []connector.Target{again}, series.MaxTime, 1, new(series.Column))
	must(t, err)
	equal(t, pages[0].Events.Len(), 1)
	// The old pair ends, so that the history is sent again.
	found, err := d.ByID(t.Context(), []string{old.ID, again.ID}, nil)
	must(t, err)
	equal(t, []string{found[old.ID].Key, found[again.ID].Key}, []string{"", "a@1:b"})
}

func TestTagThatCannotBeMadeYetOrAtAllFailsAlone(t *testing.T) {
	t.Parallel()
	d := openSpace(t, simulate(t, sim.Config{Quirks: []string{"deleted-series-lingers"}, Lag: time.Hour}))
	d.space.patience = 0
	deleteNode(t, d, newSeries(t, d, "a").ID)
	var objects []plan.Object
	for _, key := range []string{"a", strings.Repeat("é", 128), "b"} {
		objects = append(objects, plan.Object{Key: key, Type: api.CDFNumeric})
	}
	outcomes, err := d.Create(t.Context(), objects)
	must(t, err)
	if !errors.Is(outcomes[0].Err, errLingering) || !strings.Contains(fmt.Sprint(outcomes[1].Err), "256 bytes") || outcomes[2].Err != nil {
		t.Errorf("the outcomes are %v", outcomes)
	}
}

func TestCallersTogetherLeaveRoomForOthersWritesOfNodes(t *testing.T) {
	t.Parallel()
	cluster := simulate(t, sim.Config{})
	var under atomic.Int32
	d := openSpace(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/instances") {
			if n := under.Add(1); n > 2 {
				t.Errorf("%d writes of nodes are under way", n)
			}
			time.Sleep(30 * time.Millisecond)
			under.Add(-1)
		}
		cluster.ServeHTTP(w, r)
	}))
	var group errgroup.Group
	for i := range 5 {
		group.Go(func() error {
			_, err := d.Create(t.Context(), []plan.Object{{Key: fmt.Sprint(i), Type: api.CDFNumeric}})
			return err
		})
	}
	must(t, group.Wait())
	equal(t, cluster.Stats().Series, 5)
}

func TestFailedLookUpOfNodesIsNotAbsence(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.Handler{
		"no items": reply(200, `{}`), "no ids": reply(200, `{"items":[{}]}`), "a refusal": reply(400, `{"error":{"message":"View not found"}}`),
	} {
		d := openSpace(t, diverting(simulate(t, sim.Config{}), "/instances/byids", answer))
		if found, err := d.Match(t.Context(), "externalId", []string{"a", "b"}, nil); err == nil {
			t.Errorf("%s: Match = %v, want an error", name, found)
		}
	}
}

func TestConnectChecksTheSpace(t *testing.T) {
	t.Parallel()
	for _, quirks := range [][]string{nil, nodeQuirks} {
		settings := settingsFor(serve(t, simulate(t, sim.Config{Quirks: quirks})))
		classicScope := open(t, settings).Scope()
		settings.Space = new("plant")
		d := open(t, settings)
		blames(t, d.Connect(t.Context()), "space", "no space")
		equal(t, d.Scope(), classicScope+" plant")
	}
	d := openSpace(t, diverting(simulate(t, sim.Config{}), "/instances", reply(403, "")))
	blames(t, d.Connect(t.Context()), "oauth.client_id", "dataModelInstancesAcl")
}
