package state

import (
	"path/filepath"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/stage"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

func TestAStageThatLacksRowsOfAViewIsNotWhole(t *testing.T) {
	t.Parallel()
	c := connectortest.Checks{TB: t}
	stageWith := func(name string, numbers ...float64) string {
		e, folder := api.Endpoint{Name: "local", Stage: &api.Stage{}}, t.TempDir()
		tables, err := stage.New(e, folder, transport.NewLimiter(e.Load()))
		c.Must(err)
		table, err := tables.Open(t.Context(), connector.TableSpec{Name: name, Fields: []connector.Field{{Name: "flow", Type: connector.NumberField}}})
		c.Must(err)
		change := connector.RowChange{Match: "m"}
		for i, number := range numbers {
			change.Rows.Append(series.Time(i), connector.NumberCell(number))
		}
		c.Must(table.Write(t.Context(), []connector.RowChange{change}))
		return filepath.Join(folder, e.StageFile())
	}
	backedUp := stageWith("order", 1, 2)
	for rule, tt := range map[string]struct {
		own  string
		want bool
	}{
		"more rows":            {stageWith("order", 1, 2, 3), true},
		"a row less":           {stageWith("order", 1), false},
		"an uncorrected value": {stageWith("order", 1, 9), false},
		"no such table":        {stageWith("other", 1, 2), false},
	} {
		if got, err := holdsAllOf(t.Context(), tt.own, backedUp); got != tt.want {
			t.Errorf("%s: whole = %v (%v), want %v", rule, got, err, tt.want)
		}
	}
}
