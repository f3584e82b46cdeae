package cdf

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
)

const assetsNotFound = "Asset ids not found"

var assetMetadata = metadataLimits{valueBytes: 10_240, totalBytes: 10_240}

// assetFields are the fields of an asset that its creator chooses.
type assetFields struct {
	ExternalID       *string           `json:"externalId,omitempty"`
	Name             *string           `json:"name"`
	Description      *string           `json:"description,omitempty"`
	ParentID         *int64            `json:"parentId,omitempty"`
	ParentExternalID *string           `json:"parentExternalId,omitempty"`
	Source           *string           `json:"source,omitempty"`
	DataSetID        *int64            `json:"dataSetId,omitempty"`
	Metadata         map[string]string `json:"metadata,omitempty"`
}

type asset struct {
	stamps
	assetFields
	RootID int64 `json:"rootId"`
}

func (a asset) externalID() *string { return a.ExternalID }

// admitAssets checks that new or changed assets can all be stored, and works out their parents. A parent must exist already.
func (p *project) admitAssets(rows []asset) error {
	var refs references
	for i := range rows {
		a := &rows[i]
		if err := cmp.Or(checkFilled("name", new(orElse("", a.Name)), 140), checkLength("externalId", a.ExternalID, maxExternalIDLength), checkLength("description", a.Description, 500),
			checkLength("source", a.Source, 128), assetMetadata.check(a.Metadata), p.placeAsset(a)); err != nil {
			return err
		}
		a.Metadata = p.quirks.storedMetadata(a.Metadata)
		refs.add(a.DataSetID)
	}
	return p.assets.admit(rows, refs, http.StatusConflict)
}

func (p *project) placeAsset(a *asset) error {
	if a.ParentID == nil && a.ParentExternalID == nil {
		return nil
	}
	named := identifier{ID: a.ParentID, ExternalID: a.ParentExternalID}
	if a.ParentID != nil {
		named.ExternalID = nil
	}
	parent := p.assets.find(named)
	switch {
	case parent == nil:
		return badRequest("Reference to unknown parent with externalId %s", orElse("", a.ParentExternalID))
	case a.RootID != 0 && a.RootID == a.ID:
		return errors.New("changing from/to being root isn't allowed")
	case a.RootID != 0 && a.RootID != parent.RootID:
		return errors.New("asset must stay within same asset hierarchy")
	}
	for above := parent; above != nil; above = p.assets.find(identifier{ID: above.ParentID}) {
		if above.ID == a.ID {
			return errors.New("an asset cannot be its own ancestor")
		}
	}
	a.ParentID, a.ParentExternalID, a.RootID = &parent.ID, parent.ExternalID, parent.RootID
	return nil
}

func createAssets(p *project, r *request) (reply, error) {
	sent, err := decodeItems[assetFields](r, maxItems)
	if err != nil {
		return reply{}, err
	}
	rows := make([]asset, len(sent))
	for i := range sent {
		if rows[i].assetFields = sent[i]; sent[i].ParentID != nil && sent[i].ParentExternalID != nil {
			return reply{}, errors.New("an asset takes parentId or parentExternalId, not both")
		}
	}
	p.lock()
	defer p.unlock()
	if err := p.admitAssets(rows); err != nil {
		return reply{}, err
	}
	for i := range rows {
		rows[i].stamps = p.newStamps(r.now)
		rows[i].RootID = cmp.Or(rows[i].RootID, rows[i].ID)
		p.assets.add(rows[i])
	}
	return jsonReply(http.StatusCreated, items[asset]{rows}), nil
}

type assetPatch struct {
	Name             *scalarPatch[string] `json:"name"`
	Description      *scalarPatch[string] `json:"description"`
	Source           *scalarPatch[string] `json:"source"`
	DataSetID        *scalarPatch[int64]  `json:"dataSetId"`
	ParentID         *scalarPatch[int64]  `json:"parentId"`
	ParentExternalID *scalarPatch[string] `json:"parentExternalId"`
	Metadata         *mapPatch            `json:"metadata"`
}

func updateAssets(p *project, r *request) (reply, error) {
	return update(p.assets, r, func(u *assetPatch, a *asset) error {
		if a.LastUpdatedTime = r.now.UnixMilli(); u.ParentID != nil || u.ParentExternalID != nil {
			a.ParentID, a.ParentExternalID = nil, nil
			if err := cmp.Or(u.ParentID.apply(&a.ParentID), u.ParentExternalID.apply(&a.ParentExternalID)); err != nil || (a.ParentID == nil) == (a.ParentExternalID == nil) {
				return errors.New("a parent can be set, by one of its ids, but not cleared")
			}
		}
		return cmp.Or(u.Name.apply(&a.Name), u.Description.apply(&a.Description), u.Source.apply(&a.Source), u.DataSetID.apply(&a.DataSetID), u.Metadata.apply(&a.Metadata, p.quirks))
	}, p.admitAssets)
}

// listAssets takes no filter.
func listAssets(p *project, r *request) (reply, error) {
	var in partitioned
	if err := r.decodeOptional(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	return p.assets.list(in, assetScope, func(a *asset) *asset { return a })
}

// deleteAssets is never recursive. Time series stay, and lose the link.
func deleteAssets(p *project, r *request) (reply, error) {
	var in idsRequest
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	found, err := p.assets.resolve(in.Items, in.lookup())
	if err != nil {
		return reply{}, err
	}
	doomed := func(id *int64) bool { return id != nil && slices.Contains(found, p.assets.find(identifier{ID: id})) }
	if slices.ContainsFunc(p.assets.inOrder, func(a *asset) bool { return doomed(a.ParentID) && !doomed(&a.ID) }) {
		return reply{}, errors.New("an asset that has children is deleted only with recursive")
	}
	for _, ts := range p.series.inOrder {
		if doomed(ts.AssetID) {
			ts.AssetID = nil
		}
	}
	p.assets.remove(found)
	return emptyReply, nil
}

var assetView = view{"view", "cdf_cdm", "CogniteAsset", "v1"}

// patchedAsset returns a node's properties as a CogniteAsset after a write.
func (all values) patchedAsset(sent values, replace bool) (values, error) {
	next := values{}
	for name, value := range all {
		if !replace {
			next[name] = value
		}
	}
	for name, value := range sent {
		checkedAs := name
		if name == "parent" {
			checkedAs = "source"
		} else if slices.Contains([]string{"type", "isStep", "unit", "sourceUnit", "assets", extractedData}, name) {
			return nil, badRequest("the view %s has no property %q", assetView.key(), name)
		}
		if err := assetView.check(checkedAs, value); err != nil {
			return nil, err
		}
		if next[name] = value; value == nil {
			delete(next, name)
		}
	}
	return next, nil
}

// relations returns the nodes that n refers to, its unit apart.
func (n node) relations() (targets []instanceID) {
	assets, _ := n.values["assets"].([]any)
	for _, value := range append([]any{n.values["source"], n.asset["source"], n.asset["parent"]}, assets...) {
		if target, ok := relationOf(value); ok {
			targets = append(targets, target)
		}
	}
	return targets
}

func (n node) through(v view) values {
	if v == assetView {
		return n.asset
	}
	return n.values.through(v)
}
