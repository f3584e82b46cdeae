package assets_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestAWholeDatabaseIsCopied(t *testing.T) {
	for name, root := range map[string]string{"into a database": central, "under an element": siteA + `\Unit 1`} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sync.DestinationPath = root
			first := f.converges()
			plant.Equal(t, "plug-ins", first.Assets.PlugIns, []string{"PI Point", "PI Point Array", "Table Lookup"})
			plant.Equal(t, "a custom unit", first.Changes.Create[`\\AF01\UOMDatabase\kilostroke`], `\\AF01\UOMDatabase\kilostroke`)
			plant.Equal(t, "counts", f.plan().Counts, api.Counts{Total: first.Counts.Total, Found: first.Counts.Total})

			f.runtime.Stop()
			f.runtime.Start()
			f.model.Edit(`North\P-2`, `{"Description":"Spare"}`)
			before := f.archive.PI.Stats().Writes
			f.converges()
			plant.Equal(t, "writes for one edit after a restart", f.archive.PI.Stats().Writes-before, 1)
		})
	}
}

func TestTheVendorsModelIsCopiedAndFollowed(t *testing.T) {
	path := testenv.Shared(t, "data", "af-database.xml")
	f := newFixture(t)
	f.AddTags("SINUSOID")
	f.LoadModel(path)
	f.Source.Intercept(spectest.PI(t, f.PI).ServeHTTP)
	f.archive.Host.Intercept(spectest.PI(t, f.archive.PI).ServeHTTP)
	f.sync.SourcePath, f.sync.DestinationPath, f.sync.DeleteRemoved = `\\AF01\NuGreen`, central, new(api.Manual)
	f.converges()
	before := f.compared

	model := f.Model(f.sync.SourcePath)
	model.Edit(`NuGreen\Houston`, `{"Name":"Galveston"}`)
	model.Move(`NuGreen\Little Rock\Extruding Process\Equipment\K-435`, `NuGreen\Tucson`)
	model.Edit("ElementTemplates[Boiler]", `{"Name":"Steam Boiler"}`)
	model.Edit("ElementTemplates[Unit]|Model", `{"Name":"Model Number"}`)
	model.Delete("ElementTemplates[Unit]|Manufacturer")
	model.Delete(`NuGreen\Wichita`)
	f.Source.Restore()
	for _, writes := range []int{1, 4, 12} {
		if !f.isCutAfter(writes) {
			t.Fatalf("the run needed no more than %d writes", writes)
		}
	}
	f.Source.Intercept(spectest.PI(t, f.PI).ServeHTTP)
	f.archive.Host.Intercept(spectest.PI(t, f.archive.PI).ServeHTTP)
	f.converges()
	after := f.compared
	for was, is := range map[string]string{
		"NuGreen/Houston": "NuGreen/Galveston", "elementtemplates/Boiler": "elementtemplates/Steam Boiler",
		"NuGreen/Little Rock/Extruding Process/Equipment/K-435": "NuGreen/Tucson/K-435",
	} {
		if before[was].id == "" || after[is].id != before[was].id {
			t.Errorf("%s has lost its identity as %s", was, is)
		}
	}
}

