package connector

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Prober tells what a server says of itself and of the login.
type Prober interface {
	// Probe connects first, and fails as Connect does. It writes nothing.
	Probe(ctx context.Context) (api.ServerFacts, error)
}
