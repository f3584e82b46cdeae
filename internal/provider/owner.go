package provider

import (
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// ownerArguments name the pattern or the asset sync that a data source or an action is about.
type ownerArguments struct {
	Pattern   *string `json:"pattern,omitzero" doc:"The name of an applied pattern. Set exactly one of pattern and asset_sync."`
	AssetSync *string `json:"asset_sync,omitzero" doc:"The name of an applied asset sync. Set exactly one of pattern and asset_sync."`
}

// kind is also the name of the argument that is set.
func (o ownerArguments) kind() api.Kind {
	if o.AssetSync != nil {
		return api.KindAssetSync
	}
	return api.KindPattern
}

func (o ownerArguments) name() string { return api.Or(o.AssetSync, api.Or(o.Pattern, "")) }

func (o ownerArguments) title() string { return o.kind().InWords() + " " + o.name() }

func (o ownerArguments) check() (p api.Problems) {
	if (o.Pattern == nil) == (o.AssetSync == nil) {
		p.Add(api.Path{"pattern"}, "set exactly one of pattern and asset_sync")
		return p
	}
	return api.CheckName(string(o.kind()), o.name())
}
