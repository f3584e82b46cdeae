package cdf

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var (
	noon     = time.Date(2020, 7, 17, 12, 14, 55, 523_000_000, time.UTC)
	noonMs   = noon.UnixMilli()
	ourWay   = api.IncidentEvents{Source: "pi", ExternalIDPrefix: new("plant:")}
	allTimes = series.Range{From: series.MinTime, To: series.MaxTime}
)

// eachCluster runs a test on the default cluster, checked against the specification, and then with each quirk.
func eachCluster(t *testing.T, test func(*testing.T, *Destination)) {
	t.Helper()
	t.Run("default", func(t *testing.T) { test(t, openOn(t, spectest.CDFIfPresent(t, simulate(t, sim.Config{})))) })
	for _, quirk := range sim.Quirks() {
		t.Run(quirk.Name, func(t *testing.T) {
			test(t, openOn(t, simulate(t, sim.Config{Quirks: []string{quirk.Name}, Lag: time.Nanosecond})))
		})
	}
}

// create makes objects as somebody else would, and returns the first one's id.
func create[T any](t *testing.T, d *Destination, path string, all ...T) int64 {
	t.Helper()
	made, err := list[reference](t.Context(), d, d.postJSON(path, items[T]{Items: all}))
	must(t, err)
	return made.Items[0].ID
}

func storedEvent(t *testing.T, d *Destination, name string) event {
	t.Helper()
	found, err := byExternalIDs[event](t.Context(), d, "/events/byids", name)
	must(t, err)
	equal(t, len(found), 1)
	found[0].ID = 0
	return found[0]
}

func newIncident(id int64) api.Incident {
	incident := api.Incident{ID: id, Task: "boilers", Type: api.DataLoss, Subtype: api.Overflow, Start: noon}
	incident.Reference = new(Destination).Reference(ourWay, incident.Task, incident)
	return incident
}

func theirEvent(name string, fromMs, toMs int64) event {
	return event{
		reference: reference{ExternalID: name}, Source: "pi", Type: "Reconnection", Subtype: "ExtractorRestart",
		StartTime: new(noonMs + fromMs), EndTime: new(noonMs + toMs),
	}
}

func TestAReferenceHasTheExtractorsFormAndIsUnique(t *testing.T) {
	first := newIncident(1)
	equal(t, first.Reference, "plant:DataLoss-2020-07-17 12:14:55.523(10120344707)")
	for _, other := range []string{newIncident(2).Reference, new(Destination).Reference(ourWay, "turbines", first)} {
		equal(t, other == first.Reference, false)
	}
}

func TestAnEventFollowsItsIncident(t *testing.T) {
	eachCluster(t, func(t *testing.T, d *Destination) {
		settings, incident := ourWay, newIncident(1)
		settings.DataSetExternalID, incident.Note = new("plant"), strings.Repeat("a", 501)
		want := event{
			reference: reference{ExternalID: incident.Reference}, Type: "DataLoss", Subtype: "DataPipeOverflow", Source: "pi", StartTime: &noonMs,
			Description: incident.Note[:500], DataSetID: create(t, d, "/datasets", reference{ExternalID: "plant"}),
		}
		for _, step := range []func(){
			func() {},
			func() { incident.End, want.EndTime = noon.Add(1500*time.Microsecond), new(noonMs+2) },
			func() {
				incident.RepairStartedAt, want.Metadata = noon.Add(time.Hour), map[string]string{repairStarted: "2020-07-17T13:14:55Z"}
			},
			func() {
				incident.RepairCompletedAt, want.Metadata[repairCompleted] = noon.Add(2*time.Hour), "2020-07-17T14:14:55Z"
			},
			func() {
				incident.End, incident.RepairCompletedAt, want.EndTime = time.Time{}, time.Time{}, nil
				delete(want.Metadata, repairCompleted)
			},
			func() {
				incident.Start, incident.End, want.EndTime = noon.Add(-time.Hour), noon.Add(-time.Minute), &noonMs
			},
		} {
			step()
			for range 2 {
				must(t, d.Publish(t.Context(), settings, []api.Incident{incident, incident}))
				equal(t, storedEvent(t, d, incident.Reference), want)
			}
		}
	})
}

func TestSomebodyElsesEventGetsOnlyTheMarks(t *testing.T) {
	eachCluster(t, func(t *testing.T, d *Destination) {
		want := theirEvent("plant:Reconnection-2020-07-17 12:14:55.523(1)", 0, 1000)
		want.Metadata = map[string]string{"host": "node-1"}
		create(t, d, "/events", want)
		incident := newIncident(1)
		incident.Reference, incident.End, incident.RepairStartedAt = want.ExternalID, noon.Add(time.Hour), noon
		must(t, d.Publish(t.Context(), ourWay, []api.Incident{incident}))
		want.Metadata[repairStarted] = "2020-07-17T12:14:55Z"
		equal(t, storedEvent(t, d, want.ExternalID), want)
	})
}

