package cdf_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
)

// behaviour is what happens at once, and what happens once the lag has passed.
type behaviour struct{ now, later []step }

func TestEachQuirkChangesTheDefault(t *testing.T) {
	var (
		large       = insert("s", repeat(1100, `{"timestamp":%d,"value":"`+strings.Repeat("x", 1000)+`"}`))
		eraseAll    = erase("a", `"inclusiveBegin":0,"exclusiveEnd":5000`)
		empty       = create(`{"name":"","description":"","unit":"","metadata":{"e":"","k":"v"}}`)
		twins       = insert("a", `{"timestamp":2,"value":2},`+one+`,{"timestamp":2,"value":3}`)
		overLimit   = call("/data/list", `{"externalId":"a","limit":100000},{"externalId":"a","limit":1}`)
		mixedCase   = create(`{"externalId":"b","metadata":{"Key":"V"}}`)
		twoUnknown  = call("/byids", `{"externalId":"x"},{"externalId":"y"}`)
		twoTaken    = create(`{"externalId":"a"},{"externalId":"s"}`)
		onTheBorder = insert("a", `{"timestamp":1,"value":1e100}`)
	)
	tests := map[string]struct{ usual, quirky behaviour }{
		"body-cap": {behaviour{now: []step{large}}, behaviour{now: []step{large.zipped(t).fails(413, "")}}},
		"delayed-delete": {
			behaviour{[]step{insert("a", one), eraseAll, insert("a", goodPoint)}, []step{read("a", "").givesPoints(goodPoint)}},
			behaviour{
				[]step{insert("a", one), eraseAll, insert("a", goodPoint), read("a", "").givesPoints(one + "," + goodPoint)},
				[]step{read("a", "").givesPoints("")},
			},
		},
		"empty-text-dropped": {
			behaviour{now: []step{empty.gives(`{"name":"","description":"","unit":"","metadata":{"e":"","k":"v"}}`)}},
			behaviour{now: []step{empty.gives(`{"name":null,"description":null,"unit":null,"metadata":{"k":"v"}}`)}},
		},
		"event-creates-partial": {
			behaviour{now: []step{createEvents(named("e")), createEvents(named("e", "f")).duplicates(409, named("e")), listEvents("").gives(named("e"))}},
			behaviour{now: []step{
				createEvents(named("e")), createEvents(named("e", "f")).duplicates(409, named("e")),
				createEvents(named("g") + `,{"startTime":-1}`).refused(), listEvents("").gives(named("e", "f")),
			}},
		},
		"event-duplicate-gives-400": {
			behaviour{now: []step{createEvents(named("e")), createEvents(named("e")).duplicates(409, named("e"))}},
			behaviour{now: []step{createEvents(named("e")), createEvents(named("e")).duplicates(400, named("e"))}},
		},
		"external-ids-ignore-case": {
			behaviour{now: []step{byID("A").refused(), create(`{"externalId":"A"}`)}},
			behaviour{now: []step{byID("A").gives(`{"externalId":"a"}`), create(`{"externalId":"A"}`).duplicates(409, `{"externalId":"A"}`)}},
		},
		"first-duplicate-wins": {
			behaviour{now: []step{twins, read("a", "").givesPoints(one + `,{"timestamp":2,"value":3}`)}},
			behaviour{now: []step{twins, read("a", "").givesPoints(one + `,{"timestamp":2,"value":2}`)}},
		},
		"limit-cut-silently": {behaviour{now: []step{overLimit.refused()}}, behaviour{now: []step{overLimit}}},
		"list-lags": {
			behaviour{now: []step{list(`{}`).gives(`{},{}`)}},
			behaviour{[]step{list(`{}`).gives(""), byID("a")}, []step{list(`{}`).gives(`{},{}`)}},
		},
		"metadata-keys-lowercased": {
			behaviour{now: []step{mixedCase.gives(`{"metadata":{"Key":"V"}}`)}},
			behaviour{now: []step{mixedCase.gives(`{"metadata":{"key":"V"}}`), update("b", `"metadata":{"add":{"KEY":"W"}}`).gives(`{"metadata":{"key":"W"}}`)}},
		},
		"missing-lists-one": {
			behaviour{now: []step{twoUnknown.misses("", `{},{}`), twoTaken.duplicates(409, `{},{}`)}},
			behaviour{now: []step{twoUnknown.misses("", `{"externalId":"x"}`), twoTaken.duplicates(409, `{"externalId":"a"}`)}},
		},
		"no-gzip":           {behaviour{now: []step{byID("a").zipped(t)}}, behaviour{now: []step{byID("a").zipped(t).fails(415, "")}}},
		"open-number-range": {behaviour{now: []step{onTheBorder}}, behaviour{now: []step{onTheBorder.refused()}}},
		"bare-nodes-listed": {
			behaviour{now: []step{plant, bareNode, nodeByID("bare").gives("")}},
			behaviour{now: []step{plant, bareNode, nodeByID("bare").gives(`{"properties":{"cdf_cdm":null}}`)}},
		},
		"deleted-series-lingers": {
			behaviour{[]step{plant, makeNode, dropNode, makeNode, fillNode}, []step{nodeData.givesPoints(one)}},
			behaviour{[]step{plant, makeNode, dropNode, makeNode, fillNode}, []step{nodeData.givesPoints("")}},
		},
		"name-filter-ignores-case": {
			behaviour{now: []step{plant, makeNode, seriesNamed(`"n"`).gives(""), nodesNamed(`"n"`).gives("")}},
			behaviour{now: []step{plant, makeNode, seriesNamed(`"n"`).gives("{}"), nodesNamed(`"n"`).gives("{}")}},
		},
		"patch-needs-type": {
			behaviour{now: []step{plant, makeNode, apply(written("n", `"name":"M"`))}},
			behaviour{now: []step{plant, makeNode, apply(written("n", `"name":"M"`)).refused()}},
		},
		"skipped-nodes-listed": {
			behaviour{now: []step{plant, makeNode, skipped.gives("")}},
			behaviour{now: []step{plant, makeNode, skipped.gives(`{"wasModified":false}`)}},
		},
		"unknown-nodes-refused": {behaviour{now: []step{nodeByID("n").gives("")}}, behaviour{now: []step{nodeByID("n").misses("", `{`+instance+`}`)}}},
	}
	play := func(t *testing.T, b behaviour, quirks ...string) {
		synctest.Test(t, func(t *testing.T) {
			c := newSeeded(t, quirks...)
			c.run(b.now...)
			time.Sleep(2 * time.Second)
			c.run(b.later...)
		})
	}
	for _, quirk := range cdf.Quirks() {
		t.Run(quirk.Name, func(t *testing.T) {
			test, ok := tests[quirk.Name]
			if !ok {
				t.Fatal("this quirk has no test")
			}
			play(t, test.usual)
			play(t, test.quirky, quirk.Name)
		})
	}
}

