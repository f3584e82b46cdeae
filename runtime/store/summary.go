package store

import (
	"context"
	"math"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// Summary counts a feed's tags and values. Counting a million takes seconds, so it is stored, and a task's Ledger keeps it current.
type Summary struct {
	api.Progress
	api.Standing
}

// incomplete reports whether history may be lacking. A stopped tag may not know how far behind it is.
func (s Summary) incomplete() bool { return s.Owing+s.Waiting+s.Stopped > 0 }

// plus returns the summary of two sets of streams together.
func (s Summary) plus(o Summary) Summary {
	on, otherOn := float64(s.Tags-s.Off), float64(o.Tags-o.Off)
	if s.incomplete() || o.incomplete() {
		s.BackfillPercent = min(math.Floor(10*(on*s.BackfillPercent+otherOn*o.BackfillPercent)/(on+otherOn))/10, 99.9)
	}
	s.Tags, s.Waiting, s.Owing, s.Stopped, s.Off = s.Tags+o.Tags, s.Waiting+o.Waiting, s.Owing+o.Owing, s.Stopped+o.Stopped, s.Off+o.Off
	s.Copied, s.Rejected, s.Repaired, s.Extra = s.Copied+o.Copied, s.Rejected+o.Rejected, s.Repaired+o.Repaired, s.Extra+o.Extra
	s.LagSeconds, s.OldestLateSeconds, s.OwedSeconds = max(s.LagSeconds, o.LagSeconds), max(s.OldestLateSeconds, o.OldestLateSeconds), s.OwedSeconds+o.OwedSeconds
	states := map[string]int{}
	for _, state := range tagStates {
		states[state] = s.States[state] + o.States[state]
	}
	s.States = states
	return s
}

// basis changes with anything, other than progress, that a feed's summary depends on.
func (f Feed) basis() string { return api.Hash(f, f.Revision, f.shards()) }

type storedSummary struct {
	Summary
	shard, shards int
	basis         string
}

// storedSummaries has an entry for each of the feed's shards, which is empty if none is stored.
func (s *Store) storedSummaries(ctx context.Context, f Feed) ([]storedSummary, error) {
	rows, err := selectAll(ctx, s, func(r *storedSummary) []any {
		return []any{asJSON{&r.Summary}, &r.Rejected, &r.shard, &r.shards, &r.basis}
	},
		`SELECT body, rejected, shard, shards, basis FROM summaries WHERE owner_id = $1 AND shard < $2`, f.OwnerID, f.shards())
	all := make([]storedSummary, f.shards())
	for _, row := range rows {
		if row.shards != f.shards() {
			row.Summary = Summary{}
		}
		all[row.shard] = row
	}
	return all, err
}

// sumOf has a basis only if all have the same.
func sumOf(shards []storedSummary) storedSummary {
	total := shards[0]
	for _, shard := range shards[1:] {
		if total.Summary = total.plus(shard.Summary); shard.basis != total.basis {
			total.basis = ""
		}
	}
	return total
}

func (s *Store) storedSummary(ctx context.Context, f Feed) (storedSummary, error) {
	shards, err := s.storedSummaries(ctx, f)
	return sumOf(shards), err
}

// LastSummary returns the stored summary, even if the feed has changed since. It never counts.
func (s *Store) LastSummary(ctx context.Context, f Feed) (Summary, error) {
	stored, err := s.storedSummary(ctx, f)
	return stored.Summary, err
}

// Summary returns the stored summary, or counts afresh if the feed has changed since.
func (s *Store) Summary(ctx context.Context, f Feed) (Summary, error) {
	shards, err := s.storedSummaries(ctx, f)
	for shard := 0; shard < len(shards) && err == nil; shard++ {
		if stored := &shards[shard]; stored.basis != f.basis() {
			stored.Summary, err = s.recount(ctx, f, shard, stored.basis)
		}
	}
	return sumOf(shards).Summary, err
}

// recount replaces a shard's summary that has an outdated basis.
func (s *Store) recount(ctx context.Context, f Feed, shard int, outdated string) (summary Summary, err error) {
	var total sum
	var p Progress
	if err := sqldb.Each(ctx, s.reader, []any{asJSON{&p}}, func() {
		total.add(new(shareOf(&p, f)))
		p = Progress{}
	}, `SELECT COALESCE(g.body, '{}') `+fedStreams+fedPairs+f.within(shard), f.OwnerID, f.Scope); err != nil {
		return Summary{}, err
	}
	summary = total.summary()
	if summary.Rejected, err = s.countRejected(ctx, f, shard); err != nil {
		return summary, err
	}
	// Storing it only saves the next caller the count, so a busy or full store must not hold this one up.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	// A ledger that has opened meanwhile knows better.
	_ = exec(ctx, s.writer, putSummary+` WHERE summaries.basis = $8 AND summaries.basis <> $3`,
		f.OwnerID, f.Scope, f.basis(), summary.Rejected, asJSON{summary}, shard, f.shards(), outdated)
	return summary, nil
}

const putSummary = `INSERT INTO summaries (owner_id, scope, basis, rejected, body, shard, shards) VALUES ($1, $2, $3, $4, $5, $6, $7)
	ON CONFLICT (owner_id, shard) DO UPDATE SET scope = $2, basis = $3, rejected = $4, body = $5, shards = $7`

const sumRejected = `SELECT CAST(COALESCE(SUM(l.events), 0) AS BIGINT) FROM losses l `

func (s *Store) countRejected(ctx context.Context, f Feed, shard int) (int64, error) {
	return selectOne(ctx, s, sqldb.Column[int64], sumRejected+pairsOf("l", "$1", "$2")+f.within(shard), f.OwnerID, f.Scope)
}

// pairsOf joins rows that have a stream_id to their streams s, and keeps those whose pairs p an owner feeds
// in a scope. CROSS JOIN makes SQLite start from those rows, where it would walk all of the owner's pairs.
func pairsOf(rows, owner, scope string) string {
	return `CROSS JOIN streams s CROSS JOIN pairs p WHERE s.id = ` + rows + `.stream_id
		AND p.destination_id = s.destination_id AND p.scope = s.scope AND p.kind = 'tag' AND p.source_id = s.source_id
		AND p.owner_id = ` + owner + ` AND s.scope = ` + scope + ` AND p.orphaned_at IS NULL`
}

// Filled returns the source and destination ids of the streams from these sources that
// have nothing to backfill under historyStart, which stands for the time from.
func (s *Store) Filled(ctx context.Context, sourceIDs []string, historyStart string, from series.Time) (map[[2]string]bool, error) {
	rows, err := selectIn(ctx, s, func(ids *[2]string) []any { return []any{&ids[0], &ids[1]} },
		`SELECT s.source_id, s.destination_id FROM streams s JOIN progress g ON g.stream_id = s.id
		WHERE g.history_start <> '' AND (g.history_start = $1 OR g.floor_at <= $2) AND s.source_id IN`, sourceIDs, historyStart, from)
	filled := make(map[[2]string]bool, len(rows))
	for _, ids := range rows {
		filled[ids] = true
	}
	return filled, err
}
