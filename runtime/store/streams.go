package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Stream is the flow of values between the two tags of a pair.
type Stream struct {
	ID              int64
	SourceID        series.TagID
	SourceName      string
	SourceType      series.Type
	DestinationID   string
	DestinationType string
	PairedAt        series.Time
	Progress
}

// Progress says that the destination has every event from Floor up to Cursor,
// but for those in Owed. Its times are the starts of slots.
type Progress struct {
	// HistoryStart is the setting that gave Floor. It is empty until the stream has joined.
	HistoryStart string
	Floor        series.Time
	// Joined is where Cursor began.
	Joined series.Time
	// Cursor is where the next live read starts: the last confirmed event.
	Cursor Slot
	// Provisional is the source's newest event, if that may have been written. Compression may yet discard it.
	Provisional Slot
	Owed        series.Ranges
	// Density is the events per nanosecond last seen in history, or zero.
	Density float64
	Copied  int64
	Error   string
}

// Slot is a time, with the digest of its events once they are known to be delivered.
type Slot struct {
	At     series.Time
	Digest int64
}

// NoSlot is the Provisional of a stream that has none.
var NoSlot = Slot{At: series.MinTime}

// Loss counts the events of one stream that the destination could not hold, for one reason.
type Loss struct {
	Reason      string
	Events      int64
	First, Last series.Time
	Sample      string
}

// Checkpoint is a stream's progress, with the losses since its last one.
type Checkpoint struct {
	StreamID int64
	Progress Progress
	Losses   []Loss
}

// fedStreams joins the pairs that owner $1 feeds in scope $2 to their streams and progress.
const fedStreams = `FROM pairs p
	LEFT JOIN streams s ON s.destination_id = p.destination_id AND s.scope = p.scope AND s.source_id = p.source_id
	LEFT JOIN progress g ON g.stream_id = s.id `

const fedPairs = ` WHERE p.owner_id = $1 AND p.kind = 'tag' AND p.scope = $2 AND p.orphaned_at IS NULL`

// Streams returns a stream for each tag pair that the owner feeds in scope, adding those that are new.
func (s *Store) Streams(ctx context.Context, ownerID int64, scope string) ([]Stream, error) {
	if err := exec(ctx, s.writer, `INSERT INTO streams (scope, source_id, destination_id)
		SELECT p.scope, p.source_id, p.destination_id `+fedStreams+fedPairs+` AND s.id IS NULL ON CONFLICT DO NOTHING`, ownerID, scope); err != nil {
		return nil, err
	}
	return selectAll(ctx, s, func(t *Stream) []any {
		return []any{&t.ID, &t.SourceID, &t.SourceName, &t.SourceType, &t.DestinationID, &t.DestinationType, &t.PairedAt,
			&t.HistoryStart, &t.Floor, &t.Joined, &t.Cursor.At, &t.Cursor.Digest, &t.Provisional.At, &t.Provisional.Digest,
			asJSON{&t.Owed}, &t.Density, &t.Copied, &t.Error}
	}, `SELECT s.id, p.source_id, p.source_name, p.source_type, p.destination_id, p.destination_type, p.created_at,
		COALESCE(g.history_start, ''), COALESCE(g.floor_at, 0), COALESCE(g.joined_at, 0), COALESCE(g.cursor_at, 0),
		COALESCE(g.cursor_digest, 0), COALESCE(g.provisional_at, $3), COALESCE(g.provisional_digest, 0),
		COALESCE(g.owed, 'null'), COALESCE(g.density, 0), COALESCE(g.copied, 0), COALESCE(g.error, '') `+
		fedStreams+fedPairs+` AND s.id IS NOT NULL ORDER BY s.id`, ownerID, scope, NoSlot.At)
}

// SaveProgress records checkpoints, unless the lease has ended. It sorts them, as writing in id order is faster.
func (s *Store) SaveProgress(ctx context.Context, lease Lease, checkpoints []Checkpoint) error {
	slices.SortFunc(checkpoints, func(a, b Checkpoint) int { return cmp.Compare(a.StreamID, b.StreamID) })
	return transactInChunks(ctx, s, checkpoints, func(tx *sql.Tx, chunk []Checkpoint) error {
		if err := lease.hold(ctx, tx); err != nil {
			return err
		}
		var losses [][]any
		if err := execEach(ctx, tx, `INSERT INTO progress (stream_id, history_start, floor_at, joined_at, cursor_at, cursor_digest,
			provisional_at, provisional_digest, owed, density, copied, error) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
			ON CONFLICT (stream_id) DO UPDATE SET history_start = $2, floor_at = $3, joined_at = $4, cursor_at = $5, cursor_digest = $6,
			provisional_at = $7, provisional_digest = $8, owed = $9, density = $10, copied = $11, error = $12`,
			chunk, func(c *Checkpoint) []any {
				for _, l := range c.Losses {
					losses = append(losses, []any{c.StreamID, l.Reason, l.Events, l.First, l.Last, l.Sample})
				}
				p := &c.Progress
				return []any{c.StreamID, p.HistoryStart, p.Floor, p.Joined, p.Cursor.At, p.Cursor.Digest,
					p.Provisional.At, p.Provisional.Digest, asJSON{p.Owed}, p.Density, p.Copied, p.Error}
			}); err != nil {
			return err
		}
		return execEach(ctx, tx, `INSERT INTO losses (stream_id, reason, events, first_at, last_at, sample) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (stream_id, reason) DO UPDATE SET events = losses.events + $3, sample = $6,
			first_at = CASE WHEN losses.first_at < $4 THEN losses.first_at ELSE $4 END,
			last_at = CASE WHEN losses.last_at > $5 THEN losses.last_at ELSE $5 END`, losses, func(row *[]any) []any { return *row })
	})
}
