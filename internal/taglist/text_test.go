package taglist_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/taglist"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// clean is what each readable file holds.
var clean = []string{"BA:TEMP.1", "Flow, north", "Tempé"}

var readable = map[string]string{
	"one name to a line":                            "BA:TEMP.1\nFlow, north\nTempé\n",
	"a BOM, CRLF, blank lines and spaces":           "\ufeffBA:TEMP.1 \r\n\r\n  Flow, north\r\n \t\r\nTempé",
	"old Mac line ends":                             "BA:TEMP.1\rFlow, north\rTempé\r",
	"one column as a spreadsheet quotes it":         "BA:TEMP.1\n\"Flow, north\"\nTempé\n",
	"one column with empty ones beside it":          "BA:TEMP.1,,\n\"Flow, north\",,\nTempé,,\n,,\n",
	"comments":                                      "# boilers, north; old\nBA:TEMP.1\n#\nFlow, north\nTempé\n",
	"a repeated name is given once":                 "BA:TEMP.1\nFlow, north\nba:temp.1\nTempé\n",
	"one headed column keeps its commas":            "TAG\nBA:TEMP.1\nFlow, north\nTempé\n",
	"a title above one column":                      "Boiler tags, north side\nName\nBA:TEMP.1\nFlow, north\nTempé\n",
	"a name column among others":                    "Unit,tag name\nC,BA:TEMP.1\n,\"Flow, north\"\nC,Tempé\n",
	"semicolons":                                    "Name;Span\nBA:TEMP.1;1,5\nFlow, north;2\nTempé;3\n",
	"tabs, with an empty first cell":                "Unit\tName\nC\tBA:TEMP.1\n\tFlow, north\n\tTempé\n",
	"the line that tells Excel the separator":       "sep=;\nName;Span\nBA:TEMP.1;1\nFlow, north;2\nTempé;3\n",
	"a space after each separator":                  "Span, Name\n1, BA:TEMP.1\n2, \"Flow, north\"\n3, Tempé\n",
	"a separator after each row":                    "Name,Span\nBA:TEMP.1,1,\n\"Flow, north\",2,\nTempé,3,\n",
	"a column of row numbers":                       "#\tName\n1\tBA:TEMP.1\n2\tFlow, north\n3\tTempé\n",
	"a first column that looks like a comment":      "Area;Name\n# 1 boiler;BA:TEMP.1\n# spare\n;Flow, north\n;Tempé\n",
	"only marked rows":                              "Selected(x),Name,ObjectType\nx,BA:TEMP.1,PIPoint\n,OLD,PIPoint\nX,\"Flow, north\",PIPoint\n x ,Tempé,\n,Area,Element\n",
	"the older headings":                            "Select (x);Tag\nx;BA:TEMP.1\nx;Flow, north\n;OLD\nx;Tempé\n",
	"full-width brackets":                           "Select （x）;Tag\nx;BA:TEMP.1\nx;Flow, north\n;OLD\nx;Tempé\n",
	"a title and export details":                    "Boilers\nServer;PISRV01\n\nName;Span;Zero\nBA:TEMP.1;1;0\nFlow, north;2;0\nTempé;3;0\n",
	"a title that is a heading":                     "Tags\n\nSelected(x);Name\nx;BA:TEMP.1\nx;Flow, north\nx;Tempé\n",
	"two exports joined":                            "Name;Span\nBA:TEMP.1;1\n\ufeffName;Span\nFlow, north;2\nTempé;3\n",
	"a line break and an inch in a text":            "Name;Text\nBA:TEMP.1;\"two\nlines\"\nFlow, north;3\" pipe\nTempé;\n",
	"another encoding outside the names":            "Name;Unit\nBA:TEMP.1;\xb0C\nFlow, north;\nTempé;\n",
	"one headed column with a comma after each row": "Name\nBA:TEMP.1,\n\"Flow, north\",\nTempé,\n",
	"a declared separator that no line has":         "sep=;\r\nBA:TEMP.1\r\nFlow, north\r\nTempé\r\n",
	"a definition whose text is a heading":          "BA:TEMP.1;Float32;tag\nFlow, north;Float32;flow\nTempé;Float32;heat\n",
	"definitions with no header":                    "BA:TEMP.1,Float32,classic\n\"Flow, north\",float64,base\nTempé,Digital,base",
}

func TestTextAsItIsKept(t *testing.T) {
	for name, text := range readable {
		t.Run(name, func(t *testing.T) { wantNames(t, []byte(text), clean) })
	}
	t.Run("a first definition that is called Name", func(t *testing.T) {
		wantNames(t, []byte("Name,Float32\nMAR-01,Digital\n"), []string{"Name", "MAR-01"})
	})
	t.Run("Excel's Unicode text", func(t *testing.T) {
		file, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(readable["tabs, with an empty first cell"]))
		plant.Must(t, err)
		wantNames(t, file, clean)
	})
}

