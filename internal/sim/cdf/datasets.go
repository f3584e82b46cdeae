package cdf

import (
	"cmp"
	"net/http"
	"slices"
)

const maxNewDataSets = 10

var dataSetMetadata = metadataLimits{valueBytes: 10_240, totalBytes: 10_240}

type dataSetFields struct {
	ExternalID     *string           `json:"externalId,omitempty"`
	Name           *string           `json:"name,omitempty"`
	Description    *string           `json:"description,omitempty"`
	Metadata       map[string]string `json:"metadata,omitempty"`
	WriteProtected bool              `json:"writeProtected"`
}

type dataSet struct {
	stamps
	dataSetFields
}

func (d dataSet) externalID() *string { return d.ExternalID }

func (d *dataSetFields) validate() error {
	return cmp.Or(
		checkLength("externalId", d.ExternalID, maxExternalIDLength),
		checkFilled("name", d.Name, 50),
		checkFilled("description", d.Description, 500),
		dataSetMetadata.check(d.Metadata),
	)
}

// configuredDataSet returns the data set that id names under [Config.DataSetIDs], or nil.
func (s *Server) configuredDataSet(id identifier) *dataSet {
	if id.ID == nil || len(s.config.DataSetIDs) > 0 && !slices.Contains(s.config.DataSetIDs, *id.ID) {
		return nil
	}
	return &dataSet{stamps: stamps{ID: *id.ID}}
}

func (s *Server) createDataSets(p *project, r *request) (reply, error) {
	sent, err := decodeItems[dataSetFields](r, maxNewDataSets)
	if err != nil {
		return reply{}, err
	}
	rows := make([]dataSet, len(sent))
	for i := range sent {
		if err := sent[i].validate(); err != nil {
			return reply{}, err
		}
		rows[i].dataSetFields = sent[i]
	}
	p.lock()
	defer p.unlock()
	if err := p.dataSets.admit(rows, references{}, http.StatusConflict); err != nil {
		return reply{}, err
	}
	for i := range rows {
		rows[i].stamps = p.newStamps(r.now)
		p.dataSets.add(rows[i])
	}
	return jsonReply(http.StatusCreated, items[dataSet]{rows}), nil
}
