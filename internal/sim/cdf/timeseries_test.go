package cdf_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSeriesRules(t *testing.T) {
	const full = `"externalId":"b","name":"B","description":"d","unit":"bar","unitExternalId":"pressure:bar",
		"isStep":true,"metadata":{"Key":"v"},"dataSetId":7,"securityCategories":[3]`
	rules(t, map[string][]step{
		"every field is kept":     {create(`{` + full + `}`), byID("b").gives(`{` + full + `}`)},
		"defaults are spelled":    {byID("a").gives(`{"isString":false,"isStep":false,"type":"numeric","name":null}`), byID("s").gives(`{"type":"string"}`)},
		"legacyName is ignored":   {create(`{"legacyName":"old"}`).gives(`{"legacyName":null,"name":null}`)},
		"byids keeps the order":   {call("/byids", `{"externalId":"s"},{"externalId":"a"}`).gives(`{"externalId":"s"},{"externalId":"a"}`)},
		"taken id spoils a batch": {create(`{"externalId":"b"},{"externalId":"a"}`).duplicates(409, `{"externalId":"a"}`), byID("b").refused()},
		"repeated id gets 422": {
			create(repeat(3, `{"externalId":"b"}`)).duplicates(422, `{"externalId":"b"}`),
			call("/byids", repeat(2, `{"externalId":"a"}`)).duplicates(422, `{"externalId":"a"}`),
			call("/update", repeat(2, `{"externalId":"a","update":{}}`)).duplicates(422, `{"externalId":"a"}`),
			call("/delete", repeat(2, `{"externalId":"a"}`)).duplicates(422, `{"externalId":"a"}`),
		},
		"unknown ids are listed or ignored": {
			call("/byids", `{"externalId":"x"},{"externalId":"a"},{"id":7},{"instanceId":{"space":"p","externalId":"a"}}`).
				misses("Time series not found", `{"externalId":"x"},{"id":7},{"instanceId":{"space":"p","externalId":"a"}}`),
			call("/byids", `{"externalId":"x"},{"externalId":"a"}`).with(`"ignoreUnknownIds":true`).gives(`{"externalId":"a"}`),
		},
		"an item has one valid name": {
			call("/byids", `{}`).refused(), call("/byids", `{"id":1,"externalId":"a"}`).fails(400, "Invalid request"),
			call("/byids", `{"id":0}`).fails(400, "Invalid request"), call("/byids", `{"id":9007199254740992}`).fails(400, "Invalid request"),
		},
		"1 to 1000 items": {
			create("").refused(), create(repeat(1001, `{}`)).refused(), create(repeat(1000, `{}`)),
			call("/byids", repeat(1001, `{"externalId":"%d"}`)).with(`"ignoreUnknownIds":true`).refused(),
		},
		"references must exist": {
			create(`{"assetId":5}`).misses("Asset ids not found", `{"id":5}`),
			update("a", `"dataSetId":{"set":8}`).misses("Data set ids not found", `{"id":8}`),
		},
		"catalogue units are for numbers": {create(`{"isString":true,"unitExternalId":"pressure:bar"}`).refused(), create(`{"unitExternalId":"bar"}`).refused()},
		"metadata is limited in bytes": {
			create(`{"metadata":{` + repeat(256, `"%d":""`) + `}}`), create(`{"metadata":{` + repeat(257, `"%d":""`) + `}}`).refused(),
			create(`{"metadata":{"` + strings.Repeat("é", 64) + `":""}}`), create(`{"metadata":{"` + strings.Repeat("é", 65) + `":""}}`).refused(),
			create(`{"metadata":{"k":"` + strings.Repeat("x", 9999) + `"}}`), create(`{"metadata":{"k":"` + strings.Repeat("é", 5000) + `"}}`).refused(),
		},
		"fields are checked strictly": {
			create(`{"colour":"red"}`).refused(), create(`{"ExternalId":"b"}`).refused(), create(`{"id":4}`).refused(),
			create(`{"metadata":{"k":1}}`).refused(), create(`{"metadata":{"k":null}}`).refused(), create(`{"name":"` + "\xff" + `"}`).refused(),
		},
		"a patch touches only what it names": {
			create(`{` + full + `}`),
			update("b", `"name":{"set":"C"},"unit":{"setNull":true},"isStep":{"set":false},
				"metadata":{"add":{"n":"1"}},"securityCategories":{"add":[4],"remove":[3]}`).
				gives(`{"name":"C","unit":null,"description":"d","isStep":false,"metadata":{"Key":"v","n":"1"},"securityCategories":[4]}`),
			update("b", `"metadata":{"add":{"n":"2"},"remove":["Key"]}`).gives(`{"metadata":{"n":"2"}}`),
			update("b", `"metadata":{"set":{"z":"9"}},"securityCategories":{"set":[]}`), byID("b").gives(`{"metadata":{"z":"9"},"securityCategories":null}`),
		},
		"malformed patches": {
			update("a", `"isString":{"set":true}`).refused(), update("a", `"isStep":{"setNull":true}`).refused(),
			update("a", `"name":"x"`).refused(), update("a", `"name":{}`).refused(), update("a", `"name":{"setNull":false}`).refused(),
			update("a", `"name":{"set":"x","setNull":true}`).refused(), update("a", `"metadata":{"set":{},"remove":[]}`).refused(),
			on("/update", "a", "").refused(),
		},
		"a rename keeps the datapoints": {
			insert("a", `{"timestamp":1,"value":1}`), update("a", `"externalId":{"set":"s"}`).duplicates(409, `{"externalId":"s"}`),
			update("a", `"externalId":{"set":"b"}`), byID("a").refused(), read("b", "").givesPoints(`{"timestamp":1,"value":1}`),
		},
		"an update is all or nothing": {
			call("/update", `{"externalId":"a","update":{"metadata":{"add":{"k":"v"}}}},{"externalId":"s","update":{"name":{}}}`).refused(),
			byID("a").gives(`{"metadata":null}`),
		},
		"a delete is all or nothing, and takes the datapoints": {
			insert("a", `{"timestamp":1,"value":1}`),
			call("/delete", `{"externalId":"a"},{"externalId":"x"}`).misses("Time series not found", `{"externalId":"x"}`), byID("a"),
			call("/delete", `{"externalId":"a"},{"externalId":"x"}`).with(`"ignoreUnknownIds":true`), list(`{}`).gives(`{"externalId":"s"}`),
			create(`{"externalId":"a"}`), read("a", "").givesPoints(""),
		},
		"filters": {
			create(`{` + full + `}`),
			list(`{"filter":{"externalIdPrefix":"b"}}`).gives(`{"externalId":"b"}`), list(`{"filter":{"externalIdPrefix":"B"}}`).gives(""),
			list(`{"filter":{"name":"B"}}`).gives(`{"externalId":"b"}`), list(`{"filter":{"isString":true}}`).gives(`{"externalId":"s"}`),
			list(`{"filter":{"metadata":{"Key":"v"}}}`).gives(`{"externalId":"b"}`), list(`{"filter":{"metadata":{"Key":""}}}`).gives(""),
			list(`{"filter":{"dataSetIds":[{"id":7}]}}`).gives(`{"externalId":"b"}`), list(`{"filter":{"assetIds":[1]}}`).gives(""),
			list(`{"filter":{"createdTime":{"max":1}}}`).gives(""),
		},
		"malformed lists": {
			list(`{"limit":0}`).refused(), list(`{"limit":1001}`).refused(), list(`{"cursor":"x"}`).refused(),
			list(`{"partition":"1/11"}`).refused(), list(`{"partition":"0/2"}`).refused(), list(`{"filter":{"dataSetIds":[]}}`).refused(),
		},
	})
}

