package cdf_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
)

const (
	seriesView    = `"source":{"type":"view","space":"cdf_cdm","externalId":"CogniteTimeSeries","version":"v1"}`
	extractorView = `"source":{"type":"view","space":"cdf_extraction_extensions","externalId":"CogniteExtractorTimeSeries","version":"v1"}`
	// instance names the series of the node "n".
	instance = `"instanceId":{"space":"plant","externalId":"n"}`
	numeric  = `"type":"numeric"`
)

var (
	plant     = models("/spaces", `{"space":"plant"}`)
	makeNode  = apply(written("n", numeric+`,"name":"N"`))
	bareNode  = apply(`{` + nodeNamed("bare") + `}`)
	dropNode  = models("/instances/delete", `{`+nodeNamed("n")+`}`)
	fillNode  = call("/data", `{`+instance+`,"datapoints":[`+one+`]}`)
	nodeData  = call("/data/list", `{`+instance+`}`)
	recreated = apply(`{"existingVersion":0,` + written("n", numeric+`,"name":"Other"`)[1:])
	skipped   = recreated.with(`"skipOnVersionConflict":true`)
)

func models(path, items string) step {
	return step{path: "/models" + path, body: `{"items":[` + items + `]}`, status: 200}
}

func apply(items string) step { return models("/instances", items) }

func nodeNamed(id string) string {
	return fmt.Sprintf(`"instanceType":"node","space":"plant","externalId":%q`, id)
}

func written(id, properties string) string {
	return `{` + nodeNamed(id) + `,"sources":[{` + seriesView + `,"properties":{` + properties + `}}]}`
}

func nodeByID(id string) step {
	return models("/instances/byids", `{`+nodeNamed(id)+`}`).with(`"sources":[{` + seriesView + `}]`)
}

func showing(properties string) string {
	return `{"properties":{"cdf_cdm":{"CogniteTimeSeries/v1":{` + properties + `}}}}`
}

func nodesNamed(names string) step {
	return step{path: "/models/instances/list", status: 200, body: `{"instanceType":"node","sources":[{` + seriesView + `}],"filter":{"and":[
		{"equals":{"property":["node","space"],"value":"plant"}},{"in":{"property":["cdf_cdm","CogniteTimeSeries/v1","name"],"values":[` + names + `]}}]}}`}
}

func seriesNamed(names string) step {
	return list(`{"advancedFilter":{"or":[{"in":{"property":["name"],"values":[` + names + `]}}]}}`)
}

func TestNodeRules(t *testing.T) {
	table := map[string][]step{
		"a write patches": {apply(written("n", `"description":"d"`)).gives(`{"version":2,"wasModified":true}`), nodeByID("n").gives(showing(`"name":"N","description":"d"`))},
		"null clears":     {apply(written("n", `"name":null`)), nodeByID("n").gives(showing(`"name":null`))},
		"replace resets what is left out": {
			apply(written("n", numeric)).with(`"replace":true`), nodeByID("n").gives(showing(`"name":null,"isStep":false`)),
		},
		"the same again modifies nothing":    {makeNode.gives(`{"version":1,"wasModified":false}`)},
		"the type is required and immutable": {apply(written("m", `"name":"M"`)).refused(), apply(written("n", `"type":"string"`)).refused()},
		"version 0 only creates":             {recreated.fails(409, ""), skipped, nodeByID("n").gives(showing(`"name":"N"`))},
		"a request is one transaction":       {apply(written("m", numeric) + "," + written("x", `"metadata":{}`)).refused(), nodeByID("m").gives("")},
		"a node comes once in a request":     {apply(repeat(2, written("m", numeric))).refused(), apply(repeat(1001, written("m%d", numeric))).refused()},
		"the space must exist":               {apply(strings.Replace(written("m", numeric), "plant", "other", 1)).refused(), models("/spaces", `{"space":"1st"}`).refused()},
		"text holds no NUL":                  {apply(written("n", `"name":"\u0000"`)).refused()},
		"a unit is from the catalogue": {
			apply(written("n", `"unit":{"space":"cdf_cdm_units","externalId":"pressure:none"}`)).refused(), create(`{"unitExternalId":"pressure:none"}`).refused(),
		},
		"a relation makes its target unless told not to": {
			apply(written("n", `"source":{"space":"plant","externalId":"pi"}`)).with(`"autoCreateDirectRelations":false`).refused(),
			apply(written("n", `"source":{"space":"plant","externalId":"pi"}`)), models("/instances/byids", `{`+nodeNamed("pi")+`}`).gives(`{"version":1}`),
		},
		"the series follows the node, and only the node": {
			call("/byids", `{`+instance+`}`).gives(`{` + instance + `,"externalId":null,"name":"N"}`),
			call("/update", `{`+instance+`,"update":{"name":{"set":"x"}}}`).refused(),
			call("/update", `{`+instance+`,"update":{"externalId":{"set":"old"}}}`), on("/delete", "old", "").refused(),
		},
		"datapoints go with the node": {fillNode, nodeData.gives(`{` + instance + `,"datapoints":[` + one + `]}`), dropNode, fillNode.refused(), makeNode, nodeData.givesPoints("")},
		"a filter on names has limits": {
			nodesNamed(`"N","x"`).gives(`{"externalId":"n"}`), nodesNamed(`"x"`).gives(""),
			seriesNamed(`"N"`).gives(`{"name":"N"}`), seriesNamed(repeat(101, `"%d"`)).refused(),
		},
	}
	for name, steps := range table {
		table[name] = append([]step{plant, makeNode}, steps...)
	}
	rules(t, table)
}

func TestRestoreBringsBackNodes(t *testing.T) {
	c := newSeeded(t)
	c.run(plant, makeNode, fillNode)
	backup := c.server.Backup()
	c.run(dropNode, apply(written("m", numeric)))
	c.server.Restore(backup)
	c.run(nodeByID("n").gives(`{"version":1}`), nodeByID("m").gives(""), nodeData.givesPoints(one))
}

func TestDataModelingKeepsToTheSpecification(t *testing.T) {
	c := newClient(t, cdf.Config{})
	c.handler = spectest.CDF(t, c.server)
	c.run(
		plant, models("/spaces/byids", `{"space":"plant"},{"space":"other"}`).gives(`{"space":"plant"}`),
		makeNode, bareNode, recreated.fails(409, ""), skipped, fillNode, nodeData, call("/byids", `{`+instance+`}`),
		apply(`{`+nodeNamed("pi:x0")+`,"sources":[{`+extractorView+`,"properties":{"type":"string","extractedData":{"pointid":"1"}}}]}`),
		nodeByID("pi:x0").gives(showing(`"type":"string","extractedData":null`)), nodesNamed(`"N"`), seriesNamed(`"N"`), dropNode,
	)
	if w := c.send(http.MethodGet, projectPath+"/units", ""); !strings.Contains(w.Body.String(), "pressure:bar") {
		t.Errorf("the units are %d %s", w.Code, w.Body)
	}
}
