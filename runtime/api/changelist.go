package api

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// The API paths that tell of a set of changes.
const (
	RouteChanges       = "/v1/change-searches"
	RouteApplyProgress = "/v1/apply-progress"
)

// ChangeFilter asks for part of the set behind a digest.
type ChangeFilter struct {
	Digest string `json:"digest"`
	// After is the Next of the page before.
	After int `json:"after,omitzero"`
}

// ChangePage is part of the set behind a digest: the changes, and then the tags that are not Found and are left as they are.
type ChangePage struct {
	// Kind says whether Pattern names a pattern or an asset sync.
	Kind    Kind   `json:"kind"`
	Pattern string `json:"pattern"`
	Summary string `json:"summary"`
	// Refusal is why the set cannot be applied, if it cannot.
	Refusal Problems    `json:"refusal,omitzero"`
	Rows    []ChangeRow `json:"rows"`
	// Next is zero on the last page.
	Next int `json:"next,omitzero"`
}

// ChangeRow is a tag to create, adopt or orphan, a property to update, or a tag that is left as it is.
type ChangeRow struct {
	// Action is create, update, adopt or orphan, or else why nothing is done: missing, out of sync or conflict.
	Action   string `json:"action"`
	Tag      string `json:"tag"`
	Key      string `json:"key,omitzero"`
	Property string `json:"property,omitzero"`
	Old      string `json:"old,omitzero"`
	New      string `json:"new,omitzero"`
	Reason   string `json:"reason,omitzero"`
	// Properties are those that a tag is to be created with.
	Properties map[string]string `json:"properties,omitzero"`
}

// NewProperties returns those of a tag that is to be created, and else none.
func (r ChangeRow) NewProperties() map[string]Edit {
	edits := map[string]Edit{}
	for name, value := range r.Properties {
		edits[name] = Edit{New: value}
	}
	return edits
}

// String quotes what comes from a server, which can hold line breaks.
func (r ChangeRow) String() string {
	switch {
	case r.Property != "":
		return fmt.Sprintf("%s %q: %s %q -> %q", r.Action, r.Tag, r.Property, r.Old, r.New)
	case r.Reason != "":
		return fmt.Sprintf("%s %q: %s", r.Action, r.Tag, r.Reason)
	default:
		return fmt.Sprintf("%s %q as %q", r.Action, r.Tag, r.Key)
	}
}

// ChangeRows returns the rows of some changes.
func ChangeRows(changes []plan.Change) []ChangeRow {
	rows := []ChangeRow{}
	for i := range changes {
		c := &changes[i]
		if c.Abandons != "" {
			rows = append(rows, ChangeRow{Action: string(plan.Orphan), Tag: c.Name, Key: c.Abandons})
		}
		if c.Action != plan.Update && c.Action != plan.Refresh {
			rows = append(rows, ChangeRow{Action: string(c.Action), Tag: c.Name, Key: c.Key})
		}
		if c.Action == plan.Create {
			rows[len(rows)-1].Properties = c.Properties
		}
		for _, property := range slices.Sorted(maps.Keys(c.Edits)) {
			edit := c.Edits[property]
			rows = append(rows, ChangeRow{Action: string(plan.Update), Tag: c.Name, Key: c.Key, Property: property, Old: edit.Old, New: edit.New})
		}
	}
	return rows
}

// FindingRows returns the rows of tags that are left as they are.
func FindingRows(findings []plan.Finding) []ChangeRow {
	rows := make([]ChangeRow, len(findings))
	for i, f := range findings {
		switch f.Status {
		case plan.Missing:
			rows[i] = ChangeRow{Action: "missing", Tag: f.Name, Reason: "create_missing is never"}
		case plan.OutOfSync:
			rows[i] = ChangeRow{Action: "out of sync", Tag: f.Name, Reason: "update_on_drift is never"}
		default:
			rows[i] = ChangeRow{Action: "conflict", Tag: f.Name, Reason: f.Reason}
		}
	}
	return rows
}

// LeftoverRows is FindingRows for a run that is over. If the schedule made it, a manual policy left tags too.
func LeftoverRows(findings []plan.Finding) []ChangeRow {
	rows := FindingRows(findings)
	for i, f := range findings {
		if f.Status != plan.Conflict {
			rows[i].Reason = strings.Replace(rows[i].Reason, "is never", "did not let the last run write it", 1)
		}
	}
	return rows
}

// ApplyProgress is how far the apply or sync of a pattern has got.
type ApplyProgress struct {
	// Done is the share of its changes that are made, from 0 to 1. It is 0 while none is under way.
	Done float64 `json:"done"`
}