// reshape is a script of renames, moves, template edits and deletions.
func reshape(m plant.Modeller) {
	m.Edit(`North\P-1`, `{"Name":"swap"}`)
	m.Edit(`North\P-2`, `{"Name":"P-1"}`)
	m.Edit(`North\swap`, `{"Name":"P-2","CategoryNames":[]}`)
	m.Delete("CategoriesElement[Critical]")
	m.Add("", "elements", `{"Name":"West"}`)
	m.Move(`North\P-2`, "West")
	// The further parent becomes the primary one.
	m.Unlink(`South\P-1`)
	m.Move(`North\P-1`, "South")
	m.Link(`South\P-1`, "North")
	m.Move("North", "South")
	m.Delete(`South\Inlet`)
	m.Edit(`South\North`, `{"Name":"Inlet","ExtendedProperties":{}}`)
	m.Edit("ElementTemplates[Pump]", `{"Name":"Feed Pump"}`)
	m.Edit("ElementTemplates[Feed Pump]|Flow", `{"Name":"Rate","DefaultUnitsName":"kilostroke"}`)
	m.Edit("ElementTemplates[Feed Pump]|Rate|Limit", `{"DefaultValue":45}`)
	m.Delete("ElementTemplates[Machine]|Maker")
	m.Add("ElementTemplates[Machine]", "attributetemplates", `{"Name":"Serial","Type":"String","IsConfigurationItem":true}`)
	m.Call(http.MethodPut, `West\P-2|Serial`, "value", `{"Value":"\"7\""}`)
	m.Delete(`West\P-2|Wear`)
	m.Edit(`EnumerationSets[Duty]\Lead`, `{"Name":"Leading"}`)
	m.Add("", "tables", `{"Name":"Notes"}`)
	m.Call(http.MethodPut, "Tables[Notes]", "data", `{"Columns":{"Z":"String","A":"Int32"},"Rows":[{"Z":"<é>","A":1}]}`)
	m.Edit("EventFrames[Trip]", `{"Name":"Stop","EndTime":"2024-03-02T00:00:00Z"}`)
	m.Add("EventFrames[Stop]", "eventframes", `{"Name":"Restart","StartTime":"2024-03-01T10:00:00Z"}`)
}

func TestChangesFollowBySourceID(t *testing.T) {
	f := newFixture(t)
	f.sync.DeleteRemoved = new(api.Manual)
	f.converges()
	before := f.copies()
	reshape(f.model)
	changes := f.converges().Changes
	after := f.copies()
	for was, is := range map[string]string{
		"North/P-1": "West/P-2", "North/P-2": "South/P-1", "North": "South/Inlet", "North/P-1/Flow/Backup": "West/P-2/Rate/Backup",
		"elementtemplates/Pump/Flow": "elementtemplates/Feed Pump/Rate", "eventframes/Trip": "eventframes/Stop",
	} {
		if before[was].id == "" || after[is].id != before[was].id {
			t.Errorf("%s has lost its identity as %s", was, is)
		}
	}
	plant.Equal(t, "the edits of a pump, whose template's new name is none", changes.Update[plant.ExampleDatabase+`\South\P-1`], map[string]plan.Edit{
		"name": {Old: "P-2", New: "P-1"}, "parent": {Old: siteA + `\North`, New: siteA + `\South`},
	})
	trail, err := f.runtime.Audit(t.Context(), api.AuditFilter{Name: f.sync.Name, Action: "delete", TagMask: "*Wear"})
	plant.Must(t, err)
	plant.Equal(t, "deletions of the attribute in the audit trail", len(trail.Items), 1)
}

func TestEveryQuirkConverges(t *testing.T) {
	for _, quirks := range []string{
		"af-substitutes-nothing af-omits-points", "af-substitutes-all af-bulk-omits-nested", "af-bulk-omits-hidden af-bulk-includes-root",
		"af-pages-capped shuffle-sets bad-id-fails-set reply-echoes-webid-form unknown-params-rejected",
	} {
		t.Run(quirks, func(t *testing.T) {
			f := newFixture(t, strings.Fields(quirks)...)
			f.sync.DeleteRemoved = new(api.Manual)
			f.model.Add("South", "attributes", `{"Name":"Secret","IsHidden":true}`)
			f.apply()
			plant.Contains(t, f.copies()["North/P-2/Flow"].fields, `"\\\\PISRV01\\SIM.0000002;UOM=ft3/s"`)
			plant.Contains(t, f.copies()["South/Secret"].fields, `"IsHidden":true`)
			reshape(f.model)
			f.apply()
			plant.Contains(t, f.copies()["West/P-2/Rate/Limit"].fields, `"value":55.5`)
		})
	}
}

