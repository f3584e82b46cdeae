package views_test

import (
	"html"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func reference(name, unit, plugIn, config string) string {
	return `<AFAttribute><Name>` + name + `</Name><Type>Double</Type><DefaultUOM>` + unit + `</DefaultUOM><DataReference>` + plugIn +
		`</DataReference><ConfigString>` + html.EscapeString(config) + `</ConfigString></AFAttribute>`
}

func named(names ...string) (attributes []api.ShapeAttribute) {
	for _, name := range names {
		attributes = append(attributes, api.ShapeAttribute{Name: name})
	}
	return attributes
}

func TestValuesAreInTheirAttributesUnit(t *testing.T) {
	s := newSite(t, "T", "L")
	s.record("T", 0, 32, 10, 212)
	s.record("L", 0, 1.5)
	s.load(element("P1", reference("Heat", "°C", "PI Point", `\\PISRV01\T;UOM=°F`), reference("Length", "m", "PI Point", `\\PISRV01\L;uom=KM`),
		reference("Same", "m", "PI Point", `\\PISRV01\L`), reference("Again", "K", "PI Point", `|Heat`)))
	v := shaped(api.RecordedView, named("Heat", "Length", "Same", "Again")...)
	v.HistoryStart = s.text(0)
	plant.Must(t, s.PI.EditPoint("L", func(p *pi.Point) { p.EngineeringUnits = "km" }))
	preview, err := s.PreviewView(t.Context(), api.ViewRequest{View: v})
	plant.Must(t, err)
	plant.Contains(t, preview.Warnings[0].Message, "(1)", "P1|Same: its values are taken to be in meter, and its tag says km")
	s.PutView(v)
	const rows = `SELECT name, ROUND(value, 9) + 0.0 FROM rows ORDER BY name, time_ns`
	s.AwaitRows(rows, "Again 273.15", "Again 373.15", "Heat 0", "Heat 100", "Length 1500", "Same 1.5")

	t.Log("another unit rewrites the rows")
	s.Model(database).Edit("P1|Length", `{"DefaultUnitsName":"kilometer"}`)
	s.AwaitRows(`SELECT value FROM rows WHERE name = 'Length'`, "1.5")
}

func TestFormulasAndArrays(t *testing.T) {
	s := newSite(t, "F", "R")
	s.record("F", 0, 10, 20, 30)
	s.record("R", 0, 1, 10, 2, 20, 3)
	s.load(element("Line", reference("Rate", "km", "PI Point", `\\PISRV01\R`), element("P1",
		point("Flow", "F"), static("Factor", "Double", "2"), reference("Zones", "", "PI Point Array", `\\PISRV01\F|R`),
		reference("Power", "", "Formula", `A=Flow;B=..\|Rate;UOM=m;C=Factor;[A * B / 1000 * C]`),
		reference("Double", "", "Formula", `A=Power;[2 * A]`), reference("Target", "", "Formula", `A=Factor;[A + 1]`))))
	v := shaped(api.AssetView, named("Power", "Double", "Target", "Zones[2]")...)
	v.HistoryStart, v.Interval, v.Shape.Attributes[3].Column = s.text(0), new("5m"), new("zone")
	s.PutView(v)
	recorded := shaped(api.RecordedView, named("Power")...)
	recorded.Name, recorded.Table, recorded.HistoryStart = "power", new("power"), s.text(0)
	s.PutView(recorded)
	rows, events := `SELECT Power, Double, Target, zone FROM rows WHERE `+s.minute()+` <= 15 ORDER BY time_ns`, `SELECT `+s.minute()+`, value, text FROM power ORDER BY time_ns`
	s.AwaitRows(rows, "20 40 3 1", "45 90 3 1.5", "80 160 3 2", "125 250 3 2.5")
	s.AwaitRows(events, "0 20 -", "10 80 -", "20 180 -")

	t.Log("a late value of an operand rewrites the formula's rows, and a bad one fails it")
	s.record("F", 5, 60)
	plant.Must(t, s.PI.Insert("R", pi.Event{Time: s.at(15), Value: pi.SystemState("Bad Input")}))
	s.AwaitRows(rows, "20 40 3 1", "180 360 3 1.5", "200 400 3 2", "- - 3 -")
	s.AwaitRows(events, "0 20 -", "5 180 -", "10 200 -", "15 - Calc Failed", "20 180 -")
}

func TestAnAttributeThatWouldGiveWrongNumbersGivesNone(t *testing.T) {
	s := newSite(t, "A")
	s.record("A", 0, 5)
	for _, c := range []struct {
		name, plugIn, config, says string
		current                    bool
	}{
		{"a shifted time", "PI Point", `\\PISRV01\A;RelativeTime=-1h`, "RelativeTime gives other values", true},
		{"an unknown unit", "PI Point", `\\PISRV01\A;UOM=cubit`, `no unit "cubit"`, false},
		{"a unit of another class", "PI Point", `\\PISRV01\A;UOM=kg`, "kilogram cannot be converted to meter", false},
		{"an array with no index", "PI Point Array", `\\PISRV01\A|A`, `as in "X[1]"`, false},
		{"an unknown function", "Formula", `A=Flow;[log(A)]`, `it uses "log", so only a latest view`, true},
		{"a circle", "Formula", `A=X;[A]`, "back to itself", false},
		{"a missing operand", "Formula", `A=Nothing;[A]`, `reads "Nothing"`, true},
		{"a lookup by a tag", "Table Lookup", `SELECT Volume FROM Strapping WHERE Level = @Flow`, "may change with time", true},
		{"a text with the time", "String Builder", `"%Time%"`, "may change with time", true},
		{"a plug-in", "Analysis", `x`, "its data reference is Analysis", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.load(element(c.name, point("Flow", "A"), reference("X", "m", c.plugIn, c.config)))
			v := shaped(api.LatestView, named("X")...)
			v.Shape.ElementName = &c.name
			preview, err := s.PreviewView(t.Context(), api.ViewRequest{View: v})
			plant.Must(t, err)
			plant.Equal(t, "whether a latest view has it", preview.Matches == 1, c.current)
			v.Form, v.HistoryStart, v.Interval = api.AssetView, s.text(0), new("1h")
			preview, err = s.PreviewView(t.Context(), api.ViewRequest{View: v})
			plant.Must(t, err)
			plant.Equal(t, "matches", preview.Matches, 0)
			plant.Contains(t, preview.Warnings[0].Message, c.says)
		})
	}
}

