package cdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

const (
	assetRights = "assetsAcl READ and WRITE"
	// ownMetadata starts the keys that an asset sync writes, so that it leaves all others alone.
	ownMetadata = "af:"
)

var _, _ connector.TagLinker = classic{}, (*space)(nil)

// AssetStore implements connector.AssetHolder.
func (d *Destination) AssetStore() connector.AssetStore {
	if d.space != nil {
		return d.space
	}
	return classic{d}
}

type asset struct {
	reference
	Name             string            `json:"name,omitzero"`
	Description      string            `json:"description,omitzero"`
	ParentExternalID string            `json:"parentExternalId,omitzero"`
	Metadata         map[string]string `json:"metadata,omitempty"`
}

// AssetRules implements connector.AssetStore.
func (classic) AssetRules() connector.AssetRules {
	const items = 200 // of 256, which leaves room for others
	return connector.AssetRules{
		Hierarchy: true, NameLength: 140, DescriptionLength: 500, LabelLength: 128 - len(ownMetadata), MetadataItems: items, MetadataLength: 10_240 - items*len(ownMetadata),
	}
}

func (d classic) assets(ctx context.Context, references []reference) ([]asset, error) {
	found, err := connector.InChunks(ctx, references, objectsPerRequest, d.Writers(), func(ctx context.Context, chunk []reference) ([]asset, error) {
		reply, err := list[asset](ctx, d.Destination, d.postJSON("/assets/byids", items[reference]{Items: chunk, IgnoreUnknownIDs: true}))
		return reply.Items, err
	})
	if err != nil {
		return nil, fmt.Errorf("look up assets: %w", needing(assetRights, err))
	}
	return found, nil
}

func assetsNamed(ids []string) (references []reference) {
	for _, id := range distinct(ids) {
		references = append(references, reference{ExternalID: id})
	}
	return references
}

// StoredAssets implements connector.AssetStore.
func (d classic) StoredAssets(ctx context.Context, ids []string) (map[string]map[string]string, error) {
	found, err := d.assets(ctx, assetsNamed(ids))
	stored := make(map[string]map[string]string, len(found))
	for _, a := range found {
		stored[a.ExternalID] = map[string]string{"name": a.Name, "description": a.Description, connector.AssetParent: a.ParentExternalID}
		for key, value := range a.Metadata {
			if label, ours := strings.CutPrefix(key, ownMetadata); ours {
				stored[a.ExternalID][connector.AssetMetadata+label] = value
			}
		}
	}
	return stored, err
}

// SaveAssets implements connector.AssetStore.
func (d classic) SaveAssets(ctx context.Context, changes []plan.Change) ([]connector.Outcome, error) {
	var created []asset
	var updates []update
	for _, c := range changes {
		if c.Action == plan.Create {
			a := asset{reference{ExternalID: c.Key}, c.Properties["name"], c.Properties["description"], c.Properties[connector.AssetParent], map[string]string{}}
			for name, value := range c.Properties {
				if label, is := strings.CutPrefix(name, connector.AssetMetadata); is {
					a.Metadata[ownMetadata+label] = value
				}
			}
			created = append(created, a)
			continue
		}
		renamed := plan.Change{Edits: map[string]plan.Edit{}}
		for name, edit := range c.Edits {
			if name == connector.AssetParent {
				name = "parentExternalId"
			}
			renamed.Edits[strings.Replace(name, connector.AssetMetadata, connector.AssetMetadata+ownMetadata, 1)] = edit
		}
		updates = append(updates, update{reference{ExternalID: c.Key}, newUpdate(&renamed, 0).Update})
	}
	made, err := save(ctx, d.Destination, "/assets", created)
	if err != nil {
		return nil, needing(assetRights, err)
	}
	edited, err := save(ctx, d.Destination, "/assets/update", updates)
	if err != nil {
		return nil, needing(assetRights, err)
	}
	outcomes := make([]connector.Outcome, len(changes))
	for i := range changes {
		if changes[i].Action == plan.Create {
			// Its id shows that it is this very asset, as when two sites share the start of their paths.
			if outcomes[i], made = made[0], made[1:]; errors.Is(outcomes[i].Err, connector.ErrExists) {
				outcomes[i].Err = nil
			}
		} else {
			outcomes[i], edited = edited[0], edited[1:]
		}
	}
	return outcomes, nil
}

// RemoveAssets implements connector.AssetStore. It is not recursive, so CDF refuses one that still has children.
func (d classic) RemoveAssets(ctx context.Context, ids []string) ([]connector.Outcome, error) {
	byID := func(id string) reference { return reference{ExternalID: id} }
	return connector.InChunks(ctx, ids, objectsPerRequest, 1, func(ctx context.Context, chunk []string) ([]connector.Outcome, error) {
		return sendAll(chunk, byID, func(part []string) ([]string, error) {
			return nil, needing(assetRights, d.command(ctx, d.postJSON("/assets/delete", items[reference]{Items: assetsNamed(part), IgnoreUnknownIDs: true})))
		})
	})
}

// LinkedAssets implements connector.TagLinker.
func (d classic) LinkedAssets(ctx context.Context, keys []string) (map[string][]string, bool, error) {
	answers, err := d.retrieveSeries(ctx, keys, func(key string) reference { return reference{ExternalID: key} })
	if err != nil {
		return nil, true, err
	}
	var all []timeSeries
	var linked []reference
	names := map[int64]string{}
	for _, a := range answers {
		for _, t := range a.found {
			if all = append(all, t); t.AssetID != 0 && names[t.AssetID] == "" {
				linked, names[t.AssetID] = append(linked, reference{ID: t.AssetID}), "(id "+formatID(t.AssetID)+")"
			}
		}
	}
	found, err := d.assets(ctx, linked)
	for _, a := range found {
		names[a.ID] = cmp.Or(a.ExternalID, names[a.ID])
	}
	assets := make(map[string][]string, len(all))
	for _, t := range all {
		assets[t.ExternalID] = slices.DeleteFunc([]string{names[t.AssetID]}, func(name string) bool { return name == "" })
	}
	return assets, true, err
}

var errNoAsset = errors.New("its asset does not exist")

// LinkTags implements connector.TagLinker.
func (d classic) LinkTags(ctx context.Context, links []connector.TagLink) ([]connector.Outcome, error) {
	var wanted []string
	for _, link := range links {
		if link.New != "" {
			wanted = append(wanted, link.New)
		}
	}
	found, err := d.assets(ctx, assetsNamed(wanted))
	if err != nil {
		return nil, err
	}
	patches := map[string]patch{"": {SetNull: true}}
	for _, a := range found {
		patches[a.ExternalID] = patch{Set: a.ID}
	}
	outcomes := make([]connector.Outcome, len(links))
	var updates []update
	for i, link := range links {
		if p, ok := patches[link.New]; ok {
			updates = append(updates, update{reference{ExternalID: link.Key}, map[string]patch{"assetId": p}})
		} else {
			outcomes[i].Err = errNoAsset
		}
	}
	saved, err := save(ctx, d.Destination, "/timeseries/update", updates)
	if err != nil {
		return nil, err
	}
	return fillIn(outcomes, saved), nil
}