var refused = []struct{ name, text, says string }{
	{"an empty file", "", "holds no tag names"},
	{"a header alone", "Name,Span\n", "holds no tag names"},
	{"no row marked", "Selected(x),Name\n,A\n", `no row is marked in the column "Selected(x)"`},
	{"an unknown mark", "Selected(x),Name\nx,A\n?,B\n", `row 3: the column "Selected(x)" holds "?"`},
	{"a marked row with no name", "Selected(x),Name\nx,A\nx,\n", `row 3: the column "Name" is empty`},
	{"a name in the wrong column", "Name,Span\nA,1\n,B\n", `row 3: the column "Name" is empty, but the row holds "B"`},
	{"two name columns", "Name,Tag\nBoiler,A\n", `the columns "Name" and "Tag"`},
	{"a marked element", "Selected(x),Name,ObjectType\nx,Area,Element\n", `the ObjectType "Element"`},
	{"commas on every line", "A,north\nB,south\n", "one name with a comma, or several columns"},
	{"unknown headings under a title", "Boiler tags\n\nItem,Text\nA,north\n", "one name with a comma, or several columns"},
	{"columns with no header", "A;north\nB;south\n", "none is headed Name or Tag"},
	{"a bare comma in a name", "Name,Span\nA,1\nFlow, north,2\n", "row 3: it has 3 cells, but the header has 2"},
	{"a bare comma before an empty cell", "Name,Span\nFlow, north,\nA,1\n", "row 2: it has 3 cells"},
	{"a bare comma in a definition", "A,Float32\nFlow, north,Float32\n", "row 2: it does not start with a name and a point type"},
	{"definitions that do not start with the name", "classic,Float32,A\nbase,Float32,B\n", "the first column may not hold the names"},
	{"an open quote", "Name,Text\nA,\"north\nB,south\n", "row 2: a quote"},
	{"ditto marks", "Name,Text\nA,north\nB,\"\nC,\"\n", "row 3: a quote"},
	{"names above the header", "SINUSOID\nName\nB\n", `row 1: "SINUSOID" is above the header in row 2`},
	{"names above a wider header", "BA:TEMP.1\nName,Span\nB,1\n", "is above the header"},
	{"a marked row above the header", "x,A\nSelected(x),Name\nx,B\n", "is above the header"},
	{"a header far down", strings.Repeat("A\n", 40) + "Name\nB\n", "row 41"},
	{"a second header", "Name,Span\nA,1\nTag,Zero\nB,2\n", "a second header"},
	{"a title with no header", "Boiler tags\n\nA\nB\n", "could be a title or a tag name"},
	{"totals", "Name,Span\nA,1\nTotal,1\n", "a line of totals"},
	{"a name in another encoding", "A\nTemp\xe9\n", "row 2: \"Temp\ufffd\" is not UTF-8"},
	{"UTF-16 with no BOM", "A\x00\t\x00B\x00\n\x00", "nor UTF-16 with a BOM"},
	{"a no-break space", "Flow\u00a0north\n", `"Flow\u00a0north" holds a no-break space`},
	{"a failed lookup", "Name\n#N/A\n", `"#N/A" is not a tag name`},
	{"a rounded number", "1.23457E+11\n", "rounded as a number"},
	{"a name that became a day", "A\n10-Jan\n", `row 2: "10-Jan" is a name that a spreadsheet`},
	{"a name that became a month", "Mar-01\n", "took for a date"},
	{"a name that became a date", "1/2/2003\n", "took for a date"},
	{"a declared comma and no header", "sep=,\nA\nB,north\nC\n", "none is headed Name or Tag"},
	{"a name with a space above the header", "TI 101\nName\nB\n", `row 1: "TI 101" is above the header`},
	{"a mask", "BA:*\n", "put masks in queries"},
	{"a path", `\\PISRV01\A`, "without the server's path"},
	{"an old workbook", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx"},
}

func TestAmbiguousTextIsRefusedWithItsCause(t *testing.T) {
	for _, test := range refused {
		t.Run(test.name, func(t *testing.T) { wantRefusal(t, []byte(test.text), test.says) })
	}
}

func TestLimitsOfText(t *testing.T) {
	wantRefusal(t, make([]byte, 64<<20+1), "larger than 64 MB")
	wantRefusal(t, bytes.Repeat([]byte("A\n"), 1<<20+1), "more than 1048576 rows")
	wantRefusal(t, bytes.Repeat([]byte("A"), 1024), "longer than the 1023 characters")
}

func TestPublishedLists(t *testing.T) {
	for file, want := range map[string]struct {
		Count       int
		First, Last string
	}{
		"building-tags.csv":             {6, "Building_Data_101215.AnalogValue1.PresentValue", "VAVCO 2-03.Predicted Cooling Time"},
		"pi-builder-web-traffic.xlsx":   {100, "AK.VisitDuration", "WY.VisitDuration.Raw"},
		"tag-configurator-weather.xlsx": {30, "Washington_Cloud Cover", "Chicago_Wind Speed"},
	} {
		content, err := os.ReadFile(testenv.Shared(t, "data", "tag-lists", file))
		plant.Must(t, err)
		names, err := taglist.Read(content)
		plant.Must(t, err)
		plant.Equal(t, file, []any{len(names), names[0], names[len(names)-1]}, []any{want.Count, want.First, want.Last})
	}
}

// FuzzRead holds that any file gives an error, or names that a pattern takes and that read back the same.
func FuzzRead(f *testing.F) {
	for _, text := range readable {
		f.Add([]byte(text))
	}
	for _, test := range refused {
		f.Add([]byte(test.text))
	}
	f.Add(workbook(f, sheets{"Tags": {{"Name"}, {"A"}}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		names, err := taglist.Read(file)
		if err != nil {
			return
		}
		plant.Must(t, api.Pattern{Name: "p", Source: "s", Destination: "d", Tags: names}.Validate().Err())
		again := "Selected(x),Name\n"
		for _, name := range names {
			again += `x,"` + strings.ReplaceAll(name, `"`, `""`) + "\"\n"
		}
		wantNames(t, []byte(again), names)
	})
}

func wantNames(t *testing.T, file []byte, want []string) {
	t.Helper()
	got, err := taglist.Read(file)
	plant.Must(t, err)
	plant.Equal(t, "names", got, want)
}

func wantRefusal(t *testing.T, file []byte, says string) {
	t.Helper()
	names, err := taglist.Read(file)
	if err == nil {
		t.Fatalf("names = %q, want an error that says %q", names, says)
	}
	plant.Contains(t, err.Error(), says)
}
