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

// Summary counts a feed's tags and values.
func (s *Store) Summary(ctx context.Context, f Feed) (api.Progress, error) {
	var lag time.Duration
	p, err := selectOne(ctx, s, func(p *api.Progress) []any {
		return []any{&p.Tags, &p.Waiting, &p.Owing, &p.Stopped, &p.Off, &p.Copied, &p.Repaired, &p.Extra, &lag, &p.Rejected}
	}, `SELECT COUNT(*),
		COUNT(*) FILTER (WHERE `+tagState+` = 'waiting'),
		COUNT(*) FILTER (WHERE g.owed > 0 AND g.state <> 'off'),
		COUNT(*) FILTER (WHERE g.state = 'stopped'),
		COUNT(*) FILTER (WHERE g.state = 'off'),
		CAST(COALESCE(SUM(g.copied), 0) AS BIGINT), CAST(COALESCE(SUM(g.repaired), 0) AS BIGINT), CAST(COALESCE(SUM(g.extra), 0) AS BIGINT),
		COALESCE(MAX(g.lag) FILTER (WHERE g.state <> 'off'), 0),
		CAST(COALESCE(SUM((SELECT SUM(events) FROM losses WHERE stream_id = s.id)), 0) AS BIGINT) `+
		fedStreams+fedPairs, f.OwnerID, f.Scope, f.HistoryStart)
	p.LagSeconds = lag.Seconds()
	return p, err
}

// Filled returns, by destination id, the source of each of these destination tags that
// has nothing to backfill under historyStart, which stands for the time from.
func (s *Store) Filled(ctx context.Context, destinationIDs []string, historyStart string, from series.Time) (map[string]string, error) {
	rows, err := selectIn(ctx, s, func(ids *[2]string) []any { return []any{&ids[0], &ids[1]} },
		`SELECT s.destination_id, s.source_id FROM streams s JOIN progress g ON g.stream_id = s.id
		WHERE g.history_start <> '' AND (g.history_start = $1 OR g.floor_at <= $2) AND s.destination_id IN`, destinationIDs, historyStart, from)
	sources := make(map[string]string, len(rows))
	for _, ids := range rows {
		sources[ids[0]] = ids[1]
	}
	return sources, err
}

type troubleRow struct {
	api.Trouble
	streamID    string
	first, last series.Time
}

func troubleFields(r *troubleRow) []any {
	return []any{new(int), &r.Tag, &r.Reason, &r.Values, &r.first, &r.last, &r.Sample, &r.streamID}
}

func (r troubleRow) trouble() api.Trouble {
	if r.Values > 0 {
		r.First, r.Last = r.first.Std(), r.last.Std()
	}
	return r.Trouble
}

// Troubles lists up to limit of a feed's errors and losses, errors first.
func (s *Store) Troubles(ctx context.Context, f Feed, limit int) ([]api.Trouble, error) {
	rows, err := selectAll(ctx, s, troubleFields, `SELECT 1, p.source_name, g.error, 0, 0, 0, '', s.id `+fedStreams+fedPairs+` AND g.state = 'stopped'
		UNION ALL
		SELECT 2, p.source_name, l.reason, l.events, l.first_at, l.last_at, l.sample, s.id `+
		fedStreams+`JOIN losses l ON l.stream_id = s.id`+fedPairs+` ORDER BY 1, 2, 3 LIMIT $3`, f.OwnerID, f.Scope, limit)
	troubles := make([]api.Trouble, len(rows))
	for i, r := range rows {
		troubles[i] = r.trouble()
	}
	return troubles, err
}

type tagRow struct {
	api.TagState
	streamID, foldedName, sourceID string
	progress                       Progress
}

// tagsQuery selects one row more than a page, in the order of an index. Its mask may let too many through.
func tagsQuery(f Feed, filter api.TagFilter) (query string, _ []any) {
	afterID, afterName, _ := strings.Cut(filter.After, "\n")
	query = `SELECT p.source_name, p.destination_key, ` + tagState + `, COALESCE(s.id, 0), p.folded_name, p.source_id, COALESCE(g.body, '{}') ` +
		fedStreams + fedPairs + ` AND (p.folded_name, p.source_id) > ($4, $5)`
	args := &parameters{f.OwnerID, f.Scope, f.HistoryStart, afterName, afterID}
	query += args.fits("p.folded_name", maskOf(filter.NameMask))
	if filter.State != "" {
		query += ` AND ` + tagState + ` = ` + args.add(filter.State)
	}
	if filter.Rejected {
		query += ` AND EXISTS (SELECT 1 FROM losses WHERE stream_id = s.id)`
	}
	if filter.Extra {
		query += ` AND g.extra > 0`
	}
	query += ` ORDER BY p.folded_name, p.source_id LIMIT ` + args.add(filter.Size()+1)
	return query, *args
}

// Tags returns a page of a feed's tags, by name. The filter must be valid.
// A mask with a set of characters can make a page short without making it the last.
func (s *Store) Tags(ctx context.Context, f Feed, filter api.TagFilter) (api.List[api.TagState], error) {
	query, args := tagsQuery(f, filter)
	rows, err := selectAll(ctx, s, func(r *tagRow) []any {
		return []any{&r.Tag, &r.Destination, &r.State, &r.streamID, &r.foldedName, &r.sourceID, asJSON{&r.progress}}
	}, query, args...)
	if err != nil {
		return api.List[api.TagState]{}, err
	}
	list := api.List[api.TagState]{Items: []api.TagState{}}
	if len(rows) > filter.Size() {
		rows = rows[:filter.Size()]
		// The name goes last, since it may hold any character.
		list.Next = rows[len(rows)-1].sourceID + "\n" + rows[len(rows)-1].foldedName
	}
	mask := maskOf(filter.NameMask)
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
	rows, err := selectIn(ctx, s, troubleFields, `SELECT 0, '', reason, events, first_at, last_at, sample, stream_id FROM losses WHERE stream_id IN`, ids)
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
