package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Endpoints has the columns of an endpoint.
var Endpoints = []Column[api.EndpointState]{
	{"ENDPOINT", func(e api.EndpointState) any { return e.Name }},
	{"TYPE", func(e api.EndpointState) any { return e.Type }},
}

// Patterns has the columns of a pattern.
var Patterns = []Column[api.PatternState]{
	{"PATTERN", func(p api.PatternState) any { return p.Name }},
	{"TOTAL", func(p api.PatternState) any { return p.Counts.Total }},
	{"FOUND", func(p api.PatternState) any { return p.Counts.Found }},
	{"MISSING", func(p api.PatternState) any { return p.Counts.Missing }},
	{"OUT OF SYNC", func(p api.PatternState) any { return p.Counts.OutOfSync }},
	{"CONFLICTS", func(p api.PatternState) any { return p.Counts.Conflicts }},
	{"LAST RUN", func(p api.PatternState) any { return p.LastRunAt }},
}

// Tasks has the columns of a task.
var Tasks = []Column[api.TaskState]{
	{"TASK", func(t api.TaskState) any { return t.Name }},
	{"STATE", func(t api.TaskState) any { return t.State }},
	{"TAGS", func(t api.TaskState) any { return t.Tags }},
	{"OWING", func(t api.TaskState) any { return t.Owing + t.Waiting }},
	{"STOPPED", func(t api.TaskState) any { return t.Stopped }},
	{"COPIED", func(t api.TaskState) any { return t.Copied }},
	{"REJECTED", func(t api.TaskState) any { return t.Rejected }},
	{"INCIDENTS", func(t api.TaskState) any { return t.OpenIncidents }},
	{"LAST POLL", func(t api.TaskState) any { return t.PolledAt }},
}

// Views has the columns of a view.
var Views = []Column[api.ViewState]{
	{"VIEW", func(v api.ViewState) any { return v.Name }},
	{"KIND", func(v api.ViewState) any { return v.Kind }},
	{"STATE", func(v api.ViewState) any { return v.State }},
	{"MATCHES", func(v api.ViewState) any { return v.Matches }},
	{"BEHIND", func(v api.ViewState) any { return v.Behind }},
	{"ROWS", func(v api.ViewState) any { return v.Rows }},
	{"CORRECTIONS", func(v api.ViewState) any { return v.Corrections }},
	{"STOPPED TAGS", func(v api.ViewState) any { return v.Inputs.Stopped }},
	{"INCIDENTS", func(v api.ViewState) any { return v.Inputs.OpenIncidents }},
	{"LAST POLL", func(v api.ViewState) any { return v.Inputs.PolledAt }},
}

// Troubles has the columns of a trouble.
var Troubles = []Column[api.Trouble]{
	{"TAG", func(t api.Trouble) any { return t.Tag }},
	{"VALUES", func(t api.Trouble) any {
		if t.Values == 0 {
			return "-" // a stopped tag has no count
		}
		return t.Values
	}},
	{"LAST", func(t api.Trouble) any { return t.Last }},
	{"REASON", func(t api.Trouble) any { return t.Reason }},
}

// Tags has the columns of a task's tag.
var Tags = []Column[api.TagState]{
	{"TAG", func(t api.TagState) any { return t.Tag }},
	{"STATE", func(t api.TagState) any { return t.State }},
	{"COPIED TO", func(t api.TagState) any { return t.CopiedTo }},
	{"OWED", func(t api.TagState) any { return Seconds(t.OwedSeconds) }},
	{"LAG", func(t api.TagState) any { return Seconds(t.LagSeconds) }},
	{"COPIED", func(t api.TagState) any { return t.Copied }},
	{"REPAIRED", func(t api.TagState) any { return t.Repaired }},
	{"DELETED", func(t api.TagState) any { return t.Deleted }},
	{"EXTRA", func(t api.TagState) any { return t.Extra }},
	{"REJECTED", func(t api.TagState) any { return t.Rejected }},
	{"WHY", func(t api.TagState) any {
		var reasons []string
		if t.Error != "" {
			reasons = append(reasons, t.Error)
		}
		for _, r := range t.Rejects {
			reasons = append(reasons, r.Reason)
		}
		return strings.Join(reasons, "; ")
	}},
}

// Incidents has the columns of an incident.
var Incidents = []Column[api.Incident]{
	{"ID", func(i api.Incident) any { return i.ID }},
	{"TASK", func(i api.Incident) any { return i.Task }},
	{"TYPE", func(i api.Incident) any { return i.Type }},
	{"SUBTYPE", func(i api.Incident) any { return i.Subtype }},
	{"START", func(i api.Incident) any { return Bound(i.Start) }},
	{"END", func(i api.Incident) any { return Bound(i.End) }},
	{"REPAIR STARTED", func(i api.Incident) any { return i.RepairStartedAt }},
	{"REPAIR COMPLETED", func(i api.Incident) any { return i.RepairCompletedAt }},
	{"WRITTEN", func(i api.Incident) any { return i.Written }},
	{"NOTE", func(i api.Incident) any { return cmp.Or(i.Error, i.Note) }},
}

