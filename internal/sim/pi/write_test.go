package pi_test

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	writeFlow   = "POST streams/<Flow>/value "
	writePacked = "POST streams/<Packed>/recorded "
	readPacked  = "READ streams/<Packed>/recorded"
)

func TestUpdateOptions(t *testing.T) {
	for option, want := range map[string]string{
		"":                    "[1=2~ 1=2 5=9]",
		"replace":             "[1=2~ 1=2 5=9]",
		"NoReplace":           "[1=1 1=2 5=9]",
		"ReplaceOnly":         "[1=2~ 1=2]",
		"Insert":              "[1=1 1=2 1=2 5=9]",
		"InsertNoCompression": "[1=1 1=2 1=2 5=9]",
		"Remove":              "[1=1]",
	} {
		t.Run(option, func(t *testing.T) {
			play(t, pi.Config{}, []step{
				{do: "POST streams/<Twins>/recorded?updateOption=" + option + " [" + value(1, "2") + "," + value(5, "9") + "]", want: "202"},
				{do: "READ streams/<Twins>/recorded", want: "200 " + want},
			})
		})
	}
}

func TestWrites(t *testing.T) {
	playAll(t, []scenario{
		{name: "all four calls store values", steps: []step{
			{do: `POST streams/<Plan>/value?webIdType=PathOnly {"Value":"25.0"}`, show: "Location", want: "202 [http://pi/piwebapi/streams/<Plan>/value]"},
			{do: "POST streams/<Plan>/recorded?bufferOption=DoNotBuffer [" + value(1, "0.1") + "]", want: "204"},
			{do: `POST streamsets/value [{"WebId":"<Plan>","Value":{"timestamp":"*-58m","value":2,"Questionable":true,"Substituted":true}}]`, want: "202"},
			{do: `POST streamsets/recorded [{"WebId":"<Plan>","Items":[` + value(3, `"bad input"`) + `]}]`, want: "202"},
			{do: "READ streams/<Plan>/recorded", want: "200 [1=0.1 2=2.0? 3=Bad Input! 60=25.0]"},
		}},
		{name: "a malformed request writes nothing", steps: []step{
			{do: writePacked + "[" + value(1, "1") + `,{"Timestamp":"soon"}]`, want: refused},
			{do: writePacked + value(1, "1"), want: refused},
			{do: writePacked + values("1") + "[]", want: refused},
			{do: "POST streams/<Packed>/recorded?updateOption=Upsert " + values("1"), want: refused},
			{do: `POST streamsets/recorded [{"WebId":"<Packed>","Items":` + values("1") + `},{"WebId":"junk","Items":[]}]`, want: refused},
			{do: `POST streamsets/recorded [{"WebId":"<Packed>","Value":{"Value":1}}]`, want: refused},
			{do: "POST streams/<Packed>/value {}", want: refused},
			{do: readPacked, want: "200 []"},
		}},
		{name: "207 lists every value in order", steps: []step{
			{do: writePacked + values(`"x"`, "1"), want: `207 {"Links":{},"Items":[{"Substatus":400,"Message":"…"},{"Substatus":202}]}`},
			{do: `POST streamsets/recorded [{"WebId":"<Gone>","Items":` + values("1") + `},{"WebId":"<Packed>","Items":` + values("2") + `}]`,
				want: `207 {"Links":{},"Items":[{"Items":[{"Substatus":404,"Message":"…"}]},{"Items":[{"Substatus":202}]}]}`},
			{do: `POST streamsets/value [{"WebId":"<Gone>","Value":{"Value":1}}]`, want: `207 {"Links":{},"Items":[{"Substatus":404,"Message":"…"}]}`},
			{do: readPacked, want: "200 [10=2.0 11=1.0]"},
		}},
		{name: "times move to the grid and stay there", steps: []step{
			{do: writeFlow + `{"Timestamp":"2024-03-13T11:06:38.435Z","Value":1}`, want: "202"},
			{do: writeFlow + `{"Timestamp":"2024-03-13T11:06:38.4350128Z","Value":2}`, want: "202"},
			{do: writeFlow + `{"Timestamp":"2024-03-13T11:06:38.4350128Z","Value":3}`, want: "202"},
			{do: writeFlow + `{"Timestamp":"2024-03-13T11:06:38.9999999Z","Value":4}`, want: "202"},
			{do: "GET streams/<Flow>/recorded?startTime=*-55m&selectedFields=Items.Timestamp;Items.Value", want: `200 {"Items":[` +
				`{"Timestamp":"2024-03-13T11:06:38.4349976Z","Value":1.0},{"Timestamp":"2024-03-13T11:06:38.4350128Z","Value":3.0},{"Timestamp":"2024-03-13T11:06:39Z","Value":4.0}]}`},
		}},
		{name: "only future points go beyond ten minutes", steps: []step{
			{do: writeFlow + value(70, "1"), want: "202"},
			{do: writeFlow + value(71, "1"), want: "409 …[-11046]…"},
			{do: `POST streams/<Plan>/value {"Timestamp":"2038-01-01","Value":1}`, want: "202"},
			{do: `POST streams/<Plan>/value {"Timestamp":"2038-02-01","Value":1}`, want: "409 …"},
			{do: `POST streams/<Plan>/value {"Timestamp":"1969-12-31","Value":1}`, want: "409 …"},
		}},
		{name: "Remove takes back what a read returned", steps: []step{
			{do: "POST streams/<Mode>/value?updateOption=Remove " + value(3, `{"Name":"Shutdown","Value":254,"IsSystem":true}`), want: "202"},
			{do: "POST streams/<Mode>/value?updateOption=Remove " + value(1, "null"), want: "202"},
			{do: "READ streams/<Mode>/recorded", want: "200 [2=7]"},
		}},
	})
}

