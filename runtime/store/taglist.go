package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// tagState is a stream's state for a task whose history_start is $3.
const tagState = `CASE WHEN g.state IN ('off', 'stopped') OR g.history_start = $3 THEN g.state ELSE 'waiting' END`

type troubleRow struct {
	api.Trouble
	streamID    string
	first, last series.Time
}

func troubleFields(r *troubleRow) []any {
	return []any{&r.Tag, &r.Reason, &r.Values, &r.first, &r.last, &r.Sample, &r.streamID}
}

func (r troubleRow) trouble() api.Trouble {
	if r.Values > 0 {
		r.First, r.Last = r.first.Std(), r.last.Std()
	}
	return r.Trouble
}

// Troubles lists up to limit of the errors and losses that a feed's summary counts, errors first.
func (s *Store) Troubles(ctx context.Context, f Feed, summary Summary, limit int) ([]api.Trouble, error) {
	troubles := []api.Trouble{}
	for _, sort := range []struct {
		any   bool
		query string
	}{
		{summary.Stopped > 0, `SELECT p.source_name, g.error, 0, 0, 0, '', s.id FROM progress g ` + pairsOf("g", "$1", "$2") + ` AND g.state = 'stopped'`},
		{summary.Rejected > 0, `SELECT p.source_name, l.reason, l.events, l.first_at, l.last_at, l.sample, s.id FROM losses l ` + pairsOf("l", "$1", "$2")},
	} {
		if !sort.any {
			continue
		}
		// Only those that are shown are sorted, as every tag may have one.
		rows, err := selectAll(ctx, s, troubleFields, sort.query+` LIMIT $3`, f.OwnerID, f.Scope, limit-len(troubles))
		if err != nil {
			return nil, err
		}
		slices.SortFunc(rows, func(a, b troubleRow) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Reason, b.Reason)) })
		for _, r := range rows {
			troubles = append(troubles, r.trouble())
		}
	}
	return troubles, nil
}

type tagRow struct {
	api.TagState
	streamID, foldedName, sourceID string
	progress                       Progress
}

// fewTags is how many are quicker to find by their own index, and sort, than by a search through all names.
const fewTags = 5000

// tagsQuery returns the start of a statement for searchNames, and whether that finds few rows. summary may be nil.
func tagsQuery(filter api.TagFilter, summary *Summary, args *parameters) (query string, few bool) {
	query = `SELECT p.source_name, p.destination_key, ` + tagState + `, COALESCE(s.id, 0), p.folded_name, p.source_id, COALESCE(g.body, '{}') `
	fromProgress, few := `FROM progress g `+pairsOf("g", "$1", "$2"), true
	switch {
	case summary != nil && filter.State == api.TagStopped && summary.Stopped <= fewTags:
		query += fromProgress + ` AND g.state = 'stopped'`
	case summary != nil && filter.State == api.TagOff && summary.Off <= fewTags:
		query += fromProgress + ` AND g.state = 'off'`
	case summary != nil && filter.Extra && summary.Extra <= fewTags:
		query += fromProgress
	case summary != nil && filter.Rejected && summary.Rejected <= fewTags:
		query += `FROM (SELECT DISTINCT stream_id FROM losses) l CROSS JOIN progress g ` + pairsOf("l", "$1", "$2") + ` AND g.stream_id = l.stream_id`
	default:
		query, few = query+fedStreams+fedPairs, false
	}
	if filter.State != "" {
		query += ` AND ` + tagState + ` = ` + args.add(filter.State)
	}
	if filter.Rejected {
		query += ` AND EXISTS (SELECT 1 FROM losses WHERE stream_id = s.id)`
	}
	if filter.Extra {
		query += ` AND g.extra > 0`
	}
	return query, few
}

// Tags returns a page of a feed's tags, by name. The filter must be valid. A page can be short without being the last.
func (s *Store) Tags(ctx context.Context, f Feed, filter api.TagFilter) (api.List[api.TagState], error) {
	list := api.List[api.TagState]{Items: []api.TagState{}}
	stored, err := s.storedSummary(ctx, f)
	if err != nil {
		return list, err
	}
	var summary *Summary
	if stored.basis == f.basis() {
		if summary = &stored.Summary; filter.State != "" && summary.States[filter.State] == 0 {
			return list, nil
		}
	}
	mask, args := maskOf(filter.NameMask), parameters{f.OwnerID, f.Scope, f.HistoryStart}
	query, few := tagsQuery(filter, summary, &args)
	afterID, afterName, _ := strings.Cut(filter.After, "\n")
	n := nameSearch{ownerID: f.OwnerID, column: "p.folded_name", mask: mask, literals: literalsOf(mask, maskOf("")), after: place{afterName, afterID}, few: few}
	rows, next, err := searchNames(ctx, s, n, filter.Size(), args,
		func(r *tagRow) place { return place{r.foldedName, r.sourceID} },
		func(rest string, args []any) ([]tagRow, error) {
			return selectAll(ctx, s, func(r *tagRow) []any {
				return []any{&r.Tag, &r.Destination, &r.State, &r.streamID, &r.foldedName, &r.sourceID, asJSON{&r.progress}}
			}, query+rest, args...)
		})
	if err != nil {
		return list, err
	}
	if next != nil {
		list.Next = api.PairPosition(next.sourceID, next.name)
	}
	rejects, err := s.rejects(ctx, rows)
	for i := range rows {
		if mask.Match(rows[i].Tag) {
			list.Items = append(list.Items, rows[i].describe(rejects[rows[i].streamID]))
		}
	}
	return list, err
}

func (s *Store) rejects(ctx context.Context, tags []tagRow) (map[string][]api.Trouble, error) {
	ids := make([]string, len(tags))
	for i := range tags {
		ids[i] = tags[i].streamID
	}
	rows, err := selectIn(ctx, s, troubleFields, `SELECT '', reason, events, first_at, last_at, sample, stream_id FROM losses WHERE stream_id IN`, ids)
	slices.SortFunc(rows, func(a, b troubleRow) int { return cmp.Compare(a.Reason, b.Reason) })
	rejects := map[string][]api.Trouble{}
	for _, r := range rows {
		rejects[r.streamID] = append(rejects[r.streamID], r.trouble())
	}
	return rejects, err
}

func (r *tagRow) describe(rejects []api.Trouble) api.TagState {
	t, p := r.TagState, &r.progress
	if p.HistoryStart != "" {
		// A slot starts a little before the time that it is stored at.
		t.CopiedTo = p.copiedTo().Std().Round(time.Millisecond)
	}
	t.OwedSeconds, t.LagSeconds = p.Owed.Length().Seconds(), p.lag().Seconds()
	t.Copied, t.Repaired, t.Deleted, t.Extra, t.Error, t.Rejects = p.Copied, p.Repaired, p.Deleted, p.extra(), p.Error, rejects
	for i := range rejects {
		rejects[i].Tag = t.Tag
		t.Rejected += rejects[i].Values
	}
	return t
}
