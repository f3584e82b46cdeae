package taglist_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/taglist"
)

// longSheet has 100 rows of T001 and so on between the given cells, below a header if there is one.
func longSheet(header, before, after []any) (rows [][]any, names []string) {
	if header != nil {
		rows = append(rows, header)
	}
	for i := range 100 {
		names = append(names, fmt.Sprintf("T%03d", i))
		rows = append(rows, slices.Concat(before, []any{names[i]}, after))
	}
	return rows, names
}

func TestLongAndWideSheets(t *testing.T) {
	texts, gap := slices.Repeat([]any{"a </c></row> b"}, 20), make([]any, 20)
	builderHeader := append([]any{"Selected(x)", "Name"}, texts...)
	builder, names := longSheet(builderHeader, []any{"x"}, texts)
	plain, _ := longSheet(append([]any{"Name"}, texts...), nil, texts)
	nameLast, _ := longSheet(append(slices.Clone(texts), "Name"), texts, nil)
	markLast, _ := longSheet(slices.Concat([]any{"Name"}, texts, []any{"Selected(x)"}), nil, append(slices.Clone(texts), "x"))
	headless, _ := longSheet(nil, nil, nil)
	with := func(rows [][]any, last []any) []byte {
		return workbook(t, sheets{"Tags": append(slices.Clone(rows), last)})
	}
	for name, file := range map[string][]byte{
		"an unmarked row":       with(builder, append([]any{nil, "OLD"}, texts...)),
		"a repeated header":     with(builder, builderHeader),
		"one with no selection": with(plain, plain[0]),
		"the names come last":   with(nameLast, nil),
		"the marks come last":   with(markLast, append([]any{"OLD"}, texts...)),
	} {
		t.Run(name, func(t *testing.T) { wantNames(t, file, names) })
	}
	t.Run("a name far to the right", func(t *testing.T) {
		wantRefusal(t, with(plain, append(slices.Clone(gap), "STRAY")), `row 102: the column "Name" is empty, but the row holds "STRAY"`)
	})
	t.Run("a second column and no header", func(t *testing.T) {
		wantRefusal(t, with(headless, slices.Concat([]any{"A"}, gap, []any{"B"})), "row 101: there are several columns")
	})
	t.Run("a sheet that is cut short far down", func(t *testing.T) {
		wantRefusal(t, rewritten(t, with(builder, nil), func(xml string) string { return strings.Split(xml, `<c r="K90"`)[0] }), "damaged")
	})
}

// Allocations stand for time, which a test cannot measure.
func TestColumnsThatAreNotReadCostLittle(t *testing.T) {
	cost := func(columns int) float64 {
		more := slices.Repeat([]any{1}, columns)
		rows, _ := longSheet(append([]any{"Name"}, more...), nil, more)
		file := workbook(t, sheets{"Tags": append(rows, slices.Repeat(rows[1:], 10)...)})
		return testing.AllocsPerRun(1, func() {
			_, err := taglist.Read(file)
			plant.Must(t, err)
		})
	}
	if slim, wide := cost(3), cost(47); wide > 3*slim {
		t.Errorf("48 columns take %v allocations, and 4 take %v", wide, slim)
	}
}
