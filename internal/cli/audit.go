package cli

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

type auditCommand struct {
	pageFlags
	Name   string `arg:"" optional:"" help:"Only the endpoint, pattern, asset sync, task or view that has or had this name, with its tags or objects."`
	Kind   string `help:"Only what was done to a tag, object (of an asset sync), endpoint, pattern, asset_sync, task, view or token."`
	Tag    string `help:"Only the source tags, or AF paths, that fit this mask." placeholder:"MASK"`
	Action string `help:"Only create, update, adopt, orphan, abandon or delete, for tags and AF objects; or add, change, destroy, pause, resume, repair, load, doctor or revoke."`
}

func (c auditCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	return printList(con, c.pageFlags, table.Audit, "No entries.", func(page api.Page) (api.List[api.AuditEntry], error) {
		return runtime.Audit(ctx, api.AuditFilter{Name: c.Name, Kind: api.Kind(c.Kind), TagMask: c.Tag, Action: c.Action, Page: page})
	})
}
