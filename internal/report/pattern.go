package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	patternType = "tagsync_" + string(api.KindPattern)
	restInPlan  = "`terraform show` lists them."
)

// tagActions are the lists in a pattern's changes.
var tagActions = []struct {
	name    string
	columns []string
}{
	{"create", []string{"Source tag", "New destination tag"}},
	{"adopt", []string{"Source tag", "Existing destination tag"}},
	{"update", []string{"Source tag", "Property", "Old", "New"}},
	{"orphan", []string{"Source tag", "Destination tag, which stays but gets no more values"}},
}

// tally counts tags, by the attribute that does so in a pattern's changes or counts.
type tally map[string]int

func (t tally) add(pattern map[string]any) {
	for _, action := range tagActions {
		t[action.name] += number(object(pattern["changes"])[action.name+"_count"])
	}
	t["conflicts"] += number(object(pattern["counts"])["conflicts"])
}

func (t tally) String() string {
	var parts []string
	for _, action := range tagActions {
		parts = append(parts, count(t[action.name])+" to "+action.name)
	}
	return strings.Join(parts, ", ") + ", " + count(t["conflicts"]) + " in conflict"
}

// standing says how a pattern's tags stand, and what to set where Missing ones are left.
func standing(pattern map[string]any) string {
	counts := object(pattern["counts"])
	of := func(name string) string { return count(number(counts[name])) }
	text := fmt.Sprintf("%s selected: %s Found, %s Missing, %s Out of Sync, %s in conflict.", of("total"), of("found"), of("missing"), of("out_of_sync"), of("conflicts"))
	if policy := pattern["create_missing"]; number(counts["missing"]) > 0 && (policy == nil || policy == api.Never) {
		text += " The Missing tags are not created; set `create_missing = \"manual\"` to create them."
	}
	return text
}

// leavesTags reports whether a pattern has tags that are not replicated.
func leavesTags(pattern map[string]any) bool {
	counts := object(pattern["counts"])
	return number(counts["missing"])+number(counts["conflicts"]) > 0
}

func tagTables(pattern map[string]any) []table {
	changes := object(pattern["changes"])
	tables := []table{tagTable("In conflict", []string{"Source tag", "Reason"}, changes["conflicts"], object(pattern["counts"])["conflicts"])}
	for _, action := range tagActions {
		tables = append(tables, tagTable("To "+action.name, action.columns, changes[action.name], changes[action.name+"_count"]))
	}
	for i := range tables {
		tables[i].rest = span(fmt.Sprintf("tagsync preview --digest %v --csv", changes["digest"])) + " lists them all."
	}
	return tables
}

func tagTable(title string, columns []string, entries, total any) table {
	named := object(entries)
	t := table{title: title + ": " + count(number(total)), columns: columns, unnamed: max(0, number(total)-len(named))}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		edits := object(named[name])
		if edits == nil {
			t.rows = append(t.rows, []string{code(name), cell(named[name])})
		}
		for _, property := range slices.Sorted(maps.Keys(edits)) {
			edit := object(edits[property])
			t.rows = append(t.rows, []string{code(name), code(property), cell(edit["old"]), cell(edit["new"])})
		}
	}
	return t
}
