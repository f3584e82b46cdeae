package cdf

import (
	"errors"
	"net/http"
)

func (s *Server) createSeries(p *project, r *request) (reply, error) {
	sent, err := decodeItems[struct {
		properties
		LegacyName *string `json:"legacyName"`
	}](r, maxItems)
	if err != nil {
		return reply{}, err
	}
	rows := make([]timeSeries, len(sent))
	for i, item := range sent {
		if err := checkLength("legacyName", item.LegacyName, 255); err != nil {
			return reply{}, err
		}
		rows[i].definition = definition{properties: item.properties, Type: item.typeName()}
	}

	p.lock()
	defer p.unlock()
	if err := p.admitSeries(rows); err != nil {
		return reply{}, err
	}
	for i := range rows {
		rows[i].stamps = p.newStamps(r.now)
		p.series.add(rows[i])
	}
	return jsonReply(http.StatusCreated, items[timeSeries]{rows}), nil
}

// admitSeries checks that new or changed series can all be stored, and normalizes them.
func (p *project) admitSeries(rows []timeSeries) error {
	var refs references
	for i := range rows {
		ts := &rows[i]
		if err := ts.validate(); err != nil {
			return err
		}
		ts.normalize(p.quirks)
		if refs.add(ts.DataSetID); ts.AssetID != nil {
			refs.add(nil, *ts.AssetID)
		}
	}
	return p.series.admit(rows, refs, http.StatusConflict)
}

func (s *Server) updateSeries(p *project, r *request) (reply, error) {
	return update(p.series, r, func(patch *seriesPatch, ts *timeSeries) error {
		allowed := seriesPatch{ExternalID: patch.ExternalID, Metadata: patch.Metadata, AssetID: patch.AssetID, DataSetID: patch.DataSetID}
		if ts.InstanceID != nil && *patch != allowed {
			return errors.New("only externalId, metadata, assetId and dataSetId can be changed on the time series of a node")
		}
		ts.LastUpdatedTime = r.now.UnixMilli()
		return patch.apply(&ts.properties, s.quirks)
	}, p.admitSeries)
}
