package pi_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

var examplePath = filepath.Join(testenv.Root(), "examples", "assets", "plant.xml")

func loadExample(s *pi.Server) error {
	text, err := os.ReadFile(examplePath)
	if err != nil {
		return err
	}
	return s.LoadAF(strings.NewReader(string(text)))
}

var assetPlaceholder = regexp.MustCompile(`«(\w+) ?([^»]*)»`)

// assets replaces each «marker path» by the path-only WebID of that object of the database Plant.
func assets(line string) string {
	return assetPlaceholder.ReplaceAllStringFunc(line, func(match string) string {
		parts := assetPlaceholder.FindStringSubmatch(match)
		return "P1" + parts[1] + base64.RawURLEncoding.EncodeToString([]byte(strings.ToUpper(strings.TrimSuffix(`AF01\Plant\`+parts[2], `\`))))
	})
}

// onExample makes steps of requests and replies in turn, on the example model.
func onExample(name string, lines ...string) scenario {
	s := scenario{name: name, config: pi.Config{Generate: 5}}
	for i := 0; i < len(lines); i += 2 {
		want, quirked, _ := strings.Cut(lines[i+1], " ⇒ ")
		s.steps = append(s.steps, step{do: assets(lines[i]), want: want, quirked: quirked})
	}
	s.steps[0].admin = loadExample
	return s
}

const (
	pumpAttributes = `GET elements/«Em North\P-1»/attributes?` + onlyNames
	allAttributes  = "GET assetdatabases/«RD»/elementattributes?searchFullHierarchy=true&" + onlyNames
	allElements    = "GET assetdatabases/«RD»/elements?searchFullHierarchy=true&" + onlyNames
	pumpFlow       = `attributes/«AbE North\P-1|Flow»`
	pumpPaths      = `GET elements/«Em North\P-2»/paths?selectedFields=Items`
)

var assetScenarios = []scenario{
	onExample("lists hold children only, and are cut without a word",
		"GET assetdatabases/«RD»/elements?"+onlyNames, names("North", "South"),
		allElements, names("Inlet", "North", "P-1", "P-2", "South"),
		allElements+"&maxCount=2&startIndex=1", names("North", "P-1"),
		allElements+"&maxCount=150001", "400 …greater than the maximum allowed…",
		allElements+"&templateName=Machine&categoryName=critical", names("P-1"),
		"GET elements/search?databaseWebId=«RD»&query=Name:=*2␣Template:=Pump&"+onlyNames, names("P-2"),
		"GET attributes/search?databaseWebId=«RD»&query=Element:{␣Name:=*␣}␣Type:=Int32&"+onlyNames, names("Wear"),
		"GET attributes/search?databaseWebId=«RD»&query=Type:=Int32", refused,
		"GET assetdatabases/«RD»/elementattributes?"+onlyNames, names("Levels"),
		`GET elements/multiple?path=\\AF01\Plant\South\P-2&path=\\AF01\Plant\West`, `207 …"Object":{…"Name":"P-2"…"Exception"…`),
	onExample("hidden, nested, inherited and old objects are shown only on request",
		pumpAttributes, names("Duty", "Flow", "Maker", "Wear"),
		pumpAttributes+"&showHidden=true&searchFullHierarchy=true", names("Backup", "Duty", "Flow", "Flow Tag", "Limit", "Maker", "Wear"),
		"GET elementtemplates/«ET ElementTemplates[Pump]»/attributetemplates?"+onlyNames, names("Duty", "Flow", "Flow Tag"),
		"GET elementtemplates/«ET ElementTemplates[Pump]»/attributetemplates?showInherited=true&"+onlyNames, names("Duty", "Flow", "Flow Tag", "Maker"),
		"GET assetdatabases/«RD»/eventframes?"+onlyNames, names(),
		"GET assetdatabases/«RD»/eventframes?startTime=2024-01-01&searchFullHierarchy=true&"+onlyNames, names("Cooling", "Trip")),
	onExample("references resolve through parameters and tables, once the point exists",
		"GET "+pumpFlow+"?associations=DataReference", `200 …"ConfigString":"\\\\PISRV01?…\\SIM.0000001?…;UOM=ft3/s"…"PIPoint":{…"Name":"SIM.0000001"…`,
		`GET attributes/«AbE South\Inlet|Temperature»?selectedFields=ConfigString`, `200 {"ConfigString":"\\\\PISRV01\\South.Inlet.Temperature"}`,
		creating+`{"Name":"South.Inlet.Temperature"}`, "201",
		`GET attributes/«AbE South\Inlet|Temperature»`, `200 …Temperature?11"…"Point":…`),
	onExample("attributes follow their template, and cannot contradict it",
		"PATCH "+pumpFlow+` {"Description":"mine"}`, "400 …set by its template…",
		"DELETE "+pumpFlow, "409 …",
		`PATCH attributetemplates/«ATE ElementTemplates[Machine]|Maker» {"Name":"Vendor"}`, "204",
		`GET attributes/«AbE North\P-1|Vendor»/value`, `200 …"Value":"Müller & Co"…`,
		`DELETE attributetemplates/«ATE ElementTemplates[Pump]|Flow»`, "204",
		pumpAttributes, names("Duty", "Vendor", "Wear"),
		`POST elements/«Em South»/elements {"Name":"M","TemplateName":"Machine"}`, "201",
		`POST elements/«Em South\M»/attributes {"Name":"More"}`, "409 …extended…",
		`DELETE elementtemplates/«ET ElementTemplates[Machine]»`, "409 …derived…",
		`PATCH elementtemplates/«ET ElementTemplates[Machine]» {"BaseTemplate":"Pump"}`, refused),
	onExample("a write names only what exists",
		`POST elements/«Em South»/elements {"Name":"inlet"}`, "409 …",
		`POST elements/«Em South»/elements {"Name":"a|b"}`, refused,
		`POST elements/«Em South»/elements {"Name":"X","Id":"3d792d9c-d1bd-11e5-80c2-000c2908d5b2"}`, refused,
		`POST elements/«Em South»/elements {"Name":"X","TemplateName":"Boiler"}`, refused,
		`POST elements/«Em South»/elements {"Name":"X","TemplateName":"Trip"}`, refused,
		`POST elements/«Em South»/elements {"Name":"X","CategoryNames":["Measured"]}`, refused,
		`POST elements/«Em South»/attributes {"Name":"X","DefaultUnitsName":"furlong"}`, refused,
		`POST elements/«Em South»/attributes {"Name":"X","DataReferencePlugIn":"Weather"}`, "400 …not installed…",
		`POST enumerationsets/«MSR EnumerationSets[Duty]»/enumerationvalues {"Name":"Lag","Value":5}`, "409 …",
		`PUT tables/«Bl Tables[Tag Map]»/data {"Columns":{"A":"Double"},"Rows":[{"A":"x"}]}`, refused),
	onExample("a static value is written by the call for its sort",
		`PUT attributes/«AbE North\P-1|Wear»/value {"Value":1}`, "409 …",
		`POST streams/«AbE North\P-1|Maker»/value {"Value":"x"}`, "409 …",
		`POST streams/«AbE North\P-1|Wear»/value {"Value":"x"}`, refused,
		`POST streams/«AbE North\P-2|Duty»/value {"Value":5}`, "204",
		`GET streamsets/value?webId=«AbE North\P-2|Duty»&webId=«AbE North\P-2|Flow|Limit»&selectedFields=Items.Value.Value`,
		`200 {"Items":[{"Value":{"Value":{"Name":"Lead","Value":5}}},{"Value":{"Value":40.0}}]}`),
	onExample("an element lives as long as it has a strong reference",
		pumpPaths, `200 {"Items":["\\\\AF01\\Plant\\North\\P-2","\\\\AF01\\Plant\\South\\P-2"]}`,
		`POST elements/«Em South»/referencedelements?referencedElementWebId=«Em North\P-2»`, "409 …",
		`POST elements/«Em North\P-1»/referencedelements?referencedElementWebId=«Em North»`, refused,
		`POST elements/«Em South»/referencedelements?referencedElementWebId=«Em North\P-1»`, "204",
		"DELETE elements/«Em North»", "204",
		allElements, names("Inlet", "P-1", "South")),
}

var assetQuirkScenarios = []scenario{
	onExample("af-substitutes-nothing", "GET "+pumpFlow, "200 …SIM.0000001?… ⇒ 200 …%@Flow Tag%…"),
	onExample("af-substitutes-all", `GET attributes/«AbE North\P-1|Flow Tag»`, "200 …'%Element%'… ⇒ 200 …'P-1'…"),
	onExample("af-omits-points", "GET "+pumpFlow+"?associations=DataReference", `200 …"PIPoint"… ⇒ 200 …{"Type":"PI Point"}…`),
	onExample("af-bulk-omits-hidden", allAttributes+"&attributeNameFilter=*Tag", names("Flow Tag", "Flow Tag")+" ⇒ "+names()),
	onExample("af-bulk-omits-nested", allAttributes+"&attributeNameFilter=Backup", names("Backup")+" ⇒ "+names()),
	onExample("af-bulk-includes-root", "GET elements/«Em North»/elementattributes?attributeNameFilter=Levels&"+onlyNames, names()+" ⇒ "+names("Levels")),
	{name: "af-pages-capped", steps: []step{{
		admin: loadElements(1001), do: assets(allElements + "&maxCount=2000"), want: `200 …"E1000"}]}`, quirked: `200 …"E0999"}]}`,
	}, {do: assets(allElements), want: `200 …"E0999"}]}`}}},
}

func loadElements(count int) func(*pi.Server) error {
	var elements strings.Builder
	for i := range count {
		fmt.Fprintf(&elements, "<AFElement><Name>E%04d</Name></AFElement>", i)
	}
	return func(s *pi.Server) error {
		return s.LoadAF(strings.NewReader(`<AF Database="Plant">` + elements.String() + "</AF>"))
	}
}

func TestAssets(t *testing.T) {
	t.Parallel()
	playAll(t, assetScenarios)
}

func TestAssetRepliesFitTheSpecification(t *testing.T) {
	t.Parallel()
	server := newPlant(t, pi.Config{Generate: 5})
	must(t, loadExample(server))
	checked := spectest.PI(t, server)
	visit := func(status int, line string) string {
		t.Helper()
		got := step{do: assets(line), show: "Location"}.outcome(t, checked)
		if !strings.HasPrefix(got, fmt.Sprint(status)) {
			t.Errorf("%s\n got %.300s\nwant %d", line, got, status)
		}
		_, location, _ := strings.Cut(strings.TrimSuffix(got, "]"), "/piwebapi/")
		return location
	}
	class := visit(201, `POST assetservers/P1RSQUYwMQ/unitclasses {"Name":"C","CanonicalUnitName":"c","CanonicalUnitAbbreviation":"c"}`)
	for _, made := range [][2]string{
		{"assetservers/P1RSQUYwMQ/assetdatabases"}, {"assetservers/P1RSQUYwMQ/unitclasses", `,"CanonicalUnitName":"n","CanonicalUnitAbbreviation":"n"`},
		{class + "/units", `,"Abbreviation":"x","Factor":2`}, {"assetdatabases/«RD»/elementcategories"}, {"assetdatabases/«RD»/attributecategories"},
		{"assetdatabases/«RD»/tablecategories"}, {"assetdatabases/«RD»/enumerationsets"}, {"enumerationsets/«MSR EnumerationSets[Duty]»/enumerationvalues", `,"Value":9`},
		{"assetdatabases/«RD»/tables"}, {"assetdatabases/«RD»/elementtemplates"}, {"elementtemplates/«ET ElementTemplates[Pump]»/attributetemplates"},
		{"attributetemplates/«ATE ElementTemplates[Pump]|Flow»/attributetemplates"}, {"assetdatabases/«RD»/elements"}, {"elements/«Em North»/elements"},
		{`elements/«Em North\P-1»/attributes`}, {pumpFlow + "/attributes"}, {"assetdatabases/«RD»/eventframes"},
		{"eventframes/«Fm EventFrames[Trip]»/eventframes"}, {`eventframes/«Fm EventFrames[Trip]\Cooling»/attributes`},
	} {
		location := visit(201, "POST "+made[0]+` {"Name":"New"`+made[1]+"}")
		if strings.HasSuffix(made[0], "/elementtemplates") {
			made[0] += "?field=Name"
		}
		visit(200, "GET "+made[0])
		visit(200, "GET "+location)
		visit(204, "PATCH "+location+` {"Description":"x"}`)
		visit(204, "DELETE "+location)
		visit(404, "GET "+location)
	}
	for _, line := range []string{
		`assetdatabases?path=\\AF01\Plant`, `units?path=\\AF01\UOMDatabase\meter`, `enumerationsets?path=\\AF01\Plant\EnumerationSets[Duty]`,
		"assetdatabases/«RD»/elementattributes?searchFullHierarchy=true&associations=DataReference", "elements/«Em North»/elementattributes",
		"elements/search?databaseWebId=«RD»&associations=Paths", "attributes/search?databaseWebId=«RD»&query=Element:{Name:=*}",
		"attributes/multiple?webId=«AbE North|Levels»", `elements/«Em North\P-2»/paths`, "tables/«Bl Tables[Tag Map]»/data",
		`attributes/«AbE North\P-1|Duty»/value`, `streams/«AbE North\P-1|Flow»/value`, `streamsets/value?webId=«AbE North|Levels»&webId=«AbE North\P-1|Wear»`,
		"assetdatabases/«RD»/eventframes?startTime=2024-01-01",
	} {
		visit(200, "GET "+line)
	}
	visit(201, `PUT tables/«Bl Tables[Tag Map]»/data {"Columns":{"A":"Double"},"Rows":[{"A":1}]}`)
	visit(204, `PUT attributes/«AbE North\P-1|Maker»/value {"Value":"x"}`)
	visit(204, `POST elements/«Em South»/referencedelements?referencedElementWebId=«Em North\P-1»`)
	visit(204, `DELETE elements/«Em South»/referencedelements?referencedElementWebId=«Em North\P-1»`)
}

func TestVendorModelLoads(t *testing.T) {
	t.Parallel()
	file, err := os.Open(testenv.Shared(t, "data", "af-database.xml"))
	must(t, err)
	defer file.Close()
	server := newPlant(t, pi.Config{})
	must(t, server.AddPoint(pi.Point{Name: "SINUSOID"}))
	must(t, server.LoadAF(file))
	checked := spectest.PI(t, server)
	for route, want := range map[string]int{"elements?searchFullHierarchy=true": 143, "elementtemplates?field=Name": 10, "tables": 5} {
		var reply struct{ Items []any }
		w := serve(checked, newRequest("GET assetdatabases/P1RDQUYwMVxOVUdSRUVO/"+route))
		if must(t, json.Unmarshal(w.Body.Bytes(), &reply)); w.Code != http.StatusOK || len(reply.Items) != want {
			t.Errorf("%s: %d with %d items, want %d", route, w.Code, len(reply.Items), want)
		}
	}
	line := "GET assetdatabases/P1RDQUYwMVxOVUdSRUVO/elementattributes?searchFullHierarchy=true&associations=DataReference&elementNameFilter=B-210&attributeNameFilter=Process␣Feedrate"
	if got := (step{do: line}).outcome(t, checked); !matches(`200 …"PIPoint":{…"Name":"SINUSOID"…`, got) {
		t.Errorf("a reference through three table lookups is %s", got)
	}
}

func TestLoadAF(t *testing.T) {
	t.Parallel()
	const good = `<AF><AFDatabase><Name>Plant</Name><AFElement><Name>Öl</Name></AFElement></AFDatabase></AF>`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="utf-16"?>` + good)
	must(t, err)
	inElement := func(text string) string { return strings.Replace(good, "</AFElement>", text+"</AFElement>", 1) }
	for name, c := range map[string]struct{ text, fault string }{
		"UTF-16 is read":              {text: wide},
		"an unlisted unit is made":    {text: inElement("<AFAttribute><Name>A</Name><DefaultUOM>psig</DefaultUOM></AFAttribute>")},
		"an empty file is named":      {"", "not an AF export"},
		"other XML is named":          {"<html/>", "not an AF export"},
		"a cut file names its line":   {good[:40], "line 1"},
		"a lost template is named":    {inElement("<Template>Pump</Template>"), `"Öl" in \\AF01\Plant: 'Pump' was not found`},
		"a value must fit its type":   {inElement("<AFAttribute><Name>A</Name><Value>1,5</Value></AFAttribute>"), "'1,5' is not a value of the type Double"},
		"a reference needs an object": {inElement("<AFElementRef>Gas</AFElementRef>"), `Plant\Gas`},
	} {
		t.Run(name, func(t *testing.T) {
			server := newPlant(t, pi.Config{})
			if err := server.LoadAF(strings.NewReader(c.text)); (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Fatalf("error = %v, want %q", err, c.fault)
			}
			if got := (step{do: assets(allElements)}).outcome(t, server); c.fault == "" && got != names("Öl") {
				t.Errorf("the elements are %s", got)
			}
		})
	}
}
