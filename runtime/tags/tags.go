// Package tags is the engine for definitions: it finds a pattern's tags on both
// sides, plans the changes, and carries them out.
package tags

import (
	"context"
	"fmt"
	"strings"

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
	// Peers are the owners whose pairs a pattern without a name takes as its own, whatever their keys.
	Peers       []int64
	Source      connector.Source
	Destination connector.Destination
	Rules       *mapping.Rules
	Store       *store.Store
}

func (r *Run) sourceFailed(ctx context.Context, err error) error {
	return endpointFailed(ctx, "source", r.Pattern.Source, err)
}

func (r *Run) destinationFailed(ctx context.Context, err error) error {
	return endpointFailed(ctx, "destination", r.Pattern.Destination, err)
}

func endpointFailed(ctx context.Context, side, name string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return api.Errorf(api.EndpointFailed, api.Path{side}, "endpoint %q: %v", name, err)
}

// warn adds a warning that counts lines and shows the first few.
func warn(warnings *api.Problems, at api.Path, heading string, lines []string) {
	const shown = 20
	if len(lines) == 0 {
		return
	}
	text := fmt.Sprintf("%s (%d):\n  %s", heading, len(lines), strings.Join(lines[:min(len(lines), shown)], "\n  "))
	if len(lines) > shown {
		text += fmt.Sprintf("\n  and %d more", len(lines)-shown)
	}
	warnings.Add(at, "%s", text)
}
