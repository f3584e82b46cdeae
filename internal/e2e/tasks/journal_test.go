package tasks

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type object = map[string]any

// event is in the form of CDF's API.
type event struct {
	ExternalID string            `json:"externalId"`
	Type       string            `json:"type"`
	Subtype    string            `json:"subtype"`
	Source     string            `json:"source"`
	DataSetID  int64             `json:"dataSetId,omitzero"`
	StartTime  int64             `json:"startTime"`
	EndTime    int64             `json:"endTime"`
	Metadata   map[string]string `json:"metadata,omitzero"`
}

const (
	replaceStarted   = "pi-replace-started"
	replaceCompleted = "pi-replace-completed"
)

// create makes an object in the project, and returns its id.
func (s *site) create(path string, item any) int64 {
	var reply struct{ Items [1]struct{ ID int64 } }
	s.Call(path, object{"items": []any{item}}, &reply)
	return reply.Items[0].ID
}

func (s *site) events(prefix string) []event {
	var reply struct{ Items []event }
	s.Call("/events/list", object{"filter": object{"externalIdPrefix": prefix}}, &reply)
	return reply.Items
}

// awaitMark returns the first event with the prefix, once it has the mark.
func (s *site) awaitMark(prefix, mark string) event {
	s.t.Helper()
	var found []event
	plant.Await(s.t, prefix+" to be marked "+mark, func() bool {
		found = s.events(prefix)
		return len(found) > 0 && found[0].Metadata[mark] != ""
	})
	return found[0]
}

// extractorEvent writes an event of ten minutes around an age, as Cognite's PI extractor does.
func (s *site) extractorEvent(id, source string, age time.Duration, metadata map[string]string) {
	s.create("/events", event{
		ExternalID: id, Type: "DataLoss", Subtype: "DataPipeOverflow", Source: source, Metadata: metadata,
		StartTime: s.ago(age + 5*time.Minute).UnixMilli(), EndTime: s.ago(age - 5*time.Minute).UnixMilli(),
	})
}

func TestIncidentsAreWrittenAsEvents(t *testing.T) {
	s := newSite(t, "A")
	s.task.IncidentEvents = &api.IncidentEvents{Source: "PI", ExternalIDPrefix: new("site-a:"), DataSetExternalID: new("ops"), RepairWindow: new("7d")}
	s.follow()
	s.runtime.Stop()
	s.runtime.Start()
	s.awaitNotice(`no data set with the external id "ops"`)
	s.awaitValue("A", s.send("A", 1), 1)
	plant.Contains(t, s.tagsync(0, "status"), "incident_events: write incidents as events: project")

	dataSet := s.create("/datasets", object{"externalId": "ops"})
	got, incident := s.awaitMark("site-a:", replaceCompleted), s.awaitRepaired(api.Reconnection, api.Restart)
	plant.Equal(t, "event", got, event{
		ExternalID: incident.Reference, Type: "Reconnection", Subtype: "ExtractorRestart", Source: "PI", DataSetID: dataSet,
		StartTime: incident.Start.UnixMilli(), EndTime: incident.End.Add(time.Millisecond - 1).UnixMilli(),
		Metadata: map[string]string{replaceStarted: stamp(incident.RepairStartedAt), replaceCompleted: stamp(incident.RepairCompletedAt)},
	})
	plant.Contains(t, got.ExternalID, "site-a:Reconnection-"+incident.Start.UTC().Format("2006-01-02 15:04:05.000")+"(")
	s.awaitTask("the notice to go", func(t api.TaskState) bool { return len(t.Notices) == 0 })
	plant.Equal(t, "incidents, with our own event not read back as another", len(decoded[[]api.Incident](s, 0, "incidents")), 1)
}

