package pi_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	// guid is that of an archive named PISRV01, b601b8e4-1917-5c15-b0ff-587d1f14a2d5.
	guid       = "5LgBthcZFVyw_1h9HxSi1Q"
	flowPath   = "UElTUlYwMVxGTE9X"
	flowFull   = "F1DP" + guid + "AQAAAA" + flowPath
	flowIDOnly = "I1DP" + guid + "AQAAAA"
	modes      = "L1MSDAQAAAA"
)

func rename(from, to string) func(*pi.Server) error {
	return func(s *pi.Server) error { return s.EditPoint(from, func(p *pi.Point) { p.Name = to }) }
}

func TestWebIDs(t *testing.T) {
	var forms []step
	for form, id := range map[string]string{"Full": flowFull, "IDOnly": flowIDOnly, "PathOnly": "P1DP" + flowPath, "LocalIDOnly": "L1DPAQAAAA", "DefaultIDOnly": "D1DPAQAAAA"} {
		forms = append(forms,
			step{do: "GET points/<Flow>?selectedFields=WebId&webIdType=" + form, want: `200 {"WebId":"` + id + `"}`},
			step{do: "GET points/" + id + "?selectedFields=Name", want: `200 {"Name":"Flow"}`})
	}
	var malformed []step
	for _, id := range []string{"x", "F1DP", "F1DP" + guid, "I1DPAQAAAA", flowIDOnly + "AA", "P1DP", "P1DP!!", "X1DPAQAAAA", "<DS>"} {
		malformed = append(malformed, step{do: "GET points/" + id, want: `400 {"Errors":["Unknown or invalid WebID format:…`})
	}
	playAll(t, []scenario{
		{name: "every form is given and taken", steps: forms},
		{name: "malformed ids give 400", steps: malformed},
		{name: "GUIDs are in .NET order, and version 1.0 ids stay valid", steps: []step{
			{do: "GET dataservers/<DS>?webIdType=IDOnly", want: `200 {"WebId":"I1DS` + guid + `","Id":"b601b8e4-1917-5c15-b0ff-587d1f14a2d5",…`},
			{do: "GET points/P0" + flowFull[4:], want: `200 …"Name":"Flow"…`},
			{do: "GET points/I1DPnC15Pb3R5RGAwgAMKQjVsgAQAAAA", want: "404 …"},
		}},
		{name: "a rename breaks only path-only ids", steps: []step{
			{admin: rename("Flow", "Feed"), do: "GET points/<Flow>", want: "404 …"},
			{do: "GET points/" + flowFull, want: `200 …"Id":1,"Name":"Feed"…`},
			{do: "READ streams/<Feed>/end", want: "200 4=4.0"},
		}},
		{name: "delete and recreate breaks only ID-only ids", steps: []step{
			{do: "DELETE points/<Flow>", want: "204"},
			{do: creating + `{"Name":"Flow"}`, want: "201"},
			{do: "GET points/" + flowIDOnly, want: "404 …"},
			{do: "READ streams/" + flowFull + "/recorded", want: "200 [60=Pt Created!]"},
		}},
	})
}

