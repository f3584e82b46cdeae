package fault

import (
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// task is one way of replicating, with tags of its own.
type task struct {
	name                   string
	historyFirst, verified bool
}

// Verification would in time heal a broken write path, and so hide it. Only one task has it.
var tasks = []task{{name: "plain"}, {name: "ordered", historyFirst: true}, {name: "verified", verified: true}}

func (t task) pattern(destination string) api.Pattern {
	pattern := plant.Pattern()
	pattern.Name, pattern.Destination, pattern.Queries[0].NameMask = t.name, destination, new(t.name+".*")
	return pattern
}

func (t task) spec(shrink int) api.Task {
	spec := api.Task{
		Name: t.name, Pattern: t.name, HistoryStart: "*-4d", HistoryFirst: &t.historyFirst, PollInterval: new("300ms"),
		// This covers recent changes under any skew. Left to follow lateness, repairs would heal the buffered tags too.
		ExpandBefore: new("5m"), ExpandAfter: new("5m"), VerifyValuesPerSecond: new(0),
	}
	if t.verified {
		spec.VerifyValuesPerSecond, spec.Deletes, spec.MaxDeletes = new(50_000/shrink), new(api.MirrorExtras), new(1_000_000)
	}
	return spec
}
