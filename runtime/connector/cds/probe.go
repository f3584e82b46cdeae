package cds

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

var _ connector.Prober = (*Destination)(nil)

// Probe implements connector.Prober. Connect has listed a stream, and nothing but a write would tell more.
func (d *Destination) Probe(ctx context.Context) (api.ServerFacts, error) {
	if err := d.Connect(ctx); err != nil {
		return api.ServerFacts{}, err
	}
	return api.ServerFacts{CanRead: new(true)}, nil
}
