package store

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const second = series.Time(time.Second)

// createInEveryState makes a pattern with a tag in each state, and an orphan that must never show.
func (f fixture) createInEveryState() int64 {
	lost := []Loss{{"dropped", 3, 1, 2, "x"}, {"cut", 2, 3, 4, "y"}}
	minute := series.Ranges{{From: 0, To: 60 * second}}
	owner := f.createWith("a", map[string]Checkpoint{
		"following": {Losses: lost, Progress: Progress{
			HistoryStart: "*", Floor: 100, Copied: 10, Repaired: 2, Deleted: 1, Extras: []Tally{{Values: 3}, {Values: 4}},
			// A slot starts a little before the time that it is stored at.
			Cursor: Slot{5 * second, 1}, Provisional: Slot{7*second - 16_000, 1}, Newest: 9*second + 1_000_000,
		}},
		"paid":      {Progress: Progress{HistoryStart: "*", Copied: 20, Owed: series.Ranges{}}},
		"owing":     {Progress: Progress{HistoryStart: "*", Owed: minute, Doubted: minute}},
		"doubting":  {Progress: Progress{HistoryStart: "*", Doubted: minute}},
		"rejoining": {Progress: Progress{HistoryStart: "*-1d", Floor: 100}},
		"stopped":   {Progress: Progress{Error: "gone"}},
		"off":       {Progress: Progress{HistoryStart: "*", OffSince: 1, Owed: minute, Error: "gone", Newest: 60 * second}},
		"orphan":    {Progress: someProgress, Losses: lost},
	})
	f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair("new", "new"), orphaned(pair("orphan", "orphan"))}))
	f.ledger(f.lease(owner)) // as the task starts again when its pairs change
	return owner
}

// tagNames lists every page, each name without the prefix that pair gives it.
func (f fixture) tagNames(owner int64, filter api.TagFilter) (names []string) {
	for {
		page := must(f.Tags(f.ctx, feedOf(owner), filter))
		if len(page.Items) > filter.Size() || (page.Next != "" && page.Next == filter.After) {
			f.Fatalf("%+v gave %+v, want a page within the limit that moves on", filter, page)
		}
		for _, tag := range page.Items {
			names = append(names, strings.TrimPrefix(tag.Tag, "name of "))
		}
		if filter.After = page.Next; page.Next == "" {
			return names
		}
	}
}

func TestSummary(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.equal("no pairs", must(f.Summary(f.ctx, feedOf(f.create("empty")))).Progress, api.Progress{})
		feed := feedOf(f.createInEveryState())
		f.equal("summary", must(f.Summary(f.ctx, feed)).Progress,
			api.Progress{Tags: 8, Waiting: 2, Owing: 1, Stopped: 1, Off: 1, Copied: 30, Rejected: 5, Repaired: 2, Extra: 7, LagSeconds: 2})
		f.equal("errors go first", f.troubles(feed, 1), []api.Trouble{{Tag: "name of stopped", Reason: "gone"}})
	})
}

func TestFilled(t *testing.T) {
	onBoth(t, func(f fixture) {
		var ids []string
		for _, p := range f.storedPairs(f.createInEveryState()) {
			if !p.Orphaned {
				ids = append(ids, p.SourceID)
			}
		}
		for _, tt := range []struct {
			name, start string
			from        series.Time
			want        int
		}{
			{"those that never joined", "*", 100, 2},
			{"and one that joined later under another start", "*", 99, 3},
			{"a new start counts each floor after it", "*-2d", 99, 4},
			{"a start before every floor counts all", "*-2d", -1, 8},
		} {
			f.equal("unfilled: "+tt.name, len(ids)-len(must(f.Filled(f.ctx, ids, tt.start, tt.from))), tt.want)
		}
	})
}

func TestTagsFilters(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.createInEveryState()
		for _, tt := range []struct {
			name, want string
			filter     api.TagFilter
		}{
			{"all", "doubting following new off owing paid rejoining stopped", api.TagFilter{}},
			{"off goes before stopped", "off", api.TagFilter{State: api.TagOff}},
			{"stopped goes before waiting", "stopped", api.TagFilter{State: api.TagStopped}},
			{"waiting", "new rejoining", api.TagFilter{State: api.TagWaiting}},
			{"backfilling goes before repairing", "owing", api.TagFilter{State: api.TagBackfilling}},
			{"repairing", "doubting", api.TagFilter{State: api.TagRepairing}},
			{"current", "following paid", api.TagFilter{State: api.TagCurrent}},
			{"rejected", "following", api.TagFilter{Rejected: true}},
			{"extra", "following", api.TagFilter{Extra: true}},
			{"all conditions must hold", "following", api.TagFilter{NameMask: "*ing", State: api.TagCurrent, Rejected: true, Extra: true}},
			{"nothing fits", "", api.TagFilter{NameMask: "*paid", Extra: true}},
		} {
			// A summary that is current chooses the index.
			for _, feed := range []Feed{feedOf(owner), {OwnerID: owner, Scope: scope, HistoryStart: "*", Revision: 1}} {
				must(f.Summary(f.ctx, feed))
				for _, tt.filter.Limit = range []int{0, 1, 4} {
					f.equal(tt.name, f.tagNames(owner, tt.filter), strings.Fields(tt.want))
				}
			}
		}
	})
}

