package pi_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
)

// TestRepliesFitTheSpecification tours every route under the eye of AVEVA's own file.
func TestRepliesFitTheSpecification(t *testing.T) {
	t.Parallel()
	const (
		state     = "enumerationvalues/L1MVDAQAAAAAgAAAA"
		everyKind = "?webId=<Flow>&webId=<Mode>&webId=<Note>&webId=<Odd>&webId=<Gone>&webId=<SIM.0000001>"
	)
	tour := []string{
		"200 GET ", "200 GET system", "200 GET system/status", "200 GET system/userinfo",
		"200 GET assetservers", "200 GET assetservers?name=AF01", "200 GET assetservers/P1RSQUYwMQ",
		"200 GET dataservers", "200 GET dataservers?name=PISRV01", `200 GET dataservers?path=\\PISRV01`, "200 GET dataservers/<DS>",

		"200 GET dataservers/<DS>/points?nameFilter=*&sourceFilter=*&startIndex=0&maxCount=20&webIdType=IDOnly",
		"200 " + searching + "Flow", `200 GET points?path=\\PISRV01\Flow`, "200 GET points/<Mode>", "404 GET points/<Gone>",
		`207 GET points/multiple?webId=<Flow>&path=\\PISRV01\Gone`,
		"201 " + creating + `{"Name":"New","PointType":"Digital","DigitalSetName":"Modes"}`, "400 " + creating + `{"Name":"New"}`,
		`204 PATCH points/<New> {"Descriptor":"x"}`, "200 GET points/<Flow>/attributes", "200 GET points/<New>/attributes/span",
		"204 PUT points/<New>/attributes/compressing 0", `204 PUT points/<New>/attributes/digitalset "SYSTEM"`, "204 DELETE points/<New>",

		"200 GET dataservers/<DS>/enumerationsets", "200 GET enumerationsets/" + modes, `200 GET enumerationsets?path=\\PISRV01\StateSets[Modes]`,
		`201 POST dataservers/<DS>/enumerationsets {"Name":"Valve"}`, `204 PATCH enumerationsets/L1MSDAgAAAA {"Name":"V"}`, "204 DELETE enumerationsets/L1MSDAgAAAA",
		"201 POST enumerationsets/" + modes + `/enumerationvalues {"Name":"On","Value":2}`, "200 GET enumerationsets/" + modes + "/enumerationvalues",
		"200 GET " + state, "204 PATCH " + state + ` {"Name":"Run"}`, "204 DELETE " + state,

		"200 GET streams/<Mode>/recorded?boundaryType=Outside&maxCount=5", "200 GET streams/<Odd>/value", "200 GET streams/<Note>/end",
		"200 GET streamsets/recorded" + everyKind + "&maxCount=5", "200 GET streamsets/value" + everyKind, "200 GET streamsets/end" + everyKind,
		"202 " + writeFlow + value(9, "1"), "409 " + writeFlow + value(99, "1"),
		"202 " + writePacked + values("1"), "207 " + writePacked + values("1", `"x"`),
		`204 POST streamsets/recorded?bufferOption=DoNotBuffer [{"WebId":"<Flow>","Items":` + values("1") + "}]",
		`207 POST streamsets/recorded [{"WebId":"<Gone>","Items":` + values("1") + "}]",
		`202 POST streamsets/value [{"WebId":"<Flow>","Value":` + value(9, "1") + "}]",
		`207 POST streamsets/value [{"WebId":"<Gone>","Value":` + value(9, "1") + "}]",

		"207 " + batchOf(findFlow,
			`"2":{"Method":"GET","Resource":"~/streams/<Flow>/recorded"}`,
			`"3":{"Method":"GET","RequestTemplate":{"Resource":"~/streams/{0}/end"},"Parameters":["$.1.Content.WebId"],"ParentIds":["1"]}`),
	}
	for name, quirks := range map[string][]string{
		"by default":          nil,
		"with other wordings": {"not-connected", "attribute-names-mixed-case", "no-annotated", "widened-floats", "nonfinite-as-state"},
	} {
		t.Run(name, func(t *testing.T) {
			checked := spectest.PI(t, newPlant(t, pi.Config{Generate: 1, Quirks: quirks}))
			for _, stop := range tour {
				status, line, _ := strings.Cut(stop, " ")
				if got := (step{do: line}).outcome(t, checked); !strings.HasPrefix(got, status) {
					t.Errorf("%s\n got %.300s\nwant %s", line, got, status)
				}
			}
		})
	}
}

func TestChannelsFitTheSpecification(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(spectest.PI(t, newPlant(t, pi.Config{})))
	defer server.Close()
	for _, path := range []string{"streams/<Flow>/channel?", "streamsets/channel?webId=<Flow>&webId=<Mode>&"} {
		conn := dial(t, server, path+"includeInitialValues=true&heartbeatRate=5&webIdType=IDOnly")
		if _, message, err := conn.Read(t.Context()); err != nil || !strings.Contains(string(message), flowIDOnly) {
			t.Errorf("%s: the first message is %q, %v; want the current values", path, message, err)
		}
	}
}
