package stage

import (
	"context"
	"database/sql"
	"iter"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

const (
	// surveyTags returns the tags that exist, and whether each has events from one time to another.
	surveyTags = `SELECT t.id, (SELECT e.time_ns FROM {{schema}}events AS e WHERE e.tag_id = t.id
			AND e.time_ns BETWEEN CAST(r.value ->> 1 AS BIGINT) AND CAST(r.value ->> 2 AS BIGINT) ORDER BY e.time_ns LIMIT 1) IS NOT NULL
		FROM {{rows}} AS r CROSS JOIN {{schema}}tags AS t WHERE ` + withID

	emptySlots = `DELETE FROM {{schema}}events WHERE (tag_id, time_ns) IN
		(SELECT CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT) FROM {{rows}})`
)

// Writers implements connector.Sink.
func (d *Destination) Writers() int { return min(d.db.writers(), d.limiter.Concurrency()) }

// Write implements connector.Sink.
func (d *Destination) Write(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return d.replace(ctx, "write values", items, func(ctx context.Context, tx transaction, present []connector.Item) error {
		return d.db.insert(ctx, tx, d.eventsOf(present))
	})
}

// Withdraw implements connector.Sink.
func (d *Destination) Withdraw(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return d.replace(ctx, "withdraw values", items, func(context.Context, transaction, []connector.Item) error { return nil })
}

// replace empties the items' slots and calls fill in the same transaction, so that no reader sees them empty.
func (d *Destination) replace(ctx context.Context, action string, items []connector.Item,
	fill func(context.Context, transaction, []connector.Item) error,
) ([]connector.Outcome, error) {
	gone := map[string]bool{}
	for batch := range d.sizes.batches(items) {
		var present []connector.Item
		err := d.request(ctx, action, func(ctx context.Context, p *pools) error {
			// In PostgreSQL another write can fill a slot that this one has found empty. Each such clash means that one has ended.
			for rivals := d.Writers(); ; rivals-- {
				err := d.transact(ctx, p, func(tx transaction) (err error) {
					if present, err = d.empty(ctx, tx, batch); err != nil {
						return err
					}
					return fill(ctx, tx, present)
				})
				if rivals == 0 || !sqldb.Duplicate(err) {
					return err
				}
			}
		})
		if err != nil {
			return nil, err
		}
		for _, item := range batch {
			if len(present) > 0 && present[0].Target == item.Target {
				present = present[1:]
			} else {
				gone[item.Target.ID] = true
			}
		}
	}
	outcomes := make([]connector.Outcome, len(items))
	for i, item := range items {
		if gone[item.Target.ID] {
			outcomes[i].Err = connector.ErrGone
		}
	}
	return outcomes, nil
}

// empty removes the events in the items' slots, and returns the items whose tags exist.
// Most writes are to a range that holds nothing, which one look for each tag shows.
func (d *Destination) empty(ctx context.Context, tx transaction, items []connector.Item) (present []connector.Item, err error) {
	ranges := make([][3]int64, len(items))
	for i, item := range items {
		ranges[i] = [3]int64{parseID(item.Target.ID), int64(item.Events.Time(0)), int64(item.Events.Time(item.Events.Len() - 1))}
	}
	var id int64
	var holds bool
	occupied := make(map[int64]bool, len(items))
	if err := sqldb.Each(ctx, tx, []any{&id, &holds}, func() { occupied[id] = holds }, d.db.sql(surveyTags), asRows(ranges)); err != nil {
		return nil, err
	}
	var slots [][2]int64
	for i, item := range items {
		holds, exists := occupied[ranges[i][0]]
		if exists {
			present = append(present, item)
		}
		for j := 0; holds && j < item.Events.Len(); j++ {
			slots = append(slots, [2]int64{ranges[i][0], int64(item.Events.Time(j))})
		}
	}
	if len(slots) > 0 {
		_, err = tx.ExecContext(ctx, d.db.sql(emptySlots), asRows(slots))
	}
	return present, err
}

// batches divides items between transactions, never within a slot, and leaves out those with no events.
func (s sizes) batches(items []connector.Item) iter.Seq[[]connector.Item] {
	return func(yield func([]connector.Item) bool) {
		var batch []connector.Item
		room := s.events
		for _, item := range items {
			for rest := item.Events; rest.Len() > 0; {
				part := rest
				if rest.Len() > room {
					part = rest.Within(series.Range{From: rest.Time(0), To: rest.Time(room-1) + 1})
				}
				batch, rest = append(batch, connector.Item{Target: item.Target, Events: part}), rest.Slice(part.Len(), rest.Len())
				if room -= part.Len(); room <= 0 || len(batch) == s.tags {
					if !yield(batch) {
						return
					}
					batch, room = nil, s.events
				}
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// transaction also has its connection, as COPY is beyond database/sql.
type transaction struct {
	*sql.Tx
	conn *sql.Conn
}

func (d *Destination) transact(ctx context.Context, p *pools, do func(transaction) error) error {
	conn, err := p.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it fails only if the connection is closed already
	return sqldb.Transact(ctx, conn, func(tx *sql.Tx) error {
		if err := d.db.begin(ctx, tx); err != nil {
			return err
		}
		return do(transaction{tx, conn})
	})
}
