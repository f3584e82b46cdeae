package cdf

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// The metadata keys of Cognite's PI replace tool.
const (
	repairStarted   = "pi-replace-started"
	repairCompleted = "pi-replace-completed"
)

const maxEventDescription = 500

// eventSubtypes gives the names that Cognite's PI extractor uses.
var eventSubtypes = map[string]string{
	api.Restart:  "ExtractorRestart",
	api.Failure:  "ExtractorFailure",
	api.Overflow: "DataPipeOverflow",
	api.Other:    "Other",
}

// event is an incident as CDF keeps it.
type event struct {
	reference
	Type        string            `json:"type,omitzero"`
	Subtype     string            `json:"subtype,omitzero"`
	Description string            `json:"description,omitzero"`
	Source      string            `json:"source,omitzero"`
	DataSetID   int64             `json:"dataSetId,omitzero"`
	StartTime   *int64            `json:"startTime,omitzero"`
	EndTime     *int64            `json:"endTime,omitzero"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

// Reference implements connector.Journal.
func (*Destination) Reference(settings api.IncidentEvents, task string, incident api.Incident) string {
	return api.Or(settings.ExternalIDPrefix, "") + incident.Type + "-" +
		incident.Start.UTC().Format("2006-01-02 15:04:05.000") + serial(task, incident.ID)
}

// serial stands where the extractor has a counter. It tells an incident's own event from one that it only repairs.
func serial(task string, id int64) string {
	return fmt.Sprintf("(%d%010d)", id, crc32.ChecksumIEEE([]byte(task)))
}

// newEvent rounds the times outwards, so that the event covers the incident.
func newEvent(settings api.IncidentEvents, incident *api.Incident) event {
	e := event{
		reference: reference{ExternalID: incident.Reference},
		Type:      incident.Type, Subtype: eventSubtypes[incident.Subtype], Source: settings.Source,
		Description: mapping.CutBytes(incident.Note, maxEventDescription),
		StartTime:   new(max(0, incident.Start.UnixMilli())),
		Metadata:    map[string]string{},
	}
	if !incident.End.IsZero() {
		e.EndTime = new(max(*e.StartTime, incident.End.Add(time.Millisecond-1).UnixMilli()))
	}
	for key, at := range map[string]time.Time{repairStarted: incident.RepairStartedAt, repairCompleted: incident.RepairCompletedAt} {
		if !at.IsZero() {
			e.Metadata[key] = at.UTC().Format(time.RFC3339)
		}
	}
	return e
}

// changesFor returns what brings a stored event in line with an incident, which may be nothing.
func (e *event) changesFor(incident *api.Incident) map[string]patch {
	want, changes := newEvent(api.IncidentEvents{}, incident), map[string]patch{}
	if strings.HasSuffix(e.ExternalID, serial(incident.Task, incident.ID)) {
		if want.EndTime != nil {
			// CDF refuses an end before the start, which stays as it was first written.
			if end := max(*want.EndTime, api.Or(e.StartTime, 0)); end != api.Or(e.EndTime, -1) {
				changes["endTime"] = patch{Set: end}
			}
		} else if e.EndTime != nil {
			changes["endTime"] = patch{SetNull: true}
		}
	}
	marks := patch{Add: map[string]string{}}
	for key, value := range want.Metadata {
		if e.Metadata[key] != value {
			marks.Add[key] = value
		}
	}
	if e.repaired() && !want.repaired() {
		marks.Remove = []string{repairCompleted}
	}
	if len(marks.Add)+len(marks.Remove) > 0 {
		changes["metadata"] = marks
	}
	return changes
}

func (e *event) repaired() bool {
	_, marked := e.Metadata[repairCompleted]
	return marked
}

// incident needs an event with both times. A subtype that is not the extractor's is left out.
func (e *event) incident() api.Incident {
	incident := api.Incident{
		Reference: e.ExternalID, Type: e.Type,
		Start: time.UnixMilli(*e.StartTime).UTC(), End: time.UnixMilli(*e.EndTime).UTC(),
	}
	for ours, theirs := range eventSubtypes {
		if e.Subtype == theirs {
			incident.Subtype = ours
		}
	}
	return incident
}
