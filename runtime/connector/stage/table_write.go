package stage

import (
	"context"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// rowSpan is a match, the start and the end of a range, and a number.
type rowSpan [4]any

func spanOf(match string, r series.Range, n int) rowSpan {
	return rowSpan{match, int64(r.From), int64(r.To), int64(n)}
}

const inSpan = `e.match_id = r.value ->> 0 AND e.time_ns >= CAST(r.value ->> 1 AS BIGINT) AND e.time_ns < CAST(r.value ->> 2 AS BIGINT)`

// rowsPerTransaction is how many rows are worth a connection of their own.
const rowsPerTransaction = 20_000

// Write implements connector.Table. Each match's part is in one transaction, so no reader sees a replaced range empty.
// A large write is several side by side, as a connection keeps only one of the server's cores busy.
func (t *table) Write(ctx context.Context, changes []connector.RowChange) error {
	if err := connector.CheckChanges(changes, len(t.fields)); err != nil {
		return err
	}
	rows := 0
	for _, change := range changes {
		rows += change.Rows.Len()
	}
	parts := min(1+rows/rowsPerTransaction, t.Writers())
	_, err := connector.InChunks(ctx, changes, max((len(changes)+parts-1)/parts, 1), parts, func(ctx context.Context, part []connector.RowChange) ([]struct{}, error) {
		return nil, t.request(ctx, "write to", func(ctx context.Context, p *pools) error {
			return t.transact(ctx, p, func(tx transaction) error { return t.write(ctx, tx, part) })
		})
	})
	return err
}

func (t *table) write(ctx context.Context, tx transaction, changes []connector.RowChange) error {
	free, occupied, err := t.survey(ctx, tx, changes)
	if err != nil {
		return err
	}
	if len(occupied) > 0 {
		if err := t.overwrite(ctx, tx, occupied); err != nil {
			return err
		}
	}
	if len(free) > 0 {
		if err := t.db.insert(ctx, tx, t.rowsOf(free)); err != nil {
			return err
		}
	}
	return t.stillOurs(ctx, tx)
}

// survey finds the changes whose reach holds no row, as most do. Those can be copied in.
func (t *table) survey(ctx context.Context, tx transaction, changes []connector.RowChange) (free, occupied []connector.RowChange, err error) {
	spans := make([]rowSpan, len(changes))
	for i, change := range changes {
		spans[i] = spanOf(change.Match, change.Reach(), i)
	}
	var i int
	var holds bool
	err = sqldb.Each(ctx, tx, []any{&i, &holds}, func() {
		if holds {
			occupied = append(occupied, changes[i])
		} else {
			free = append(free, changes[i])
		}
	}, t.db.sql(`SELECT CAST(r.value ->> 3 AS BIGINT), (SELECT e.time_ns FROM `+t.qualified+` AS e WHERE `+inSpan+
		` ORDER BY e.time_ns LIMIT 1) IS NOT NULL FROM {{rows}} AS r`), asRows(spans))
	return free, occupied, err
}

// overwrite updates the rows whose keys stay, which keeps their cells in other columns, and removes the rest.
func (t *table) overwrite(ctx context.Context, tx transaction, changes []connector.RowChange) error {
	remove := t.db.sql(t.db.removeStatement(t.qualified, inSpan+` AND e.seq >= CAST(r.value ->> 3 AS BIGINT)`))
	for spans := range slices.Chunk(surplus(changes), t.sizes.events) {
		if _, err := tx.ExecContext(ctx, remove, asRows(spans)); err != nil {
			return err
		}
	}
	return t.db.upsert(ctx, tx, t.rowsOf(changes))
}

// surplus returns the spans in which the rows from some seq on have to go.
func surplus(changes []connector.RowChange) (spans []rowSpan) {
	for _, change := range changes {
		emptyFrom, seq := series.MinTime, 0
		emptyTo := func(to series.Time) {
			if gap := change.Replace.Clip(series.Range{From: emptyFrom, To: to}); !gap.Empty() {
				spans = append(spans, spanOf(change.Match, gap, 0))
			}
		}
		for i, at := range change.Rows.Times {
			if seq = change.Rows.Seq(i, seq); i+1 == change.Rows.Len() || change.Rows.Times[i+1] != at {
				emptyTo(at)
				spans, emptyFrom = append(spans, spanOf(change.Match, series.Range{From: at, To: at + 1}, seq+1)), at+1
			}
		}
		emptyTo(series.MaxTime)
	}
	return spans
}

func (t *table) rowsOf(changes []connector.RowChange) *rowSet {
	return &rowSet{table: t.qualified, fields: slices.Concat(connector.KeyFields, t.fields), pieces: func(yield func(connector.Rows) bool) {
		keys := connector.BorrowKeys()
		defer keys.GiveBack()
		for _, change := range changes {
			if change.Rows.Len() > 0 && !yield(keys.Keyed(change.Match, change.Rows)) {
				return
			}
		}
	}}
}
