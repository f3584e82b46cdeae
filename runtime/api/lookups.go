package api

import (
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The API paths that data sources read.
const (
	RouteProbe     = "/v1/endpoint-probes"
	RoutePoints    = "/v1/point-searches"
	RouteTaskState = "/v1/task-states"
	RouteNames     = "/v1/name-searches"
)

// Lookup names a resource to report on.
type Lookup struct {
	Name string `json:"name"`
}

// NameSearch asks for the names of all resources of a kind.
type NameSearch struct {
	Kind Kind `json:"kind"`
}

// ProbeRequest asks how an endpoint answers now.
type ProbeRequest struct {
	Name string `json:"name"`
	// Endpoints are planned settings, to use in place of the stored ones with their names.
	Endpoints []EndpointCheck `json:"endpoints,omitzero"`
}

// Probe is an endpoint's settings, with no secret, and how it answers.
type Probe struct {
	Endpoint     Endpoint     `json:"endpoint"`
	Reachability Reachability `json:"reachability"`
}

// Reachability says whether an endpoint can be used.
type Reachability struct {
	Type      string `json:"type" doc:"The kind of endpoint: the attribute that holds its connection, such as pi."`
	Reachable bool   `json:"reachable" doc:"Whether the runtime reached the server just now, and could log in and use it."`
	Error     string `json:"error" doc:"Why the endpoint is not reachable, and what to check. Empty if it is."`
	ServerFacts
}

// ServerFacts is what a server tells of itself and of the login, without a write. What it does not tell is left unset.
type ServerFacts struct {
	ServerVersion  string   `json:"server_version,omitzero" doc:"The version of PI Web API, PostgreSQL or SQLite, such as 1.19.0.621. Null for the other kinds, for a stage file that is not made yet, and where the login may not see it."`
	ArchiveVersion string   `json:"archive_version,omitzero" doc:"The version of the PI Data Archive. Null for other kinds, and until PI Web API has connected to the archive."`
	ArchiveGUID    string   `json:"archive_guid,omitzero" doc:"The GUID of the PI Data Archive, which the marks on destination tags hold. Null for other kinds."`
	Identity       string   `json:"identity,omitzero" doc:"Who the server takes the login for. Null for CDS, a stage file, files and Kafka, and where the login may not see it."`
	CanRead        *bool    `json:"can_read,omitzero" doc:"Whether the login can read tags. PI hides points that it may not read, so there it is false if no point at all can be seen. Null for files and Kafka, and if the endpoint is not reachable."`
	CanWrite       *bool    `json:"can_write,omitzero" doc:"Whether the login may write tags and values, as CDF and PostgreSQL declare it. Null for the other kinds, where only a write would tell."`
	Rights         []string `json:"rights,omitzero" doc:"The capabilities that CDF lists for the project, sorted, such as timeSeriesAcl:WRITE. One may hold for only part of the project. Null for other kinds."`
}

// MostRows is the longest list that a search returns, and UsualRows the longest that it returns unasked.
const (
	MostRows  = 100_000
	UsualRows = 10_000
)

// RowLimit bounds a list that goes into Terraform's state.
type RowLimit struct {
	Limit *int `json:"limit,omitzero" doc:"Lists only the first so many by name, up to 100000, and sets truncated if there are more. Default: all, and more than 10000 is an error, so that no list is cut unnoticed."`
}

// Rows is the most rows to list.
func (l RowLimit) Rows() int { return Or(l.Limit, UsualRows) }

// Validate finds a limit that is out of range.
func (l RowLimit) Validate() (p Problems) {
	checkRange(&p, Path{"limit"}, l.Limit, 0, MostRows)
	return p
}

// Refuse returns an error if a list was cut that nobody asked to have cut.
func (l RowLimit) Refuse(truncated bool, rows string) error {
	if truncated && l.Limit == nil {
		return Errorf(Invalid, Path{"limit"}, "more than %d %s fit; narrow the search, or set limit to list up to %d", UsualRows, rows, MostRows)
	}
	return nil
}

// PointSearch selects source tags as a pattern does.
type PointSearch struct {
	Source     string   `json:"source" doc:"The name of the PI endpoint to search."`
	Tags       []string `json:"tags,omitzero" doc:"Source tags by name, ignoring case. Those that do not exist are listed in not_found. Default: none."`
	Queries    []Query  `json:"queries,omitzero" doc:"Searches, whose results are united with tags. Default: none."`
	Exclude    []string `json:"exclude,omitzero" doc:"Names or masks of source tags to leave out, whatever finds them. Default: none."`
	Attributes []string `json:"attributes,omitzero" doc:"Point attributes to read too, such as pointsource. Any costs a request for each tag that is listed. Default: none."`
	RowLimit
}

// Pattern returns a pattern with the same selection.
func (s PointSearch) Pattern() Pattern {
	return Pattern{Source: s.Source, Tags: s.Tags, Queries: s.Queries, Exclude: s.Exclude}
}

// Validate finds the mistakes that need no connection to see.
func (s PointSearch) Validate() Problems {
	p := s.RowLimit.Validate()
	p.checkName(Path{"source"}, s.Source)
	s.Pattern().validateSelection(&p)
	for i, name := range s.Attributes {
		if strings.TrimSpace(name) == "" {
			p.Add(Path{"attributes", strconv.Itoa(i)}, "an attribute's name cannot be empty")
		}
	}
	return p
}

// PointRequest is a search, with the planned endpoints to use in place of the stored ones.
type PointRequest struct {
	Search    PointSearch     `json:"search"`
	Endpoints []EndpointCheck `json:"endpoints,omitzero"`
}

// Points is what a search found.
type Points struct {
	Total     int      `json:"total" doc:"The number of source tags that fit, whatever the limit."`
	Truncated bool     `json:"truncated" doc:"Whether limit has left some of them out of names and points."`
	Names     []string `json:"names" doc:"The tags' names, sorted."`
	Points    []Point  `json:"points" doc:"The tags' definitions, in the order of names."`
	NotFound  []string `json:"not_found" doc:"The entries of tags that do not exist, or that the account may not read."`
	QueryCounts
}

// Point is the definition of a source tag.
type Point struct {
	Name        string            `json:"name" doc:"The tag's name."`
	SourceID    string            `json:"source_id" doc:"The archive's GUID and the point id, which a rename keeps."`
	Description string            `json:"description" doc:"The descriptor."`
	Type        string            `json:"type" doc:"The point type, such as Float32 or Digital."`
	Class       string            `json:"class" doc:"The point class, such as classic."`
	Unit        string            `json:"uom" doc:"The engineering units."`
	Zero        float64           `json:"zero" doc:"The bottom of the scale, in engineering units."`
	Span        float64           `json:"span" doc:"The length of the scale, in engineering units."`
	Step        bool              `json:"step" doc:"Whether a value holds until the next, instead of being interpolated."`
	Future      bool              `json:"future" doc:"Whether the point holds future data."`
	DigitalSet  string            `json:"digital_set" doc:"The name of a digital tag's set. Empty for other types."`
	Attributes  map[string]string `json:"attributes" doc:"The attributes that were asked for, by their names in lower case. One that the point lacks is empty."`
}

// NewPoint returns a tag as the API shows it.
func NewPoint(t series.Tag) Point {
	if t.Attributes == nil {
		t.Attributes = map[string]string{}
	}
	return Point{
		Name: t.Name, SourceID: string(t.ID), Description: t.Description, Type: string(t.Type), Class: t.Class, Unit: t.Unit,
		Zero: t.Zero, Span: t.Span, Step: t.Step, Future: t.Future, DigitalSet: t.DigitalSet, Attributes: t.Attributes,
	}
}
