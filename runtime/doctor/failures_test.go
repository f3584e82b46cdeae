package doctor_test

import (
	"encoding/base64"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	simpi "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// failure is a way in which a server makes one check fail.
type failure struct {
	kind, check, quirk string
	spoil              func(*site)
	// says is part of what the check must have seen.
	says string
}

// nth applies a fault to one request alone.
func nth(n int64, pattern string, f fault) func(*site) {
	return func(s *site) {
		var seen atomic.Int64
		on(pattern, when(func(*http.Request) bool { return seen.Add(1) == n }, f))(s)
	}
}

// deafChannels listen to a point that never changes.
var deafChannels = on("/channel", inRequest(`&webId=.*`, "&webId=P1DP"+base64.RawURLEncoding.EncodeToString([]byte(`CENTRAL\BOILER7:FLOW`))))

var readFailures = []failure{
	{kind: "pi", check: "login", quirk: "kerberos-only", says: "offers Negotiate"},
	{kind: "pi", check: "version", spoil: on("/system ", inReply(`1\.19\.0\.621`, "1.9.0.266 on CENTRAL")), says: "1.9.0.266,"},
	{kind: "pi", check: "clock", spoil: func(s *site) { s.pi.SetClockOffset(-time.Hour) }, says: "from the runtime's"},
	{kind: "pi", check: "points", spoil: on("nameFilter", answer(200, `{"Items":[]}`)), says: "no point"},
	{kind: "pi", check: "paging", spoil: on("nameFilter", inRequest(`startIndex=\d+`, "startIndex=0")), says: "does not start"},
	{kind: "pi", check: "paging", spoil: on("nameFilter", inRequest(`maxCount=1000`, "maxCount=3")), says: "although there are more"},
	{kind: "pi", check: "look-up", spoil: on("points/multiple", inReply(`"Identifier":"I1`, `"Identifier":"F1`)), says: "made from its id"},
	{kind: "pi", check: "case", quirk: "case-sensitive-names", says: "another case"},
	{kind: "pi", check: "batch", spoil: on("/batch", refuse(405)), says: "405"},
	{kind: "pi", check: "absence", spoil: on("/batch", inReply(`"Errors"`, `"Other"`)), says: "404"},
	{kind: "pi", check: "masks", spoil: on("nameFilter", inRequest("%3F", "-")), says: "ends in ?"},
	{kind: "pi", check: "attributes", spoil: on("/batch", inReply(`"compressing"`, `"other"`)), says: "compresses"},
	{kind: "pi", check: "attributes", spoil: on("/batch", inReply(`"Value":"20\d\d-`, `"Value":"`)), says: "creationdate"},
	{kind: "pi", check: "search", spoil: on("points/search", inRequest(`\+pointsource[^&]*`, "")), says: "pointsource disagrees"},
	{kind: "pi", check: "search", spoil: on("points/search", inRequest(`\+Compressing[^&]*`, "")), says: "Compressing disagrees"},
	{kind: "pi", check: "digital sets", spoil: on("/batch", inReply(`"Pt Created"`, `"Other"`)), says: "Pt Created"},
	{kind: "pi", check: "values", spoil: on("streamsets/end", refuse(403)), says: "6 of 6"},
	{kind: "pi", check: "history", spoil: on("/recorded", inRequest("=Inside", "=Outside")), says: "or others"},
	{kind: "pi", check: "cut reads", spoil: on("/recorded", inRequest("maxCount=1&", "maxCount=2&")), says: "two ends"},
	{kind: "pi", check: "stream sets", spoil: on("/recorded", inRequest("maxCount=2&", "maxCount=3&")), says: "returns 3 and 3"},
	{kind: "pi", check: "newest", spoil: on("streamsets/end", inReply(`"Timestamp":"20\d\d`, `"Timestamp":"2020`)), says: "later event"},
	{kind: "pi", check: "deleted points", spoil: on("/recorded", inReply(`,"Errors":\[\{.*?\}\]`, "")), says: "succeeds"},
	{kind: "pi", check: "item limit", spoil: on(`/recorded.*maxCount=\d{4}`, refuse(400)), says: "1000"},
	{kind: "pi", check: "url length", spoil: on("^GET", when(func(r *http.Request) bool { return len(r.RequestURI) > 4096 }, refuse(414))), says: "414"},
	{kind: "pi", check: "channels", quirk: "no-websockets", says: "403"},
	{kind: "pi", check: "channels", spoil: on("/channel", inRequest(`heartbeatRate=\d+`, "heartbeatRate=0")), says: "nor a heartbeat"},
	{kind: "pi", check: "live values", spoil: deafChannels, says: "heartbeat"},
	{kind: "pi", check: "assets", spoil: on("/assetservers", refuse(403)), says: "403"},
	{kind: "pi", check: "assets", spoil: on("/elementattributes", refuse(400)), says: "400"},
	{kind: "pi", check: "attribute points", spoil: on("/elementattributes", inReply(`"ConfigString":"[^"]+"`, `"ConfigString":"Other"`)), says: "another point"},
	{kind: "pi", check: "attribute values", spoil: on("streamsets/value", inRequest("=IDOnly", "=Full")), says: "no good value"},
	{kind: "pi", check: "open frames", spoil: on("/eventframes", inReply("9999-", "2025-")), says: "9999"},
	{kind: "pi", check: "frame elements", spoil: on("/eventframes", inRequest("=IDOnly", "=Full")), says: "primary element"},
	{kind: "pi", check: "frame elements", spoil: on("/eventframes", inReply(`("RefElementWebIds":\[)("[^"]+"),("[^"]+")`, "$1$3,$2")), says: "primary element"},
	{kind: "pi", check: "throttling", spoil: nth(1, "/batch", refuse(429)), says: "429"},

	{kind: "cdf", check: "login", spoil: on("token/inspect", refuse(401)), says: "refused"},
	{kind: "cdf", check: "rights", spoil: on("token/inspect", inReply(`,"WRITE"`, "")), says: "timeSeriesAcl:WRITE"},
	{kind: "space", check: "rights", spoil: on("token/inspect", inReply(`,"WRITE"`, "")), says: "dataModelInstancesAcl:WRITE"},
	{kind: "cdf", check: "request size", spoil: on("/byids", when(func(r *http.Request) bool { return r.Header.Get("Content-Encoding") != "" }, refuse(400))), says: "400"},
	{kind: "cdf", check: "units", spoil: on("/units", inReply("deg_c", "other")), says: "lacks"},
	{kind: "cdf", check: "tags", spoil: on("/timeseries/list", refuse(403)), says: "403"},
	{kind: "cdf", check: "look-up", spoil: on("byids.*externalId", answer(200, `{"items":[]}`)), says: "by its externalId"},
	{kind: "cdf", check: "absence", spoil: on("/data/list", inReply(`"missing"`, `"other"`)), says: "400"},
	{kind: "cdf", check: "name search", spoil: on("advancedFilter", answer(200, `{"items":[]}`)), says: "by its name"},
	{kind: "cdf", check: "history", spoil: on("/data/latest", inReply(`"value":`, `"value":1`)), says: "differ"},

	{kind: "cds", check: "login", spoil: on("/Streams", refuse(403)), says: "403"},
	{kind: "cds", check: "types", spoil: on("/Types/", inReply("IsBad", "Other")), says: "other properties"},
	{kind: "cds", check: "paging", spoil: on("/Streams", inRequest(`skip=\d+`, "skip=0")), says: "does not start"},
	{kind: "cds", check: "request size", spoil: on("/Bulk", refuse(405)), says: "405"},
	{kind: "cds", check: "units", spoil: on("/Units", refuse(403)), says: "no unit"},
	{kind: "cds", check: "name search", spoil: on("query=", answer(200, "[]")), says: "by its Name"},
	{kind: "cds", check: "history", spoil: on("/Data", inReply(`"ContinuationToken":"\w+"`, `"ContinuationToken":null`)), says: "read 1 at a time"},
}

var writeFailures = []failure{
	{kind: "pi", check: "write", spoil: on("^POST.*streamsets", refuse(403)), says: "403"},
	{kind: "cds", check: "write", spoil: on("^PUT.*/Data", answer(204, "")), says: "holds 0 values"},
	{kind: "cdf", check: "repeat", spoil: nth(2, "/timeseries/data ", refuse(409)), says: "409"},
	{kind: "pi", check: "overwrite", spoil: on("^POST", inRequest("=Replace&", "=NoReplace&")), says: "other values"},
	{kind: "pi", check: "backfill", spoil: func(s *site) { s.pi.HideRange(time.Now().Add(-25*time.Hour), time.Now().Add(-23*time.Hour)) }, says: "holds 0 values"},
	{kind: "pi", check: "quality", spoil: on("^POST", inRequest(`,"Questionable":true`, "")), says: "other values"},
	{kind: "pi", check: "system states", quirk: "system-states-rejected", says: "cannot write a system state"},
	{kind: "pi", check: "extremes", spoil: on("Infinity", refuse(409)), says: "409"},
	{kind: "pi", check: "shared times", spoil: on("^POST", inRequest("=InsertNoCompression", "=Replace")), says: "should hold 2"},
	{kind: "pi", check: "compression", spoil: on("^POST", inRequest("=InsertNoCompression", "=Insert")), says: "should hold 4"},
	{kind: "pi", check: "live write", spoil: deafChannels, says: "No channel"},
	{kind: "pi", check: "removal", spoil: on("=Remove", refuse(403)), says: "403"},
	{kind: "cdf", check: "removal", spoil: on("/data/delete", answer(200, "{}")), says: "should hold 3"},
	{kind: "pi", check: "definition", quirk: "version-2018", says: "exdesc was not written"},
	{kind: "cds", check: "definition", spoil: on("^PATCH", answer(200, "{}")), says: "does not show it"},
	{kind: "cds", check: "definition", spoil: on(`"remove"`, refuse(403)), says: "clear it"},
	{kind: "cds", check: "clean-up", spoil: on("^DELETE", refuse(403)), says: "could not be removed"},
}

func TestEachCheckCanFail(t *testing.T) {
	t.Parallel()
	for i, f := range slices.Concat(readFailures, writeFailures) {
		t.Run(f.kind+" "+f.check, func(t *testing.T) {
			t.Parallel()
			s := kinds[f.kind](t, slices.DeleteFunc([]string{f.quirk}, func(quirk string) bool { return quirk == "" })...)
			if s.Patience = 300 * time.Millisecond; i >= len(readFailures) {
				s.useScratch(scratch)
			}
			if f.spoil != nil {
				f.spoil(s)
			}
			got := s.examine()[f.check]
			plant.Equal(t, "outcome of "+got.Seen, got.Outcome, api.CheckFailed)
			plant.Contains(t, got.Seen, f.says)
		})
	}
}

func TestNoCheckLacksAWayToFail(t *testing.T) {
	t.Parallel()
	for kind, open := range kinds {
		for name := range open(t).useScratch(scratch).examine() {
			if !slices.ContainsFunc(slices.Concat(readFailures, writeFailures), func(f failure) bool { return f.check == name }) {
				t.Errorf("nothing shows that the check %q of %s can fail", name, kind)
			}
		}
	}
}

func TestAnOutageEndsTheRequestsAndBlamesNoBehaviour(t *testing.T) {
	t.Parallel()
	s := piSite(t, simpi.Config{})
	on("points/multiple", refuse(401))(s)
	checks := s.examine()
	s.want(checks, api.CheckFailed, "look-up")
	s.want(checks, api.CheckPassed, "login", "version", "clock", "points", "paging", "throttling")
	plant.Contains(t, checks["look-up"].Means, "unknown")
}

func TestOnlyAPrivateReportHasTheServersWords(t *testing.T) {
	t.Parallel()
	s := piSite(t, simpi.Config{})
	on("/dataservers", refuse(403))(s)
	plant.Contains(t, s.examine()["login"].Next, "pi.basic.username")
	s.Private = true
	report, err := s.Run(t.Context())
	plant.Must(t, err)
	plant.Contains(t, report.Checks[0].Error, "svc may not use CENTRAL")
}
