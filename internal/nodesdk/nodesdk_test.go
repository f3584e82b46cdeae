package nodesdk_test

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/internal/nodesdk"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
)

const (
	uncertain = 0x40000000
	bad       = 0x80000000
)

var start = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func simulators(t *testing.T, config pi.Config) (*pi.Server, *cdf.Server) {
	source, err := pi.New(config)
	check(t, err)
	destination, err := cdf.New(cdf.Config{})
	check(t, err)
	return source, destination
}

func backfill(t *testing.T, piURL, cdfURL string, span time.Duration) (values int64) {
	t.Helper()
	output := nodesdk.Run(t, "backfill.mjs", "--pi", piURL+"/piwebapi", "--archive", "PISRV01", "--mask", "SIM.*",
		"--cdf", cdfURL, "--project", "demo", "--start", start.Format(time.RFC3339), "--end", start.Add(span).Format(time.RFC3339))
	var summary struct{ Values int64 }
	check(t, json.Unmarshal(output, &summary))
	return summary.Values
}

func TestCogniteClientWorksWithTheSimulator(t *testing.T) {
	t.Setenv("CDF_CLIENT_SECRET", "p&ss")
	server, err := cdf.New(cdf.Config{ClientSecret: "p&ss"})
	check(t, err)
	nodesdk.Run(t, "tour.mjs", serve(t, spectest.CDFIfPresent(t, server)), "demo")
	if stats := server.Stats(); stats.DatapointsWritten != 4 || stats.Series != 0 || stats.Unauthorized != 0 {
		t.Errorf("stats = %+v, want 4 datapoints written, no series left and no 401", stats)
	}
}

func TestBackfillKeepsValuesAndQuality(t *testing.T) {
	source, destination := simulators(t, pi.Config{})
	at := func(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }
	check(t, source.AddPoint(pi.Point{Name: "SIM.Level", PointType: "Float64", Descriptor: "Drum", EngineeringUnits: "m"}))
	check(t, source.AddPoint(pi.Point{Name: "SIM.Note", PointType: "String", Step: true}))
	check(t, source.AddPoint(pi.Point{Name: "Other", PointType: "Float64"}))
	check(t, source.Insert("SIM.Level",
		pi.Event{Time: at(-1), Value: 9.0},
		pi.Event{Time: at(0), Value: 0.5}, pi.Event{Time: at(0), Value: 1.5},
		pi.Event{Time: at(1), Value: 2.0, Questionable: true},
		pi.Event{Time: at(2), Value: math.NaN()},
		pi.Event{Time: at(8), Value: pi.SystemState("Shutdown")},
		pi.Event{Time: at(9), Value: 9.0},
	))
	check(t, source.Insert("SIM.Note", pi.Event{Time: at(4), Value: "NaN"}))
	piURL, cdfURL := serve(t, spectest.PIIfPresent(t, source)), serve(t, spectest.CDFIfPresent(t, destination))

	for range 2 { // the second run finds its series
		if values := backfill(t, piURL, cdfURL, 8*time.Second); values != 5 {
			t.Errorf("backfill counted %d values, want 5", values)
		}
	}
	want := []nodesdk.Series{
		{ExternalID: "pi:SIM.Level", Name: "SIM.Level", Description: "Drum", Unit: "m", Datapoints: []nodesdk.Datapoint{
			{Timestamp: at(0).UnixMilli(), Value: 1.5},
			{Timestamp: at(1).UnixMilli(), Value: 2.0, Status: uncertain},
			{Timestamp: at(2).UnixMilli(), Status: bad},
			{Timestamp: at(8).UnixMilli(), Status: bad},
		}},
		{ExternalID: "pi:SIM.Note", Name: "SIM.Note", IsString: true, IsStep: true, Datapoints: []nodesdk.Datapoint{
			{Timestamp: at(4).UnixMilli(), Value: "NaN"},
		}},
	}
	if diff := cmp.Diff(want, nodesdk.ReadBack(t, cdfURL, "demo")); diff != "" {
		t.Errorf("read back (-want +got):\n%s", diff)
	}
}

func TestBackfillPagesWithoutLossOrRepeats(t *testing.T) {
	const tags, seconds = 16, 60_000 // two tags share a request, so each takes two pages
	source, destination := simulators(t, pi.Config{Generate: tags})
	values := backfill(t, serve(t, source), serve(t, destination), seconds*time.Second)
	const want = tags * (seconds + 1)
	if stats := destination.Stats(); values != want || stats.DatapointsWritten != want || stats.DatapointsStored != want {
		t.Errorf("backfill counted %d values, and CDF has %+v; want %d throughout", values, stats, want)
	}
}

func TestReadBackFollowsCursors(t *testing.T) {
	const seconds = 100_000 // one value more than a page holds
	source, destination := simulators(t, pi.Config{Generate: 1})
	cdfURL := serve(t, destination)
	backfill(t, serve(t, source), cdfURL, seconds*time.Second)

	all := nodesdk.ReadBack(t, cdfURL, "demo")
	if len(all) != 1 || len(all[0].Datapoints) != seconds+1 {
		t.Fatalf("read back %d series, want one with %d datapoints", len(all), seconds+1)
	}
	for i, point := range all[0].Datapoints {
		if want := start.UnixMilli() + int64(i)*1000; point.Timestamp != want || point.Value == nil {
			t.Fatalf("datapoint %d = %+v, want a value at %d", i, point, want)
		}
	}
}
