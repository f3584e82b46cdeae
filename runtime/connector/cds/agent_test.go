package cds

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestAStreamsTypeGoesByItsLayout(t *testing.T) {
	for _, test := range []struct {
		name, typeID string
		valueCode    int
		edit         []string
		want         string
	}{
		{"the agent's float", "PI-Float32", 113, nil, api.CDSAgentFloat32},
		{"the id chooses between two that are alike", "PI-Digital", 109, nil, api.CDSAgentDigital},
		{"a digital with a narrower code", "PI-Digital", 107, nil, api.CDSAgentInt16},
		{"another id for a known layout", "PI-Double", 114, nil, api.CDSAgentFloat64},
		{"a value that cannot be null would show a state as 0", "PI-Float32", 13, nil, "PI-Float32 (of an unknown layout)"},
		{"a missing property", "Mine", 113, []string{"SystemStateCode", "Code"}, "Mine (of an unknown layout)"},
		{"a second key", "Mine", 113, []string{`"IsAnnotated"`, `"IsAnnotated","IsKey":true`}, "Mine (of an unknown layout)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, "enums-as-names")
			s.agentStream("PI_srv_1", test.typeID, test.valueCode, test.edit...)
			found := s.existing("pi_SRV_1")
			s.Equal([]string{found.ID, found.Type, found.Mark}, []string{"PI_srv_1", test.want, ""})
		})
	}
}

func TestValuesAreWrittenInTheAgentsType(t *testing.T) {
	type v = series.Value
	bad := v{Kind: series.SystemState, Number: 307, Text: "Bad", Quality: series.Bad}
	timeout := v{Kind: series.SystemState, Number: 246, Text: "I/O Timeout", Quality: series.Bad}
	auto := v{Kind: series.State, Number: 1, Text: "Auto"}
	for _, test := range []struct {
		name, typeID string
		valueCode    int
		source       []v
		want         v
		lost         int
		stored       string
	}{
		{"a single is rounded, with its flags", "PI-Float32", 113, []v{{Number: 0.1, Quality: series.Questionable}}, v{Number: float64(float32(0.1)), Quality: series.Questionable}, 0, `"Value":0.1,"IsQuestionable":true`},
		{"a zero is a value", "PI-Float64", 114, []v{{}}, v{}, 0, `"Value":0,`},
		{"a system state has no value", "PI-Float32", 113, []v{timeout}, timeout, 0, `"Value":null,"IsQuestionable":false,"IsSubstituted":false,"IsAnnotated":false,"SystemStateCode":246,"DigitalStateName":"I/O Timeout"`},
		{"a bad number never passes for good", "PI-Float32", 113, []v{{Number: 7, Quality: series.Bad}}, bad, 1, `"Value":null`},
		{"a number beyond a single", "PI-Float32", 113, []v{{Number: 1e39}}, bad, 1, ""},
		{"NaN", "PI-Float64", 114, []v{{Number: math.NaN()}}, bad, 1, ""},
		{"an event without content", "PI-Int32", 109, []v{{Kind: series.Empty, Quality: series.Bad}}, bad, 0, ""},
		{"a large integer has no exponent", "PI-Int32", 109, []v{{Number: math.MinInt32}}, v{Number: math.MinInt32}, 0, "-2147483648"},
		{"a fraction on an integer", "PI-Int32", 109, []v{{Number: 1.5}}, bad, 1, ""},
		{"an integer beyond its type", "PI-Int16", 107, []v{{Number: 32768}}, bad, 1, ""},
		{"of one instant the first is kept", "PI-Int16", 107, []v{{Number: 1}, {Number: 2}}, v{Number: 1}, 1, ""},
		{"a digital has its code and name", "PI-Digital", 109, []v{auto}, auto, 0, `"SystemStateCode":null,"DigitalStateName":"Auto"`},
		{"a digital on a string has its name", "PI-String", 18, []v{auto}, v{Kind: series.Text, Text: "Auto"}, 0, `"Value":"Auto"`},
		{"a timestamp is UTC", "PI-Timestamp", 116, []v{{Kind: series.Text, Text: "2026-01-01T01:00:00.50+01:00"}}, v{Kind: series.Text, Text: "2026-01-01T00:00:00.5Z"}, 0, ""},
		{"other text on a timestamp is left out", "PI-Timestamp", 116, []v{{Kind: series.Text, Text: "soon"}, timeout}, timeout, 1, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, "strict-input")
			s.agentStream("a", test.typeID, test.valueCode)
			target, lost := connector.Target{ID: "a", Type: s.existing("a").Type}, 0
			fitted := s.d.Fit(target, series.ColumnOf(test.source...), func(connector.Loss) { lost++ })
			s.Equal([]any{fitted.Values(), lost}, []any{[]v{test.want}, test.lost})
			s.Succeed(s.d.Write(t.Context(), []connector.Item{{Target: target, Events: fitted}}))
			s.holds(target, []v{test.want})
			if stored := s.send("GET", "/Streams/a/Data/Last", ""); !strings.Contains(stored, test.stored) {
				t.Errorf("the stream holds %s, want %s", stored, test.stored)
			}
		})
	}
}

