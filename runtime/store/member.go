package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// A node that loses the store gives up what it holds well before the others take it.
const (
	// QuietAfter is the silence that makes a node quiet.
	QuietAfter = 3 * time.Second
	// vouchedFor is how long after it last reached the store a node still sends requests.
	vouchedFor = 5 * time.Second
	// ForfeitAfter is how long after it last did the others still respect its locks and its shares of limits.
	ForfeitAfter = 10 * time.Second
)

// These need PostgreSQL. Its clock is the only one that all nodes share.
const databaseNow = `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1e9 AS BIGINT)`

var attendingNodes = fmt.Sprintf(`(SELECT id FROM nodes WHERE seen_at > %s - %d)`, databaseNow, ForfeitAfter)

// ErrReplaced means that another process has taken the node's name.
var ErrReplaced = errors.New("another runtime has taken this node's name while it was out of reach; give each node its own --node")

// Node is a runtime that shares the store.
type Node struct {
	api.Node
	// ID is new at each start.
	ID string `json:"-"`
	// Place identifies its machine and its home.
	Place string `json:"place"`
	Home  string `json:"home"`
	// Keys identifies those that it can decrypt with. The last one encrypts.
	Keys []string `json:"keys"`
	// Leaving is its own word, and Lost the dispatcher's.
	Leaving, Lost bool `json:"-"`
	// Silence is the time since it last reached the store.
	Silence time.Duration `json:"-"`
}

// Attending reports whether the node still has its locks and its shares of limits.
func (n Node) Attending() bool { return n.Silence < ForfeitAfter }

// Quiet reports whether it has been silent for longer than a running node usually is.
func (n Node) Quiet() bool { return n.Silence >= QuietAfter }

// Joining reports whether it runs, although the dispatcher has not found it.
func (n Node) Joining() bool { return n.Lost && !n.Quiet() && !n.Leaving }

// Member is one node's use of a shared store.
type Member struct {
	ID string
	// db has connections of its own, so that no amount of work keeps the node from being seen.
	db                     *Store
	turns                  *turns
	vouchedUntil, lapsedAt atomic.Pointer[time.Time]
}

// SessionName is how PostgreSQL knows the connections of a node.
func SessionName(nodeID string) string { return "tagsync " + nodeID }

// Shared is Postgres for one node of a cluster.
func Shared(url, nodeID string) (*Store, error) {
	config, err := sqldb.ParsePostgres(url)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = SessionName(nodeID)
	s := overPostgres(config)
	s.member = &Member{ID: nodeID, db: overPostgres(config), turns: &s.turns}
	s.member.vouchedUntil.Store(new(time.Time))
	s.member.lapsedAt.Store(new(time.Time))
	return s, nil
}

// Member returns nil for a store that is not shared.
func (s *Store) Member() *Member { return s.member }

func (s *Store) nodeID() string {
	if s.member == nil {
		return ""
	}
	return s.member.ID
}

// Disband forgets any cluster. Only a runtime that has the store to itself may call it.
func (s *Store) Disband(ctx context.Context) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, table := range []string{"nodes", "dispatch", "placements", "locks", "allotments", "refusals", "calls"} {
			if err := exec(ctx, tx, `DELETE FROM `+table); err != nil {
				return err
			}
		}
		return nil
	})
}

// Nodes returns all, by name.
func (m *Member) Nodes(ctx context.Context) ([]Node, error) {
	return selectAll(ctx, m.db, func(n *Node) []any { return []any{asJSON{n}, &n.ID, &n.Leaving, &n.Lost, &n.Silence} },
		`SELECT body, id, leaving, lost, `+databaseNow+` - seen_at FROM nodes ORDER BY name`)
}

// Enrol adds the node in the place of any of its name, if admit accepts the others. Nodes enrol one at a time.
// It counts as lost until the dispatcher finds it. As at any start of a runtime, refused logins may then be tried again.
func (m *Member) Enrol(ctx context.Context, admit func(others []Node) (Node, error)) error {
	return m.db.transact(ctx, func(tx *sql.Tx) error {
		// A node that freezes here must not keep the others out.
		if err := exec(ctx, tx, `SET LOCAL idle_in_transaction_session_timeout = '2min';
			SELECT pg_advisory_xact_lock(1852793957, hashtext(COALESCE(current_schema(), '')))`); err != nil {
			return err
		}
		others, err := m.Nodes(ctx)
		if err != nil {
			return err
		}
		self, err := admit(others)
		if err != nil {
			return err
		}
		if err := exec(ctx, tx, `INSERT INTO dispatch (id, asked, settled, node_id, term) VALUES (1, 0, 0, '', 0) ON CONFLICT DO NOTHING; DELETE FROM refusals`); err != nil {
			return err
		}
		return exec(ctx, tx, putNode+`, id = $2, lost = TRUE, body = $4`, self.Name, m.ID, false, asJSON{self})
	})
}

const putNode = `INSERT INTO nodes (name, id, leaving, lost, seen_at, body) VALUES ($1, $2, $3, TRUE, ` + databaseNow + `, $4)
	ON CONFLICT (name) DO UPDATE SET leaving = $3, seen_at = EXCLUDED.seen_at`

// Attend shows that the node still reaches the store, and ends the locks that it has forfeited. It then hands
// follow the node's placements, and only after that vouches for the node, which so cannot act on one that it has lost.
func (m *Member) Attend(ctx context.Context, self Node, follow func([]Placement)) error {
	until := time.Now().Add(vouchedFor)
	err := scanRow(ctx, m.db.writer, []any{new(string)}, putNode+`, body = $4 WHERE nodes.id = $2 RETURNING id`, self.Name, m.ID, self.Leaving, asJSON{self})
	if errors.Is(err, ErrNotFound) {
		return ErrReplaced
	} else if err != nil {
		return err
	}
	placements, err := selectAll(ctx, m.db, placementFields, selectPlacements+` WHERE node_id = $1`, m.ID)
	if err == nil {
		err = m.tendLocks(ctx)
	}
	if err == nil {
		follow(placements)
		m.lapsedAt.Store(new(m.LapsedAt()))
		m.vouchedUntil.Store(&until)
	}
	return err
}

// VouchedUntil is how long the node can be sure of what it holds.
func (m *Member) VouchedUntil() time.Time { return *m.vouchedUntil.Load() }

// LapsedAt is when the node was last frozen or cut off from the store, or zero.
func (m *Member) LapsedAt() time.Time {
	if until := m.VouchedUntil(); time.Now().After(until) {
		return until
	}
	return *m.lapsedAt.Load()
}

// Leave removes the node, which frees all that it holds.
func (m *Member) Leave(ctx context.Context) error {
	return exec(ctx, m.db.writer, `DELETE FROM nodes WHERE id = $1`, m.ID)
}
