package cli

import (
	"bytes"
	"errors"
	"strconv"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestAListIsPrintedAsIfItWereOnePage(t *testing.T) {
	columns := []column[string]{{"NAME", func(s string) any { return s }}, {"LENGTH", func(s string) any { return len(s) }}}
	asJSON, asCSV := listFlags{operatorFlags: operatorFlags{JSON: true}}, listFlags{CSV: true}
	some, broken := [][]string{{}, {"a"}, {}, {"b<c", "longest"}}, [][]string{{"a"}, nil}
	for _, tt := range []struct {
		name  string
		flags listFlags
		pages [][]string
		want  string
	}{
		{"JSON is one array", asJSON, some, "[\n  \"a\",\n  \"b<c\",\n  \"longest\"\n]\n"},
		{"JSON of no rows", asJSON, [][]string{{}}, "[]\n"},
		{"JSON that failed part-way does not parse", asJSON, broken, "[\n  \"a\""},
		{"CSV has one heading", asCSV, some, "name,length\na,1\nb<c,3\nlongest,7\n"},
		{"CSV of no rows", asCSV, [][]string{{}}, "name,length\n"},
		{"CSV that failed at once is nothing", asCSV, broken[1:], ""},
		{"a table is as wide as its last page needs", listFlags{}, some, "\nNAME     LENGTH\na        1\nb<c      3\nlongest  7\n"},
		{"a table of no rows", listFlags{}, [][]string{{}}, "None.\n"},
		{"a table that failed is nothing", listFlags{}, broken, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var out bytes.Buffer
			var failure error
			err := printList(console{out: &out}, pageFlags{listFlags: tt.flags}, columns, "None.", func(page api.Page) (list api.List[string], _ error) {
				n, _ := strconv.Atoi(page.After)
				if list.Items = tt.pages[n]; list.Items == nil {
					failure = errors.New("broken")
				} else if n+1 < len(tt.pages) {
					list.Next = strconv.Itoa(n + 1)
				}
				return list, failure
			})
			if out.String() != tt.want || !errors.Is(err, failure) {
				t.Errorf("printed %q with the error %v, want %q with %v", &out, err, tt.want, failure)
			}
		})
	}
}
