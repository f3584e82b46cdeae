package cdf_test

import (
	"fmt"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
)

var createPipeline = send("/extpipes", `{"externalId":"p","name":"PI","dataSetId":7}`)

func report(fields string) step { return send("/extpipes/runs", `{"externalId":"p",`+fields+`}`) }

func listRuns(filter string) step {
	return step{path: "/extpipes/runs/list", body: `{"filter":{"externalId":"p"` + filter + `}}`, status: 200}
}

func TestDataSets(t *testing.T) {
	c := newSeeded(t)
	id := c.page(send("/datasets", `{"externalId":"plant","name":"Plant"}`).created()).Items[0].ID
	c.run(
		send("/datasets/byids", named("plant")+`,{"id":7}`).gives(fmt.Sprintf(`{"id":%d,"name":"Plant","writeProtected":false},{"id":7}`, id)),
		send("/datasets/byids", named("x")+`,{"id":8}`).misses("Data set ids not found", named("x")+`,{"id":8}`),
		send("/datasets/byids", named("x")).with(`"ignoreUnknownIds":true`).gives(""),
		send("/datasets", named("plant")).duplicates(409, named("plant")),
		send("/datasets", `{"name":""}`).refused(), send("/datasets", "{"+filled("name", 51)+"}").refused(),
		create(fmt.Sprintf(`{"externalId":"in","dataSetId":%d}`, id)),
		list(`{"filter":{"dataSetIds":[`+named("plant")+`]}}`).gives(named("in")),
	)
	newClient(t, cdf.Config{}).run(send("/datasets/byids", `{"id":8}`).gives(`{"id":8}`), send("/datasets/byids", named("x")).refused())
}

func TestPipelines(t *testing.T) {
	rules(t, map[string][]step{
		"a pipeline needs an external id, a name and a data set": {
			send("/extpipes", `{"name":"PI","dataSetId":7}`).refused(),
			send("/extpipes", `{"externalId":"p","dataSetId":7}`).refused(),
			send("/extpipes", `{"externalId":"p","name":"PI"}`).refused(),
			send("/extpipes", `{"externalId":"p","dataSetId":7,`+filled("name", 141)+`}`).refused(),
			send("/extpipes", `{"externalId":"p","name":"PI","dataSetId":8}`).misses("Data set", `{"id":8}`),
			createPipeline.gives(`{"externalId":"p","lastSeen":null}`), createPipeline.duplicates(400, named("p")),
		},
		"a run needs its pipeline": {report(`"status":"seen"`).misses("", named("p")), listRuns("").misses("", named("p"))},
		"a request holds one sound run": {
			createPipeline, send("/extpipes/runs", repeat(2, `{"externalId":"p","status":"seen"}`)).refused(),
			report(`"status":"Seen"`).refused(), report(`"status":"seen",` + filled("message", 1001)).refused(),
			listRuns("").gives(""), report(`"status":"seen",` + filled("message", 1000)),
		},
		"runs read back newest first": {
			createPipeline,
			report(`"status":"failure","message":"PI is down","createdTime":1`).gives(`{"externalId":"p","status":"failure"}`),
			report(`"status":"success","message":"repaired","createdTime":2`), report(`"status":"seen","createdTime":3`),
			listRuns("").gives(`{"status":"seen"},{"status":"success"},{"message":"PI is down"}`),
			listRuns(`,"statuses":["success"]`).gives(`{"createdTime":2}`),
			listRuns(`,"message":{"substring":"down"}`).gives(`{"createdTime":1}`),
			listRuns(`,"createdTime":{"min":3}`).gives(`{"createdTime":3}`),
			send("/extpipes/byids", named("p")).gives(`{"lastFailure":1,"lastSuccess":2,"lastSeen":3,"lastMessage":"repaired"}`),
		},
	})
}

func TestRunsArePaged(t *testing.T) {
	c := newSeeded(t)
	c.run(createPipeline, report(`"status":"failure"`), report(`"status":"seen"`))
	cursor := c.page(listRuns("").with(`"limit":1`)).NextCursor
	c.run(listRuns("").with(fmt.Sprintf(`"cursor":%q`, cursor)).gives(`{"status":"failure"}`))
}
