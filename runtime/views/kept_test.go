package views_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// pumpView returns a view of a pump whose Speed, the tag S, is optional.
func (s *site) pumpView(kind string) api.View {
	s.record("F", 0, 1, 60, 1)
	s.record("S", 0, 2, 60, 8)
	s.load(element("P1", point("Flow", "F"), point("Speed", "S"), static("Maker", "String", "Acme")), frame("Run", "P1", s.at(0), s.at(60)))
	v := shaped(kind, api.ShapeAttribute{Name: "Flow"}, api.ShapeAttribute{Name: "Speed", Optional: new(true)})
	v.HistoryStart = s.text(0)
	return v
}

// deleteSpeed returns once the view has seen that the tag is gone.
func (s *site) deleteSpeed() {
	s.t.Helper()
	plant.Must(s.t, s.PI.DeletePoint("S"))
	plant.AwaitStatus(s.t, s.Client, "the warning", func(status api.Status) bool {
		// A heading and its list are one notice, as the console counts them.
		return slices.ContainsFunc(status.Views[0].Inputs.Notices, func(notice string) bool {
			return strings.HasPrefix(notice, "Attributes that give no values") && strings.Contains(notice, `\\AF01\Site\P1|Speed: \\PISRV01\S does not exist`)
		})
	})
}

func (s *site) wantVerified() {
	s.t.Helper()
	_, differences := s.verify(api.Selection{Task: "raw"})
	plant.Equal(s.t, "differences", differences, nil)
}

func TestAnAttributeThatIsGoneKeepsItsCells(t *testing.T) {
	s := newSite(t, "F", "S")
	v := s.pumpView(api.AssetView)
	v.Interval, v.Filters = new("30m"), []api.RowFilter{{Column: "Speed", Operator: ">", Value: "2"}}
	s.PutView(v)
	query := func(columns string) string {
		return `SELECT ` + columns + ` FROM rows WHERE ` + s.minute() + ` <= 60 ORDER BY time_ns`
	}
	s.AwaitRows(query("Flow, Speed"), "1 5", "1 8")
	s.deleteSpeed()

	t.Log("through a late value, a repair and a new column, although a filter reads them")
	s.record("F", 30, 3)
	s.AwaitRows(query("Flow, Speed"), "3 5", "1 8")
	s.repair(api.Selection{})
	v.Shape.Attributes = append(v.Shape.Attributes, api.ShapeAttribute{Name: "Maker"})
	s.PutView(v)
	s.AwaitRows(query("Flow, Speed, Maker"), "3 5 Acme", "1 8 Acme")
	s.wantVerified()

	t.Log("through a view that is made anew")
	plant.Must(t, s.Views().Delete(t.Context(), v.Name))
	s.record("F", 30, 4)
	s.PutView(v)
	s.AwaitRows(query("Flow, Speed"), "4 5", "1 8")

	t.Log("and up to the first value of a tag that takes the place of its own")
	s.addTag("S")
	s.record("S", 45, 9)
	s.AwaitRows(query("Speed"), "5", "9")
	s.repair(api.Selection{})
	s.AwaitRows(query("Speed"), "5", "9")
}

func TestAnAttributeThatBecomesStaticKeepsItsCellsInFiles(t *testing.T) {
	s := newSite(t, "F", "S")
	s.PutEndpoint(api.Endpoint{Name: "lake", Files: &api.Files{Folder: new("lake")}})
	v := s.pumpView(api.EventView)
	v.Destination, v.Format = "lake", new("jsonl")
	s.PutView(v)
	await := func(cells string) {
		plant.Await(t, cells, func() bool { return strings.Contains(s.inFiles(), cells) })
	}
	await(`"Flow_average":1.0,"Speed_average":5.0`)
	s.Model(database).Edit("P1|Speed", `{"DataReferencePlugIn":"","ConfigString":"","IsConfigurationItem":true}`)
	s.Model(database).Call(http.MethodPut, "P1|Speed", "value", `{"Value":0}`)
	s.OwnTables().AwaitRows(`SELECT COUNT(*) > 0 FROM view_inputs WHERE body LIKE '%"static":%'`, "1")
	s.record("F", 60, 3)
	s.repair(api.Selection{})
	await(`"Flow_average":2.0,"Speed_average":5.0`)
}

func TestRecordedRowsOutliveTheirTag(t *testing.T) {
	s := newSite(t, "F", "S")
	s.PutView(s.pumpView(api.RecordedView))
	rows := `SELECT ` + s.minute() + `, value FROM rows WHERE name = 'Speed' ORDER BY time_ns`
	s.AwaitRows(rows, "0 2", "60 8")
	s.deleteSpeed()
	s.addTag("S")
	s.record("S", 45, 9)
	s.AwaitRows(`SELECT name FROM rows WHERE value = 9`, "Speed")
	s.repair(api.Selection{})
	s.AwaitRows(rows, "0 2", "45 9")
	s.wantVerified()
}

func TestTriggeredRowsOutliveTheirKey(t *testing.T) {
	s := newSite(t, "F", "S")
	v := s.pumpView(api.TriggeredView)
	v.HistoryStart, v.Shape.Attributes[0].Key, v.Shape.Attributes[1].Key = nil, new(true), new(true)
	s.PutView(v)
	s.AwaitView("raw", api.TaskFollowing)
	const rows = `SELECT changed, Flow, Speed FROM rows ORDER BY time_ns`
	plant.Must(t, s.PI.Insert("S", pi.Event{Time: time.Now(), Value: 9.0}))
	s.AwaitRows(rows, "Speed 1 9")
	s.deleteSpeed()
	plant.Must(t, s.PI.Insert("F", pi.Event{Time: time.Now(), Value: 2.0}))
	s.AwaitRows(rows, "Speed 1 9", "Flow 2 -")
	s.repair(api.Selection{})
	s.AwaitRows(rows, "Speed 1 9", "Flow 2 -")
}

func TestACorrectionLeavesOutAnAttributeThatIsGone(t *testing.T) {
	s := newSite(t, "F", "S")
	v := s.pumpView(api.EventView)
	next := s.messagesOf(v)
	cells := func() string {
		row := next(1)[0].Row
		speed, has := row["Speed_average"]
		return fmt.Sprint(row["Flow_average"], speed, has)
	}
	plant.Equal(t, "the row", cells(), "1 5 true")
	s.deleteSpeed()
	s.record("F", 60, 3)
	plant.Equal(t, "its correction", cells(), "2 <nil> false")
}
