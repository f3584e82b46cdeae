package cdf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func send(path, items string) step {
	return step{path: path, body: `{"items":[` + items + `]}`, status: 200}
}

func (s step) created() step {
	s.status = 201
	return s
}

func createEvents(items string) step { return send("/events", items).created() }
func eventByID(id string) step       { return send("/events/byids", named(id)) }

func updateEvent(id, patch string) step {
	return send("/events/update", fmt.Sprintf(`{"externalId":%q,"update":{%s}}`, id, patch))
}

func listEvents(filter string) step {
	return step{path: "/events/list", body: `{"filter":{` + filter + `}}`, status: 200}
}

// named is a list of items that have only these external ids.
func named(ids ...string) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = fmt.Sprintf(`{"externalId":%q}`, id)
	}
	return strings.Join(items, ",")
}

func filled(field string, length int) string {
	return fmt.Sprintf(`%q:%q`, field, strings.Repeat("x", length))
}

func TestEvents(t *testing.T) {
	const whole = `{"externalId":"e","type":"DataLoss","subtype":"Other","description":"d","source":"pi","startTime":0,"endTime":0,"dataSetId":7,"metadata":{"k":"v"}}`
	rules(t, map[string][]step{
		"all fields are optional, and kept":           {createEvents(whole + ",{}").gives(whole + `,{"startTime":null}`), eventByID("e").gives(whole)},
		"series and events do not share external ids": {createEvents(named("a")), eventByID("s").misses("", named("s"))},
		"a taken external id fails the whole request": {
			createEvents(named("e")), createEvents(named("f", "e")).duplicates(409, named("e")), eventByID("f").refused(),
		},
		"a repeat in one request is refused": {
			createEvents(named("e", "e")).duplicates(400, named("e")), eventByID("e").misses("", named("e")),
		},
		"references must exist": {
			createEvents(`{"dataSetId":8}`).misses("Data set ids not found", `{"id":8}`),
			createEvents(`{"assetIds":[1]}`).misses("Asset ids not found", `{"id":1}`),
		},
		"times are ordered and not negative": {
			createEvents(`{"startTime":-1}`).refused(), createEvents(`{"endTime":-1}`).refused(), createEvents(`{"startTime":2,"endTime":1}`).refused(),
		},
		"a call takes 1 to 1000": {createEvents(repeat(1000, "{}")), createEvents(repeat(1001, "{}")).refused(), createEvents("").refused()},
		"metadata has its own limits": {
			createEvents(`{"metadata":{` + filled("a", 128_000) + "," + filled("b", 71_998) + `}}`),
			createEvents(`{"metadata":{` + filled("a", 128_000) + "," + filled("b", 71_999) + `}}`).refused(),
			createEvents(`{"metadata":{` + filled("a", 128_001) + `}}`).refused(),
			createEvents(`{"metadata":{` + repeat(257, `"%d":""`) + `}}`).refused(),
		},
		"an update patches, or changes nothing": {
			createEvents(whole + "," + named("f")),
			updateEvent("e", `"endTime":{"set":9},"source":{"setNull":true},"metadata":{"add":{"n":"1"}}`).
				gives(`{"type":"DataLoss","endTime":9,"source":null,"metadata":{"k":"v","n":"1"}}`),
			updateEvent("e", `"type":{"set":"x"},"startTime":{"set":10}`).refused(),
			updateEvent("e", `"externalId":{"set":"f"}`).duplicates(409, named("f")),
			updateEvent("x", "").misses("", named("x")),
			eventByID("e").gives(`{"type":"DataLoss","startTime":0}`),
		},
		"a delete needs every id, unless told otherwise": {
			createEvents(named("e")), send("/events/delete", named("e", "x")).misses("", named("x")), eventByID("e"),
			send("/events/delete", named("e", "x")).with(`"ignoreUnknownIds":true`),
			eventByID("e").with(`"ignoreUnknownIds":true`).gives(""), listEvents("").gives(""),
		},
	})
	for field, most := range map[string]int{"externalId": 255, "type": 64, "subtype": 64, "description": 500, "source": 128} {
		newSeeded(t).run(createEvents("{"+filled(field, most)+"}"), createEvents("{"+filled(field, most+1)+"}").refused())
	}
}

func TestEventFilters(t *testing.T) {
	c := newSeeded(t)
	c.run(createEvents(`{"externalId":"pi:closed","source":"pi","type":"DataLoss","subtype":"Other","startTime":10,"endTime":20,"metadata":{"k":"v"}},
		{"externalId":"pi:open","source":"pi","type":"Reconnection","startTime":30,"dataSetId":7},{"externalId":"timeless"}`))
	for filter, want := range map[string]string{
		``:                                   "pi:closed pi:open timeless",
		`"source":"pi"`:                      "pi:closed pi:open",
		`"type":"Reconnection"`:              "pi:open",
		`"subtype":"Other"`:                  "pi:closed",
		`"externalIdPrefix":"pi:o"`:          "pi:open",
		`"metadata":{"k":"v"}`:               "pi:closed",
		`"dataSetIds":[{"id":7}]`:            "pi:open",
		`"startTime":{"min":10,"max":30}`:    "pi:closed pi:open",
		`"startTime":{"min":11,"max":29}`:    "",
		`"endTime":{"max":20}`:               "pi:closed",
		`"endTime":{"isNull":true}`:          "pi:open timeless",
		`"endTime":{"isNull":false}`:         "pi:closed",
		`"activeAtTime":{"min":20,"max":30}`: "pi:closed pi:open",
		`"activeAtTime":{"min":21,"max":29}`: "",
		`"activeAtTime":{"min":99}`:          "pi:open",
		`"lastUpdatedTime":{"max":1}`:        "",
	} {
		t.Run(filter, func(t *testing.T) {
			c := &client{t, c.server, c.handler}
			c.run(listEvents(filter).gives(named(strings.Fields(want)...)))
		})
	}
	c.run(
		listEvents(`"endTime":{"isNull":true,"min":1}`).refused(), listEvents(`"startTime":{"min":-1}`).refused(),
		listEvents(`"dataSetIds":[{"externalId":"x"}]`).misses("Data set", named("x")), listEvents("").with(`"limit":1001`).refused(),
	)
}

func TestEventsArePaged(t *testing.T) {
	c := newSeeded(t)
	c.run(createEvents(repeat(101, `{"externalId":"%d"}`)))
	first := c.page(listEvents(""))
	cursor := fmt.Sprintf(`"cursor":%q`, first.NextCursor)
	last := c.page(listEvents("").with(cursor))
	if got := []int{len(first.Items), len(last.Items)}; !slices.Equal(got, []int{100, 1}) || last.Items[0].ExternalID != "100" || last.NextCursor != "" {
		t.Errorf("pages hold %v events and end with %+v, want 100 and then the last", got, last)
	}
	c.run(list("{" + cursor + "}").refused())
}
