// Package tags is the engine for definitions: it finds a pattern's tags on both
// sides, plans the changes, and carries them out.
package tags

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Run is one pattern with its endpoints.
type Run struct {
	Pattern api.Pattern
	// OwnerID owns the pattern's pairs. It is zero for a pattern that has never been applied.
	OwnerID int64
	// Givers are the owners whose pairs it takes over. A pattern without a name takes theirs as its own, whatever their keys.
	Givers []int64
	// Origin goes into the audit trail.
	Origin api.Origin
	// DestinationArchive is set where the destination is a PI archive, and so may be the source's.
	DestinationArchive connector.Source
	Source             connector.Source
	Destination        connector.Destination
	Rules              *mapping.Rules
	Store              *store.Store
	// Round, if set, names the plan whose previews share their Contacts.
	Round    string
	Contacts *Contacts
	// Progress, if set, is told the share of an apply that is done.
	Progress func(done float64)
}

func (r *Run) sourceFailed(ctx context.Context, err error) error {
	return EndpointFailed(ctx, "source", r.Pattern.Source, err)
}

func (r *Run) destinationFailed(ctx context.Context, err error) error {
	return EndpointFailed(ctx, "destination", r.Pattern.Destination, err)
}

// EndpointFailed puts a failure on the attribute that names the endpoint. It passes nil on.
func EndpointFailed(ctx context.Context, side, name string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return api.EndpointFailure(api.Path{side}, name, err)
}
