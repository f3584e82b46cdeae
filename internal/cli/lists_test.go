package cli

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestAListGoesOnPastEmptyPagesAndSaysWhenItIsCut(t *testing.T) {
	pages := [][]string{nil, {"a"}, nil, nil, {"b"}, nil}
	fetch := func(page api.Page) (list api.List[string], _ error) {
		at, _ := strconv.Atoi(page.After)
		if list.Items = pages[at]; at+1 < len(pages) {
			list.Next = strconv.Itoa(at + 1)
		}
		return list, nil
	}
	for _, tt := range []struct {
		name, out, err string
		limit          int
		json           bool
	}{
		{name: "all", out: "NAME a b"},
		{name: "a limit that all fit", limit: 2, out: "NAME a b"},
		{name: "a limit that cuts", limit: 1, out: "NAME a", err: "More rows fit than --limit 1 shows.\n"},
		{name: "JSON stays JSON", limit: 1, json: true, out: `[ "a" ]`, err: "More rows fit than --limit 1 shows.\n"},
	} {
		var stdout, stderr strings.Builder
		flags := pageFlags{Limit: tt.limit}
		flags.JSON = tt.json
		plant.Must(t, printList(console{out: &stdout, err: &stderr}, flags, []column[string]{{"NAME", func(s string) any { return s }}}, "None.", fetch))
		plant.Equal(t, tt.name, []string{strings.Join(strings.Fields(stdout.String()), " "), stderr.String()}, []string{tt.out, tt.err})
	}
}
