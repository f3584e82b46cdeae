package report

import (
	"maps"
	"reflect"
	"slices"
)

// results are the attributes that nobody writes, and that a report shows in its own way or not at all.
var results = []string{"changes", "counts", "plug_ins", "query_counts", "last_run_at", "awaits_apply", "caught_up_at"}

// longestInline is the most entries of a list that are shown whole. Of a longer one, only the difference is.
const longestInline = 5

// settingTables shows the arguments that differ.
func settingTables(before, after map[string]any) []table {
	old, planned := settingsOf(before), settingsOf(after)
	all := maps.Clone(old)
	maps.Copy(all, planned)
	settings := table{title: "Settings", columns: []string{"Argument", "Old", "New"}, rest: restInPlan}
	entries := table{title: "List entries", columns: []string{"Argument", "Removed", "Added"}, rest: restInPlan}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if reflect.DeepEqual(old[path], planned[path]) {
			continue
		}
		from, to := asList(old[path]), asList(planned[path])
		if max(len(from), len(to)) <= longestInline {
			settings.rows = append(settings.rows, []string{code(path), cell(old[path]), cell(planned[path])})
			continue
		}
		settings.rows = append(settings.rows, []string{code(path), brief(old[path]), brief(planned[path])})
		// Beside a list that is withheld, there is nothing to compare.
		if (from == nil && old[path] != nil) || (to == nil && planned[path] != nil) {
			continue
		}
		for _, entry := range without(from, to) {
			entries.rows = append(entries.rows, []string{code(path), entry, ""})
		}
		for _, entry := range without(to, from) {
			entries.rows = append(entries.rows, []string{code(path), "", entry})
		}
	}
	return []table{settings, entries}
}

func settingsOf(attributes map[string]any) map[string]any {
	settings := map[string]any{}
	for name, value := range attributes {
		if !slices.Contains(results, name) {
			flatten(settings, "", map[string]any{name: value})
		}
	}
	return settings
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}

func brief(value any) string {
	if list := asList(value); list != nil {
		return "a list of " + count(len(list))
	}
	return cell(value)
}

// without returns the cells of the entries that other lacks.
func without(list, other []any) (cells []string) {
	held := make(map[string]bool, len(other))
	for _, entry := range other {
		held[cell(entry)] = true
	}
	for _, entry := range list {
		if shown := cell(entry); !held[shown] {
			cells = append(cells, shown)
		}
	}
	return cells
}
