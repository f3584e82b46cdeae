package tags

import (
	"maps"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// Audit returns the entries for changes that an owner has made.
func Audit(owner string, origin api.Origin, done []plan.Change) (entries []api.AuditEntry) {
	now := time.Now().UTC()
	for i := range done {
		c := &done[i]
		if c.Action == plan.Refresh {
			continue
		}
		entry := api.AuditEntry{At: now, Pattern: owner, Action: api.Abandon, Tag: c.Name, SourceID: c.SourceID, Key: c.Abandons, Origin: origin}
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
