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
}

// StartUnit raises the unit's epoch, which ends every earlier lease.
func (s *Store) StartUnit(ctx context.Context, u Unit) (Lease, error) {
	lease := Lease{Unit: u}
	err := scanRow(ctx, s.writer, []any{&lease.Epoch}, `INSERT INTO units (kind, id, shard, epoch) VALUES ($1, $2, $3, 1)
		ON CONFLICT (kind, id, shard) DO UPDATE SET epoch = units.epoch + 1 RETURNING epoch`, u.Kind, u.ID, u.Shard)
	return lease, err
}

// Report returns the unit's last report, which is empty if it never ran.
func (s *Store) Report(ctx context.Context, u Unit) (Report, error) {
	report, err := selectOne(ctx, s, func(r *Report) []any { return []any{&r.PolledAt, &r.Error} },
		`SELECT polled_at, error FROM units WHERE kind = $1 AND id = $2 AND shard = $3`, u.Kind, u.ID, u.Shard)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return report, err
}

// ReportPolled records a complete poll, and clears the unit's error.
func (s *Store) ReportPolled(ctx context.Context, lease Lease, at series.Time) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return lease.update(ctx, tx, `polled_at = $5, error = ''`, at) })
}

// ReportError records why the unit failed. Empty text clears it.
func (s *Store) ReportError(ctx context.Context, lease Lease, text string) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return lease.update(ctx, tx, `error = $5`, text) })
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
