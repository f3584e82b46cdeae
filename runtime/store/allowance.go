package store

import (
	"context"
	"database/sql"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// allowance is how much one caller's plans may keep in the store. Past it the oldest go,
// as a refusal would let one pull request block every plan for as long as a pin lasts.
type allowance struct {
	plans int
	bytes int64
}

var usualAllowance = allowance{20_000, 1 << 30}

func bytesIn[B ~[]byte](batches []B) (total int64) {
	for _, batch := range batches {
		total += int64(len(batch))
	}
	return total
}

// trimPins never drops the pin under spared, however large it is. A set that several pins share counts once.
func (s *Store) trimPins(ctx context.Context, caller, spared string) error {
	type pin struct {
		key, digest        string
		at                 series.Time
		ownBytes, setBytes int64
	}
	var (
		p      pin
		used   allowance
		excess []pin
	)
	counted := map[string]bool{}
	err := sqldb.Each(ctx, s.reader, []any{&p.key, &p.digest, &p.at, &p.ownBytes, &p.setBytes}, func() {
		if used.plans, used.bytes = used.plans+1, used.bytes+p.ownBytes; !counted[p.digest] {
			counted[p.digest], used.bytes = true, used.bytes+p.setBytes
		}
		if p.key != spared && (used.plans > s.allowance.plans || used.bytes > s.allowance.bytes) {
			excess = append(excess, p)
		}
	}, `SELECT pin_key, digest, pinned_at, own_bytes, set_bytes FROM pins WHERE caller = $1 ORDER BY pinned_at DESC`, caller)
	if err != nil || excess == nil {
		return err
	}
	// The times leave alone what another plan is pinning again just now.
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, p := range excess {
			if err := exec(ctx, tx, `DELETE FROM pins WHERE pin_key = $1 AND pinned_at = $2`, p.key, p.at); err != nil {
				return err
			}
			if err := exec(ctx, tx, `DELETE FROM change_sets WHERE digest = $1 AND created_at <= $2
				AND NOT EXISTS (SELECT 1 FROM pins WHERE digest = $1)`, p.digest, p.at); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) trimHolds(ctx context.Context, caller string) error {
	return exec(ctx, s.writer, `DELETE FROM holds WHERE caller = $1
		AND noted_at < (SELECT noted_at FROM holds WHERE caller = $1 ORDER BY noted_at DESC LIMIT 1 OFFSET $2)`, caller, s.allowance.plans-1)
}
