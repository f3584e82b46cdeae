package api

import (
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The routes of a load.
const (
	RouteLoadTags    = "/v1/loads/tags"
	RouteLoadPreview = "/v1/loads/preview"
	RouteLoad        = "/v1/loads"
)

// AuditLoad is the audit trail's action for a batch of rows that was loaded into an endpoint.
const AuditLoad = "load"

// The limits on one request of a load.
const (
	MaxLoadTags = 1000
	MaxLoadRows = 100_000
)

// What a tag holds, which decides how the text of a value is read.
const (
	HoldsNumbers = "numbers"
	HoldsStates  = "states"
	HoldsText    = "text"
	HoldsTimes   = "times"
)

// LoadTarget is where a load goes.
type LoadTarget struct {
	Endpoint    string `json:"endpoint"`
	AllowMarked bool   `json:"allow_marked,omitzero" doc:"Also takes tags that carry the mark of a source which this runtime does not pair them with."`
}

// LoadLookup asks which tags some names stand for.
type LoadLookup struct {
	LoadTarget
	Names []string `json:"names"`
}

// Validate finds the mistakes in a lookup.
func (l LoadLookup) Validate() (p Problems) {
	if len(l.Names) > MaxLoadTags {
		p.Add(Path{"names"}, "ask for at most %d names at a time", MaxLoadTags)
	}
	return p
}

// LoadTag is the tag that a name stands for, or else why it cannot be loaded.
type LoadTag struct {
	Key     string `json:"key,omitzero"`
	Holds   string `json:"holds,omitzero"`
	Refusal string `json:"refusal,omitzero"`
}

// LoadRows are rows of one tag, field by field and in time order.
type LoadRows struct {
	Key       string   `json:"key"`
	Times     []int64  `json:"times" doc:"Nanoseconds since 1970."`
	Values    []string `json:"values" doc:"A number with a decimal point, a state's name or code, a text, or a time in RFC 3339."`
	Qualities []byte   `json:"qualities" doc:"For each row the sum of 1 for bad, 2 for questionable and 4 for substituted."`
}

// LoadBatch is a part of a load. It names each tag once.
type LoadBatch struct {
	LoadTarget
	File string     `json:"file" doc:"A name for the audit trail. The runtime opens no file."`
	Tags []LoadRows `json:"tags"`
	// Without either of these two, a batch that differs from what is held is not written.
	Overwrite    string `json:"overwrite,omitzero" doc:"The digest of the batch's preview. Exactly the values that it found different are replaced."`
	KeepExisting bool   `json:"keep_existing,omitzero" doc:"Leaves out the rows at whose time a tag holds another value."`
}

// Validate finds the mistakes in a batch.
func (b LoadBatch) Validate() (p Problems) {
	const flags = byte(series.Bad | series.Questionable | series.Substituted)
	rows := 0
	for i, t := range b.Tags {
		at := Path{"rows", strconv.Itoa(i)}
		switch rows += len(t.Times); {
		case len(t.Values) != len(t.Times) || len(t.Qualities) != len(t.Times):
			p.Add(at, "give a value and a quality for each time")
		case !slices.IsSorted(t.Times):
			p.Add(at, "put the rows in time order")
		case slices.ContainsFunc(t.Qualities, func(q byte) bool { return q&^flags != 0 }):
			p.Add(at, "a quality is from 0 to %d", flags)
		}
	}
	if len(b.Tags) > MaxLoadTags || rows > MaxLoadRows {
		p.Add(nil, "send at most %d tags and %d rows at a time", MaxLoadTags, MaxLoadRows)
	}
	return p
}

// LoadCounts sorts the rows that can be loaded by what their tag held at their time.
type LoadCounts struct {
	New       int `json:"new"`
	Same      int `json:"same"`
	Different int `json:"different"`
	// Repeated rows say the same as an earlier one.
	Repeated int `json:"repeated"`
	// Written rows were also read back.
	Written int `json:"written"`
}

// Add counts other's rows too.
func (c *LoadCounts) Add(other LoadCounts) {
	c.New, c.Same, c.Different = c.New+other.New, c.Same+other.Same, c.Different+other.Different
	c.Repeated, c.Written = c.Repeated+other.Repeated, c.Written+other.Written
}

// RowNote says something of a row, by its index in LoadRows.
type RowNote struct {
	Row  int    `json:"row"`
	Text string `json:"text"`
}

// LoadOutcome is what a batch does to one tag.
type LoadOutcome struct {
	LoadCounts
	// Refused rows cannot be held, and Failed ones were sent but not read back. Held gives the old value for each different row.
	Refused []RowNote `json:"refused,omitzero"`
	Failed  []RowNote `json:"failed,omitzero"`
	Held    []RowNote `json:"held,omitzero"`
}

// LoadResult has an outcome for each of a batch's tags, in order.
type LoadResult struct {
	Tags []LoadOutcome `json:"tags"`
	// Digest identifies the held values that differ. It is empty for none.
	Digest string `json:"digest,omitzero"`
}
