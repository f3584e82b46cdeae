package cdf_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	one            = `{"timestamp":1,"value":1}`
	goodPoint      = `{"timestamp":1000,"value":1.5}`
	uncertainPoint = `{"timestamp":2000,"value":2,"status":{"code":1073741824,"symbol":"Uncertain"}}`
	badPoint       = `{"timestamp":3000,"status":{"code":2147483648,"symbol":"Bad"}}`
	threeClasses   = goodPoint + "," + uncertainPoint + "," + badPoint
)

func withStatus(value, status string) string {
	return fmt.Sprintf(`{"timestamp":1,"value":%s,"status":{%s}}`, value, status)
}

func TestInsertRules(t *testing.T) {
	const isBad = `"code":2147483648,"symbol":"Bad"`
	const extremes = `{"timestamp":-2208988800000,"value":-1e100},{"timestamp":0,"value":0.30000000000000004},{"timestamp":4102444799999,"value":5e-324}`
	table := map[string][]step{
		"the contract's example": {
			insert("a", goodPoint+`,{"timestamp":2000,"value":2,"status":{"code":1073741824}},{"timestamp":3000,"status":{"symbol":"Bad"}}`),
			read("a", showAll).givesPoints(threeClasses),
		},
		"extremes survive": {insert("a", extremes), read("a", showAll).givesPoints(extremes)},
		"a new point replaces the old": {
			insert("a", withStatus("null", isBad)), insert("a", `{ "value" : 7 , "timestamp" : 1 }`),
			read("a", showAll).givesPoints(`{"timestamp":1,"value":7}`),
		},
		"one missing series spoils all": {
			call("/data", `{"externalId":"a","datapoints":[`+one+`]},{"externalId":"x","datapoints":[]}`).misses("Time series not found", `{"externalId":"x"}`),
			read("a", "").givesPoints(""),
		},
		"one type clash spoils all": {
			call("/data", `{"externalId":"a","datapoints":[`+one+`]},{"externalId":"s","datapoints":[`+one+`]}`).fails(400, "Expected string value"),
			read("a", "").givesPoints(""), insert("a", `{"timestamp":1,"value":"1"}`).fails(400, "Expected numeric value"),
		},
		"a series comes once": {call("/data", repeat(2, `{"externalId":"a","datapoints":[]}`)).duplicates(422, `{"externalId":"a"}`)},
		"no ignoreUnknownIds": {insert("a", one).with(`"ignoreUnknownIds":true`).fails(400, "Unknown field")},
		"at most 10,000 items": {
			call("/data", repeat(10_001, `{"externalId":"%d","datapoints":[]}`)).fails(400, "The number of items"),
			call("/data", repeat(10_000, `{"externalId":"%d","datapoints":[]}`)).fails(400, "Time series not found"),
		},
		"at most 100,000 points": {insert("a", repeat(100_000, `{"timestamp":%d,"value":1}`)), insert("a", repeat(100_001, one)).refused()},
		"strings are limited in bytes": {
			insert("s", `{"timestamp":1,"value":"`+strings.Repeat("€", 341)+`"}`),
			insert("s", `{"timestamp":1,"value":"`+strings.Repeat("é", 512)+`"}`).refused(),
		},
		"NaN is plain text in a string series": {insert("s", `{"timestamp":1,"value":"NaN"}`), read("s", "").givesPoints(`{"timestamp":1,"value":"NaN"}`)},
		"code 0 is left out":                   {insert("a", withStatus("1", `"code":0,"symbol":"Good"`)), read("a", showAll).givesPoints(one)},
		"text after the body":                  {{path: "/timeseries/data", body: insert("a", one).body + "x", status: 400}},
	}
	for _, value := range []string{`"NaN"`, `"Infinity"`, `"-Infinity"`, "1e300"} {
		table["only Bad may be "+value] = []step{
			insert("a", withStatus(value, "")).refused(), insert("a", withStatus(value, `"symbol":"Uncertain"`)).refused(),
			insert("a", withStatus(value, isBad)), read("a", showAll).givesPoints(withStatus(value, isBad)),
		}
	}
	for _, status := range []string{`"code":1`, `"code":-2147483648`, `"code":4294967296`, `"symbol":"bad"`, `"code":0,"symbol":"Bad"`} {
		table["invalid status "+status] = []step{insert("a", withStatus("1", status)).fails(400, "Invalid status code")}
	}
	for _, point := range []string{
		`{"timestamp":-2208988800001,"value":1}`, `{"timestamp":4102444800000,"value":1}`, `{"timestamp":1.5,"value":1}`,
		`{"value":1}`, `{"timestamp":1}`, `{"timestamp":1,"value":true}`, `{"timestamp":1,"value":1,"quality":0}`,
		withStatus("null", `"symbol":"Uncertain"`),
	} {
		table["invalid point "+point] = []step{insert("a", point).refused()}
	}
	rules(t, table)
}

