package store

import (
	"context"
	"database/sql"
	"errors"
)

// Placement says which node is to run a unit.
type Placement struct {
	Unit
	NodeID string
	// Ticket tells it from every other placement.
	Ticket  string
	Version string
	// Stopping asks the node to end the unit, and then to release it.
	Stopping bool
}

const selectPlacements = `SELECT kind, id, shard, shards, node_id, ticket, version, stopping FROM placements`

func placementFields(p *Placement) []any {
	return []any{&p.Kind, &p.ID, &p.Shard, &p.Shards, &p.NodeID, &p.Ticket, &p.Version, &p.Stopping}
}

// Placements returns those of all nodes.
func (m *Member) Placements(ctx context.Context) ([]Placement, error) {
	return selectAll(ctx, m.db, placementFields, selectPlacements+` ORDER BY kind, id, shard`)
}

// Release gives up a placement whose unit has stopped.
func (m *Member) Release(ctx context.Context, ticket string) error {
	return exec(ctx, m.db.writer, `DELETE FROM placements WHERE ticket = $1`, ticket)
}

// holdPlacement keeps a node that has lost a unit from starting it again, which would end its successor's lease.
func (s *Store) holdPlacement(ctx context.Context, tx *sql.Tx, u Unit) error {
	if s.member == nil {
		return nil
	}
	err := scanRow(ctx, tx, []any{new(string)}, `SELECT ticket FROM placements WHERE kind = $1 AND id = $2 AND shard = $3 AND shards = $4 AND node_id = $5 FOR SHARE`,
		u.Kind, u.ID, u.Shard, u.Shards, s.member.ID)
	if errors.Is(err, ErrNotFound) {
		return ErrSuperseded
	}
	return err
}

// Dispatch is how far the dispatcher has followed the changes to the work.
type Dispatch struct {
	Asked, Settled int64
	NodeID         string
	Term           int64
}

// Dispatch returns how that stands.
func (m *Member) Dispatch(ctx context.Context) (Dispatch, error) {
	return selectOne(ctx, m.db, func(d *Dispatch) []any { return []any{&d.Asked, &d.Settled, &d.NodeID, &d.Term} }, `SELECT asked, settled, node_id, term FROM dispatch`)
}

// Ask tells the dispatcher of a change, and returns what Settled will reach once it has followed.
func (m *Member) Ask(ctx context.Context) (asked int64, err error) {
	err = scanRow(ctx, m.db.writer, []any{&asked}, `UPDATE dispatch SET asked = asked + 1 RETURNING asked`)
	return asked, err
}

// Term is one dispatcher's right to place units. Its writes do nothing once a later term has begun.
// Each is one statement, so a dispatcher that freezes holds no row.
type Term struct {
	*Member
	Number int64
}

const inTerm = `EXISTS (SELECT 1 FROM dispatch WHERE term = $1 FOR SHARE)`

// BeginTerm ends every earlier term.
func (m *Member) BeginTerm(ctx context.Context) (Term, error) {
	t := Term{Member: m}
	err := scanRow(ctx, m.db.writer, []any{&t.Number}, `UPDATE dispatch SET term = term + 1, node_id = $1 RETURNING term`, m.ID)
	return t, err
}

func (t Term) exec(ctx context.Context, query string, args ...any) error {
	return exec(ctx, t.db.writer, query, append([]any{t.Number}, args...)...)
}

// Settle records that the changes up to asked have been followed.
func (t Term) Settle(ctx context.Context, asked int64) error {
	return t.exec(ctx, `UPDATE dispatch SET settled = $2 WHERE term = $1`, asked)
}

// MarkLost records whether a node is lost.
func (t Term) MarkLost(ctx context.Context, nodeID string, lost bool) error {
	return t.exec(ctx, `UPDATE nodes SET lost = $3 WHERE id = $2 AND `+inTerm, nodeID, lost)
}

// Disconnect ends a node's connections. One that froze within a transaction would hold its rows for ever.
func (t Term) Disconnect(ctx context.Context, nodeID string) error {
	return t.exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $2 AND `+inTerm, SessionName(nodeID))
}

// Forget removes a node.
func (t Term) Forget(ctx context.Context, nodeID string) error {
	return t.exec(ctx, `DELETE FROM nodes WHERE id = $2 AND `+inTerm, nodeID)
}

// Tidy removes what nodes that are gone have left.
func (t Term) Tidy(ctx context.Context) error {
	if err := exec(ctx, t.db.writer, `DELETE FROM calls WHERE caller_id NOT IN `+attendingNodes+`; DELETE FROM locks WHERE node_id NOT IN `+attendingNodes); err != nil {
		return err
	}
	return t.db.InterruptRuns(ctx)
}

// Place stores a placement for a unit that has none.
func (t Term) Place(ctx context.Context, p Placement) error {
	return t.exec(ctx, `INSERT INTO placements (kind, id, shard, shards, node_id, ticket, version, stopping) SELECT $2, $3, $4, $5, $6, $7, $8, FALSE WHERE `+inTerm,
		p.Kind, p.ID, p.Shard, p.Shards, p.NodeID, p.Ticket, p.Version)
}

// Recall asks a node to stop a unit.
func (t Term) Recall(ctx context.Context, p Placement) error {
	return t.exec(ctx, `UPDATE placements SET stopping = TRUE WHERE ticket = $2 AND `+inTerm, p.Ticket)
}

// Revoke takes a unit from a node that may still be running it, and ends its lease. The next run finds why as the last one's failure.
func (t Term) Revoke(ctx context.Context, p Placement, why string) error {
	return t.exec(ctx, `WITH revoked AS (DELETE FROM placements WHERE ticket = $2 AND `+inTerm+` RETURNING kind, id, shard)
		UPDATE units u SET epoch = epoch + 1, error = $3 FROM revoked r WHERE (u.kind, u.id, u.shard) = (r.kind, r.id, r.shard)`, p.Ticket, why)
}
