package pi_test

import (
	"compress/gzip"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

const (
	header = "tag,timestamp,value\n"
	ten    = "2024-03-13T11:10:00Z"
)

func TestLoadValuesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(header + "Packed," + ten + ",1.5")
	must(t, err)
	for name, file := range map[string]string{
		"BOM and CRLF":           "\ufefftag,timestamp,value\r\nPacked," + ten + ",1.5\r\n",
		"carriage returns":       "tag,timestamp,value\rPacked," + ten + ",1.5\r",
		"UTF-16":                 utf16,
		"semicolons and commas":  "tag;timestamp;value\nPacked;" + ten + ";1,5",
		"tabs":                   "tag\ttimestamp\tvalue\nPacked\t" + ten + "\t1.5",
		"another order and case": "Value, TAG, Timestamp\n1.5, \"packed\", " + ten,
		"a title and blank rows": "Export, March\n\n" + header + "\n,,\nPacked," + ten + ",1.5,\n",
		"an offset and a space":  header + "Packed,2024-03-13 12:10:00+01:00,15E-1",
	} {
		t.Run(name, func(t *testing.T) {
			play(t, pi.Config{}, []step{{admin: func(s *pi.Server) error { return s.LoadValues(strings.NewReader(file)) }, do: readPacked, want: "200 [10=1.5]"}})
		})
	}
}

func TestLoadValuesAsTheyAre(t *testing.T) {
	file := header + strings.ReplaceAll("Packed,@12:00Z,1\nPacked,@10:00Z,1\nPacked,@11:00Z,1\nPacked,@11:00Z,Calc Failed\n"+
		"Mode,@10:00Z,5450\nMode,@11:00Z,Bad Input\nNote,@10:00Z, Bad Input\n", "@", "2024-03-13T11:")
	play(t, pi.Config{}, []step{
		{admin: func(s *pi.Server) error { return s.LoadValues(strings.NewReader(file)) },
			do:   "READ streamsets/recorded?webId=<Packed>&webId=<Mode>&webId=<Note>&startTime=*-50m",
			want: `200 [Packed[10=1.0 11=1.0 11=Calc Failed! 12=1.0] Mode[10=5450 11=Bad Input!] Note[10=" Bad Input"]]`},
		{do: "GET enumerationsets/" + modes + "/enumerationvalues?" + onlyNames, want: names("Off", "7", "5450")},
	})
}

func TestLoadValuesNamesTheMistake(t *testing.T) {
	good := header + "Packed," + ten + ",1.5\n"
	for file, want := range map[string]string{
		"":                                "line 1: …put the header tag,timestamp,value above the values",
		"tag,timestamp,value,good\n":      `line 1: column "good" would be ignored…`,
		good + "Nope," + ten + ",1":       `line 3: there is no point "Nope"…`,
		good + "Flow,2024-03-13 11:00,1":  `line 3: the timestamp "2024-03-13 11:00" is not a date and time with a zone…`,
		good + "Flow,2037-01-01T00:00Z,1": "line 3: …not a future point",
		good + "Flow," + ten:              "line 3: …too short…",
		good + "Flow," + ten + ",":        `line 3: point "Flow" has no value…`,
		good + "Flow," + ten + ",1,5":     `line 3: "5" is in no column…`,
		good + "Flow," + ten + `,"1,500"`: `line 3: …cannot hold "1,500": write a plain number…`,
		good + "Twins," + ten + ",1.5":    "line 3: …whole numbers…not 1.5: correct the value or the PointType",
		good + "Note," + ten + `,5" pipe`: "line 3: …put the field in quotes…",
		good + "Note," + ten + ",\xb0C":   "line 3 is not UTF-8 text…",
		"Title\n" + good + "Nope,,":       "line 4: …",
		"tag;timestamp;value\nPacked;" + ten + ";1,5\nFlow;" + ten + ";1.500": `line 3: "1.500" is ambiguous…`,
	} {
		s := newPlant(t, pi.Config{})
		if err := s.LoadValues(strings.NewReader(file)); err == nil || !matches(want, err.Error()) || s.Events("Packed") != nil {
			t.Errorf("LoadValues(%q) = %v and stored %v, want %s and nothing", file, err, s.Events("Packed"), want)
		}
	}
}

