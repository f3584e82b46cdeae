package console

import (
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

const maskHint = "pump, or FV31.*"

// resourceLink is empty for a kind that has no page.
func resourceLink(kind api.Kind, name string) string {
	switch kind {
	case api.KindPattern:
		return link("pattern", "name", name)
	case api.KindAssetSync:
		return link("pattern", "name", name, "kind", string(kind))
	case api.KindTask, api.KindView:
		return link("task", "name", name)
	default:
		return ""
	}
}

func leftoversLink(kind api.Kind, name, action string) string {
	return link("leftovers", "name", name, "kind", string(kind), "action", action)
}

func tagLink(pattern, tag string) string {
	if pattern == "" {
		return ""
	}
	return link("tag", "pattern", pattern, "tag", tag)
}

// kind says whether the page's name is a pattern's or an asset sync's.
func (v *visit) kind() api.Kind {
	if v.get("kind") == string(api.KindAssetSync) {
		return api.KindAssetSync
	}
	return api.KindPattern
}

var pairs = list[api.Pair]{
	name: "pairs", title: "Pairs",
	empty: `Nothing is paired yet. Set create_missing = "manual" and run ` + "`terraform apply`" + `, or check that the selection finds something.`,
	layout: layout[api.Pair]{
		columns: table.Pairs, omit: []string{"SOURCE ID", "DESTINATION ID", "CREATED", "UPDATED"},
		links: map[string]func(*visit, api.Pair) string{"SOURCE": func(v *visit, p api.Pair) string {
			if v.kind() == api.KindAssetSync {
				return ""
			}
			return tagLink(v.get("name"), p.SourceName)
		}},
	},
	fields: []field{
		{Name: "source", Label: "Source", Hint: maskHint},
		{Name: "destination", Label: "Destination", Hint: maskHint},
		{Name: "destination_id", Label: "Destination ID"},
		{Name: "type", Label: "Type", Options: api.PointTypes()},
		{Name: "last_sync_older_than", Label: "Not synced for", Hint: "7d"},
		{Name: "keep_in_sync", Label: "Kept in sync", Options: yesOrNo},
		{Name: "orphaned", Label: "Orphaned", Options: yesOrNo},
	},
	fetch: func(v *visit, page api.Page) (api.List[api.Pair], error) {
		return v.Pairs(v.ctx(), api.PairFilter{
			Pattern: v.get("name"), AssetSync: v.kind() == api.KindAssetSync, SourceMask: v.mask("source"), DestinationMask: v.mask("destination"),
			DestinationID: v.get("destination_id"), Type: v.get("type"), LastSyncOlderThan: v.get("last_sync_older_than"),
			KeepInSync: v.choice("keep_in_sync"), Orphaned: v.choice("orphaned"), Page: page,
		})
	},
}

var actionBadge = map[string]func(api.ChangeRow) badge{"ACTION": func(r api.ChangeRow) badge { return badgeOf(r.Action) }}

var changes = list[api.ChangeRow]{
	name: "changes", title: "Changes", empty: "This plan changes no tag, and leaves none out.",
	layout: layout[api.ChangeRow]{
		columns: table.ChangesInFull, omit: []string{"PROPERTIES"}, badges: actionBadge, titles: map[string]string{"TAG": "Name"},
		edits: map[string]func(api.ChangeRow) map[string]api.Edit{"NEW": api.ChangeRow.NewProperties},
	},
	fields: []field{{Name: "tag", Label: "Name", Hint: maskHint}, {Name: "action", Label: "Action", Options: api.ChangeActions}},
	fetch: func(v *visit, page api.Page) (api.List[api.ChangeRow], error) {
		return v.SearchChanges(v.ctx(), api.ChangeSearch{Digest: v.get("digest"), Action: v.get("action"), TagMask: v.mask("tag"), Page: page})
	},
}

var leftovers = list[api.ChangeRow]{
	name: "leftovers", title: "Left as they are",
	about:  "What was Missing, Out of Sync or in conflict at the last run, and was not written. `terraform plan` shows how it stands now.",
	empty:  "The last run left nothing out.",
	layout: layout[api.ChangeRow]{columns: table.Changes, omit: []string{"KEY", "PROPERTY", "OLD", "NEW"}, badges: actionBadge, titles: map[string]string{"ACTION": "State", "TAG": "Name"}},
	fields: []field{{Name: "tag", Label: "Name", Hint: maskHint}, {Name: "action", Label: "State", Options: api.UntouchedActions}},
	owner:  func(v *visit) (string, string) { return v.get("name"), resourceLink(v.kind(), v.get("name")) },
	fetch: func(v *visit, page api.Page) (api.List[api.ChangeRow], error) {
		return v.SearchChanges(v.ctx(), api.ChangeSearch{Name: v.get("name"), Kind: v.kind(), Action: v.get("action"), TagMask: v.mask("tag"), Page: page})
	},
}

var tags = list[api.TagState]{
	name: "tags", title: "Tags", empty: "There are no tags to read yet. A task gets its tags when its pattern pairs them, and a view when it finds its matches.",
	layout: layout[api.TagState]{columns: table.Tags},
	fields: []field{
		{Name: "tag", Label: "Name", Hint: maskHint},
		{Name: "state", Label: "State", Options: []string{api.TagCurrent, api.TagBackfilling, api.TagRepairing, api.TagWaiting, api.TagStopped, api.TagOff}},
		{Name: "with", Label: "With values", Options: []string{"rejected", "extra"}},
	},
	fetch: func(v *visit, page api.Page) (api.List[api.TagState], error) {
		return v.Tags(v.ctx(), api.TagFilter{
			Task: v.get("name"), NameMask: v.mask("tag"), State: v.get("state"), Rejected: v.get("with") == "rejected", Extra: v.get("with") == "extra", Page: page,
		})
	},
}

var rejects = list[api.Trouble]{
	name: "rejects", title: "Rejected values", about: "Values that the destination could not hold as they were, by tag and reason.",
	empty:  "The destination has taken every value as it was.",
	layout: layout[api.Trouble]{columns: table.Rejects},
	fields: []field{{Name: "tag", Label: "Name", Hint: maskHint}},
	owner:  func(v *visit) (string, string) { return v.get("name"), resourceLink(api.KindTask, v.get("name")) },
	fetch: func(v *visit, page api.Page) (api.List[api.Trouble], error) {
		tags, err := v.Tags(v.ctx(), api.TagFilter{Task: v.get("name"), NameMask: v.mask("tag"), Rejected: true, Page: page})
		troubles := api.List[api.Trouble]{Next: tags.Next}
		for _, t := range tags.Items {
			troubles.Items = append(troubles.Items, t.Rejects...)
		}
		return troubles, err
	},
}

var values = list[api.Value]{
	name: "values", title: "Values", about: "What the destination holds, oldest first.", empty: "The destination has no value of the last day. Choose another range.",
	layout: layout[api.Value]{columns: table.Values, badges: map[string]func(api.Value) badge{"QUALITY": func(v api.Value) badge { return badgeOf(v.Quality) }}},
	fields: []field{{Name: "start", Label: "From", Hint: "*-1d"}, {Name: "end", Label: "To", Hint: "*"}},
	owner: func(v *visit) (string, string) {
		return v.query.Get("tag"), linkWith("tag", v.query, "after", "", "limit", "")
	},
	fetch: func(v *visit, page api.Page) (api.List[api.Value], error) {
		filter := v.tagFilter()
		filter.Page = page
		return v.TagValues(v.ctx(), filter)
	},
}

var incidents = list[api.Incident]{
	name: "incidents", title: "Incidents", about: "Periods in which values may have been missed. Each stays open until its range has been compared and repaired.",
	empty: "There has been no incident. One opens by itself after a restart, an outage or a lost feed.",
	layout: layout[api.Incident]{
		columns: table.Incidents, omit: []string{"REPAIR STARTED", "REPAIR COMPLETED"}, badges: map[string]func(api.Incident) badge{"STATE": incidentBadge},
		links: map[string]func(*visit, api.Incident) string{"TASK": func(_ *visit, i api.Incident) string { return resourceLink(api.KindTask, i.Task) }},
	},
	fields: []field{{Name: "task", Label: "Task or view"}, {Name: "state", Label: "State", Options: []string{"open"}}},
	fetch: func(v *visit, page api.Page) (api.List[api.Incident], error) {
		return v.Incidents(v.ctx(), api.IncidentFilter{Task: v.get("task"), Open: v.get("state") == "open", Page: page})
	},
}

var audit = list[api.AuditEntry]{
	name: "audit", title: "Audit", about: "What was done to tags, AF objects, resources and tokens, and by whom.",
	empty: "Nothing has been done yet. The first `terraform apply` shows here.",
	layout: layout[api.AuditEntry]{
		columns: table.Audit, omit: []string{"KEY"},
		edits: map[string]func(api.AuditEntry) map[string]api.Edit{"CHANGES": func(e api.AuditEntry) map[string]api.Edit { return e.Changes }},
		links: map[string]func(*visit, api.AuditEntry) string{"TAG OR OBJECT": func(_ *visit, e api.AuditEntry) string {
			if e.Kind != api.KindTag {
				return ""
			}
			return tagLink(e.Pattern, e.Tag)
		}},
	},
	fields: []field{
		{Name: "name", Label: "Resource"},
		{Name: "tag", Label: "Tag or object", Hint: maskHint},
		{Name: "kind", Label: "Kind", Options: api.AuditKinds},
		{Name: "action", Label: "Action", Options: api.AuditActions},
	},
	fetch: func(v *visit, page api.Page) (api.List[api.AuditEntry], error) {
		return v.Audit(v.ctx(), api.AuditFilter{Name: v.get("name"), Kind: api.Kind(v.get("kind")), TagMask: v.mask("tag"), Action: v.get("action"), Page: page})
	},
}

var runs = list[api.Run]{
	name: "runs", title: "Runs", about: "Each apply, sync and scheduled run, and each stretch of a task or a view from its start to its next stop.",
	empty: "Nothing has run yet. The first `terraform apply` of a pattern shows here.",
	layout: layout[api.Run]{
		columns: table.Runs, badges: map[string]func(api.Run) badge{"OUTCOME": runBadge},
		links: map[string]func(*visit, api.Run) string{"NAME": func(_ *visit, r api.Run) string { return resourceLink(r.Kind, r.Name) }},
	},
	fields: []field{
		{Name: "name", Label: "Resource"},
		{Name: "kind", Label: "Kind", Options: api.RunKinds},
		{Name: "outcome", Label: "Outcome", Options: api.RunOutcomes},
	},
	fetch: func(v *visit, page api.Page) (api.List[api.Run], error) {
		return v.Runs(v.ctx(), api.RunFilter{Name: v.get("name"), Kind: api.Kind(v.get("kind")), Outcome: v.get("outcome"), Page: page})
	},
}
