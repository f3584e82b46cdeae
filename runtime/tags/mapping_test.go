package tags_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

func TestTokensReachTheDestination(t *testing.T) {
	f := newFixture(t)
	plant.Must(t, f.PI.LoadPoints(strings.NewReader(`[{
		"Id": 42, "Name": "BA:Drum level", "PointType": "Float64", "PointClass": "classic", "Descriptor": "Drum [1]", "EngineeringUnits": "m",
		"Zero": -5, "Span": 20.5, "Step": true, "Future": true, "DisplayDigits": 2, "pointsource": "OPC", "instrumenttag": "plc1.level", "location1": 7
	}]`)))
	rendered := keys{
		"[tag.name]": "BA:Drum level", "[tag.description]": "Drum [1]", "[tag.uom]": "m", "[tag.id]": "42",
		"[tag.servername]": "PISRV01", "[tag.path]": `\\PISRV01\BA:Drum level`,
		"[tag.type] [tag.class]": "Float64 classic", "[tag.zero] [tag.span]": "-5 20.5",
		"[tag.step] [tag.future] [tag.displaydigits]":   "true true 2",
		"[tag.descriptor] [tag.engunits] [tag.pointid]": "Drum [1] m 42",
		"[tag.pointsource] [tag.InstrumentTag]":         "OPC plc1.level",
		"[tag.attribute.Location1]":                     "7",
		"<[tag.attribute.nosuch][tag.digitalset]>":      "<>",
		"[[[tag.uom | upper]]":                          "[M]",
	}
	f.pattern.Mapping = &mapping.Spec{Key: new("[tag.name | trim_prefix('ba:') | replace(' ', '_') | lower]"), Metadata: keys{}}
	for template := range rendered {
		f.pattern.Mapping.Metadata[template] = template
	}
	f.converges(outcome{Counts: api.Counts{Total: 1, Missing: 1}, Create: keys{"BA:Drum level": "drum_level"}})
	got := f.Series()["drum_level"].Metadata
	delete(got, mapping.MarkKey)
	plant.Equal(t, "metadata", got, rendered)
}

func TestCutTextIsNamedAndPlansEmpty(t *testing.T) {
	f := newFixture(t)
	f.add(pi.Point{Name: "A", EngineeringUnits: strings.Repeat("é", 40)})
	plant.Contains(t, warning(f.runtime.Plan(f.pattern).Warnings, "destination"), "cut to fit CDF (1): A: unit")
	f.converges(outcome{Counts: api.Counts{Total: 1, Missing: 1}, Create: keys{"A": "pi:A"}})
	plant.Equal(t, "unit", f.Series()["pi:A"].Unit, strings.Repeat("é", 32))
}

func TestPairRecordsWhatItMatchedOn(t *testing.T) {
	f := newFixture(t, "NEW", "KEY", "LEGACY")
	f.CreateSeries(plant.Series{ExternalID: "pi:KEY"}, plant.Series{ExternalID: "old_legacy"})
	f.pattern.Mapping = &mapping.Spec{AdditionalMatches: map[string][]string{"externalId": {"old_[tag.name | lower]"}}}
	f.apply()
	got := keys{}
	for name, pair := range f.pairs() {
		got[name] = pair.MatchedOn
	}
	plant.Equal(t, "matched on", got, keys{"NEW": "created", "KEY": "externalId", "LEGACY": "externalId (additional match)"})

	f.pattern.Mapping = nil
	f.converges(outcome{Counts: api.Counts{Total: 3, Found: 3}})
}

func TestKeepInSyncOffIsApartFromDisabledTags(t *testing.T) {
	f := newFixture(t, "FROZEN", "DISABLED")
	f.pattern.KeepInSyncOff = []string{"fro*"}
	f.apply()
	task := plant.Task()
	task.DisabledTags = []string{"DISABLED"}
	f.Record("DISABLED", 2*time.Hour, 1, 2)
	f.runtime.PutTask(task)
	for _, name := range []string{"FROZEN", "DISABLED"} {
		f.edit(name, func(p *pi.Point) { p.EngineeringUnits = "bar" })
		plant.Equal(t, name+" is kept in sync", f.pairs()[name].KeepInSync, name == "DISABLED")
	}
	f.converges(outcome{Counts: api.Counts{Total: 2, Found: 1, OutOfSync: 1}, Update: edits{"DISABLED": {"unit": {New: "bar"}}}})
	f.flows("FROZEN", "pi:FROZEN")

	f.pattern.KeepInSyncOff = nil
	f.converges(outcome{Counts: api.Counts{Total: 2, Found: 1, OutOfSync: 1}, Update: edits{"FROZEN": {"unit": {New: "bar"}}}})
	plant.Equal(t, "kept in sync again", f.pairs()["FROZEN"].KeepInSync, true)
}

func TestPatternIsHeldToTheDestinationsRules(t *testing.T) {
	t.Parallel()
	rules := api.CDFRules
	rules.Renames = false
	for _, test := range []struct {
		name       string
		pattern    api.Pattern
		path, says string
	}{
		{"a rename", api.Pattern{OnKeyChange: new(api.RenameKeys)}, "on_key_change", `use "keep" or "create"`},
		{"a mode", api.Pattern{Mode: new(api.Stored)}, "mode", "only a stage destination"},
		{"a watched key", api.Pattern{Mapping: &mapping.Spec{KeepInSync: []string{"externalId"}}}, "mapping.keep_in_sync.0", "the key cannot"},
		{"a property", api.Pattern{Mapping: &mapping.Spec{Properties: keys{"span": "1"}}}, "mapping.properties.span", "name, description, unit"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, _, err := (&tags.Run{Pattern: test.pattern, Rules: &rules}).Preview(t.Context(), api.Reviewed)
			plant.WantError(t, err, api.Invalid, test.path, test.says)
		})
	}
}
