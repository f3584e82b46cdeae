package cdf

import (
	"context"
	"maps"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

const assetViewKey = "CogniteAsset/v1"

// AssetRules implements connector.AssetStore. CogniteAsset has no metadata.
func (*space) AssetRules() connector.AssetRules {
	return connector.AssetRules{Hierarchy: true, NameLength: 128_000, DescriptionLength: 128_000}
}

// StoredAssets implements connector.AssetStore.
func (s *space) StoredAssets(ctx context.Context, ids []string) (map[string]map[string]string, error) {
	nodes, err := s.retrieve(ctx, ids, through(assetViewKey, nil))
	stored := make(map[string]map[string]string, len(nodes))
	for id, n := range nodes {
		p := n.Properties[viewSpace][assetViewKey]
		stored[id] = map[string]string{"name": p.Name, "description": p.Description, connector.AssetParent: p.Parent.ExternalID}
	}
	return stored, err
}

// SaveAssets implements connector.AssetStore.
func (s *space) SaveAssets(ctx context.Context, changes []plan.Change) ([]connector.Outcome, error) {
	ids := make([]string, len(changes))
	for i := range changes {
		ids[i] = changes[i].Key
	}
	return s.rewrite(ctx, ids, nil, func(i int, n node) ([]source, error) {
		c, texts := changes[i], map[string]string{}
		if maps.Copy(texts, c.Properties); n.Version == 0 && c.Action != plan.Create {
			return nil, connector.ErrGone
		}
		for name, edit := range c.Edits {
			texts[name] = edit.New
		}
		properties := map[string]any{}
		for name, text := range texts {
			if properties[name] = text; text == "" {
				properties[name] = nil
			} else if name == connector.AssetParent {
				properties[name] = instanceID{s.name, text}
			}
		}
		return through(assetViewKey, properties), nil
	})
}

// rewrite writes what edit makes of each node as it is now. One that changes meanwhile is left for the next run.
func (s *space) rewrite(ctx context.Context, ids []string, sources []source, edit func(i int, n node) ([]source, error)) ([]connector.Outcome, error) {
	nodes, err := s.retrieve(ctx, ids, sources)
	if err != nil {
		return nil, err
	}
	outcomes := make([]connector.Outcome, len(ids))
	var writes []nodeWrite
	for i, id := range ids {
		var written []source
		if written, outcomes[i].Err = edit(i, nodes[id]); outcomes[i].Err == nil {
			writes = append(writes, nodeWrite{s.node(id), nodes[id].Version, written})
		}
	}
	sent, err := s.apply(ctx, writes)
	if err != nil {
		return nil, err
	}
	for i := range sent {
		if sent[i] == (connector.Outcome{}) {
			sent[i].Err = errContended
		}
	}
	return fillIn(outcomes, sent), nil
}

// RemoveAssets implements connector.AssetStore. It deletes no node that is a time series too.
func (s *space) RemoveAssets(ctx context.Context, ids []string) ([]connector.Outcome, error) {
	series, err := s.retrieve(ctx, ids, throughView(nil))
	if err != nil {
		return nil, err
	}
	outcomes := make([]connector.Outcome, len(ids))
	var names []nodeName
	for i, id := range ids {
		if _, is := series[id]; is {
			outcomes[i].Err = connector.ErrExists
		} else {
			names = append(names, s.node(id))
		}
	}
	for chunk := range slices.Chunk(names, objectsPerRequest) {
		var reply items[nodeName]
		if err := s.call(ctx, s.postJSON("/models/instances/delete", items[nodeName]{Items: chunk}), &reply); err != nil {
			return nil, needing(spaceRights, err)
		} else if reply.Items == nil {
			return nil, errMalformed
		}
	}
	return outcomes, nil
}

// LinkedAssets implements connector.TagLinker.
func (s *space) LinkedAssets(ctx context.Context, keys []string) (map[string][]string, bool, error) {
	nodes, err := s.retrieve(ctx, keys, throughView(nil))
	assets := make(map[string][]string, len(nodes))
	for key, n := range nodes {
		assets[key] = nil
		for _, id := range n.series().Assets {
			if id.Space == s.name {
				assets[key] = append(assets[key], id.ExternalID)
			}
		}
	}
	return assets, false, err
}

// LinkTags implements connector.TagLinker. It keeps the assets that others have given a tag.
func (s *space) LinkTags(ctx context.Context, links []connector.TagLink) ([]connector.Outcome, error) {
	keys := make([]string, len(links))
	for i := range links {
		keys[i] = links[i].Key
	}
	return s.rewrite(ctx, keys, throughView(nil), func(i int, n node) ([]source, error) {
		if n.Version == 0 {
			return nil, connector.ErrGone
		}
		old, added := instanceID{s.name, links[i].Old}, instanceID{s.name, links[i].New}
		assets := slices.DeleteFunc(slices.Clone(n.series().Assets), func(id instanceID) bool { return id == old || id == added })
		if added.ExternalID != "" {
			assets = append(assets, added)
		} else if len(assets) == 0 {
			assets = nil // null clears it
		}
		return throughView(map[string]any{"type": n.series().Type, "assets": assets}), nil
	})
}