func TestReadRules(t *testing.T) {
	fill := insert("a", threeClasses)
	hourAgo := fmt.Sprintf(`{"timestamp":%d,"value":1}`, time.Now().Add(-time.Hour).UnixMilli())
	const counts = `"aggregates":["count","countGood","countUncertain","countBad"]`
	rules(t, map[string][]step{
		"defaults hide Bad, Uncertain, future and pre-1970 points": {
			fill, insert("a", `{"timestamp":-1,"value":1},{"timestamp":4000000000000,"value":1}`),
			read("a", "").givesPoints(goodPoint), latest("a", "").givesPoints(goodPoint),
		},
		"each status flag acts alone": {
			fill, read("a", `"treatUncertainAsBad":false,"includeStatus":true`).givesPoints(goodPoint + "," + uncertainPoint),
			read("a", `"ignoreBadDataPoints":false`).givesPoints(goodPoint + `,{"timestamp":2000,"value":2},{"timestamp":3000}`),
		},
		"start is included and end is not": {
			insert("a", repeat(4, `{"timestamp":%d,"value":1}`)), read("a", `"start":1,"end":2`).givesPoints(one),
			read("a", `"start":1`).with(`"start":0,"end":2`).givesPoints(one), read("a", `"start":2,"end":1`).refused(),
		},
		"relative times": {
			insert("a", hourAgo), read("a", `"start":"2h-ago","end":"now"`).givesPoints(hourAgo),
			read("a", `"start":"30m-ago"`).givesPoints(""), read("a", `"start":"yesterday"`).refused(),
		},
		"fields have their level": {
			read("a", "").with(`"includeStatus":true`).refused(), read("a", "").with(`"cursor":"x"`).refused(),
			read("a", `"ignoreUnknownIds":true`).refused(),
		},
		"unknown series": {
			read("x", "").misses("Time series not found", `{"externalId":"x"}`), read("x", "").with(`"ignoreUnknownIds":true`).gives(""),
			latest("x", "").misses("Time series not found", `{"externalId":"x"}`), latest("x", "").with(`"ignoreUnknownIds":true`).gives(""),
			erase("x", `"inclusiveBegin":0`).misses("Time series not found", `{"externalId":"x"}`),
		},
		"at most 100 items": {
			call("/data/list", repeat(100, `{"externalId":"a","limit":1000}`)), call("/data/list", repeat(101, `{"externalId":"a"}`)).refused(),
			call("/data/latest", repeat(101, `{"externalId":"a"}`)).refused(),
		},
		"a reply describes its series": {
			update("s", `"unit":{"set":"u"}`),
			read("s", "").gives(`{"externalId":"s","isString":true,"type":"string","isStep":false,"unit":"u","nextCursor":null}`),
		},
		"outside points": {
			insert("a", repeat(5, `{"timestamp":1%d,"value":1}`)),
			read("a", `"start":12,"end":13,"includeOutsidePoints":true`).givesPoints(`{"timestamp":11,"value":1},{"timestamp":12,"value":1},{"timestamp":13,"value":1}`),
			read("a", `"includeOutsidePoints":true,"cursor":"x"`).refused(),
		},
		"latest is the highest timestamp before": {
			fill, insert("a", one), latest("a", "").givesPoints(goodPoint),
			latest("a", `"before":1000`).givesPoints(one), latest("a", `"before":"1"`).givesPoints(""),
			latest("a", `"includeStatus":true,"ignoreBadDataPoints":false`).givesPoints(badPoint),
		},
		"delete takes a half-open range or one point": {
			fill, erase("a", `"inclusiveBegin":1000,"exclusiveEnd":2000`), read("a", showAll).givesPoints(uncertainPoint + "," + badPoint),
			erase("a", `"inclusiveBegin":2000`), read("a", showAll).givesPoints(badPoint),
		},
		"delete is all or nothing": {
			fill, call("/data/delete", `{"externalId":"a","inclusiveBegin":1000},{"externalId":"a","inclusiveBegin":5,"exclusiveEnd":5}`).refused(),
			erase("a", `"exclusiveEnd":5000`).refused(), read("a", "").givesPoints(goodPoint),
		},
		"counts widen the range to whole units": {
			fill, read("a", counts+`,"granularity":"1h","start":1500,"end":1600`).
				givesPoints(`{"timestamp":0,"count":1,"countGood":1,"countUncertain":1,"countBad":1}`),
			read("a", `"aggregates":["count"],"granularity":"2s","start":1500,"treatUncertainAsBad":false`).givesPoints(`{"timestamp":1000,"count":2}`),
		},
		"a bucket of Bad points is hidden by default": {
			insert("a", badPoint), read("a", `"aggregates":["countBad"],"granularity":"day"`).givesPoints(""),
			read("a", `"aggregates":["countBad"],"granularity":"day","ignoreBadDataPoints":false`).givesPoints(`{"timestamp":0,"countBad":1}`),
		},
		"malformed aggregates": {
			read("s", counts+`,"granularity":"1h"`).refused(), read("a", counts).refused(), read("a", counts+`,"granularity":"121s"`).refused(),
			read("a", counts+`,"granularity":"1h","limit":10001`).refused(), read("a", `"aggregates":["median"],"granularity":"1h"`).refused(),
		},
	})
}

