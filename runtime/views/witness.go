package views

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// noteWitness remembers the newest row that was written, and gives up a witness that the sheet may have removed.
func (r *run) noteWitness(s *sheet) {
	for _, witness := range []*series.Stamp{&r.report.Witness, &r.newest} {
		if witness.Tag == s.match.ID && s.replaces.Holds(witness.Time) && !slices.Contains(s.rows.Times, witness.Time) {
			*witness = series.Stamp{}
		}
	}
	if n := s.rows.Len(); n > 0 && (r.newest.Tag == "" || s.rows.Times[n-1] > r.newest.Time) {
		r.newest = series.Stamp{Tag: s.match.ID, Time: s.rows.Times[n-1]}
	}
	if r.report.Witness.Tag == "" {
		r.report.Witness = r.newest
	}
}

// checkWitness publishes everything again if the table has lost a row that it had one poll ago, as after a drop or a restore.
func (r *run) checkWitness(ctx context.Context) error {
	witness, table := r.report.Witness, r.outlet.reader()
	if table == nil || time.Now().Before(r.checkAt) || r.matches[witness.Tag] == nil {
		return nil
	}
	r.checkAt = time.Now().Add(r.Spec.PollEvery())
	pages, err := table.Read(ctx, []connector.RowQuery{{Match: witness.Tag, Window: series.Range{From: witness.Time, To: witness.Time + 1}, Limit: 1}})
	if err != nil {
		return fmt.Errorf("read the destination: %w", err)
	}
	if pages[0].Rows.Len() == 0 {
		for _, m := range r.active {
			r.owe(m, always)
		}
		r.report.Witness, r.newest, r.unsaved = series.Stamp{}, series.Stamp{}, true
	} else if r.newest.Tag != "" && r.newest != witness {
		r.report.Witness, r.unsaved = r.newest, true
	}
	return nil
}
