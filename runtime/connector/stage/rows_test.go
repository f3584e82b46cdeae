package stage

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestALongWriteKeepsEachCellWhereverItsColumnsStartToVary(t *testing.T) {
	onBoth(t, func(s *site) {
		s.sizes = usualSizes
		events := make([]series.Value, 2*eventsPerPiece+rowsPerInsert+1)
		for i := range events {
			events[i] = series.Value{Time: series.Time(i), Number: float64(1 + i/eventsPerPiece*i)}
		}
		// Three events share a time across the end of a piece.
		events[eventsPerPiece].Time, events[eventsPerPiece+1].Time = eventsPerPiece-1, eventsPerPiece-1
		events[eventsPerPiece+200].Quality = series.Questionable
		events[2*eventsPerPiece+1] = series.Value{Time: 2*eventsPerPiece + 1, Kind: series.Text}
		targets := s.create("short", "long")
		s.Succeed(s.Write(s.Context(), append(one(targets[0], at(1, 2)...), connector.Item{Target: targets[1], Events: series.ColumnOf(events...)})))
		for i, want := range [][]series.Value{at(1, 2), events} {
			page := s.page(targets[i], len(events))
			s.Equal(page.Events.Values(), want)
		}
		s.Equal(s.query(`SELECT MAX(seq), COUNT(text), MAX(LENGTH(text)) FROM events`), []string{"2|1|0"})
	})
}

func TestAColumnWhoseTypeWasChangedTakesNoValues(t *testing.T) {
	t.Parallel()
	s := inPostgres(t)
	target := s.create("a")[0]
	s.exec(`DROP VIEW tag_values`)
	s.exec(`ALTER TABLE events ALTER COLUMN number TYPE BIGINT`)
	if _, err := s.Write(s.Context(), one(target, at(1)...)); err == nil || !strings.Contains(err.Error(), "column number has been changed") {
		t.Errorf("Write = %v, want an error that names the column", err)
	}
	s.Equal(s.query(`SELECT COUNT(*) FROM events`), []string{"0"})
}
