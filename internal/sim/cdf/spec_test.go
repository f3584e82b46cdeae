package cdf_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
)

func TestTourKeepsToTheSpecification(t *testing.T) {
	c := newClient(t, cdf.Config{Projects: []string{"demo"}})
	c.handler = spectest.CDF(t, c.server)
	c.checkToken(c.login("secret"), 200)
	c.checkToken("", 401)
	checkReply(t, c.send(http.MethodGet, "/api/v1/token/inspect", ""), `{"projects":[{"projectUrlName":"demo"}]}`)
	c.run(
		create(`{"externalId":"a","name":"A","description":"d","unit":"bar","unitExternalId":"pressure:bar","metadata":{"k":"v"},
			"dataSetId":7,"securityCategories":[1]},{"externalId":"s","isString":true,"isStep":true},{}`).zipped(t),
		create(`{"externalId":"a"}`).fails(409, ""),
		create(repeat(2, `{"externalId":"b"}`)).fails(422, ""),
		create(`{"assetId":1}`).refused(),
		byID("a"), byID("x").refused(),
		list(`{"limit":1,"partition":"1/1","filter":{"isString":false}}`),
		update("a", `"name":{"setNull":true},"isStep":{"set":true},"metadata":{"add":{"n":"1"},"remove":["k"]}`),
		update("a", `"externalId":{"set":"s"}`).fails(409, ""),
		insert("a", threeClasses+`,{"timestamp":-1,"value":"NaN","status":{"symbol":"Bad"}},`+withStatus("null", `"symbol":"BadNoData"`)),
		insert("s", `{"timestamp":1,"value":"on"},`+badPoint), insert("s", one).refused(),
		insertNumbers("a", point(integer(1, 5), double(2, 5))).zipped(t),
		read("a", showAll), read("s", showAll), read("a", `"limit":1,"start":0,"end":"1d-ago"`), read("x", "").refused(),
		read("a", `"aggregates":["count","countGood","countUncertain","countBad"],"granularity":"1s","limit":1`),
		latest("a", `"before":2500,"includeStatus":true,"treatUncertainAsBad":false`), latest("s", `"before":"now"`),
		erase("a", `"inclusiveBegin":-5,"exclusiveEnd":2000`), on("/delete", "s", "").with(`"ignoreUnknownIds":true`),
	)
	c.run(
		send("/datasets", `{"externalId":"plant","name":"Plant","description":"d","metadata":{"k":"v"}}`).created(),
		send("/datasets", named("plant")).fails(409, ""), send("/datasets/byids", named("plant")+`,{"id":7}`), send("/datasets/byids", named("x")).refused(),
		createEvents(`{"externalId":"e","type":"t","subtype":"s","description":"d","source":"pi","startTime":1,"endTime":2,"dataSetId":7,"metadata":{"k":"v"}},{}`),
		createEvents(named("e")).fails(409, ""), eventByID("e"), eventByID("x").refused(),
		updateEvent("e", `"endTime":{"setNull":true},"metadata":{"add":{"n":"1"}}`),
		listEvents(`"source":"pi","endTime":{"isNull":true},"activeAtTime":{"min":0},"dataSetIds":[{"id":7}]`), listEvents("").with(`"limit":1`),
		send("/events/delete", named("e")),
		createPipeline, createPipeline.refused(), report(`"status":"failure","message":"m"`), report(`"status":"seen"`),
		send("/extpipes/byids", named("p")), listRuns(`,"statuses":["seen","failure"]`).with(`"limit":1`),
	)
	for _, w := range []*httptest.ResponseRecorder{
		c.send(http.MethodGet, projectPath+"/timeseries?limit=10&includeMetadata=true", "", "Accept-Encoding", "gzip"),
		c.post("/timeseries/data/list", read("a", showAll).body, "Accept", "application/protobuf"),
	} {
		if w.Code != 200 {
			t.Errorf("status = %d, want 200", w.Code)
		}
	}
}