func TestTagsDescribeProgress(t *testing.T) {
	onBoth(t, func(f fixture) {
		feed, at := feedOf(f.createInEveryState()), series.Time.Std
		for source, want := range map[string]api.TagState{
			"new":     {State: api.TagWaiting},
			"stopped": {State: api.TagStopped, Error: "gone"},
			"owing":   {State: api.TagBackfilling, CopiedTo: at(0), OwedSeconds: 60},
			"following": {
				State: api.TagCurrent, CopiedTo: at(7 * second), LagSeconds: 2, Copied: 10, Repaired: 2, Deleted: 1, Extra: 7, Rejected: 5,
				Rejects: []api.Trouble{
					{Tag: "name of following", Reason: "cut", Values: 2, First: at(3), Last: at(4), Sample: "y"},
					{Tag: "name of following", Reason: "dropped", Values: 3, First: at(1), Last: at(2), Sample: "x"},
				},
			},
		} {
			want.Tag, want.Destination = "name of "+source, "pi:"+source
			f.equal(source, must(f.Tags(f.ctx, feed, api.TagFilter{NameMask: want.Tag})), api.List[api.TagState]{Items: []api.TagState{want}})
		}
	})
}

func TestTagsMasksKnowOnlyPIsWildcards(t *testing.T) {
	onBoth(t, func(f fixture) {
		var pairs []plan.Pair
		for i, name := range []string{"1a%b", "2a_b", "3a!b", "4axb", "5aøb", "6axxb", "7a\nb", "7a\nb", "8a[b"} {
			id := string(rune('a' + i))
			p := pair(id, id)
			p.SourceName = name
			pairs = append(pairs, p)
		}
		owner := f.create("a", pairs...)
		for mask, want := range map[string][]string{
			"?a%b":      {"1a%b"},
			"?a_b":      {"2a_b"},
			"*!*":       {"3a!b"},
			"*AØB":      {"5aøb"},
			"5a?b":      {"5aøb"},
			"?a[xØ]b":   {"4axb", "5aøb"},
			"[!1-7]*":   {"8a[b"},
			`*\[*`:      {"8a[b"},
			"7*":        {"7a\nb", "7a\nb"},
			"axb":       nil,
			"*' OR 1=1": nil,
		} {
			f.equal(mask, f.tagNames(owner, api.TagFilter{NameMask: mask, Page: api.Page{Limit: 1}}), want)
		}
	})
}

func TestPageOfTagsSeeksInTheIndexAndSortsNothing(t *testing.T) {
	filter := api.TagFilter{NameMask: "FI*", State: api.TagCurrent, Rejected: true, Extra: true, Page: api.Page{After: "1\nFI-101"}}
	args := parameters{1, scope, "*"}
	query, _ := tagsQuery(filter, nil, &args)
	query += nameSearch{column: "p.folded_name", mask: maskOf(filter.NameMask), after: place{"fi-101", "1"}}.upTo(&args, "fj") + "1"
	t.Run("sqlite", func(t *testing.T) {
		f := newFixture(t, func() (*Store, error) { return Open(t.Context(), SQLite, filepath.Join(t.TempDir(), "db")) })
		steps := strings.Join(must(selectAll(f.ctx, f.Store, func(detail *string) []any {
			return []any{new(int), new(int), new(int), detail}
		}, "EXPLAIN QUERY PLAN "+query, args...)), "\n")
		if !strings.Contains(steps, "pairs_by_name (owner_id=? AND kind=? AND (folded_name,source_id)>(?,?) AND folded_name<?)") ||
			strings.Contains(steps, "SCAN") || strings.Contains(steps, "TEMP B-TREE") {
			t.Errorf("plan:\n%s", steps)
		}
	})
	t.Run("postgres", func(t *testing.T) {
		url := postgres.Database(t)
		f := newFixture(t, func() (*Store, error) { return Open(t.Context(), Postgres, url) })
		// On empty tables any plan is cheap, so this only asks whether one without a sort exists.
		f.writer.SetMaxOpenConns(1)
		f.ok(exec(f.ctx, f.reader, "SET enable_sort = off"))
		steps := strings.Join(must(selectAll(f.ctx, f.Store, func(line *string) []any { return []any{line} }, "EXPLAIN "+query, args...)), "\n")
		if !strings.Contains(steps, "pairs_by_name") || strings.Contains(steps, "Sort") {
			t.Errorf("plan:\n%s", steps)
		}
	})
}