func TestTheAgentsEventsAreReadWhateverTheVerbosity(t *testing.T) {
	for _, quirks := range [][]string{nil, {"nullable-zero-dropped"}} {
		s := newSite(t, quirks...)
		s.agentStream("a", "PI-Float32", 113)
		s.send("PUT", "/Streams/a/Data", `[{"Timestamp":"1970-01-01T00:00:00Z","Value":0,"IsAnnotated":true},{"Timestamp":"1970-01-01T00:00:01Z","Value":"NaN"},
			{"Timestamp":"1970-01-01T00:00:02Z","SystemStateCode":254,"DigitalStateName":"Shutdown"}]`)
		s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Del("Accept-Verbosity")
			return false
		})
		s.holds(connector.Target{ID: "a", Type: api.CDSAgentFloat32}, []series.Value{
			{}, {Time: second, Number: math.NaN()}, {Time: 2 * second, Kind: series.SystemState, Number: 254, Text: "Shutdown", Quality: series.Bad},
		})
	}
}

func TestAdoptionKeepsWhatIsNotOurs(t *testing.T) {
	s := newSite(t)
	s.agentStream("a", "PI-Float32", 113)
	kept := `"ExtrapolationMode":2,"Indexes":[{"SdsTypePropertyId":"Value"}],"PropertyOverrides":[{"SdsTypePropertyId":"Value","Uom":"bar","InterpolationMode":1}]`
	s.send("PUT", "/Streams/a", `{"Id":"a","TypeId":"PI-Float32","Description":"Theirs","InterpolationMode":4,`+kept+"}")
	s.send("PUT", "/Streams/a/Metadata", `{"EngUnits":"old","Site":"North"}`)
	s.Succeed(s.d.Update(t.Context(), []plan.Change{{Object: object("a", nil), DestinationID: "a", SetMark: true, Edits: map[string]plan.Edit{
		"Name": {New: "T1"}, "metadata.engunits": {New: "bar"}, "metadata.a/b~": {New: "c"},
	}}}))
	s.Equal(s.send("GET", "/Streams/a/Metadata", ""), `{"EngUnits":"bar","Site":"North","a/b~":"c","tagsync_source":"archive/a"}`)
	if stream := s.send("GET", "/Streams/a", ""); !strings.Contains(stream, `"Name":"T1","Description":"Theirs","InterpolationMode":4,`+kept) {
		t.Errorf("the stream is %s", stream)
	}
}

func TestTheAgentsTypesAreNeverCreated(t *testing.T) {
	s := newSite(t)
	outcomes, err := s.d.Create(t.Context(), []plan.Object{{Key: "a", Type: api.CDSAgentFloat32}})
	s.Must(err)
	s.fails(outcomes[0].Err, "creates no streams of type PI-Float32")
	s.Equal(s.sim.Stats().Writes, int64(0))
}

func TestADiscreteTypeFixesTheStep(t *testing.T) {
	s := newSite(t)
	s.agentStream("a", "PI-Digital", 109, `"SdsTypeCode":1,`, `"SdsTypeCode":1,"InterpolationMode":3,`)
	verdicts, err := s.d.Vet(t.Context(), []connector.Subject{{Object: new(object("a", nil)), Existing: new(s.existing("a"))}})
	s.Must(err)
	s.Equal(verdicts, []connector.Verdict{{Unwritable: []string{api.CDSStep}}})
}

func TestEveryTypeOfTheRulesHasALayout(t *testing.T) {
	for source, types := range api.CDSRules.Types {
		if !layoutNamed(types[0]).own || slices.ContainsFunc(types, func(name string) bool { return layoutNamed(name).name == "" }) {
			t.Errorf("%s goes to %v", source, types)
		}
	}
}
