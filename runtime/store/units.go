package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// ErrSuperseded means that the unit has been started again since the lease was taken.
var ErrSuperseded = errors.New("the work has been taken over by a later run")

// Unit is a piece of background work: one shard of one resource.
type Unit struct {
	Kind  api.Kind
	ID    int64
	Shard int
	// Shards is how many the resource is split into. It is zero for a kind that never is.
	Shards int
}

// Lease is one run's right to record a unit's progress.
type Lease struct {
	Unit
	Epoch int64
}

// Report is how a unit last fared.
type Report struct {
	// PolledAt is zero before the first complete poll.
	PolledAt series.Time
	Error    string
	State    TaskState
	// Remarks come from beside the value loop, and SaveReport leaves them as they are.
	Remarks []string
}

// TaskState is what a task's unit keeps beside its streams.
type TaskState struct {
	// Covered is the source's time at the last complete poll. A gap starts there.
	Covered series.Time `json:"covered,omitzero"`
	Feed    string      `json:"feed,omitzero"`
	// All works back through all history. While that is over a day back, Recent goes over the last day again.
	All    Sweep `json:"all,omitzero"`
	Recent Sweep `json:"recent,omitzero"`
	// Swept identifies the feed that the two sweeps speak of.
	Swept string `json:"swept,omitzero"`
	// Deleted counts the values that mirroring has deleted since DeletedSince, by our clock.
	Deleted      int         `json:"deleted,omitzero"`
	DeletedSince series.Time `json:"deleted_since,omitzero"`
	// Writing says that the last run may have left a write unanswered. One of an earlier run may land until StraysUntil, by our clock.
	Writing     bool        `json:"writing,omitzero"`
	StraysUntil series.Time `json:"strays_until,omitzero"`
	// Notices is keyed by cause.
	Notices map[string]string `json:"notices,omitzero"`
	// Finished is the version of the task and its pairs that reached history_end.
	Finished string `json:"finished,omitzero"`
}

// For returns the state as it holds for f: what was verified of another feed says nothing of this one.
func (s TaskState) For(f Feed) TaskState {
	if id := api.Hash(f); s.Swept != id {
		s.All, s.Recent, s.Swept = Sweep{}, Sweep{}, id
	}
	return s
}

// Sweep is how far a background verification has got.
type Sweep struct {
	// The pass under way has verified from Reached to Started, by the source's clock. Both are zero between passes.
	Started     series.Time `json:"started,omitzero"`
	Reached     series.Time `json:"reached,omitzero"`
	Passes      int         `json:"passes,omitzero"`
	CompletedAt series.Time `json:"completed_at,omitzero"`
}

// StartUnit raises the unit's epoch, which ends every earlier lease. In a cluster, it returns ErrSuperseded unless the unit is placed on this node.
func (s *Store) StartUnit(ctx context.Context, u Unit) (Lease, error) {
	lease := Lease{Unit: u}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := s.holdPlacement(ctx, tx, u); err != nil {
			return err
		}
		if err := reshard(ctx, tx, u); err != nil {
			return err
		}
		return scanRow(ctx, tx, []any{&lease.Epoch}, `INSERT INTO units (kind, id, shard, epoch) VALUES ($1, $2, $3, 1)
			ON CONFLICT (kind, id, shard) DO UPDATE SET epoch = units.epoch + 1 RETURNING epoch`, u.Kind, u.ID, u.Shard)
	})
	return lease, err
}

const selectReports = `SELECT polled_at, error, state, remarks FROM units WHERE kind = $1 AND id = $2`

func reportFields(r *Report) []any {
	return []any{&r.PolledAt, &r.Error, asJSON{&r.State}, asJSON{&r.Remarks}}
}

// Report returns the unit's last report, which is empty if it never ran.
func (s *Store) Report(ctx context.Context, u Unit) (Report, error) {
	return orZero(selectOne(ctx, s, reportFields, selectReports+` AND shard = $3`, u.Kind, u.ID, u.Shard))
}

// SaveReport records how the unit is faring.
func (s *Store) SaveReport(ctx context.Context, lease Lease, r Report) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		return lease.update(ctx, tx, `polled_at = $5, error = $6, state = $7`, r.PolledAt, r.Error, asJSON{r.State})
	})
}

// ReportError records why the unit failed. Empty text clears it.
func (s *Store) ReportError(ctx context.Context, lease Lease, text string) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return lease.update(ctx, tx, `error = $5`, text) })
}

// SaveRemarks replaces the unit's remarks.
func (s *Store) SaveRemarks(ctx context.Context, lease Lease, remarks []string) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return lease.update(ctx, tx, `remarks = $5`, asJSON{remarks}) })
}

// Check returns ErrSuperseded if the lease has ended.
func (s *Store) Check(ctx context.Context, lease Lease) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return lease.hold(ctx, tx) })
}

// hold fails unless the lease is current, and keeps it so until tx ends.
func (l Lease) hold(ctx context.Context, tx *sql.Tx) error { return l.update(ctx, tx, `epoch = $4`) }

func (l Lease) update(ctx context.Context, tx *sql.Tx, assignments string, args ...any) error {
	err := scanRow(ctx, tx, []any{new(int64)}, `UPDATE units SET `+assignments+` WHERE kind = $1 AND id = $2 AND shard = $3 AND epoch = $4 RETURNING epoch`,
		append([]any{l.Kind, l.ID, l.Shard, l.Epoch}, args...)...)
	if errors.Is(err, ErrNotFound) {
		return ErrSuperseded
	}
	return err
}
