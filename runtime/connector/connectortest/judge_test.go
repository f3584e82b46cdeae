package connectortest

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestJudge(t *testing.T) {
	type values = []series.Value
	one, huge := number(0, 1), number(0, 1e200)
	shutdown := series.Value{Time: start, Kind: series.SystemState, Number: 254, Text: "Shutdown", Quality: series.Bad}
	for _, test := range []struct {
		name              string
		source, got, lost values
		mayLose           int
		passes            bool
	}{
		{name: "a faithful copy passes", source: values{one}, got: values{one}, passes: true},
		{name: "a silent drop fails", source: values{one}, mayLose: 1},
		{name: "dropping everything fails even if reported", source: numbers(1, 2), lost: numbers(1, 2), mayLose: 1},
		{name: "an allowed loss passes", source: values{huge}, lost: values{huge}, mayLose: 1, passes: true},
		{name: "a clamped number that is good fails", source: values{huge}, got: numbers(1e100), lost: values{huge}, mayLose: 1},
		{name: "a doubled event fails", source: values{one}, got: values{one, one}},
		{name: "a moved event fails", source: values{one}, got: after(time.Millisecond)},
		{name: "a lost flag fails", source: values{{Time: start, Number: 1, Quality: series.Questionable}}, got: values{one}},
		{name: "a system state as a number fails", source: values{shutdown}, got: values{{Time: start, Number: 254, Quality: series.Bad}}},
		{name: "a system state as good text fails", source: values{shutdown}, got: texts("Shutdown")},
		{name: "a cut inside a character fails", source: texts("aé"), got: texts("a\xc3"), lost: texts("aé"), mayLose: 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			var losses []connector.Loss
			for _, v := range test.lost {
				losses = append(losses, connector.Loss{Event: v, Reason: "lost"})
			}
			err := judge{grid: series.Grid{Step: time.Millisecond}}.accounted(test.source, test.got, losses, test.mayLose)
			if (err == nil) != test.passes {
				t.Errorf("verdict: %v", err)
			}
		})
	}
}