func TestLoadPoints(t *testing.T) {
	load := func(file string) func(*pi.Server) error {
		return func(s *pi.Server) error { return s.LoadPoints(strings.NewReader(file)) }
	}
	play(t, pi.Config{}, []step{
		{admin: load("\ufeff" + `{"Links":{},"Items":[{"Name":"NoID"},{"id":11.0,"name":"Á","Path":"\\\\OLD\\Á","Span":5,"Descriptor":null,"pointsource":"Q"}]}`),
			do: listing + ";Items.Id;Items.Path;Items.Span&sourceFilter=Q", want: `200 {"Items":[{"Id":11,"Name":"Á","Path":"\\\\PISRV01\\Á","Span":5.0}]}`},
		{do: "GET points/<NoID>?selectedFields=Id", want: `200 {"Id":12}`},
		{admin: load(`[{"Name":"Bare"}]`), do: "READ streams/<Bare>/recorded", want: "200 []"},
	})
	for file, want := range map[string]string{
		"[\n{\"Name\":\"A\",}]":                 "line 2 is not valid JSON…",
		`{"Name":"A"}`:                          "the file holds no list of points…",
		`["A"]`:                                 `line 1: "A" is not a point…`,
		"[{\"Name\":\"A\"},\n{\"Name\":\"a\"}]": `line 2: …the name "A" is taken…`,
		`[{"Name":"A","Id":1}]`:                 `line 1: the Id 1 is taken by point "Flow"`,
		`[{"Name":"A","Step":"no"}]`:            `line 1: Step cannot be "no": write true or false, without quotes`,
		`[{"Name":"A","name":"B"}]`:             `line 1: a point has "name" twice…`,
		`[{"Name":"A","Units":"m"}]`:            `line 1: "Units" is neither…`,
		`[{"Name":"A","PointType":"Real"}]`:     `line 1: PointType "Real" is not valid: choose from…`,
	} {
		if err := load(file)(newPlant(t, pi.Config{})); err == nil || !matches(want, err.Error()) {
			t.Errorf("LoadPoints(%q) = %v, want %s", file, err, want)
		}
	}
}

func openShared(t *testing.T, name string) *os.File {
	f, err := os.Open(testenv.Shared(t, "data", name))
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func TestCampusListsInTheRealServersOrder(t *testing.T) {
	s, err := pi.New(pi.Config{})
	must(t, err)
	must(t, s.LoadPoints(openShared(t, "campus-points.json")))

	type list struct{ Items []map[string]any }
	var want, got list
	must(t, json.NewDecoder(openShared(t, "campus-points.json")).Decode(&want))
	must(t, json.NewDecoder(serve(s, newRequest("GET dataservers/<DS>/points")).Body).Decode(&got))
	for _, p := range got.Items {
		delete(p, "WebId")
		delete(p, "Links")
	}
	if len(got.Items) != 1000 || !reflect.DeepEqual(want, got) {
		t.Errorf("listing (-want +got):\n%s", cmp.Diff(want, got))
	}
}

func TestPlantLoadsWhole(t *testing.T) {
	t.Parallel()
	s, err := pi.New(pi.Config{})
	must(t, err)
	must(t, s.LoadPoints(openShared(t, "plant-points.json")))
	unzipped, err := gzip.NewReader(openShared(t, "plant-values.csv.gz"))
	must(t, err)
	must(t, s.LoadValues(unzipped))

	var points struct{ Items []struct{ Name string } }
	must(t, json.NewDecoder(serve(s, newRequest(listing)).Body).Decode(&points))
	total, states := 0, map[pi.SystemState]int{}
	for _, p := range points.Items {
		for _, e := range s.Events(p.Name) {
			if state, ok := e.Value.(pi.SystemState); ok {
				states[state]++
			}
			total++
		}
	}
	if want := map[pi.SystemState]int{"Bad Input": 1692, "Calc Failed": 1253}; total != 553_044 || !maps.Equal(states, want) {
		t.Errorf("loaded %d values with states %v, want 553044 with %v", total, states, want)
	}
}
