package provider

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type previewArguments struct {
	Stored    *string `json:"pattern,omitzero" doc:"The name of an applied pattern to preview, in place of the other arguments. Default: none."`
	AssetSync *string `json:"asset_sync,omitzero" doc:"The name of an applied asset sync to preview, in place of all other arguments. The results are then of its objects, by path. Default: none."`
	api.Pattern
}

func (a previewArguments) validate() (p api.Problems) {
	if a.AssetSync != nil {
		if a.Stored != nil || !reflect.ValueOf(a.Pattern).IsZero() {
			p.Add(api.Path{"asset_sync"}, "asset_sync takes the place of every other argument; remove either it or them")
		}
		return append(p, api.CheckName("asset_sync", *a.AssetSync)...)
	}
	if a.Stored == nil {
		if a.Source == "" && a.Destination == "" {
			p.Add(nil, "set pattern or asset_sync, or else source, destination and the tags to select")
			return p
		}
		return api.PreviewRequest{Pattern: a.Pattern}.Validate()
	}
	if a.PreviewLimit = nil; !reflect.ValueOf(a.Pattern).IsZero() {
		p.Add(api.Path{"pattern"}, "pattern takes the place of every other argument but preview_limit; remove either it or them")
	} else if *a.Stored == "" {
		p.Add(api.Path{"pattern"}, "pattern cannot be empty")
	}
	return p
}

type previewResult struct {
	api.Counts
	api.QueryCounts
	api.Names
	Summary string `json:"summary" doc:"In one line, what a sync would do and how the selected tags stand."`
	Digest  string `json:"digest" doc:"Identifies all that a sync would do now, for the tagsync_sync action and for tagsync preview --digest. Empty unless pattern or asset_sync is set."`
}

func newPreviewDataSource(s *session) datasource.DataSource {
	return &lookup[previewArguments, previewResult]{
		session: s, name: "preview", validate: previewArguments.validate, read: s.readPreview,
		description: "How a selection of source tags stands at a destination now. It writes nothing, and fails if either endpoint cannot be reached.",
		adjust: func(arguments map[string]field) {
			for name, f := range arguments {
				if name == "name" {
					f.doc = "Previews as the pattern with this name would, so that tags which another pattern feeds are conflicts. Default: none, so they are Found."
				} else if f.required {
					f.doc += " Default: that of pattern; without one it is required."
				}
				f.required, f.optional = false, true
				arguments[name] = f
			}
		},
	}
}

func (s *session) readPreview(ctx context.Context, r reading[previewArguments]) (previewResult, error) {
	read := s.previewPattern
	if r.arguments.AssetSync != nil {
		read = s.previewAssetSync
	}
	preview, err := read(ctx, r)
	r.warn("The preview needs a look", preview.Warnings)
	return previewResult{preview.Counts, preview.QueryCounts, preview.Names, preview.Changes.Summary, preview.Changes.Digest}, err
}

func (s *session) previewAssetSync(ctx context.Context, r reading[previewArguments]) (result api.Preview, err error) {
	record, err := r.runtime.AssetSyncs().Get(ctx, *r.arguments.AssetSync)
	if err != nil {
		return result, api.ReferredTo(api.NotFound, api.Path{"asset_sync"}, err)
	}
	request := api.AssetPreviewRequest{Sync: record.Spec, Pin: &api.Pin{Aside: true}}
	if request.Endpoints, _, err = s.plannedFor(api.Pattern{Source: record.Spec.Source, Destination: record.Spec.Destination}); err != nil {
		return result, err
	}
	return r.runtime.PreviewAssets(ctx, request)
}

func (s *session) previewPattern(ctx context.Context, r reading[previewArguments]) (result api.Preview, err error) {
	request := api.PreviewRequest{Pattern: r.arguments.Pattern}
	if stored := r.arguments.Stored; stored != nil {
		record, err := r.runtime.Patterns().Get(ctx, *stored)
		if err != nil {
			return result, api.ReferredTo(api.NotFound, api.Path{"pattern"}, err)
		}
		request = api.PreviewRequest{Pattern: record.Spec, PreviewLimit: r.arguments.PreviewLimit, Pin: &api.Pin{Aside: true}}
	}
	if request.Endpoints, _, err = s.plannedFor(request.Pattern); err != nil {
		return result, err
	}
	return r.runtime.Preview(ctx, request)
}
