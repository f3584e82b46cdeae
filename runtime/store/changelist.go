package store

import (
	"context"
	"database/sql"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// SaveFindings replaces what a pinned set leaves as it is.
func (s *Store) SaveFindings(ctx context.Context, digest string, batches []plan.FindingBatch) error {
	return s.replaceFindings(ctx, "findings", "digest", digest, batches)
}

func (s *Store) replaceFindings(ctx context.Context, table, column string, key any, batches []plan.FindingBatch) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		err := exec(ctx, tx, `DELETE FROM `+table+` WHERE `+column+` = $1`, key)
		for position := 0; position < len(batches) && err == nil; position++ {
			err = exec(ctx, tx, `INSERT INTO `+table+` (`+column+`, position, batch) VALUES ($1, $2, $3)`, key, position, []byte(batches[position]))
		}
		return err
	})
}

// ChangePage returns one batch of a pinned set, counting its changes first and then its findings, or ErrNotFound.
func (s *Store) ChangePage(ctx context.Context, digest string, position int) (api.ChangePage, error) {
	var changes, findings int
	set, err := selectOne(ctx, s, func(set *ChangeSet) []any { return []any{asJSON{set}, &changes, &findings} },
		`SELECT summary, (SELECT COUNT(*) FROM changes WHERE digest = $1), (SELECT COUNT(*) FROM findings WHERE digest = $1)
		FROM change_sets WHERE digest = $1 AND EXISTS (SELECT 1 FROM pins WHERE digest = $1)`, digest)
	page := api.ChangePage{Kind: set.Kind, Pattern: set.Pattern, Summary: set.Summary, Refusal: set.Refusal, Rows: []api.ChangeRow{}}
	if err != nil || (position == 0 && changes+findings == 0) {
		return page, err
	}
	if position+1 < changes+findings {
		page.Next = position + 1
	}
	table := "changes"
	if position >= changes {
		table, position = "findings", position-changes
	}
	batch, err := selectOne(ctx, s, sqldb.Column[[]byte], `SELECT batch FROM `+table+` WHERE digest = $1 AND position = $2`, digest, position)
	if err != nil {
		return page, err
	}
	if table == "changes" {
		all, err := plan.Batch(batch).Changes()
		page.Rows = api.ChangeRows(all)
		return page, err
	}
	all, err := plan.FindingBatch(batch).Findings()
	page.Rows = api.FindingRows(all)
	return page, err
}