func TestAStaticAttributeTriggers(t *testing.T) {
	s := newSite(t, "F")
	s.record("F", 0, 5)
	s.load(`<AFEnumerationSet><Name>Modes</Name><AFEnumerationValue><Name>Idle</Name><Value>3</Value></AFEnumerationValue>
		<AFEnumerationValue><Name>Running</Name><Value>7</Value></AFEnumerationValue></AFEnumerationSet>`,
		element("P1", point("Flow", "F"), `<AFAttribute><Name>Mode</Name><Type>AFEnumerationValue</Type><TypeQualifier>Modes</TypeQualifier>
			<IsConfigurationItem>true</IsConfigurationItem><Value>Idle</Value></AFAttribute>`))
	s.PutView(shaped(api.TriggeredView, api.ShapeAttribute{Name: "Mode", Key: new(true)}, api.ShapeAttribute{Name: "Mode", Column: new("code"), Type: new(api.NumberType)}, api.ShapeAttribute{Name: "Flow"}))
	s.AwaitView("raw", api.TaskFollowing)
	const rows = `SELECT changed, Mode, code, Flow FROM rows ORDER BY time_ns`
	s.Model(database).Call(http.MethodPut, "P1|Mode", "value", `{"Value":7}`)
	s.AwaitRows(rows, "Mode Running 7 5")
	s.Model(database).Call(http.MethodPut, "P1|Mode", "value", `{"Value":3}`)
	s.AwaitRows(rows, "Mode Running 7 5", "Mode Idle 3 5")

	t.Log("a row that is rewritten keeps the value of its time")
	s.record("F", 0, 6)
	s.AwaitRows(rows, "Mode Running 7 6", "Mode Idle 3 6")
}