func TestFindingPoints(t *testing.T) {
	playAll(t, []scenario{
		{name: "a point by path is bare", steps: []step{
			{do: `GET points?path=\\pisrv01\FLOW`, want: `200 {"WebId":"` + flowFull + `","Id":1,"Name":"Flow","Path":"\\\\PISRV01\\Flow","Descriptor":"Feed rate",` +
				`"PointClass":"classic","PointType":"Float32","DigitalSetName":"","EngineeringUnits":"","Span":100.0,"Zero":0.0,"Step":false,"Future":false,"DisplayDigits":-5,"Links":{"Self":…`},
			{do: `GET points?path=\\PISRV01\Nope`, want: "404 …"},
			{do: `GET points?path=\\OTHER\Flow`, want: "404 …"},
			{do: `GET points?path=\\PISRV01\{Flow,Mode}`, want: refused},
		}},
		{name: "pages go by upper-cased name", config: pi.Config{MaxItems: 5}, steps: []step{
			{do: listing + "&maxCount=3", want: names("BA:Half", "B_Small", "Flow")},
			{do: listing + "&maxCount=3&startIndex=8", want: names("Twins")},
			{do: listing + "&startIndex=99", want: names()},
			{do: listing + "&maxCount=6", want: "400 …is greater than the maximum allowed…"},
			{do: listing + "&startIndex=-1", want: refused},
		}},
		{name: "masks match whole names", steps: []step{
			{do: listing + "&nameFilter=Flo", want: names()},
			{do: listing + "&nameFilter=?o?e", want: names("Mode", "Note")},
			{do: listing + "&nameFilter=[!m]o*", want: names("Note")},
			{do: listing + `&nameFilter=Fl\*`, want: names()},
			{do: listing + "&nameFilter=F..w", want: names()},
			{do: listing + "&nameFilter=*o*&sourceFilter=r", want: names("Flow")},
		}},
		{name: "multiple reports each failure", steps: []step{
			{do: `GET points/multiple?webId=<#1>&selectedFields=Items.Object.Name`, want: `200 {"Items":[{"Object":{"Name":"Flow"}}]}`},
			{do: `GET points/multiple?webId=<#1>&path=\\PISRV01\Gone&includeMode=ErrorsOnly`,
				want: `207 {"Links":{},"Items":[{"Identifier":"\\\\PISRV01\\Gone","IdentifierType":"Path","Exception":{"Errors":["…"]}}]}`},
			{do: "GET points/multiple", want: refused},
		}},
		{name: "search", steps: []step{
			{do: searching + "&maxCount=1", want: names("BA:Half")},
			{do: searching + `Tag:="BA:*"␣PointType:=Float16`, want: names("BA:Half")},
			{do: searching + `BA\:*`, want: names("BA:Half")},
			{do: searching + `Description:'feed␣*'␣AND␣InstrumentTag:FT1`, want: names("Flow")},
			{do: searching + `(DataType:Digital␣Name:M*)␣OR␣PointSource:<>Lab`, want: names("Flow", "Mode")},
			{do: searching + `pointid:>=8␣future:1`, want: names("Plan")},
			{do: searching + `Value:>3␣IsGood:true`, want: names("Flow", "Note")},
			{do: searching + `TimeStamp:>"*-56m"`, want: names("Odd")},
			{do: searching + `Feed*&searchNameAndDescriptor=true`, want: names("Flow")},
			{do: searching + `BA:*`, want: refused},
			{do: searching + `Flow␣Mode`, want: refused},
			{do: searching + `Value:1␣OR␣Flow`, want: refused},
			{do: searching + `Step:1␣(Flow␣OR␣Mode)`, want: refused},
			{do: searching + `Flow␣OR`, want: refused},
			{do: searching + `"Flow`, want: refused},
		}},
		{name: "search pages hold at most 1000", config: pi.Config{Generate: 1001}, steps: []step{
			{do: searching + "SIM*&maxCount=2000", want: `200 …{"Name":"SIM.0001000"}]}`},
		}},
		{name: "generated points are listed, edited and deleted like others", config: pi.Config{Generate: 3}, steps: []step{
			{do: listing + "&startIndex=7", want: names("Plan", "SIM.0000001", "SIM.0000002", "SIM.0000003", "Twins")},
			{do: creating + `{"Name":"sim.0000001"}`, want: refused},
			{do: "DELETE points/<SIM.0000002>", want: "204"},
			{admin: rename("SIM.0000001", "Z"), do: listing + "&startIndex=8", want: names("SIM.0000003", "Twins", "Z")},
			{do: "GET points/<SIM.0000001>", want: "404 …"},
			{do: "GET points/<SIM.0000004>", want: "404 …"},
			{do: "READ streams/<Z>/end", want: "200 60=…"},
			{do: `POST streams/<Z>/value {"Value":1}`, want: "409 …"},
		}},
	})
}