func TestABranchBringsWhatItDependsOn(t *testing.T) {
	f := newFixture(t)
	f.sync.SourcePath = plant.ExampleDatabase + `\South`
	f.apply()
	var objects []string
	for _, path := range short(f.copies()) {
		if strings.Count(path, "/") < 2 {
			objects = append(objects, path)
		}
	}
	plant.Equal(t, "the copies", objects, []string{
		"South", "South/Inlet", "South/P-2", "attributecategories/Measured", "elementcategories/Rotating", "elementtemplates/Machine",
		"elementtemplates/Pump", "enumerationsets/Duty", "tablecategories/Lookups", "tables/Tag Map",
	})
}

func TestPointsAreRewrittenThroughPatterns(t *testing.T) {
	f := newFixture(t)
	pattern := plant.Pattern()
	pattern.Destination, pattern.Exclude, pattern.Mapping = "central", []string{"*5"}, &mapping.Spec{Key: new("A.[tag.name]")}
	f.runtime.Apply(pattern)
	f.sync.Patterns = []string{pattern.Name}
	plant.Contains(t, warnings(f.apply()), "keep pointing at the source", "(2)", `Backup: \\PISRV01\SIM.0000005`)
	points := func(want map[string]string) {
		t.Helper()
		copies := f.copies()
		for path, config := range want {
			plant.Contains(t, copies[path].fields, fmt.Sprintf(`"ConfigString":%q`, config))
		}
	}
	points(map[string]string{
		"North/P-1/Flow": `\\CENTRAL\A.SIM.0000001;UOM=ft3/s`, "North/Levels": `\\CENTRAL\A.SIM.0000003|A.SIM.0000004`,
		"North/P-1/Flow/Backup": `\\PISRV01\SIM.0000005`, "South/Inlet/Temperature": `\\PISRV01\South.Inlet.Temperature`,
		"elementtemplates/Pump/Flow": `\\%Server%\%@Flow Tag%;UOM=ft3/s`,
	})

	f.AddTags("South.Inlet.Temperature")
	pattern.Exclude = []string{"*4"}
	f.runtime.Apply(pattern)
	f.apply()
	points(map[string]string{"South/Inlet/Temperature": `\\CENTRAL\A.South.Inlet.Temperature`, "North/Levels": `\\PISRV01\SIM.0000003|SIM.0000004`})
	f.sync.Patterns = nil
	f.converges()
}

func TestAReferenceThatStopsResolvingLeavesItsOldTag(t *testing.T) {
	f := newFixture(t)
	f.apply()
	f.model.Move(`South\Inlet`, "")
	f.apply()
	plant.Contains(t, f.copies()["Inlet/Temperature"].fields, `PISRV01\\Site A.Inlet.Temperature`)
}

