package connector_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestStencil(t *testing.T) {
	a, b := connector.TextCell("a"), connector.TextCell("b")
	for _, c := range []struct {
		name    string
		columns []connector.Cells
		want    string
		encoded int
	}{
		{"one cell is encoded once", []connector.Cells{{a}, {b}}, "<a,b,><a,b,><a,b,>", 2},
		{"an empty column is null", []connector.Cells{nil, {a}}, "<,a,><,a,><,a,>", 2},
		{"a short column repeats its last cell", []connector.Cells{{a, b}, {a}, {b, {}, a}}, "<a,a,b,><b,a,,><b,a,a,>", 7},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s connector.Stencil
			var got []byte
			encoded := 0
			s.Text("<")
			for _, column := range c.columns {
				s.Column(column, func(out []byte, cell connector.Cell) []byte { encoded++; return append(out, cell.Text()...) })
				s.Text(",")
			}
			s.Text(">")
			for i := range strings.Count(c.want, "<") {
				got = s.Append(got, i)
			}
			if string(got) != c.want || encoded != c.encoded {
				t.Errorf("got %s from %d cells, want %s from %d", got, encoded, c.want, c.encoded)
			}
		})
	}
}

func TestAppendTimeKeepsSixDecimals(t *testing.T) {
	for _, at := range []series.Time{0, 1, 999, 1000, -1, -1e9, 1_700_000_000_120_000_000, 1_700_000_000_999_999_999, series.MinTime, series.MaxTime} {
		if got, want := string(connector.AppendTime([]byte("x"), at)), "x"+at.Std().Format("2006-01-02T15:04:05.000000Z"); got != want {
			t.Errorf("%s is written as %s, want %s", at.Std().Format(time.RFC3339Nano), got, want)
		}
	}
}
