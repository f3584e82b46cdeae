// Package assets is the engine for the Asset Framework: it reads a model on both
// sides, plans the changes with the planner that tags use, and carries them out.
package assets

import (
	"context"
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// Run is one asset sync with its endpoints.
type Run struct {
	Sync api.AssetSync
	// OwnerID owns the sync's pairs. It is zero for a sync that has never been applied.
	OwnerID int64
	// Origin goes into the audit trail.
	Origin      api.Origin
	Source      connector.Catalog
	Destination connector.AssetDestination
	// Scope names the destination, where its ids alone do not.
	Scope string
	// Targets is needed only for a preview.
	Targets Targets
	Store   *store.Store

	// current says that the changes to apply come from this run's own preview, and not from a stored plan.
	current bool
}

func (r *Run) sourceFailed(ctx context.Context, err error) error {
	return tags.EndpointFailed(ctx, "source", r.Sync.Source, err)
}

func (r *Run) destinationFailed(ctx context.Context, err error) error {
	return tags.EndpointFailed(ctx, "destination", r.Sync.Destination, err)
}

// readSource fails if the branch does not exist.
func (r *Run) readSource(ctx context.Context, query connector.AssetQuery) (model series.AssetModel, err error) {
	if _, err = r.Source.Refresh(ctx); err == nil {
		model, err = r.Source.ReadAssets(ctx, query)
	}
	if err == nil {
		err = tags.NoSuchBranch(model, query.Path)
	}
	return model, r.sourceFailed(ctx, err)
}

// kinds are in the order in which they are written: each refers only to earlier ones, and to its own kind.
var kinds = []series.AssetKind{
	series.AssetServer, series.Database, series.UnitClass, series.Unit, series.ElementCategory, series.AttributeCategory, series.TableCategory,
	series.EnumerationSet, series.EnumerationValue, series.Table, series.ElementTemplate, series.AttributeTemplate,
	series.Element, series.ElementLink, series.EventFrame, series.Attribute,
}

// isDefinition tells the kinds that belong to a whole database or server, and so can be shared by several syncs.
func isDefinition(kind series.AssetKind) bool {
	rank := slices.Index(kinds, kind)
	return rank > slices.Index(kinds, series.Database) && rank < slices.Index(kinds, series.Element)
}

// scope is where a kind's pairs are unique. An element has one source, while each sync has its own pair with a definition.
func (r *Run) scope(kind plan.Kind) string {
	if isDefinition(series.AssetKind(kind)) {
		return "assets of " + strconv.FormatInt(r.OwnerID, 10)
	}
	return "assets " + r.Scope
}
