package cdf

import (
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The symbols come from the server, so a wrong code cannot cancel itself on the way back.
func TestStatusAsOtherClientsSeeIt(t *testing.T) {
	state := func(name string) series.Value {
		return series.Value{Kind: series.SystemState, Text: name, Number: 254, Quality: series.Bad}
	}
	want := map[series.Value]string{
		{Number: 1}:                                                    "",
		{Number: 1, Quality: series.Substituted}:                       "GoodEdited",
		{Number: 1, Quality: series.Questionable}:                      "Uncertain",
		{Number: 1, Quality: series.Questionable | series.Substituted}: "UncertainSubstituteValue",
		{Number: 1, Quality: series.Bad | series.Questionable}:         "Bad",
		{Number: 1e200}:                                                "Bad",
		state("Calc Failed"):                                           "Bad",
		state("Shutdown"):                                              "BadShutdown",
		state("I/O Timeout"):                                           "BadTimeout",
	}
	for name, symbol := range stateSymbols {
		want[state(name)] = symbol
	}
	d := openOn(t, simulate(t, sim.Config{}))
	target := newSeries(t, d, "a")
	for v, symbol := range want {
		fitted := d.Fit(target, series.ColumnOf(v), func(connector.Loss) {})
		outcomes, err := d.Write(t.Context(), []connector.Item{{Target: target, Events: fitted}})
		must(t, err)
		must(t, outcomes[0].Err)
		var got items[struct {
			Datapoints []struct {
				Value  *float64
				Status struct{ Symbol string }
			}
		}]
		query := datapointsQuery{reference: byID(target.ID), End: 1, Limit: 1, statusOptions: everyStatus}
		must(t, d.call(t.Context(), d.postJSON("/timeseries/data/list", items[datapointsQuery]{Items: []datapointsQuery{query}}), &got))
		if point := got.Items[0].Datapoints[0]; point.Status.Symbol != symbol || (point.Value == nil) != (v.Kind == series.SystemState) {
			t.Errorf("%+v is stored as %+v, want the status %q", v, point, symbol)
		}
	}
}
