package store

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// explained checks how SQLite answers each query that looks up a list of values.
type explained struct {
	pool
	t       *testing.T
	checked int
}

var listedColumn = regexp.MustCompile(`(\w+) IN \(\$`)

func (e *explained) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if column := listedColumn.FindStringSubmatch(query); column != nil {
		steps := must(sqldb.All(ctx, e.pool, func(step *string) []any { return []any{new(int), new(int), new(int), step} }, `EXPLAIN QUERY PLAN `+query, args...))
		// The first step that is not a resource's own row decides how many rows are visited.
		first := steps[0]
		if strings.HasPrefix(first, "SEARCH r ") {
			first = steps[1]
		}
		if e.checked++; !strings.Contains(first, column[1]+"=?") {
			e.t.Errorf("%s is not looked up by an index: %q\n%s", column[1], steps, query)
		}
	}
	return e.pool.QueryContext(ctx, query, args...)
}

// SQLite prefers an index that has all of a query's columns, even if it must then walk all of an owner's pairs for each hundred.
func TestListsOfValuesAreLookedUpByAnIndex(t *testing.T) {
	onBoth(t, func(f fixture) {
		if f.dialect != sqliteDialect {
			return
		}
		var ids, names []string
		var pairs []plan.Pair
		for i := range valuesPerQuery {
			p := pair(strconv.Itoa(i), strconv.Itoa(i))
			ids, names, pairs = append(ids, p.SourceID), append(names, p.SourceName), append(pairs, p)
		}
		owner, watch := f.create("p", pairs...), &explained{pool: f.reader, t: t}
		f.streams(owner)
		f.reader = watch
		f.ok(f.SavePairs(f.ctx, owner, scope, pairs))
		must(f.PairsTo(f.ctx, plan.Tag, scope, ids))
		must(f.PairsFrom(f.ctx, plan.Tag, scope, ids))
		must(f.Filled(f.ctx, ids, "*", 0))
		must(f.StreamsAmong(f.ctx, feedOf(owner), names))
		_, _, err := f.FedSources(f.ctx, plan.Tag, owner, func(string) bool { return true })
		f.ok(err)
		f.equal("queries", watch.checked, 6)
	})
}
