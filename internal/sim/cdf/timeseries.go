package cdf

import (
	"cmp"
	"errors"
	"net/http"
)

const maxSeriesItems = 1000

// idsRequest is the body of byids and delete.
type idsRequest struct {
	items[identifier]
	IgnoreUnknownIDs bool `json:"ignoreUnknownIds"`
}

func (in *idsRequest) resolve(p *project) ([]*timeSeries, error) {
	return p.resolve(in.Items, lookup{maxItems: maxSeriesItems, ignoreUnknown: in.IgnoreUnknownIDs})
}

func (s *Server) createSeries(p *project, r *request) (reply, error) {
	var in items[struct {
		properties
		LegacyName *string `json:"legacyName"`
	}]
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	if err := checkCount("items", len(in.Items), maxSeriesItems); err != nil {
		return reply{}, err
	}
	defs := make([]definition, len(in.Items))
	for i, item := range in.Items {
		if err := checkLength("legacyName", item.LegacyName, 255); err != nil {
			return reply{}, err
		}
		now := r.now.UnixMilli()
		defs[i] = definition{properties: item.properties, Type: item.typeName(), CreatedTime: now, LastUpdatedTime: now}
	}

	p.lock()
	defer p.unlock()
	if err := s.admitDefinitions(p, defs); err != nil {
		return reply{}, err
	}
	for i, def := range defs {
		defs[i] = p.add(def).definition
	}
	return jsonReply(http.StatusCreated, items[definition]{defs}), nil
}

// admitDefinitions checks that new or changed definitions can all be stored,
// and normalizes them.
func (s *Server) admitDefinitions(p *project, defs []definition) error {
	var externalIDs, taken, assets, dataSets []identifier
	for i := range defs {
		def := &defs[i]
		if err := def.validate(); err != nil {
			return err
		}
		def.normalize(s.quirks)
		if def.ExternalID != nil {
			id := identifier{ExternalID: def.ExternalID}
			externalIDs = append(externalIDs, id)
			if owner := p.index[p.key(id)]; owner != nil && owner.ID != def.ID {
				taken = append(taken, id)
			}
		}
		if def.AssetID != nil { // the project has no assets
			assets = append(assets, identifier{ID: def.AssetID})
		}
		if def.DataSetID != nil && !s.hasDataSet(*def.DataSetID) {
			dataSets = append(dataSets, identifier{ID: def.DataSetID})
		}
	}
	return cmp.Or(
		p.refuseRepeats(externalIDs),
		p.notFound("Asset ids not found", assets),
		p.notFound("Data set ids not found", dataSets),
		p.duplicated(http.StatusConflict, "External ids are already in use", taken),
	)
}

func (s *Server) retrieveSeries(p *project, r *request) (reply, error) {
	var in idsRequest
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	found, err := in.resolve(p)
	if err != nil {
		return reply{}, err
	}
	defs := []definition{}
	for _, ts := range found {
		if ts != nil {
			defs = append(defs, ts.definition)
		}
	}
	return jsonReply(http.StatusOK, items[definition]{defs}), nil
}

func (s *Server) updateSeries(p *project, r *request) (reply, error) {
	var in items[struct {
		identifier
		Update *seriesPatch `json:"update"`
	}]
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	found, err := p.resolve(identifiers(in.Items), lookup{maxItems: maxSeriesItems})
	if err != nil {
		return reply{}, err
	}
	defs, internalIDs := make([]definition, len(found)), make([]identifier, len(found))
	for i, item := range in.Items {
		if item.Update == nil {
			return reply{}, errors.New("an item needs update")
		}
		defs[i], internalIDs[i] = found[i].definition, identifier{ID: &found[i].ID}
		defs[i].LastUpdatedTime = r.now.UnixMilli()
		if err := item.Update.apply(&defs[i].properties, s.quirks); err != nil {
			return reply{}, err
		}
	}
	// One series can also be repeated under its two names.
	if err := cmp.Or(p.refuseRepeats(internalIDs), s.admitDefinitions(p, defs)); err != nil {
		return reply{}, err
	}
	for i, ts := range found {
		p.redefine(ts, defs[i])
	}
	return jsonReply(http.StatusOK, items[definition]{defs}), nil
}

func (s *Server) deleteSeries(p *project, r *request) (reply, error) {
	var in idsRequest
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	for _, id := range in.Items {
		if id.InstanceID != nil {
			return reply{}, errors.New("a time series cannot be deleted by instanceId")
		}
	}
	p.lock()
	defer p.unlock()
	found, err := in.resolve(p)
	if err != nil {
		return reply{}, err
	}
	p.remove(found)
	return emptyReply, nil
}
