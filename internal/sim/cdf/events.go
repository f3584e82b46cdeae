package cdf

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
)

const maxEventAssets = 10_000

var eventMetadata = metadataLimits{valueBytes: 128_000, totalBytes: 200_000}

// eventFields are the fields of an event that its creator chooses.
type eventFields struct {
	ExternalID  *string           `json:"externalId,omitempty"`
	Type        *string           `json:"type,omitempty"`
	Subtype     *string           `json:"subtype,omitempty"`
	Description *string           `json:"description,omitempty"`
	Source      *string           `json:"source,omitempty"`
	StartTime   *int64            `json:"startTime,omitempty"`
	EndTime     *int64            `json:"endTime,omitempty"`
	DataSetID   *int64            `json:"dataSetId,omitempty"`
	AssetIDs    []int64           `json:"assetIds,omitempty"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

type event struct {
	stamps
	eventFields
	// previous is the event before its last update, where lists lag.
	previous *event
}

func (e event) externalID() *string { return e.ExternalID }

func (e *eventFields) validate() error {
	switch start := orElse(0, e.StartTime); {
	case start < 0 || orElse(0, e.EndTime) < 0:
		return errors.New("startTime and endTime must be at least 0")
	case orElse(start, e.EndTime) < start:
		return errors.New("endTime must not be before startTime")
	case len(e.AssetIDs) > maxEventAssets:
		return fmt.Errorf("assetIds must hold at most %d ids", maxEventAssets)
	}
	return cmp.Or(
		checkLength("externalId", e.ExternalID, maxExternalIDLength),
		checkLength("type", e.Type, 64),
		checkLength("subtype", e.Subtype, 64),
		checkLength("description", e.Description, 500),
		checkLength("source", e.Source, 128),
		checkInternalID("dataSetId", e.DataSetID),
		eventMetadata.check(e.Metadata),
	)
}

func (s *Server) createEvents(p *project, r *request) (reply, error) {
	sent, err := decodeItems[eventFields](r, maxItems)
	if err != nil {
		return reply{}, err
	}
	rows := make([]event, len(sent))
	for i := range sent {
		rows[i].eventFields = sent[i]
	}

	p.lock()
	defer p.unlock()
	err = p.admitEvents(rows)
	if err != nil && (!s.quirks[eventCreatesPartial] || !listsDuplicates(err)) {
		return reply{}, err
	}
	for i := range rows {
		// A repeated external id ranks above an unknown reference, so each event is checked again.
		if err == nil || p.admitEvents(rows[i:i+1]) == nil {
			rows[i].stamps = p.newStamps(r.now)
			p.events.add(rows[i])
		}
	}
	return jsonReply(http.StatusCreated, items[event]{rows}), err
}

// admitEvents checks that new or changed events can all be stored, and normalizes them.
func (p *project) admitEvents(rows []event) error {
	var refs references
	for i := range rows {
		e := &rows[i]
		if err := e.validate(); err != nil {
			return err
		}
		e.Metadata = p.quirks.storedMetadata(e.Metadata)
		refs.add(e.DataSetID, e.AssetIDs...)
	}
	if p.quirks[eventDuplicateGives400] {
		return p.events.admit(rows, refs, http.StatusBadRequest)
	}
	return p.events.admit(rows, refs, http.StatusConflict)
}

type eventPatch struct {
	ExternalID  *scalarPatch[string] `json:"externalId"`
	Type        *scalarPatch[string] `json:"type"`
	Subtype     *scalarPatch[string] `json:"subtype"`
	Description *scalarPatch[string] `json:"description"`
	Source      *scalarPatch[string] `json:"source"`
	StartTime   *scalarPatch[int64]  `json:"startTime"`
	EndTime     *scalarPatch[int64]  `json:"endTime"`
	DataSetID   *scalarPatch[int64]  `json:"dataSetId"`
	AssetIDs    *listPatch           `json:"assetIds"`
	Metadata    *mapPatch            `json:"metadata"`
}

func (s *Server) updateEvents(p *project, r *request) (reply, error) {
	return update(p.events, r, func(u *eventPatch, e *event) error {
		if s.quirks[listLags] {
			e.previous = new(*e)
		}
		e.LastUpdatedTime = r.now.UnixMilli()
		return cmp.Or(
			u.ExternalID.apply(&e.ExternalID),
			u.Type.apply(&e.Type),
			u.Subtype.apply(&e.Subtype),
			u.Description.apply(&e.Description),
			u.Source.apply(&e.Source),
			u.StartTime.apply(&e.StartTime),
			u.EndTime.apply(&e.EndTime),
			u.DataSetID.apply(&e.DataSetID),
			u.AssetIDs.apply(&e.AssetIDs),
			u.Metadata.apply(&e.Metadata, s.quirks),
		)
	}, p.admitEvents)
}