func TestLaggingListShowsEventsAsTheyWere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSeeded(t, "list-lags")
		c.run(createEvents(named("e")), listEvents("").gives(""), eventByID("e"))
		time.Sleep(2 * time.Second)
		c.run(updateEvent("e", `"type":{"set":"x"}`), listEvents("").gives(`{"type":null}`), eventByID("e").gives(`{"type":"x"}`))
		time.Sleep(2 * time.Second)
		c.run(listEvents("").gives(`{"type":"x"}`))
	})
}

func TestCutLimitLeavesACursor(t *testing.T) {
	c := newSeeded(t, "limit-cut-silently")
	c.run(insert("a", everySecond(1001)))
	items := c.page(call("/data/list", repeat(100, `{"externalId":"a","limit":2000}`))).Items
	if first := items[0]; len(first.Datapoints) != 1001 || first.NextCursor != "" {
		t.Errorf("first item has %d points and cursor %q, want all 1001 and none", len(first.Datapoints), first.NextCursor)
	}
	if last := items[99]; len(last.Datapoints) != 901 || last.NextCursor == "" {
		t.Errorf("last item has %d points and cursor %q, want the 901 left of 100,000 and a cursor", len(last.Datapoints), last.NextCursor)
	}
}

func TestUnknownQuirkListsTheKnown(t *testing.T) {
	if _, err := cdf.New(cdf.Config{Quirks: []string{"typo"}}); err == nil || !strings.Contains(err.Error(), "list-lags") {
		t.Errorf("New = %v, want an error that lists the quirks", err)
	}
}
