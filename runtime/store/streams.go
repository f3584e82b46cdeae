package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"sort"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// Feed names the pairs that a task feeds.
type Feed struct {
	// OwnerID is the pattern's, and Scope its destination's.
	OwnerID int64
	Scope   string
	// HistoryStart is the task's. A stream that has not joined with it is waiting.
	HistoryStart string
	// Revision is the pattern's. A feed stays the same one when it rises, so it is left out of hashes.
	Revision int64 `json:"-"`
	// Shards is how many units feed it, or zero for one.
	Shards int `json:"-"`
}

// Stream is the flow of values between the two tags of a pair.
type Stream struct {
	ID              int64
	SourceID        series.TagID
	SourceName      string
	SourceType      series.Type
	DestinationID   string
	DestinationType string
	PairedAt        series.Time
	// Adopted says that the destination tag was not made for this pair.
	Adopted bool
	// FormerFloor is where the copy in a destination tag that this one replaces began, or MaxTime.
	FormerFloor series.Time
	Progress
}

// Checkpoint is a stream's progress, with the losses since its last one.
type Checkpoint struct {
	StreamID int64
	Progress Progress
	Losses   []Loss
}

// fedStreams joins pairs to their streams and progress, and fedPairs keeps those that owner $1 feeds in scope $2.
const (
	fedStreams = `FROM pairs p
		LEFT JOIN streams s ON s.destination_id = p.destination_id AND s.scope = p.scope AND s.source_id = p.source_id
		LEFT JOIN progress g ON g.stream_id = s.id `
	fedPairs = ` WHERE p.owner_id = $1 AND p.kind = 'tag' AND p.scope = $2 AND p.orphaned_at IS NULL`
)

// Streams returns a stream for each pair of the feed, adding those that are new.
func (s *Store) Streams(ctx context.Context, f Feed) ([]Stream, error) {
	f.Shards = 1
	return s.ShardStreams(ctx, f, 0)
}

// ShardStreams is Streams for one of the feed's shards.
func (s *Store) ShardStreams(ctx context.Context, f Feed, shard int) ([]Stream, error) {
	// A list that grows as it is read would take twice the memory for a while.
	pairs, err := selectOne(ctx, s, sqldb.Column[int], `SELECT COUNT(*) FROM pairs WHERE owner_id = $1 AND kind = 'tag'`, f.OwnerID)
	if err != nil {
		return nil, err
	}
	return s.streamsWhere(ctx, f, make([]Stream, 0, pairs/f.shards()), func(*parameters) string { return ` AND (s.id IS NULL OR TRUE` + f.within(shard) + `)` })
}

// fewWildcards is how many masks are quicker to search for, one by one, than all streams are to load.
const fewWildcards = 10

// StreamsAmong is Streams for those whose source names may fit one of the masks, which must be valid. With no mask, it returns all.
func (s *Store) StreamsAmong(ctx context.Context, f Feed, masks []string) (streams []Stream, err error) {
	var names []string
	var conditions []func(*parameters) string
	for _, text := range masks {
		if mask := maskOf(text); mask.Plain() {
			names = append(names, series.Fold(text))
		} else {
			conditions = append(conditions, func(args *parameters) string { return args.fits("p.folded_name", mask) })
		}
	}
	if len(masks) == 0 || len(conditions) > fewWildcards {
		return s.Streams(ctx, f)
	}
	for chunk := range slices.Chunk(names, valuesPerQuery) {
		conditions = append(conditions, func(args *parameters) string { return ` AND p.folded_name IN ` + addList(args, chunk) })
	}
	var found []Stream
	for i := 0; i < len(conditions) && err == nil; i++ {
		found, err = s.streamsWhere(ctx, f, found, conditions[i])
		streams = append(streams, found...)
	}
	sortByID(streams)
	return slices.CompactFunc(streams, func(a, b Stream) bool { return a.ID == b.ID }), err
}

// streamsWhere returns the streams that meet a condition, by id, in buffer if they fit.
// Adding streams holds the writer for a walk through all pairs, so that is done only if one is lacking.
func (s *Store) streamsWhere(ctx context.Context, f Feed, buffer []Stream, condition func(*parameters) string) ([]Stream, error) {
	args := parameters{f.OwnerID, f.Scope, f.HistoryStart, plan.Created, series.MaxTime, asJSON{Progress{Provisional: NoSlot}}}
	query := selectStreams + condition(&args)
	streams, lacking, err := s.readStreams(ctx, buffer, query, args)
	if lacking {
		if err = s.addStreams(ctx, f); err == nil {
			streams, _, err = s.readStreams(ctx, streams, query+` AND s.id IS NOT NULL`, args)
		}
	}
	sortByID(streams)
	return streams, err
}

