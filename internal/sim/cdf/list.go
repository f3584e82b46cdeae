package cdf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

type listRequest struct {
	partitioned
	Filter         seriesFilter `json:"filter"`
	AdvancedFilter *condition   `json:"advancedFilter"`

	omitMetadata bool
}

type seriesFilter struct {
	commonFilter
	Name           *string `json:"name"`
	Unit           *string `json:"unit"`
	UnitExternalID *string `json:"unitExternalId"`
	IsString       *bool   `json:"isString"`
	IsStep         *bool   `json:"isStep"`
	AssetIDs       []int64 `json:"assetIds"`
}

func (f *seriesFilter) matches(def *definition) bool {
	return f.admits(def.stamps, def.ExternalID, def.DataSetID, def.Metadata) &&
		(f.AssetIDs == nil || def.AssetID != nil && slices.Contains(f.AssetIDs, *def.AssetID)) &&
		passes(f.Name, def.Name) && passes(f.Unit, def.Unit) && passes(f.UnitExternalID, def.UnitExternalID) &&
		passes(f.IsString, &def.IsString) && passes(f.IsStep, &def.IsStep)
}

func (s *Server) listSeries(p *project, r *request) (reply, error) {
	var in listRequest
	if err := r.decodeOptional(&in); err != nil {
		return reply{}, err
	}
	return s.listPage(p, r, in)
}

// listSeriesByQuery is the GET form of listSeries.
func (s *Server) listSeriesByQuery(p *project, r *request) (reply, error) {
	var in listRequest
	for name, values := range r.URL.Query() {
		var err error
		switch value := values[0]; name {
		case "cursor":
			in.Cursor = &value
		case "partition":
			in.Partition = &value
		case "externalIdPrefix":
			in.Filter.ExternalIDPrefix = &value
		case "limit":
			err = json.Unmarshal([]byte(value), &in.Limit)
		case "assetIds":
			err = json.Unmarshal([]byte(value), &in.Filter.AssetIDs)
		case "includeMetadata":
			var include bool
			include, err = strconv.ParseBool(value)
			in.omitMetadata = !include
		default:
			return reply{}, badRequest("Unknown query parameter %q", name)
		}
		if err != nil {
			return reply{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	return s.listPage(p, r, in)
}

func (s *Server) listPage(p *project, r *request, in listRequest) (reply, error) {
	admits, err := compile(in.AdvancedFilter, maxInValues, s.quirks[nameFilterIgnoresCase], seriesProperty)
	horizon := s.listHorizon(r)
	p.lock()
	defer p.unlock()
	if err := cmp.Or(err, checkFilterIDs("assetIds", in.Filter.AssetIDs), in.Filter.prepare(p)); err != nil {
		return reply{}, err
	}
	return p.series.list(in.partitioned, seriesScope, func(ts *timeSeries) *timeSeries {
		if ts.CreatedTime > horizon || !in.Filter.matches(&ts.definition) || !admits(&ts.definition) {
			return nil
		}
		if in.omitMetadata {
			ts = new(*ts)
			ts.Metadata = nil
		}
		return ts
	})
}
