package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type pairsCommand struct {
	pageFlags
	kindFlags
	Pattern           string `arg:"" help:"The name of a pattern or an asset sync."`
	Source            string `help:"Only the pairs whose source name fits this mask." placeholder:"MASK"`
	Destination       string `help:"Only the pairs whose destination name fits this mask." placeholder:"MASK"`
	DestinationID     string `help:"Only the pair with this destination id." placeholder:"ID"`
	Type              string `help:"Only the pairs of this point type."`
	LastSyncOlderThan string `help:"Only the pairs that no run has kept in sync for this long, such as 7d." placeholder:"SPAN"`
	KeepInSync        *bool  `negatable:"" help:"Only the pairs that are, or are not, kept in sync."`
	Orphaned          *bool  `negatable:"" help:"Only the pairs that are, or are not, orphaned."`
}

var pairColumns = []column[api.Pair]{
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

func (c pairsCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	_, sync, err := c.find(ctx, runtime, c.Pattern)
	if err != nil {
		return err
	}
	return printList(con, c.pageFlags, pairColumns, "No pair fits.", func(page api.Page) (api.List[api.Pair], error) {
		return runtime.Pairs(ctx, api.PairFilter{
			Pattern: c.Pattern, AssetSync: sync != nil, SourceMask: c.Source, DestinationMask: c.Destination, DestinationID: c.DestinationID,
			Type: c.Type, LastSyncOlderThan: c.LastSyncOlderThan, KeepInSync: c.KeepInSync, Orphaned: c.Orphaned, Page: page,
		})
	})
}

type auditCommand struct {
	pageFlags
	Name   string `arg:"" optional:"" help:"Only the endpoint, pattern, asset sync or task that has or had this name, with its tags or objects."`
	Kind   string `help:"Only what was done to a tag, object (of an asset sync), endpoint, pattern, asset_sync, task or token."`
	Tag    string `help:"Only the source tags, or AF paths, that fit this mask." placeholder:"MASK"`
	Action string `help:"Only create, update, adopt, orphan, abandon or delete, for tags and AF objects; or add, change, destroy, pause, resume, repair, load or revoke."`
}

var auditColumns = []column[api.AuditEntry]{
	{"TIME", func(e api.AuditEntry) any { return e.At }},
	{"KIND", func(e api.AuditEntry) any { return e.Kind }},
	{"NAME", func(e api.AuditEntry) any { return cmp.Or(e.Name, e.Pattern) }},
	{"ACTION", func(e api.AuditEntry) any { return e.Action }},
	{"TAG OR OBJECT", func(e api.AuditEntry) any { return e.Tag }},
	{"KEY", func(e api.AuditEntry) any { return e.Key }},
	{"CALLER", func(e api.AuditEntry) any { return e.Caller }},
	{"TRIGGER", func(e api.AuditEntry) any { return e.Trigger }},
	{"CHANGES", func(e api.AuditEntry) any { return describeEdits(e.Changes) }},
}

func describeEdits(edits map[string]api.Edit) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		texts = append(texts, fmt.Sprintf("%s: %q -> %q", name, edits[name].Old, edits[name].New))
	}
	return strings.Join(texts, ", ")
}

func (c auditCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	return printList(con, c.pageFlags, auditColumns, "No entries.", func(page api.Page) (api.List[api.AuditEntry], error) {
		return runtime.Audit(ctx, api.AuditFilter{Name: c.Name, Kind: api.Kind(c.Kind), TagMask: c.Tag, Action: c.Action, Page: page})
	})
}

type valuesCommand struct {
	pageFlags
	Pattern string `arg:"" help:"The pattern's name."`
	Tag     string `arg:"" help:"The tag's name at the destination, or at the source."`
	Start   string `help:"The first time, as a PI time or RFC 3339. Default: a day before the end." placeholder:"TIME"`
	End     string `help:"The last time. Default: now." placeholder:"TIME"`
}

// number is text that a spreadsheet should read as it is.
type number string

var valueColumns = []column[api.Value]{
	{"TIME", func(v api.Value) any { return v.Time.Format(time.RFC3339Nano) }},
	{"VALUE", func(v api.Value) any {
		if v.Kind == "number" && !strings.Contains(v.Value, "Inf") {
			return number(v.Value)
		}
		return v.Value
	}},
	{"KIND", func(v api.Value) any { return v.Kind }},
	{"QUALITY", func(v api.Value) any { return v.Quality }},
}

func (c valuesCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	return printList(con, c.pageFlags, valueColumns, "No values in that range.", func(page api.Page) (api.List[api.Value], error) {
		return runtime.Values(ctx, api.ValueFilter{Pattern: c.Pattern, Tag: c.Tag, Start: c.Start, End: c.End, Page: page})
	})
}