func TestAnEventMadeSinceTheLookUpIsUpdated(t *testing.T) {
	for _, quirks := range [][]string{nil, {"event-creates-partial"}, {"event-duplicate-gives-400"}, {"missing-lists-one"}} {
		cluster := simulate(t, sim.Config{Quirks: quirks})
		incidents := []api.Incident{newIncident(1), newIncident(2), newIncident(3)}
		must(t, openOn(t, cluster).Publish(t.Context(), ourWay, incidents[:2]))
		var lookUps atomic.Int32
		d := openOn(t, diverting(cluster, "/events/byids", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if lookUps.Add(1) == 1 {
				reply(200, `{"items":[]}`)(w, r)
			} else {
				cluster.ServeHTTP(w, r)
			}
		})))
		for i := range incidents {
			incidents[i].End = noon
		}
		must(t, d.Publish(t.Context(), ourWay, incidents))
		for _, incident := range incidents {
			equal(t, storedEvent(t, d, incident.Reference).EndTime, &noonMs)
		}
	}
}

func TestUnrepaired(t *testing.T) {
	eachCluster(t, func(t *testing.T, d *Destination) {
		changed := func(name string, change func(*event)) event {
			e := theirEvent(name, 2, 3)
			change(&e)
			return e
		}
		create(t, d, "/events",
			theirEvent("plant:ends inside", -5, 1), theirEvent("plant:starts inside", 9, 20),
			changed("plant:started", func(e *event) {
				e.Type, e.Subtype, e.Metadata = "DataLoss", "Other", map[string]string{repairStarted: "x"}
			}),
			theirEvent("plant:before", -5, -1), theirEvent("plant:after", 10, 20), theirEvent("another prefix", 2, 3),
			changed("plant:another source", func(e *event) { e.Source = "opc" }),
			changed("plant:another type", func(e *event) { e.Type = "Alarm" }),
			changed("plant:open", func(e *event) { e.EndTime = nil }),
			changed("plant:repaired", func(e *event) { e.Metadata = map[string]string{repairCompleted: "x"} }),
		)
		ms := func(n time.Duration) time.Time { return noon.Add(n * time.Millisecond) }
		got, err := d.Unrepaired(t.Context(), ourWay, series.Range{From: series.TimeOf(noon), To: series.TimeOf(ms(10))})
		must(t, err)
		equal(t, got, []api.Incident{
			{Reference: "plant:ends inside", Type: api.Reconnection, Subtype: api.Restart, Start: ms(-5), End: ms(1)},
			{Reference: "plant:started", Type: api.DataLoss, Subtype: api.Other, Start: ms(2), End: ms(3)},
			{Reference: "plant:starts inside", Type: api.Reconnection, Subtype: api.Restart, Start: ms(9), End: ms(20)},
		})
	})
}

func TestMoreIncidentsThanARequestHolds(t *testing.T) {
	d, incidents := openOn(t, simulate(t, sim.Config{})), make([]api.Incident, objectsPerRequest+1)
	for i := range incidents {
		incidents[i] = newIncident(int64(i))
		incidents[i].End = noon
	}
	must(t, d.Publish(t.Context(), ourWay, incidents))
	got, err := d.Unrepaired(t.Context(), ourWay, allTimes)
	must(t, err)
	equal(t, len(got), len(incidents))
}

func TestReport(t *testing.T) {
	eachCluster(t, func(t *testing.T, d *Destination) {
		dataSet := create(t, d, "/datasets", reference{ExternalID: "plant"})
		create(t, d, "/extpipes", map[string]any{"externalId": "pi", "name": "PI", "dataSetId": dataSet})
		must(t, d.Report(t.Context(), "pi", ""))
		must(t, d.Report(t.Context(), "pi", strings.Repeat("é", 2000)))
		var runs items[pipelineRun]
		must(t, d.call(t.Context(), d.postJSON("/extpipes/runs/list", map[string]any{"filter": reference{ExternalID: "pi"}}), &runs))
		equal(t, runs.Items, []pipelineRun{{Status: "failure", Message: strings.Repeat("é", 500)}, {Status: "seen"}})
	})
}

func TestJournalErrorsSayWhatToDo(t *testing.T) {
	cluster, ctx := simulate(t, sim.Config{}), t.Context()
	d, forbidden := openOn(t, cluster), openOn(t, diverting(cluster, "/projects/", reply(403, `{"error":{"message":"Forbidden"}}`)))
	incidents := []api.Incident{newIncident(1)}
	for want, err := range map[string]error{
		`no data set with the external id "nowhere"`:  d.Publish(ctx, api.IncidentEvents{DataSetExternalID: new("nowhere")}, incidents),
		`pipeline "nowhere": project "demo" has none`: d.Report(ctx, "nowhere", ""),
		"Give the client eventsAcl":                   forbidden.Publish(ctx, ourWay, incidents),
		"Give the client extractionrunsAcl":           forbidden.Report(ctx, "pi", ""),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