func TestPlansThatMustStop(t *testing.T) {
	f := newFixture(t)
	f.connect(f.DestinationEndpoint())
	f.runtime.Apply(plant.Pattern())
	f.model.Add("South", "attributes", `{"Name":"Wind","DataReferencePlugIn":"Weather"}`)
	for _, c := range []struct {
		edit     func(*api.AssetSync)
		code     api.Code
		at, says string
	}{
		{func(s *api.AssetSync) { s.InstalledPlugIns = nil }, api.Invalid, "installed_plug_ins", `Table Lookup, Weather. Not standard: "Weather" (used by \\AF01\Plant\South|Wind)`},
		{func(s *api.AssetSync) { s.MaxCreates = new(3) }, api.Invalid, "max_creates", "objects to create"},
		{func(s *api.AssetSync) { s.Destination, s.DestinationPath = "plant", s.SourcePath+`\Copy` }, api.Invalid, "destination_path", "never written to"},
		{func(s *api.AssetSync) { s.SourcePath += `\West` }, api.EndpointFailed, "source", "does not exist"},
		{func(s *api.AssetSync) { s.DestinationPath = `\\AF02\Central` }, api.EndpointFailed, "destination", "[AF01]"},
		{func(s *api.AssetSync) { s.Patterns = []string{"boilers"} }, api.Invalid, "patterns.0", "no PI archive"},
		{func(s *api.AssetSync) { s.Patterns = []string{"pumps"} }, api.EndpointFailed, "patterns.0", "no pattern named"},
		{func(s *api.AssetSync) { s.DestinationPath = "Central" }, api.Invalid, "destination_path", "two backslashes"},
		{func(s *api.AssetSync) { s.Destination = "cloud" }, api.Invalid, "event_frames_from", "only to PI"},
		{func(s *api.AssetSync) { s.EventFramesFrom = new("*-30d") }, api.Invalid, "event_frames_from", "RFC 3339"},
	} {
		sync := f.sync
		sync.InstalledPlugIns = []string{"weather"}
		c.edit(&sync)
		_, err := f.runtime.TryPlanAssets(sync)
		plant.WantError(t, err, c.code, c.at, c.says)
	}
	plant.Equal(t, "writes", f.archive.PI.Stats().Writes, 0)
}

func TestOnlyWhatWasReviewedAndAllowedIsWritten(t *testing.T) {
	f := newFixture(t)
	f.sync.CreateMissing = nil
	plant.Contains(t, warnings(f.apply()), `create_missing = "manual"`)
	plant.Equal(t, "writes by default", f.archive.PI.Stats().Writes, 0)

	f.sync.CreateMissing, f.sync.UpdateOnDrift = new(api.Manual), new(api.Never)
	reviewed := f.plan()
	f.model.Add("", "elements", `{"Name":"Late"}`)
	f.model.Edit("South", `{"Description":"Edited"}`)
	_, err := f.runtime.TryApplyAssets(f.sync, reviewed)
	plant.Must(t, err)
	next := f.apply()
	plant.Equal(t, "the next plan", []any{short(next.Changes.Create), next.Changes.UpdateCount, short(map[string]bool{next.Names.OutOfSync[0]: true})}, []any{[]string{"Late"}, 0, []string{"South"}})
}

func TestTheScheduleActsOnAutoPoliciesOnly(t *testing.T) {
	f := newFixture(t)
	f.sync.Schedule, f.sync.CreateMissing, f.sync.DeleteRemoved = new("1s"), new(api.Auto), new(api.Manual)
	f.apply()
	f.model.Delete(`South\Inlet`)
	f.model.Add("", "elements", `{"Name":"West"}`)
	plant.Await(t, "the schedule", func() bool { return f.copies()["West"].id != "" })
	plant.Contains(t, f.copies()["South/Inlet"].fields, "Inlet")
	status, err := f.runtime.Status(t.Context())
	plant.Must(t, err)
	plant.Equal(t, "the sync in the status", status.AssetSyncs[0].Name, f.sync.Name)
}

func TestRemovals(t *testing.T) {
	f := newFixture(t)
	plant.Must(t, f.archive.PI.LoadAF(strings.NewReader(`<AF Database="Central"><AFElement><Name>Site A</Name><AFElement><Name>South</Name></AFElement></AFElement></AF>`)))
	f.apply()
	f.there.Add(`Site A\North\P-1`, "elements", `{"Name":"Local","TemplateName":"Machine"}`)
	for _, path := range []string{"North", "South", "ElementTemplates[Pump]", "ElementTemplates[Machine]"} {
		f.model.Delete(path)
	}
	had := short(f.copies())
	reported := f.apply()
	plant.Contains(t, fmt.Sprint(short(reported.Changes.Orphan)), `North\P-2`, "ElementTemplates[Pump]")
	plant.Equal(t, "the copies, by default", short(f.copies()), had)

	f.sync.DeleteRemoved, f.sync.MaxOrphans = new(api.Manual), new(2)
	_, err := f.runtime.TryPlanAssets(f.sync)
	plant.WantError(t, err, api.Invalid, "max_orphans")
	f.sync.MaxOrphans = nil
	f.apply()
	copies := f.copies()
	for path, stays := range map[string]bool{
		"North/P-2": false, "South/Inlet": false, "North/P-1/Wear": false,
		"South": true, "North/P-1/Local": true, "elementtemplates/Pump/Flow": true, "elementtemplates/Machine/Maker": true,
	} {
		plant.Equal(t, path+" stays", copies[path].id != "", stays)
	}
}

