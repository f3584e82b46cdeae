package e2e

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/nodesdk"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// mixed returns a site with a tag of each sort, and the time of their first values.
func mixed(t *testing.T) (*site, time.Time) {
	t.Parallel()
	s, start := newSite(t), time.Now().Add(-time.Hour).Truncate(time.Second)
	for point, values := range map[pi.Point][]any{
		{Name: "LEVEL", Descriptor: "Kessel Süd", EngineeringUnits: "°C"}: {1.5, pi.SystemState("Bad Input")},
		{Name: "MODE", PointType: "Digital", DigitalSetName: "Modes"}:     {"Manual", "Auto"},
		{Name: "NOTE", PointType: "String"}:                               {`say "when"`},
	} {
		plant.Must(t, s.PI.AddPoint(point))
		for i, value := range values {
			plant.Must(t, s.PI.Insert(point.Name, pi.Event{Time: start.Add(time.Duration(i) * time.Second), Value: value}))
		}
	}
	return s, start
}

func TestWholeRunKeepsToTheVendorsSpecifications(t *testing.T) {
	s, _ := mixed(t)
	s.Source.Intercept(spectest.PI(t, s.Source.Server).ServeHTTP)
	s.Destination.Intercept(spectest.CDF(t, s.Destination.Server).ServeHTTP)
	s.CreateSeries(plant.Series{ExternalID: "pi:LEVEL"})
	s.config.Pattern.Tags, s.config.Pattern.Queries[0].PointSource = []string{"NOTE"}, new("Lab")
	s.apply()
	plant.AwaitTask(t, s.Client(), api.TaskFollowing)
	s.Record("LEVEL", time.Minute, 2)
	s.AwaitValues(6)
	s.plansNothing()
	plant.Contains(t, s.run(0, s.Program, "verify", "feed"), "Source and destination are equal.")
	s.terraform("destroy", "-auto-approve")
}

func TestCognitesClientReadsBack(t *testing.T) {
	nodesdk.Require(t)
	s, start := mixed(t)
	s.apply()
	s.AwaitValues(5)
	got := nodesdk.ReadBack(t, s.Destination.URL, plant.ProjectName)
	if len(got) != 3 {
		t.Fatalf("read back %+v, want 3 series", got)
	}
	plant.Equal(t, "states", got[1].Metadata["digitalstates"], `{"0":"Manual","1":"Auto"}`)
	for i := range got {
		got[i].Metadata = nil
	}
	const badSensorFailure = 0x808C_0000
	at := start.UnixMilli()
	plant.Equal(t, "series", got, []nodesdk.Series{
		{ExternalID: "pi:LEVEL", Name: "LEVEL", Description: "Kessel Süd", Unit: "°C", Datapoints: []nodesdk.Datapoint{{Timestamp: at, Value: 1.5}, {Timestamp: at + 1000, Status: badSensorFailure}}},
		{ExternalID: "pi:MODE", Name: "MODE", IsStep: true, Datapoints: []nodesdk.Datapoint{{Timestamp: at, Value: 0.0}, {Timestamp: at + 1000, Value: 1.0}}},
		{ExternalID: "pi:NOTE", Name: "NOTE", IsString: true, Datapoints: []nodesdk.Datapoint{{Timestamp: at, Value: `say "when"`}}},
	})
}
