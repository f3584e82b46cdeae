package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrTaken    = errors.New("the name is taken")
	ErrFed      = errors.New("a destination tag is fed by another pair; plan again")
)

// Resource is a spec as it was written, with the state that the runtime keeps beside it.
type Resource[S api.Spec, State any] struct {
	ID int64
	// Revision rises whenever the spec or the resource's pairs change.
	Revision int64
	Spec     S
	State    State
}

// Resources is the resources of one kind. Names ignore case.
type Resources[S api.Spec, State any] struct{ Store *Store }

const selectResources = `SELECT id, revision, spec, state FROM resources WHERE kind = $1 AND deleted_at IS NULL`

func (Resources[S, State]) kind() api.Kind {
	var spec S
	return spec.Kind()
}

func (Resources[S, State]) fields(r *Resource[S, State]) []any {
	return []any{&r.ID, &r.Revision, asJSON{&r.Spec}, asJSON{&r.State}}
}

// List returns all, by name.
func (t Resources[S, State]) List(ctx context.Context) ([]Resource[S, State], error) {
	return selectAll(ctx, t.Store, t.fields, selectResources+` ORDER BY folded_name`, t.kind())
}

// Get returns the one with the name, or ErrNotFound.
func (t Resources[S, State]) Get(ctx context.Context, name string) (Resource[S, State], error) {
	return selectOne(ctx, t.Store, t.fields, selectResources+` AND folded_name = $2`, t.kind(), series.Fold(name))
}

// ByID returns the one with the id, or ErrNotFound.
func (t Resources[S, State]) ByID(ctx context.Context, id int64) (Resource[S, State], error) {
	return selectOne(ctx, t.Store, t.fields, selectResources+` AND id = $2`, t.kind(), id)
}

// OwnerID returns the id behind a name, even a deleted or reserved one's, or else zero.
func (t Resources[S, State]) OwnerID(ctx context.Context, name string) (int64, error) {
	return orZero(selectOne(ctx, t.Store, sqldb.Column[int64],
		`SELECT id FROM resources WHERE kind = $1 AND folded_name = $2`, t.kind(), series.Fold(name)))
}

// Reserve returns the id for a new resource, which exists only once it is saved.
// That is the id of a deleted one of the same name, if there is one.
func (t Resources[S, State]) Reserve(ctx context.Context, name string) (id int64, err error) {
	err = scanRow(ctx, t.Store.writer, []any{&id}, `
		INSERT INTO resources (kind, folded_name, name, spec, state, revision, deleted_at) VALUES ($1, $2, $3, '{}', '{}', 0, $4)
		ON CONFLICT (kind, folded_name) DO UPDATE SET deleted_at = $4 WHERE resources.deleted_at IS NOT NULL
		RETURNING id`, t.kind(), series.Fold(name), name, series.Now())
	if errors.Is(err, ErrNotFound) {
		return 0, ErrTaken
	}
	if err != nil {
		return 0, err
	}
	// How the deleted one last fared says nothing about the new one.
	return id, exec(ctx, t.Store.writer, `UPDATE units SET polled_at = 0, error = '', remarks = 'null' WHERE kind = $1 AND id = $2`, t.kind(), id)
}

// Save writes r's spec and state under its id, which renames it if the spec's name is new, and with them the entries
// for the audit trail. It returns ErrTaken if another has that name, and ErrNotFound if the id has expired.
func (t Resources[S, State]) Save(ctx context.Context, r Resource[S, State], entries ...api.AuditEntry) error {
	name := r.Spec.ResourceName()
	return t.Store.transact(ctx, func(tx *sql.Tx) error {
		// A deleted resource gives up its name, and keeps its pairs until they expire.
		if err := exec(ctx, tx, `UPDATE resources SET folded_name = '#' || id
			WHERE kind = $1 AND folded_name = $2 AND id <> $3 AND deleted_at IS NOT NULL`, t.kind(), series.Fold(name), r.ID); err != nil {
			return err
		}
		if err := noteAudit(ctx, tx, r.ID, entries...); err != nil {
			return err
		}
		return onDuplicate(scanRow(ctx, tx, []any{new(int64)}, `UPDATE resources
			SET folded_name = $2, name = $3, spec = $4, state = $5, revision = revision + 1, deleted_at = NULL WHERE id = $1 RETURNING id`,
			r.ID, series.Fold(name), name, asJSON{r.Spec}, asJSON{r.State}), ErrTaken)
	})
}

// SaveState writes r's state alone, unless r has been deleted.
func (t Resources[S, State]) SaveState(ctx context.Context, r Resource[S, State]) error {
	return exec(ctx, t.Store.writer, `UPDATE resources SET state = $2 WHERE id = $1 AND deleted_at IS NULL`, r.ID, asJSON{r.State})
}

// Delete forgets the spec and the state, and with it any secret. Pairs stay until they expire.
// The entries go into the audit trail if there was something to delete.
func (t Resources[S, State]) Delete(ctx context.Context, name string, entries ...api.AuditEntry) error {
	return t.Store.transact(ctx, func(tx *sql.Tx) error {
		var id int64
		err := scanRow(ctx, tx, []any{&id}, `UPDATE resources SET spec = '{}', state = '{}', deleted_at = $3
			WHERE kind = $1 AND folded_name = $2 AND deleted_at IS NULL RETURNING id`, t.kind(), series.Fold(name), series.Now())
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return noteAudit(ctx, tx, id, entries...)
	})
}

// Names returns the names of the resources of a kind, sorted.
func (s *Store) Names(ctx context.Context, kind api.Kind) ([]string, error) {
	return selectAll(ctx, s, sqldb.Column[string],
		`SELECT name FROM resources WHERE kind = $1 AND deleted_at IS NULL ORDER BY folded_name`, kind)
}

// Reader is a resource that has a source.
type Reader struct {
	Kind   api.Kind `json:"-"`
	Name   string   `json:"name"`
	Source string   `json:"source"`
}

// Readers returns the resources of every kind whose spec names a source.
func (s *Store) Readers(ctx context.Context) (readers []Reader, err error) {
	all, err := selectAll(ctx, s, func(r *Reader) []any { return []any{&r.Kind, asJSON{r}} },
		`SELECT kind, spec FROM resources WHERE deleted_at IS NULL ORDER BY kind, folded_name`)
	for _, r := range all {
		if r.Source != "" {
			readers = append(readers, r)
		}
	}
	return readers, err
}

// ResourceNames returns the name of each resource by its id.
func (s *Store) ResourceNames(ctx context.Context) (map[int64]string, error) {
	var id int64
	var name string
	names := map[int64]string{}
	return names, sqldb.Each(ctx, s.reader, []any{&id, &name}, func() { names[id] = name }, `SELECT id, name FROM resources`)
}
