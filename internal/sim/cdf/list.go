package cdf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultLimit  = 100
	maxPartitions = 10
)

type listRequest struct {
	Filter    seriesFilter `json:"filter"`
	Limit     *int         `json:"limit"`
	Cursor    *string      `json:"cursor"`
	Partition *string      `json:"partition"`

	omitMetadata bool
}

type seriesFilter struct {
	ExternalIDPrefix *string           `json:"externalIdPrefix"`
	Name             *string           `json:"name"`
	Unit             *string           `json:"unit"`
	UnitExternalID   *string           `json:"unitExternalId"`
	IsString         *bool             `json:"isString"`
	IsStep           *bool             `json:"isStep"`
	Metadata         map[string]string `json:"metadata"`
	AssetIDs         []int64           `json:"assetIds"`
	DataSetIDs       []struct {
		ID int64 `json:"id"`
	} `json:"dataSetIds"`
	CreatedTime     timeBounds `json:"createdTime"`
	LastUpdatedTime timeBounds `json:"lastUpdatedTime"`
}

type timeBounds struct {
	Min *int64 `json:"min"`
	Max *int64 `json:"max"`
}

func (b timeBounds) include(t int64) bool {
	return t >= orElse(0, b.Min) && t <= orElse(math.MaxInt64, b.Max)
}

func (f *seriesFilter) validate() error {
	const maxIDs = 100
	err := checkLength("externalIdPrefix", f.ExternalIDPrefix, maxExternalIDLength)
	if f.AssetIDs != nil {
		err = cmp.Or(err, checkCount("assetIds", len(f.AssetIDs), maxIDs))
	}
	if f.DataSetIDs != nil {
		err = cmp.Or(err, checkCount("dataSetIds", len(f.DataSetIDs), maxIDs))
	}
	return err
}

func (f *seriesFilter) matches(def *definition) bool {
	for key, want := range f.Metadata {
		if got, ok := def.Metadata[key]; !ok || got != want {
			return false
		}
	}
	inDataSet := f.DataSetIDs == nil
	for _, set := range f.DataSetIDs {
		inDataSet = inDataSet || passes(&set.ID, def.DataSetID)
	}
	return inDataSet &&
		(f.AssetIDs == nil || def.AssetID != nil && slices.Contains(f.AssetIDs, *def.AssetID)) &&
		strings.HasPrefix(orElse("", def.ExternalID), orElse("", f.ExternalIDPrefix)) &&
		passes(f.Name, def.Name) && passes(f.Unit, def.Unit) && passes(f.UnitExternalID, def.UnitExternalID) &&
		passes(f.IsString, &def.IsString) && passes(f.IsStep, &def.IsStep) &&
		f.CreatedTime.include(def.CreatedTime) && f.LastUpdatedTime.include(def.LastUpdatedTime)
}

func passes[T comparable](want, got *T) bool {
	return want == nil || got != nil && *got == *want
}

func (s *Server) listSeries(p *project, r *request) (reply, error) {
	var in listRequest
	if len(r.body) > 0 {
		if err := r.decode(&in); err != nil {
			return reply{}, err
		}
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
	const listScope = 0 // no series has this id, so a datapoint cursor does not pass here
	limit := orElse(defaultLimit, in.Limit)
	part, parts, partitionErr := parsePartition(orElse("1/1", in.Partition))
	first, cursorErr := decodeCursor(in.Cursor, listScope, 0)
	if err := cmp.Or(checkCount("items asked for by limit", limit, maxSeriesItems), in.Filter.validate(), partitionErr, cursorErr); err != nil {
		return reply{}, err
	}
	in.Filter.Metadata = s.quirks.storedMetadata(in.Filter.Metadata)
	newestListed := int64(math.MaxInt64)
	if s.quirks[listLags] {
		newestListed = r.now.Add(-s.config.Lag).UnixMilli()
	}

	page := struct {
		Items      []definition `json:"items"`
		NextCursor string       `json:"nextCursor,omitempty"`
	}{Items: []definition{}}
	p.lock()
	defer p.unlock()
	from, _ := slices.BinarySearchFunc(p.inOrder, first, func(ts *timeSeries, serial int64) int { return cmp.Compare(ts.serial, serial) })
	for _, ts := range p.inOrder[from:] {
		if ts.serial%parts != part-1 || ts.CreatedTime > newestListed || !in.Filter.matches(&ts.definition) {
			continue
		}
		if len(page.Items) == limit {
			page.NextCursor = encodeCursor(listScope, ts.serial)
			break
		}
		def := ts.definition
		if in.omitMetadata {
			def.Metadata = nil
		}
		page.Items = append(page.Items, def)
	}
	return jsonReply(http.StatusOK, page), nil
}

func parsePartition(text string) (part, parts int64, err error) {
	m, n, _ := strings.Cut(text, "/")
	part, partErr := strconv.ParseInt(m, 10, 64)
	parts, partsErr := strconv.ParseInt(n, 10, 64)
	if partErr != nil || partsErr != nil || part < 1 || part > parts || parts > maxPartitions {
		return 0, 0, fmt.Errorf("partition must be m/n with 1 <= m <= n <= %d", maxPartitions)
	}
	return part, parts, nil
}
