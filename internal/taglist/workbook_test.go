package taglist_test

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

type sheets map[string][][]any

// workbook has the sheets in the order of their names, after an empty one.
func workbook(t testing.TB, content sheets, edits ...func(*excelize.File) error) []byte {
	t.Helper()
	book := excelize.NewFile()
	for _, name := range slices.Sorted(maps.Keys(content)) {
		_, err := book.NewSheet(name)
		plant.Must(t, err)
		for i, cells := range content[name] {
			plant.Must(t, book.SetSheetRow(name, "A"+strconv.Itoa(i+1), &cells))
		}
	}
	for _, edit := range edits {
		plant.Must(t, edit(book))
	}
	file, err := book.WriteToBuffer()
	plant.Must(t, err)
	return file.Bytes()
}

var builderSheet = [][]any{{"Selected(x)", "Name", "span"}, {"x", clean[0], 100}, {nil, "OLD"}, {"x", clean[1]}, {}, {"x", clean[2]}}

func formulaIn(cell string) func(*excelize.File) error {
	return func(book *excelize.File) error { return book.SetCellFormula("Tags", cell, "D1") }
}

func TestWorkbooksAsTheyAreKept(t *testing.T) {
	hide := func(book *excelize.File) error { return book.SetRowVisible("Tags", 2, false) }
	for name, file := range map[string][]byte{
		"a PI Builder sheet":                  workbook(t, sheets{"Tags": builderSheet}),
		"a title":                             workbook(t, sheets{"Tags": append([][]any{{"Boilers"}, {}}, builderSheet...)}),
		"a sheet of notes":                    workbook(t, sheets{"Notes": {{"Notes"}, {"Ask the control room first."}}, "Tags": builderSheet}),
		"short notes on a sheet that says so": workbook(t, sheets{"Read me": {{"Boiler export"}, {"Second revision"}}, "Tags": builderSheet}),
		"sentences on any sheet":              workbook(t, sheets{"Other": {{"Ask the control room first"}}, "Tags": builderSheet}),
		"one column, away from the edge":      workbook(t, sheets{"Tags": {{}, {nil, clean[0]}, {nil, clean[1]}, {nil, clean[2]}}}),
		"a row that a filter hides":           workbook(t, sheets{"Tags": builderSheet}, hide),
		"a formula in another column":         workbook(t, sheets{"Tags": builderSheet}, formulaIn("C4")),
	} {
		t.Run(name, func(t *testing.T) { wantNames(t, file, clean) })
	}
	t.Run("a number is read as it is shown", func(t *testing.T) {
		wantNames(t, workbook(t, sheets{"Tags": {{"Tag"}, {123}, {4711}}}, func(book *excelize.File) error {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("00000")})
			plant.Must(t, err)
			return book.SetCellStyle("Tags", "A2", "A2", style)
		}), []string{"00123", "4711"})
	})
}

func TestAmbiguousWorkbooksAreRefusedWithTheirCause(t *testing.T) {
	whole := workbook(t, sheets{"Tags": builderSheet})
	for _, test := range []struct {
		name string
		file []byte
		says string
	}{
		{"no cells", workbook(t, nil), "holds no tag names"},
		{"two lists", workbook(t, sheets{"North": builderSheet, "South": builderSheet}), `the sheets "North" and "South"`},
		{"a second list with no header", workbook(t, sheets{"More": {{"SINUSOID"}, {"CDT158"}}, "Tags": builderSheet}), `the sheets "More" and "Tags"`},
		{"a second list of names with spaces", workbook(t, sheets{"More": {{"Boiler feed flow"}, {"TI 101"}}, "Tags": builderSheet}), `the sheets "More" and "Tags"`},
		{"a second list with descriptions", workbook(t, sheets{"More": {{"TI-101", "Inlet"}, {"SINUSOID", "Wave"}}, "Tags": builderSheet}), `the sheets "More" and "Tags"`},
		{"a checksum that is wrong", withWrongChecksums(t, whole), "damaged"},
		{"a name that was never calculated", workbook(t, sheets{"Tags": {{"Name"}, {"A"}}}, formulaIn("A3")), `sheet "Tags": row 3: a formula has no saved result`},
		{"a mark that was never calculated", workbook(t, sheets{"Tags": builderSheet}, formulaIn("A3")), "row 3: a formula has no saved result"},
		{"a file that is cut short", whole[:len(whole)/2], "damaged"},
		{"a sheet that is cut short", rewritten(t, whole, func(xml string) string { return strings.Split(xml, `<row r="4"`)[0] }), "damaged"},
		{"a few cells far to the right", rewritten(t, whole, func(string) string {
			return "<worksheet><sheetData>" + strings.Repeat(`<row><c r="XFD1"><f/></c></row>`, 1300) + "</sheetData></worksheet>"
		}), "20000000 cells"},
		{"another kind of archive", declaring(t, 0), "not an .xlsx workbook"},
		{"a small file that unpacks to a huge one", declaring(t, 513<<20), "unpacks to more than 512 MB"},
	} {
		t.Run(test.name, func(t *testing.T) { wantRefusal(t, test.file, test.says) })
	}
}

// rewritten returns a workbook with the XML of its second sheet changed.
func rewritten(t *testing.T, file []byte, change func(string) string) []byte {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	plant.Must(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range archive.File {
		if part.Name != "xl/worksheets/sheet2.xml" {
			plant.Must(t, writer.Copy(part))
			continue
		}
		content, err := part.Open()
		plant.Must(t, err)
		xml, err := io.ReadAll(content)
		plant.Must(t, err)
		target, err := writer.Create(part.Name)
		plant.Must(t, err)
		_, err = io.WriteString(target, change(string(xml)))
		plant.Must(t, err)
	}
	plant.Must(t, writer.Close())
	return out.Bytes()
}

// declaring returns an archive of one part that claims a size.
func declaring(t *testing.T, size uint64) []byte {
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	_, err := writer.CreateRaw(&zip.FileHeader{Name: "mimetype", UncompressedSize64: size})
	plant.Must(t, err)
	plant.Must(t, writer.Close())
	return out.Bytes()
}

func withWrongChecksums(t *testing.T, file []byte) []byte {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	plant.Must(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range archive.File {
		part.CRC32++
		plant.Must(t, writer.Copy(part))
	}
	plant.Must(t, writer.Close())
	return out.Bytes()
}