func TestEventsAreRepairedFrom(t *testing.T) {
	s := newSite(t, "A")
	s.task.HistoryStart, s.task.LiveFeed = "*-30d", new(false)
	s.task.IncidentEvents = &api.IncidentEvents{Source: "PI", ExternalIDPrefix: new("site-a:"), RepairWindow: new("7d"), Write: new(false)}
	ages := []time.Duration{10 * day, 5 * day, 4 * day, 3 * day, 2 * day}
	s.fill("A", append(ages, time.Hour)...)
	s.follow()
	for _, age := range ages {
		s.replace("A", s.ago(age), 9)
	}
	s.extractorEvent("site-a:too old", "PI", ages[0], nil)
	s.extractorEvent("site-a:another source", "OPC", ages[1], nil)
	s.extractorEvent("site-b:another prefix", "PI", ages[2], nil)
	s.extractorEvent("site-a:done", "PI", ages[3], map[string]string{replaceCompleted: "earlier"})

	// The destination confirms each write, and keeps none.
	s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/timeseries/data") {
			_, _ = w.Write([]byte("{}"))
		} else {
			s.CDF.ServeHTTP(w, r)
		}
	})
	s.extractorEvent("site-a:due", "PI", ages[4], map[string]string{"theirs": "kept"})
	s.awaitMark("site-a:due", replaceStarted)
	plant.Contains(t, s.awaitTag("A", stopped).Error, "does not keep the values")
	plant.Equal(t, "completed while it differs", s.events("site-a:due")[0].Metadata[replaceCompleted], "")
	s.Destination.Restore()
	plant.Equal(t, "their metadata", s.awaitMark("site-a:due", replaceCompleted).Metadata["theirs"], "kept")
	s.want("A", 1, 2, 3, 4, 9, 6)
}

func TestOurOwnEventIsRepairedFromByAnotherRuntime(t *testing.T) {
	s := newSite(t, "A")
	s.task.IncidentEvents = &api.IncidentEvents{Source: "PI", ExternalIDPrefix: new("site-a:"), RepairWindow: new("7d")}
	s.fill("A", 2*time.Minute, time.Minute)
	s.follow()
	s.runtime.Stop()
	s.runtime.Start()
	id := s.awaitMark("site-a:", replaceCompleted).ExternalID
	s.runtime.Stop()
	s.Call("/events/update", object{"items": []object{{"externalId": id, "update": object{"metadata": object{"set": object{}}}}}}, new(any))
	s.replace("A", s.ago(2*time.Minute), 9)

	s.runtime, s.task.HistoryStart = plant.NewRuntime(t), "*"
	s.runtime.PutEndpoint(s.SourceEndpoint())
	s.runtime.PutEndpoint(s.DestinationEndpoint())
	s.start()
	s.awaitMark(id, replaceCompleted)
	s.want("A", 9, 2)
}

func TestEventBeforeATakeoverIsRepaired(t *testing.T) {
	s := newSite(t, "A")
	s.task.ExistingHistory, s.task.IncidentEvents = new(api.TrustHistory), &api.IncidentEvents{Source: "PI", RepairWindow: new("7d")}
	s.fill("A", 10*time.Hour, 3*time.Hour, 2*time.Hour)
	s.extracted("A", map[time.Duration]float64{3 * time.Hour: 2, 2 * time.Hour: 3})
	s.extractorEvent("outage", "PI", 10*time.Hour, nil)
	s.start()
	s.awaitMark("outage", replaceCompleted)
	s.want("A", 1, 2, 3)
}

func TestExtractionPipelineHearsOfHeartbeatsAndFailures(t *testing.T) {
	s := newSite(t, "A")
	s.task.ExtractionPipeline = new("pi-to-cdf")
	s.follow()
	s.awaitNotice("Create it in CDF first")
	s.awaitValue("A", s.send("A", 1), 1)
	plant.Contains(t, s.tagsync(0, "status"), "feed following", "extraction_pipeline:")

	s.create("/extpipes", object{"externalId": "pi-to-cdf", "name": "PI", "dataSetId": s.create("/datasets", object{"externalId": "ops"})})
	awaitRun := func(status string) string {
		var runs struct {
			Items []struct{ Status, Message string }
		}
		plant.Await(t, "a run that is "+status, func() bool {
			s.Call("/extpipes/runs/list", object{"filter": object{"externalId": "pi-to-cdf"}}, &runs)
			return len(runs.Items) > 0 && runs.Items[0].Status == status
		})
		return runs.Items[0].Message
	}
	awaitRun("seen")
	s.Source.Cut()
	plant.Contains(t, awaitRun("failure"), "read the source", "the connection was dropped")
	s.Source.Restore()
	awaitRun("seen")
}
