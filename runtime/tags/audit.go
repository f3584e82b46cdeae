package tags

import (
	"maps"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// audit returns the entries for changes that have been made.
func (r *Run) audit(done []plan.Change) (entries []api.AuditEntry) {
	now := time.Now().UTC()
	for i := range done {
		c := &done[i]
		if c.Action == plan.Refresh {
			continue
		}
		entry := api.AuditEntry{At: now, Pattern: r.Pattern.Name, Action: api.Abandon, Tag: c.Name, SourceID: c.SourceID, Key: c.Abandons, Origin: r.Origin}
		if c.Abandons != "" {
			entries = append(entries, entry)
		}
		entry.Action, entry.Key, entry.Changes = string(c.Action), c.Key, map[string]plan.Edit{}
		for name, value := range c.Properties {
			entry.Changes[name] = plan.Edit{New: value}
		}
		if maps.Copy(entry.Changes, c.Edits); c.SetMark {
			entry.Changes[mapping.MarkKey] = plan.Edit{Old: c.SeenMark, New: c.SourceID}
		}
		entries = append(entries, entry)
	}
	return entries
}