func TestFramesOwnAttributes(t *testing.T) {
	s := newSite(t, "F")
	s.record("F", 0, 5)
	with := func(frame string, attributes ...string) string {
		return strings.NewReplacer("<AFElementRef></AFElementRef>", "", "</Name>", "</Name>"+strings.Join(attributes, "")).Replace(frame)
	}
	open := time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	s.load(element("P1", point("Flow", "F")),
		with(frame("Batch", "P1", s.at(10), s.at(20)), static("Lot", "String", "A7"), static("Yield", "Double", "0.9")),
		with(frame("Loose", "", s.at(20), open), static("Lot", "String", "B2")), frame("No lot", "P1", s.at(30), s.at(40)))
	v := shaped(api.EventView, api.ShapeAttribute{Name: "Flow", Optional: new(true)})
	v.HistoryStart, v.Frames = s.text(0), &api.FrameFilter{Attributes: []api.ShapeAttribute{{Name: "Lot"}, {Name: "Yield", Optional: new(true)}}}
	preview, err := s.PreviewView(t.Context(), api.ViewRequest{View: v})
	plant.Must(t, err)
	plant.Equal(t, "frames", preview.Frames, 2)
	s.PutView(v)
	const rows = `SELECT name, element, Flow_average, Lot, Yield FROM rows ORDER BY time_ns`
	s.AwaitRows(rows, "Batch P1 5 A7 0.9", "Loose - - - -")
	s.Model(database).Edit("EventFrames[Loose]", `{"EndTime":"`+*s.text(50)+`"}`)
	s.Model(database).Call(http.MethodPut, "EventFrames[Batch]|Yield", "value", `{"Value":0.95}`)
	s.AwaitRows(rows, "Batch P1 5 A7 0.95", "Loose - - B2 -")

	t.Log("a shape that asks something of the element leaves out a frame with none")
	v.Shape.Attributes[0].Optional = nil
	preview, err = s.PreviewView(t.Context(), api.ViewRequest{View: v})
	plant.Must(t, err)
	plant.Equal(t, "frames", preview.Frames, 1)
}

func TestSelecting(t *testing.T) {
	s := newSite(t, "A", "B")
	s.record("A", 0, 1)
	s.record("B", 0, 2)
	s.load(`<AFElementCategory><Name>Critical</Name></AFElementCategory><AFElementTemplate><Name>Pump</Name></AFElementTemplate>`,
		`<AFElementTemplate><Name>Big pump</Name><BaseTemplate>Pump</BaseTemplate><AllowElementToExtend>true</AllowElementToExtend></AFElementTemplate>`,
		element("Area", element("P1", `<Template>Big pump</Template>`, point("Flow", "A"))), element("P2", `<AFElementCategoryRef>Critical</AFElementCategoryRef>`, point("Flow", "B")))
	s.PutView(plant.View())
	s.AwaitRows(`SELECT COUNT(*) FROM rows`, "2")
	webIDs, err := s.Rows(`SELECT web_id FROM rows WHERE name = 'B'`)
	plant.Must(t, err)
	for _, c := range []struct {
		name, want string
		edit       func(*api.View)
	}{
		{"by name", "1", func(v *api.View) { v.Shape, v.Tags = nil, []string{"a"} }},
		{"by WebID", "2", func(v *api.View) { v.Shape, v.WebIDs = nil, webIDs }},
		{"by root", "1", func(v *api.View) { v.Shape.Path += `\Area` }},
		{"by a base template", "1", func(v *api.View) { v.Shape.Template = new("pump") }},
		{"by category", "2", func(v *api.View) { v.Shape.Category = new("critical") }},
		{"by mask", "2", func(v *api.View) { v.Shape.ElementName = new("?2") }},
		{"by exclusion", "1", func(v *api.View) { v.Exclude = []string{"P2"} }},
		{"by a required child", "1", func(v *api.View) {
			v.Shape.Attributes, v.Shape.Children = nil, []api.ShapeChild{{Attributes: named("Flow")}}
		}},
	} {
		t.Run(c.name, func(*testing.T) {
			v := shaped(api.LatestView, named("Flow")...)
			v.Name, v.Table = "selected", new(strings.ToLower(strings.ReplaceAll(c.name, " ", "_")))
			c.edit(&v)
			s.PutView(v)
			s.AwaitRows(`SELECT value FROM `+*v.Table, c.want)
		})
	}
}