// Pairs has the columns of a pair.
var Pairs = []Column[api.Pair]{
	{"SOURCE", func(p api.Pair) any { return p.SourceName }},
	{"SOURCE ID", func(p api.Pair) any { return p.SourceID }},
	{"DESTINATION", func(p api.Pair) any { return p.DestinationName }},
	{"DESTINATION ID", func(p api.Pair) any { return p.DestinationID }},
	{"TYPE", func(p api.Pair) any { return p.Type }},
	{"QUERY", func(p api.Pair) any { return p.Query }},
	{"MATCHED ON", func(p api.Pair) any { return p.MatchedOn }},
	{"CREATED", func(p api.Pair) any { return p.CreatedAt }},
	{"UPDATED", func(p api.Pair) any { return p.UpdatedAt }},
	{"LAST SYNC", func(p api.Pair) any { return p.LastSyncAt }},
	{"KEEP IN SYNC", func(p api.Pair) any { return p.KeepInSync }},
	{"ORPHANED", func(p api.Pair) any { return p.Orphaned }},
}

// Audit has the columns of an audit entry.
var Audit = []Column[api.AuditEntry]{
	{"TIME", func(e api.AuditEntry) any { return e.At }},
	{"KIND", func(e api.AuditEntry) any { return e.Kind }},
	{"NAME", func(e api.AuditEntry) any { return cmp.Or(e.Name, e.Pattern) }},
	{"ACTION", func(e api.AuditEntry) any { return e.Action }},
	{"TAG OR OBJECT", func(e api.AuditEntry) any { return e.Tag }},
	{"KEY", func(e api.AuditEntry) any { return e.Key }},
	{"CALLER", func(e api.AuditEntry) any { return e.Caller }},
	{"TRIGGER", func(e api.AuditEntry) any { return e.Trigger }},
	{"CHANGES", func(e api.AuditEntry) any { return Edits(e.Changes) }},
}

// Values has the columns of a value.
var Values = []Column[api.Value]{
	{"TIME", func(v api.Value) any { return v.Time.Format(time.RFC3339Nano) }},
	{"VALUE", func(v api.Value) any {
		if v.Kind == "number" && !strings.Contains(v.Value, "Inf") {
			return Number(v.Value)
		}
		return v.Value
	}},
	{"KIND", func(v api.Value) any { return v.Kind }},
	{"QUALITY", func(v api.Value) any { return v.Quality }},
}

// Changes has the columns of a change.
var Changes = []Column[api.ChangeRow]{
	{"ACTION", func(r api.ChangeRow) any { return r.Action }},
	{"TAG", func(r api.ChangeRow) any { return r.Tag }},
	{"KEY", func(r api.ChangeRow) any { return r.Key }},
	{"PROPERTY", func(r api.ChangeRow) any { return r.Property }},
	{"OLD", func(r api.ChangeRow) any { return r.Old }},
	{"NEW", func(r api.ChangeRow) any { return r.New }},
	{"REASON", func(r api.ChangeRow) any { return r.Reason }},
}

// ChangesInFull adds what is too wide for a terminal: the properties of a new tag.
var ChangesInFull = append(slices.Clone(Changes), Column[api.ChangeRow]{"PROPERTIES", func(r api.ChangeRow) any { return properties(r.Properties) }})

// Runs has the columns of a run.
var Runs = []Column[api.Run]{
	{"STARTED", func(r api.Run) any { return r.StartedAt }},
	{"ENDED", func(r api.Run) any { return r.EndedAt }},
	{"KIND", func(r api.Run) any { return r.Kind }},
	{"NAME", func(r api.Run) any { return r.Name }},
	{"CALLER", func(r api.Run) any { return r.Caller }},
	{"TRIGGER", func(r api.Run) any { return r.Trigger }},
	{"OUTCOME", func(r api.Run) any { return r.Outcome }},
	{"DID", func(r api.Run) any { return describeRun(r) }},
}

// AssetSyncs has the columns of an asset sync.
var AssetSyncs = Renamed(Patterns, "PATTERN", "ASSET SYNC")

// Rejects has the columns of a trouble that is about values.
var Rejects = []Column[api.Trouble]{
	Troubles[0],
	{"VALUES", func(t api.Trouble) any { return t.Values }},
	{"FIRST", func(t api.Trouble) any { return t.First }},
	Troubles[2],
	{"SAMPLE", func(t api.Trouble) any { return t.Sample }},
	Troubles[3],
}