func TestCursorsPageThroughARange(t *testing.T) {
	for query, want := range map[string][]int{
		`"start":0`:   {100, 100, 50},
		`"limit":125`: {125, 125},
		`"aggregates":["count"],"granularity":"2s","limit":100`: {100, 25},
	} {
		c := newSeeded(t)
		c.run(insert("a", everySecond(250)))
		var sizes []int
		last := int64(-1)
		for cursor := ""; ; {
			item := c.page(read("a", query+cursor)).Items[0]
			if first := item.Datapoints[0].Timestamp; first <= last {
				t.Fatalf("%s: a page starts at %d, after one that ended at %d", query, first, last)
			}
			sizes, last = append(sizes, len(item.Datapoints)), item.Datapoints[len(item.Datapoints)-1].Timestamp
			if item.NextCursor == "" {
				break
			}
			cursor = fmt.Sprintf(`,"cursor":%q`, item.NextCursor)
			c.run(read("s", cursor[1:]).fails(400, "Invalid cursor"))
		}
		if diff := cmp.Diff(want, sizes); diff != "" {
			t.Errorf("%s: page sizes (-want +got):\n%s", query, diff)
		}
	}
}

func everySecond(n int) string {
	points := make([]string, n)
	for i := range points {
		points[i] = fmt.Sprintf(`{"timestamp":%d,"value":%v}`, i*1000, float64(i)/7)
	}
	return strings.Join(points, ",")
}
