package stage

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

var _ connector.Prober = (*Destination)(nil)

// Probe implements connector.Prober.
func (d *Destination) Probe(ctx context.Context) (api.ServerFacts, error) {
	if err := d.Connect(ctx); err != nil {
		return api.ServerFacts{}, err
	}
	facts, query := api.ServerFacts{CanRead: new(true)}, `SELECT sqlite_version(), ''`
	// Connect has checked a role's privileges.
	if _, postgres := d.db.(*server); postgres {
		facts.CanWrite, query = new(true), `SELECT split_part(current_setting('server_version'), ' ', 1), current_user`
	}
	err := d.limiter.Admit(ctx, func(ctx context.Context) error {
		p, err := d.db.pools()
		if p == nil {
			return err
		}
		return p.reader.QueryRowContext(ctx, query).Scan(&facts.ServerVersion, &facts.Identity)
	})
	return facts, d.failed(ctx, "read the version", err)
}