func TestChangingPoints(t *testing.T) {
	playAll(t, []scenario{
		{name: "a new point compresses and holds Pt Created", steps: []step{
			{do: `POST dataservers/<DS>/points?webIdType=PathOnly {"Name":"New","PointType":"int32","EngineeringUnits":"°C","Future":true}`,
				show: "Location", want: "201 [http://pi/piwebapi/points/<New>]"},
			{do: "GET points/<New>", want: `200 …"Id":11,…"PointClass":"base","PointType":"Int32",…"°C",…"Future":true,…`},
			{do: "GET points/<New>/attributes?name=compressing&name=compdev&selectedFields=Items.Value", want: `200 {"Items":[{"Value":1},{"Value":0.2}]}`},
			{do: "GET points/<New>/attributes/instrumenttag", want: "404 …"},
			{do: "READ streams/<New>/recorded", want: "200 [60=Pt Created!]"},
		}},
		{name: "bad creates are refused", steps: []step{
			{do: creating + `{"Name":"N","pointsource":"R","future":true}`, want: `400 {"Errors":["Properties [future, pointsource]…`},
			{do: creating + `{"Name":"FLOW"}`, want: "400 …[-10550]…"},
			{do: creating + `{"Name":"a*"}`, want: refused},
			{do: creating + `{"Name":"-a"}`, want: refused},
			{do: creating + `{}`, want: refused},
			{do: creating + `[]`, want: refused},
			{do: creating + `{"Name":"N","Step":"yes"}`, want: refused},
			{do: creating + `{"Name":"N","PointType":"Double"}`, want: refused},
			{do: creating + `{"Name":"N","PointType":"Digital"}`, want: refused},
			{do: creating + `{"Name":"N","PointType":"Digital","DigitalSetName":"None"}`, want: refused},
			{do: creating + `{"Name":"N","DisplayDigits":11}`, want: refused},
			{do: listing + "&nameFilter=N", want: names()},
		}},
		{name: "a patch changes all or nothing", steps: []step{
			{do: `PATCH points/<#1> {"Descriptor":"x","Future":true}`, want: refused},
			{do: `PATCH points/<#1> {"Descriptor":"x","Name":"Mode"}`, want: refused},
			{do: `PATCH points/<#1> {"Name":"FLOW","Step":true}`, want: "204"},
			{do: "GET points/<#1>?selectedFields=Name;Descriptor;Step", want: `200 {"Name":"FLOW","Descriptor":"Feed rate","Step":true}`},
		}},
		{name: "attributes", steps: []step{
			{do: "GET points/<Flow>/attributes?nameFilter=comp*n*&" + onlyNames, want: names("compdevpercent", "compmin", "compressing")},
			{do: "GET points/<Flow>/attributes?name=span&name=nope", want: refused},
			{do: "GET points/<Flow>/attributes/creationdate", want: `200 {"Name":"creationdate","Value":"2024-03-13T12:00:00Z",…`},
			{do: "GET points/<Mode>/attributes/creationdate", want: `200 {"Name":"creationdate","Value":"2024-03-13T12:00:00.000001Z",…`},
			{do: `PUT points/<Flow>/attributes/ExDesc "mine"`, show: "Location", want: "204 […/attributes/exdesc]"},
			{do: `PUT points/<Flow>/attributes/compdevpercent 5`, want: "204"},
			{do: "GET points/<Flow>/attributes?name=exdesc&name=compdev&selectedFields=Items.Value", want: `200 {"Items":[{"Value":"mine"},{"Value":5.0}]}`},
			{do: "GET points/<Mode>/attributes/exdesc?selectedFields=Value", want: `200 {"Value":""}`},
			{do: `PUT points/<Flow>/attributes/exdesc mine`, want: refused},
			{do: `PUT points/<Flow>/attributes/compressing 2`, want: refused},
			{do: `PUT points/<Flow>/attributes/pointid 2`, want: refused},
			{do: `PUT points/<Flow>/attributes/typicalvalue 101`, want: refused},
		}},
		{name: "states are added in order, before their points", steps: []step{
			{do: `POST dataservers/<DS>/enumerationsets?webIdType=LocalIDOnly {"Name":"Valve"}`, show: "Location", want: "201 […/enumerationsets/L1MSDAgAAAA]"},
			{do: `POST dataservers/<DS>/enumerationsets {"Name":"valve"}`, want: refused},
			{do: `POST enumerationsets/L1MSDAgAAAA/enumerationvalues {"Name":"Open","Value":1}`, want: refused},
			{do: `POST enumerationsets/L1MSDAgAAAA/enumerationvalues {"Name":"Shut","Value":0}`, want: "201"},
			{do: `POST enumerationsets/L1MSDAgAAAA/enumerationvalues {"Name":"shut","Value":1}`, want: refused},
			{do: `POST enumerationsets/L1MSDAgAAAA/enumerationvalues {"Name":"Open","Value":1}`, want: "201"},
			{do: creating + `{"Name":"V","PointType":"Digital","DigitalSetName":"Valve"}`, want: "201"},
			{do: "GET points/<V>?selectedFields=Span;Zero;Step", want: `200 {"Span":1.0,"Zero":2.0,"Step":true}`},
			{do: "GET dataservers/<DS>/enumerationsets?" + onlyNames, want: names("SYSTEM", "Modes", "Valve")},
			{do: `GET enumerationvalues?path=\\PISRV01\StateSets[SYSTEM]\Shutdown&selectedFields=Value`, want: `200 {"Value":254}`},
		}},
		{name: "changing a set changes how history reads", steps: []step{
			{do: `PATCH enumerationvalues/L1MVDAQAAAAAAAAAA {"Name":"Stopped"}`, want: "204"},
			{do: "DELETE enumerationvalues/L1MVDAQAAAAAAAAAA", want: "409 …"},
			{do: "DELETE enumerationvalues/L1MVDAQAAAAAQAAAA", want: "204"},
			{do: "READ streams/<Mode>/recorded", want: "200 [1=Stopped 2=?1 3=Shutdown!]"},
			{do: "PATCH enumerationsets/" + modes + ` {"Name":"Phases"}`, want: "204"},
			{do: "GET points/<Mode>?selectedFields=DigitalSetName", want: `200 {"DigitalSetName":"Phases"}`},
			{do: "DELETE enumerationsets/" + modes, want: "409 …"},
			{do: "DELETE points/<Mode>", want: "204"},
			{do: "DELETE enumerationsets/" + modes, want: "204"},
			{do: "GET enumerationsets/" + modes, want: "404 …"},
		}},
	})
}

// TestLinksLeadSomewhere follows every link from the home page, as a client that builds no URLs does.
func TestLinksLeadSomewhere(t *testing.T) {
	s := newPlant(t, pi.Config{RateLimit: 1e6})
	seen := map[string]bool{}
	var follow func(node any)
	follow = func(node any) {
		switch node := node.(type) {
		case []any:
			follow(node[len(node)-1])
		case map[string]any:
			for _, child := range node {
				if list, ok := child.([]any); !ok || len(list) > 0 {
					follow(child)
				}
			}
		case string:
			path, isLink := strings.CutPrefix(node, "http://pi/piwebapi/")
			if !isLink || seen[path] {
				return
			}
			seen[path] = true
			w := serve(s, newRequest("GET "+path))
			if w.Code != 200 && w.Code != 501 {
				t.Errorf("GET %s = %d %s", path, w.Code, w.Body)
			}
			var reply any
			must(t, json.Unmarshal(w.Body.Bytes(), &reply))
			follow(reply)
		}
	}
	if follow("http://pi/piwebapi/"); len(seen) < 20 {
		t.Errorf("reached only %v", seen)
	}
}