func TestTextLimitsCountCharacters(t *testing.T) {
	for field, most := range map[string]int{"externalId": 255, "name": 255, "description": 1000, "unit": 32} {
		longest := strings.Repeat("é", most)
		newSeeded(t).run(
			create(fmt.Sprintf(`{%q:%q}`, field, longest)),
			create(fmt.Sprintf(`{%q:%q}`, field, longest+"x")).refused(),
			update("a", fmt.Sprintf(`%q:{"set":%q}`, field, longest+"x")).refused(),
		)
	}
}

func TestInternalIDNamesTheSameSeries(t *testing.T) {
	c := newSeeded(t)
	id := fmt.Sprintf(`"id":%d`, c.page(byID("a")).Items[0].ID)
	c.run(
		call("/data", `{`+id+`,"datapoints":[{"timestamp":1,"value":2}]}`),
		read("a", "").givesPoints(`{"timestamp":1,"value":2}`),
		call("/update", `{`+id+`,"update":{}},{"externalId":"a","update":{}}`).duplicates(422, `{`+id+`}`),
	)
}

func TestPartitionsAndCursorsListEachSeriesOnce(t *testing.T) {
	c := newSeeded(t)
	c.run(create(repeat(498, `{"externalId":"%d"}`)))
	seen, sizes := map[string]bool{}, []int{}
	for _, partition := range []string{`"partition":"1/2"`, `"partition":"2/2"`} {
		for cursor := ""; ; {
			p := c.page(list(`{` + partition + cursor + `}`))
			sizes = append(sizes, len(p.Items))
			for _, item := range p.Items {
				seen[item.ExternalID] = true
			}
			if p.NextCursor == "" {
				break
			}
			cursor = fmt.Sprintf(`,"cursor":%q`, p.NextCursor)
		}
	}
	if diff := cmp.Diff([]int{100, 100, 50, 100, 100, 50}, sizes); diff != "" || len(seen) != 500 {
		t.Errorf("saw %d series, want 500; page sizes (-want +got):\n%s", len(seen), diff)
	}
}

func TestListByQuery(t *testing.T) {
	c := newSeeded(t)
	c.run(create(repeat(2, `{"externalId":"b%d","metadata":{"k":"v"}}`)))
	w := c.send(http.MethodGet, projectPath+"/timeseries?externalIdPrefix=b&limit=1&includeMetadata=false", "")
	checkReply(t, w, `{"items":[{"externalId":"b0","metadata":null}]}`)
	w = c.send(http.MethodGet, projectPath+"/timeseries?cursor="+parse[page](t, w.Body.String()).NextCursor, "")
	checkReply(t, w, `{"items":[{"externalId":"b1","metadata":{"k":"v"}}],"nextCursor":null}`)
	checkReply(t, c.send(http.MethodGet, projectPath+"/timeseries?limit=many", ""), `{"error":{"code":400}}`)
}