const selectStreams = `SELECT COALESCE(s.id, 0), p.source_id, p.source_name, p.source_type, p.destination_id, p.destination_type, p.created_at, p.matched_on <> $4,
	COALESCE(CASE WHEN COALESCE(g.history_start, '') = '' THEN (
		SELECT MIN(og.floor_at) FROM streams o JOIN progress og ON og.stream_id = o.id
		WHERE o.source_id = p.source_id AND o.scope = p.scope AND og.history_start = $3
		AND NOT EXISTS (SELECT 1 FROM pairs op WHERE op.destination_id = o.destination_id AND op.scope = o.scope)) END, $5),
	COALESCE(g.body, $6) ` + fedStreams + fedPairs

// readStreams gives up at the first pair that lacks a stream.
func (s *Store) readStreams(ctx context.Context, buffer []Stream, query string, args parameters) (streams []Stream, lacking bool, err error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var t Stream
	streams = buffer[:0]
	err = sqldb.Each(ctx, s.reader, []any{
		&t.ID, &t.SourceID, &t.SourceName, &t.SourceType, &t.DestinationID, &t.DestinationType, &t.PairedAt, &t.Adopted, &t.FormerFloor, asJSON{&t.Progress},
	}, func() {
		if t.ID == 0 {
			lacking = true
			giveUp()
		}
		streams, t = append(streams, t), Stream{}
	}, query, args...)
	return streams, lacking, err
}

func (s *Store) addStreams(ctx context.Context, f Feed) error {
	order := ""
	if s.dialect == postgresDialect {
		order = ` ORDER BY p.source_id` // two that added them in different orders could deadlock
	}
	return exec(ctx, s.writer, `INSERT INTO streams (scope, source_id, destination_id)
		SELECT p.scope, p.source_id, p.destination_id `+fedStreams+fedPairs+` AND s.id IS NULL`+order+` ON CONFLICT DO NOTHING`, f.OwnerID, f.Scope)
}

// sortByID compares in place, as a stream is large.
func sortByID(streams []Stream) {
	sort.Slice(streams, func(i, j int) bool { return streams[i].ID < streams[j].ID })
}

// saveProgress records checkpoints, unless the lease has ended, and commits conclude with the last of them. It sorts them, as writing in id order is faster.
func (s *Store) saveProgress(ctx context.Context, lease Lease, checkpoints []Checkpoint, conclude func(*sql.Tx) error) error {
	ordered := make([]*Checkpoint, len(checkpoints))
	for i := range checkpoints {
		ordered[i] = &checkpoints[i]
	}
	slices.SortFunc(ordered, func(a, b *Checkpoint) int { return cmp.Compare(a.StreamID, b.StreamID) })
	return transactInChunks(ctx, s, ordered, func(tx bulkTx, chunk []*Checkpoint) error {
		if err := lease.hold(ctx, tx.Tx); err != nil {
			return err
		}
		if chunk[len(chunk)-1] == ordered[len(ordered)-1] {
			if err := conclude(tx.Tx); err != nil {
				return err
			}
		}
		var losses [][]any
		if err := execEach(ctx, tx, `INSERT INTO progress (stream_id, history_start, state, floor_at, extra, error, body) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (stream_id) DO UPDATE SET history_start = $2, state = $3, floor_at = $4, extra = $5, error = $6, body = $7`,
			chunk, func(checkpoint **Checkpoint) []any {
				c, p := *checkpoint, &(*checkpoint).Progress
				for _, l := range c.Losses {
					losses = append(losses, []any{c.StreamID, l.Reason, l.Events, l.First, l.Last, l.Sample, series.Now()})
				}
				return []any{c.StreamID, p.HistoryStart, p.state(), int64(p.Floor), p.extra(), p.Error, asJSON{p}}
			}); err != nil {
			return err
		}
		return execEach(ctx, tx, `INSERT INTO losses (stream_id, reason, events, first_at, last_at, sample, noted_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (stream_id, reason) DO UPDATE SET events = losses.events + $3, sample = $6, noted_at = $7,
			first_at = CASE WHEN losses.first_at < $4 THEN losses.first_at ELSE $4 END,
			last_at = CASE WHEN losses.last_at > $5 THEN losses.last_at ELSE $5 END`, losses, func(row *[]any) []any { return *row })
	})
}
