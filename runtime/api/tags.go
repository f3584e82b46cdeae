package api

import (
	"strconv"
	"time"
)

// The states of a tag. It has the first that applies.
const (
	TagOff         = "off"
	TagStopped     = "stopped"
	TagWaiting     = "waiting"
	TagBackfilling = "backfilling"
	TagRepairing   = "repairing"
	TagCurrent     = "current"
)

// Page asks for part of a list.
type Page struct {
	After string `json:"after,omitzero" doc:"The next of the page before."`
	Limit int    `json:"limit,omitzero" doc:"The most rows to return, up to 100,000. A page can have fewer without being the last. Default: 1000."`
}

// Size is the limit in force.
func (p Page) Size() int {
	if p.Limit == 0 {
		return 1000
	}
	return p.Limit
}

func (p Page) validate(problems *Problems) { checkRange(problems, Path{"limit"}, &p.Limit, 0, 100_000) }

// List is part of a list. Only an empty Next means the last: a page of a long search can have few items, or none.
type List[T any] struct {
	Items []T    `json:"items" doc:"One page. A search that no index answers stops after 100 ms, so a short or empty page is the end only if it has no next."`
	Next  string `json:"next,omitzero" doc:"Present while the list may go on. Send it as after, with the same filter, until a page has none."`
}

// TagFilter selects among a task's tags, which are listed by name.
type TagFilter struct {
	Task     string `json:"task"`
	NameMask string `json:"name_mask,omitzero"`
	State    string `json:"state,omitzero"`
	// Rejected and Extra keep only the tags that have such values.
	Rejected bool `json:"rejected,omitzero"`
	Extra    bool `json:"extra,omitzero"`
	Page
}

// Validate finds the mistakes in a filter.
func (f TagFilter) Validate() (p Problems) {
	if f.NameMask != "" {
		p.checkMask(Path{"name_mask"}, &f.NameMask)
	}
	if f.State != "" {
		p.checkOneOf(Path{"state"}, &f.State, TagOff, TagStopped, TagWaiting, TagBackfilling, TagRepairing, TagCurrent)
	}
	f.validate(&p)
	return p
}

// TagState is how one tag of a task stands.
type TagState struct {
	Tag         string `json:"tag"`
	Destination string `json:"destination"`
	State       string `json:"state"`
	// CopiedTo is the time before which the destination has every value, but for what is owed.
	CopiedTo time.Time `json:"copied_to,omitzero"`
	// OwedSeconds is the length of history still to copy, and LagSeconds how far CopiedTo is behind the source's newest value.
	OwedSeconds float64 `json:"owed_seconds"`
	LagSeconds  float64 `json:"lag_seconds"`
	Copied      int64   `json:"copied"`
	Repaired    int64   `json:"repaired"`
	Deleted     int64   `json:"deleted"`
	// Extra counts the values that only the destination has, as far as they have been compared.
	Extra    int64     `json:"extra"`
	Rejected int64     `json:"rejected"`
	Rejects  []Trouble `json:"rejects,omitzero"`
	Error    string    `json:"error,omitzero"`
}

// IncidentFilter selects incidents, which are listed newest first.
type IncidentFilter struct {
	// Task is empty for all tasks.
	Task string `json:"task,omitzero"`
	ID   int64  `json:"id,omitzero"`
	Open bool   `json:"open,omitzero"`
	Page
}

// Validate finds the mistakes in a filter.
func (f IncidentFilter) Validate() (p Problems) {
	if _, err := strconv.ParseInt(f.After, 10, 64); err != nil && f.After != "" {
		p.Add(Path{"after"}, "%q is not a place in the list; pass the next of the page before", f.After)
	}
	f.validate(&p)
	return p
}