func TestThePlanTellsOfAMisspeltAttributeAndOfTheRowsToCome(t *testing.T) {
	s := newSite(t, "F")
	s.load(element("P1", point("Flow", "F")), element("P2"))
	v := shaped(api.AssetView, api.ShapeAttribute{Name: "Flow"}, api.ShapeAttribute{Name: "Sped", Optional: new(true)})
	v.HistoryStart, v.HistoryEnd, v.Interval = s.text(0), s.text(60), new("1m")
	preview, err := s.PreviewView(t.Context(), api.ViewRequest{View: v})
	plant.Must(t, err)
	plant.Equal(t, "warning", preview.Warnings[0].Message, "Attributes that none of the elements has. Check their spelling (1):\n  Sped")
	plant.Equal(t, "intervals", preview.Intervals, 60)
}

func TestAValueThatCannotBeReadRetiresNothing(t *testing.T) {
	s := newSite(t, "F")
	s.record("F", 0, 1)
	s.load(element("P1", static("Tag", "String", "F"), reference("Flow", "", "PI Point", `\\PISRV01\%@Tag%`)))
	v := shaped(api.RecordedView, named("Flow")...)
	v.HistoryStart = s.text(0)
	s.PutView(v)
	const rows = `SELECT value FROM rows ORDER BY time_ns`
	s.AwaitRows(rows, "1")
	s.Model(database).Edit("P1|Tag", `{"DataReferencePlugIn":"String Builder","ConfigString":"x"}`)
	plant.AwaitStatus(t, s.Client, "the warning", func(status api.Status) bool {
		return strings.Contains(strings.Join(status.Views[0].Inputs.Notices, ""), "named by a value that cannot be read")
	})
	s.record("F", 10, 2)
	s.AwaitRows(rows, "1", "2")
}

func TestAValueThatCannotBeReadIsToldOf(t *testing.T) {
	s := newSite(t, "F")
	s.load(element("P1", point("Flow", "F"), `<AFAttribute><Name>Rating</Name><Value type="Double">5</Value></AFAttribute>`))
	s.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/streamsets/value") {
			w.WriteHeader(http.StatusForbidden)
		} else {
			s.Source.Server.ServeHTTP(w, r)
		}
	})
	preview, err := s.PreviewView(t.Context(), api.ViewRequest{View: shaped(api.LatestView, named("Flow", "Rating")...)})
	plant.Must(t, err)
	plant.Contains(t, preview.Warnings.Err().Error(), "cannot be read", "(1)", "P1|Rating")

	t.Log("and so is a frame's own, once it has ended")
	lot := strings.NewReplacer("</Name>", "</Name>"+static("Lot", "String", "A7"))
	s.load(lot.Replace(frame("Ended", "P1", s.at(10), s.at(20))), lot.Replace(frame("Open", "P1", s.at(30), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC))))
	v := shaped(api.EventView, named("Flow", "Rating")...)
	v.HistoryStart, v.Frames = s.text(0), &api.FrameFilter{Attributes: named("Lot")}
	preview, err = s.PreviewView(t.Context(), api.ViewRequest{View: v})
	plant.Must(t, err)
	plant.Equal(t, "frames", preview.Frames, 2)
	plant.Contains(t, preview.Warnings.Err().Error(), "cannot be read", "(2)", "P1|Rating", "[Ended]|Lot")

}
