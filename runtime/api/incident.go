package api

import "time"

// The types of incident.
const (
	Reconnection = "Reconnection"
	DataLoss     = "DataLoss"
	// Repair is a range that an operator asked to have repaired.
	Repair = "Repair"
)

// The subtypes of a Reconnection, and of a DataLoss.
const (
	Restart = "restart"
	Failure = "failure"

	Overflow = "overflow"
	Other    = "other"
)

// Incident is a period in which a task may have missed values. It stays open until that range has been compared and repaired.
type Incident struct {
	ID      int64  `json:"id"`
	Task    string `json:"task"`
	Type    string `json:"type"`
	Subtype string `json:"subtype,omitzero"`
	Note    string `json:"note,omitzero"`
	// Start and End are by the source's clock. End is zero while the cause lasts.
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
	// Tags holds masks of the source tags concerned. None means all.
	Tags []string `json:"tags,omitzero"`
	// Skipped says that the range was left out on purpose, and waits for an operator's repair.
	Skipped bool `json:"skipped,omitzero"`
	// Unbounded says that the loss may begin before Start, so the repair works back until it finds none.
	Unbounded         bool      `json:"unbounded,omitzero"`
	RepairStartedAt   time.Time `json:"repair_started_at,omitzero"`
	RepairCompletedAt time.Time `json:"repair_completed_at,omitzero"`
	// Remaining counts the tags still to be compared, and Blocked those of them that have stopped.
	Remaining int `json:"remaining"`
	Blocked   int `json:"blocked"`
	// Written and Deleted count the values that the repair has changed, and Kept the extra ones that it left.
	Written int64 `json:"written"`
	Deleted int64 `json:"deleted"`
	Kept    int64 `json:"kept"`
	// OfView marks an operator's repair of a view, whose Written counts rows.
	OfView bool `json:"of_view,omitzero"`
	// Error is the failure that last interrupted an operator's repair. It is tried again.
	Error string `json:"error,omitzero"`
	// Reference is the incident's name at the destination, if it is published there.
	Reference string `json:"reference,omitzero"`
}

// IncidentEvents says how incidents are kept as CDF events, in the form that Cognite's PI extractor uses.
type IncidentEvents struct {
	Source            string  `json:"source" doc:"The events' source field. Events with this source are both written and repaired from."`
	ExternalIDPrefix  *string `json:"external_id_prefix,omitzero" doc:"Starts each event's external id. Only events with this prefix are repaired from. Give each task its own, since an event is marked by the first task that has repaired it. Default: none."`
	DataSetExternalID *string `json:"data_set_external_id,omitzero" doc:"The data set that new events go into. Default: none."`
	Write             *bool   `json:"write,omitzero" doc:"Writes this task's incidents as events. Default: true."`
	RepairWindow      *string `json:"repair_window,omitzero" doc:"Also repairs the range of each such event, whoever wrote it, that lies within this long before now and is not marked pi-replace-completed, such as 30d. It is repaired even if it lies before history_start or a takeover. Default: only this task's own incidents are repaired."`
}