func TestPointTypesHold(t *testing.T) {
	long := `"` + strings.Repeat("é", 976)
	// Each row is a value sent and the value read back, if it is taken.
	for pointType, rows := range map[string][][2]string{
		"Int16":     {{"32767", "32767"}, {"32768"}, {"-1"}, {"1.5"}, {"true"}},
		"Int32":     {{"-2147450880", "-2147450880"}, {"-2147450881"}, {`"Shutdown"`, "Shutdown!"}},
		"Float16":   {{"50", "50.001526"}, {"-1", "Under Range!"}, {"101", "Over Range!"}},
		"Float32":   {{"16777217", "16777216.0"}, {"1e39"}, {`"Infinity"`, `"Infinity"`}, {`"0x10"`}},
		"Float64":   {{"16777217", "16777217.0"}, {"1e999"}},
		"String":    {{`"Shutdown"`, `"Shutdown"`}, {`""`, `""`}, {"1.5", `"1.5"`}, {long + `"`, long + `"`}, {long + `x"`}},
		"Digital":   {{"1", "7"}, {`"7"`, "7"}, {`"0"`, "Off"}, {`"off"`, "Off"}, {`"Bad Input"`, "Bad Input!"}, {"2"}, {`"On"`}},
		"Timestamp": {{`"2020-01-01T01:00:00+01:00"`, `"2020-01-01T00:00:00Z"`}, {`"2040-01-01"`}, {"1"}},
		"Blob":      {{`"AQID"`, `"AQID"`}, {`"?"`}},
	} {
		t.Run(pointType, func(t *testing.T) {
			set := map[string]string{"Digital": "Modes"}[pointType]
			steps := []step{{do: creating + `{"Name":"P","PointType":"` + pointType + `","DigitalSetName":"` + set + `"}`, want: "201"}}
			for i, row := range rows {
				if write := "POST streams/<P>/value " + value(i, row[0]); row[1] == "" {
					steps = append(steps, step{do: write, want: refused})
				} else {
					steps = append(steps, step{do: write, want: "202"}, step{do: "READ streams/<P>/recorded?" + between(float64(i), float64(i)), want: "200 […=" + row[1] + "]"})
				}
			}
			play(t, pi.Config{}, steps)
		})
	}
}

func TestCompression(t *testing.T) {
	keeps := func(name, want string, steps ...step) scenario {
		return scenario{name: name, steps: append(steps, step{do: readPacked, want: "200 " + want})}
	}
	send := func(list ...string) step { return step{do: writePacked + values(list...), want: "202"} }
	set := func(attribute string) step {
		return step{do: "PUT points/<Packed>/attributes/" + attribute, want: "204"}
	}
	playAll(t, []scenario{
		keeps("a line keeps its ends", "[10=1.0 13=4.0]", send("1", "2.1", "3", "4")),
		keeps("a corner is kept", "[10=1.0 12=3.0 14=1.0]", send("1", "2", "3", "2", "1")),
		keeps("a slow bend is kept", "[10=0.0 12=0.4 13=0.9]", set("compdev 0.15"), send("0", "0.1", "0.4", "0.9")),
		keeps("a state and its neighbours are kept", "[10=1.0 11=1.0 12=Bad! 14=1.0]", send("1", "1", `"Bad"`, `"Bad"`, "1")),
		keeps("a step point keeps each change", "[10=1.0 11=2.0 13=3.0]", set("step 1"), send("1", "2", "2", "3")),
		keeps("compmax keeps a flat line alive", "[10=1.0 12=1.0 13=1.0]", set("compmax 120"), send("1", "1", "1", "1")),
		keeps("compmin drops even a corner", "[10=1.0 12=1.0]", set("compmin 61"), send("1", "9", "1")),
		keeps("it can be turned off", "[10=1.0 11=1.0 12=1.0]", set("compressing 0"), send("1", "1", "1")),
		keeps("late events bypass it", "[10=1.0 11=1.0 12=1.0 20=1.0]", step{do: writePacked + "[" + value(20, "1") + "]", want: "202"}, send("1", "1", "1")),
		keeps("InsertNoCompression archives the snapshot", "[10=1.0 11=1.0 12=1.0]", send("1", "1"),
			step{do: "POST streams/<Packed>/value?updateOption=InsertNoCompression " + value(12, "1"), want: "202"}),
		keeps("the snapshot shows and then vanishes", "[10=1.0 12=1.0]", send("1", "1"),
			step{do: readPacked, want: "200 [10=1.0 11=1.0]"},
			step{do: readPacked, want: "200 …", admin: func(s *pi.Server) error { return s.Snapshot("Packed", at(12, 1)) }}),
	})
}