func TestAnIncompleteReadChangesNothing(t *testing.T) {
	for _, route := range []string{"/elements", "/elementattributes", "/elementtemplates", "/eventframes"} {
		t.Run(route, func(t *testing.T) {
			f := newFixture(t)
			f.sync.DeleteRemoved = new(api.Manual)
			f.apply()
			f.withstandsEmptyList(f.Source, route)
			f.withstandsEmptyList(f.archive.Host, route)
		})
	}
}

// withstandsEmptyList answers one list with nothing, and checks that the plan stays empty.
func (f *fixture) withstandsEmptyList(host *plant.Host, route string) {
	f.t.Helper()
	var spoiled atomic.Bool
	host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, route) && !r.URL.Query().Has("path") && !spoiled.Swap(true) {
			_, _ = io.WriteString(w, `{"Items":[]}`)
		} else {
			host.Server.ServeHTTP(w, r)
		}
	})
	if plan := f.plan(); plan.Pending() || !spoiled.Load() {
		f.t.Errorf("with %s spoiled (%t), the plan is %s", route, spoiled.Load(), plan.Changes.Summary)
	}
}

func TestSitesShareADatabase(t *testing.T) {
	f := newFixture(t)
	f.sync.DeleteRemoved = new(api.Manual)
	f.converges()
	other := plant.NewWith(t, pi.Config{Generate: plant.ExampleTags, RateLimit: plant.Unhurried}, cdf.Config{})
	other.LoadExampleModel()
	endpoint := other.SourceEndpoint()
	endpoint.Name = "other"
	f.connect(endpoint)
	b := *f
	b.Plant, b.model, b.sync.Name, b.sync.Source = other, other.Model(plant.ExampleDatabase), "b", "other"
	plant.Contains(t, b.plan().Names.Conflicts[plant.ExampleDatabase+`\North`], `fed by the asset sync "model"`)

	b.sync.DestinationPath, b.sync.EventFramesFrom = central+`\Site B`, nil
	b.model.Edit("ElementTemplates[Pump]|Flow", `{"Type":"Single"}`)
	conflicts := b.apply().Names.Conflicts
	const pump = plant.ExampleDatabase + `\ElementTemplates[Pump]`
	plant.Contains(t, conflicts[pump], "Flow has another type", "did not create it")
	plant.Contains(t, conflicts[plant.ExampleDatabase+`\North\P-1`], "it needs "+pump)
	plant.Contains(t, b.copies()["South/Inlet"].fields, "Inlet")

	b.model.Edit("ElementTemplates[Pump]|Flow", `{"Type":"Double"}`)
	plant.Equal(t, "conflicts once the templates are equal", b.apply().Counts.Conflicts, 0)
	plant.Contains(t, b.copies()["North/P-1"].fields, "Pump")

	// Its creator may no longer change the template under the other site's elements.
	f.model.Delete("ElementTemplates[Pump]|Duty")
	plant.Contains(t, warnings(f.apply()), "not deleted", "Duty")
	f.model.Edit("ElementTemplates[Pump]", `{"Description":"New"}`)
	plant.Contains(t, f.apply().Names.Conflicts[pump], "elements outside")
	plant.Equal(t, "the other site's counts", b.plan().Counts.Conflicts, 0)
	f.sync.OwnsDefinitions = new(true)
	f.converges()
}
