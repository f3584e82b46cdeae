// Package plan compares the objects that should exist with those that do, and
// returns the changes. It does no I/O, and knows nothing particular to tags.
package plan

import "github.com/tagsync/terraform-provider-tagsync/runtime/series"

// Kind is a class of object.
type Kind string

// Tag is the kind of PI points and their counterparts.
const Tag Kind = "tag"

// Object is something at the source, mapped to what the destination should hold.
type Object struct {
	Kind     Kind   `json:"kind"`
	SourceID string `json:"source_id"`
	// Name and SourceType are the object's own, at the source.
	Name       string `json:"name"`
	SourceType string `json:"source_type,omitzero"`
	Key        string `json:"key"`
	// Parent is the source id of the object that holds this one, if any.
	Parent string `json:"parent,omitzero"`
	// Type is the destination's type. Properties leaves out those that are empty.
	Type       string            `json:"type,omitzero"`
	Properties map[string]string `json:"properties,omitzero"`
	// Selection is what the pair records of how the object was chosen and mapped.
	Selection `json:"selection,omitzero"`
	// States are a digital tag's, where the destination's rules need them.
	States []series.DigitalState `json:"states,omitzero"`
}

// Selection is how an object came to be wanted.
type Selection struct {
	// Query names the query that found it, and is empty for a fixed list.
	Query string `json:"query,omitzero"`
	// Template identifies the key's template.
	Template string `json:"template,omitzero"`
	// Frozen says that nothing of it is kept in sync.
	Frozen bool `json:"frozen,omitzero"`
}

// MarkProperty stands for the mark in a list of properties to read.
const MarkProperty = "(mark)"

// Existing is something at the destination.
type Existing struct {
	ID   string
	Key  string
	Type string
	// Mark is the source id that it carries, if any.
	Mark       string
	Properties map[string]string
}

// Pair ties a source object to a destination object.
type Pair struct {
	Kind            Kind
	SourceID        string
	SourceName      string
	SourceType      string
	DestinationID   string
	DestinationKey  string
	DestinationType string
	MatchedOn       string
	Orphaned        bool
	Selection
}

// Created is the MatchedOn of a pair whose destination object was made for it.
const Created = "created"

// Claim is a stored pair's hold on a destination object.
type Claim struct {
	SourceID, SourceName string
	// FedBy names the pair's owner, if that is another and is feeding it.
	FedBy string
}

// Wanted is an Object with all that was found out about it.
type Wanted struct {
	Object
	// Fits lists the destination types that can hold it.
	Fits []string
	// Fault says why it cannot be created.
	Fault string
	// Unwritable names properties that the destination cannot give it, and that are not compared.
	Unwritable []string
	// Paired is the destination side of its pair, if it has one and that still exists.
	Paired *Existing
	// Candidates are what its first successful match found, and MatchedOn is that match's property.
	Candidates []Existing
	MatchedOn  string
	// Moved says that its pair is another owner's, and is to be taken over.
	Moved bool
	// Rename says that Paired should get its Key. Candidates are then those that have that key already.
	Rename bool
	// Abandons is the key of the destination object that it leaves for a new one, with no Paired.
	Abandons string
}

// Action is what a Change does.
type Action string

// The actions. Only Create, Update and Adopt may write to the destination.
const (
	Create Action = "create"
	Update Action = "update"
	Adopt  Action = "adopt"
	Orphan Action = "orphan"
	// Delete removes an asset that its source no longer has. Diff never gives it, and no tag gets it.
	Delete Action = "delete"
	// Refresh records a new source name or type in a pair. It needs no review.
	Refresh Action = "refresh"
)

// Change is one step of a plan. It holds all that is needed to carry it out.
type Change struct {
	Action Action `json:"action"`
	Object
	DestinationID string `json:"destination_id,omitzero"`
	MatchedOn     string `json:"matched_on,omitzero"`
	// SeenMark is the mark that the destination object had when this was planned.
	SeenMark string          `json:"seen_mark,omitzero"`
	SetMark  bool            `json:"set_mark,omitzero"`
	Edits    map[string]Edit `json:"edits,omitzero"`
	// Abandons is the key of the destination object that the pair had before, and that stays as it is.
	Abandons string `json:"abandons,omitzero"`
	// Place is set for an object in a hierarchy.
	Place *Place `json:"place,omitzero"`
}

// Pair returns the pair that holds once the change is made.
func (c *Change) Pair() Pair {
	return Pair{
		Kind: c.Kind, SourceID: c.SourceID, SourceName: c.Name, SourceType: c.SourceType,
		DestinationID: c.DestinationID, DestinationKey: c.Key, DestinationType: c.Type,
		MatchedOn: c.MatchedOn, Orphaned: c.Action == Orphan, Selection: c.Selection,
	}
}

// Edit is a property's old and new value. Empty means absent.
type Edit struct {
	Old string `json:"old" doc:"The value at the destination now."`
	New string `json:"new" doc:"The value that will be written."`
}

// Status is how a wanted object stands. Each has exactly one.
type Status uint8

// The statuses.
const (
	Found Status = iota
	Missing
	OutOfSync
	Conflict
)

// Finding is the status of one wanted object.
type Finding struct {
	Name   string
	Status Status
	// Reason explains a Conflict.
	Reason string
}

// Allowed is what the policies let this run do.
type Allowed struct{ Create, Update, Adopt bool }

// Input is all that Diff looks at.
type Input struct {
	Wanted []Wanted
	// Pairs are the owner's own.
	Pairs []Pair
	// Claims holds, by destination id, the stored pairs that candidates are part of.
	Claims map[string]Claim
	// Gone holds source ids that are confirmed to exist no longer.
	Gone    map[string]bool
	Watched []string
	// KeyProperty names the key in an Edit. FoldKey, if set, makes keys that name one object equal.
	KeyProperty string
	FoldKey     func(string) string
	Allowed     Allowed
}

// Result is sorted by name, so that equal inputs in any order give equal results.
type Result struct {
	Findings []Finding
	Changes  []Change
}
