package api

import (
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// KindView is the kind of a View.
const KindView Kind = "view"

// The kinds of view.
const (
	RecordedView  = "recorded"
	LatestView    = "latest"
	AssetView     = "asset"
	EventView     = "event"
	ScheduledView = "scheduled"
	TriggeredView = "triggered"
)

// The values of a view's mode, rolling, trigger and summaries, and of an attribute's type.
const (
	Streaming   = "streaming"
	Incremental = "incremental"
	Once        = "once"

	KeepRows   = "keep_rows"
	DeleteRows = "delete_rows"

	AnyKey  = "any"
	AllKeys = "all"

	Interpolated = "interpolated"
	Average      = "average"
	Minimum      = "minimum"
	Maximum      = "maximum"
	Total        = "total"
	EventCount   = "count"

	NumberType = "number"
	TextType   = "text"
)

// View publishes PI data as a table or as messages.
type View struct {
	Name            string  `json:"name" doc:"The name that commands refer to. Unique among the runtime's views and tasks, ignoring case."`
	Description     *string `json:"description,omitzero" doc:"Free text, for the people who read the configuration. Default: none."`
	Source          string  `json:"source" doc:"The name of the PI endpoint to read. Refer to its resource, so that Terraform plans that first."`
	Destination     string  `json:"destination" doc:"The name of the stage, files or kafka endpoint to publish to. Refer to its resource, so that Terraform plans that first."`
	Form            string  `json:"kind" doc:"What a row is: recorded, a value; latest, a current value; asset, a match at a time; event, an event frame; scheduled, a match at each interval; triggered, a match whose keys have changed."`
	Table           *string `json:"table,omitzero" doc:"The table in a stage, or the folder of a files endpoint: lower-case letters, digits and _. Another name starts afresh, and leaves the old one as it is. Default: none, and then topic is required."`
	Topic           *string `json:"topic,omitzero" doc:"The topic of a kafka endpoint, which must exist. Default: none, and then table is required."`
	Format          *string `json:"format,omitzero" doc:"For files: parquet, csv or jsonl. Default: parquet."`
	Partition       *string `json:"partition,omitzero" doc:"For files: the span of UTC time in one file, which is hour, day or month. Default: day."`
	PublishInterval *string `json:"publish_interval,omitzero" doc:"For files: the least time between two rewrites of the files, from 1s to 24h. Large files are rewritten less often. Default: 1m."`

	Tags    []string     `json:"tags,omitzero" doc:"Source tags by name, ignoring case. A name that does not exist is a warning. Default: none."`
	WebIDs  []string     `json:"web_ids,omitzero" doc:"Source tags by WebID, in any form. Default: none."`
	Queries []Query      `json:"queries,omitzero" doc:"Searches for more source tags, as in a pattern. Default: none."`
	Shape   *Shape       `json:"shape,omitzero" doc:"Selects AF elements and their attributes, in place of tags, web_ids and queries. Default: none."`
	Exclude []string     `json:"exclude,omitzero" doc:"Names or masks of tags, or of a shape's elements, to leave out. Default: none."`
	Frames  *FrameFilter `json:"frames,omitzero" doc:"For an event view: which event frames to publish, of those whose primary element fits the shape, and which of their own attributes. Default: all frames."`

	HistoryStart *string `json:"history_start,omitzero" doc:"Where rows start: a PI time such as *-30d, or an RFC 3339 time. Unless rolling is set, a relative time is fixed when it is applied. Later matches are backfilled to it. A triggered view has no history, and takes it only as the length of a rolling window. Default: * for a scheduled view; recorded, asset and event views require it."`
	HistoryEnd   *string `json:"history_end,omitzero" doc:"The last time to publish, as a PI time or in RFC 3339, after which the view finishes. A relative time is fixed when it is applied. Default: * if mode is once, and else the view never ends."`
	Rolling      *string `json:"rolling,omitzero" doc:"Lets a relative history_start move with the clock, in a recorded, asset, scheduled or triggered view. Rows that fall behind it are no longer corrected, and the runtime frees its copy of their values. keep_rows leaves them in the table, and delete_rows deletes them. Default: the start stays where it was when it was applied, but a triggered view with a topic keeps a week."`
	Mode         *string `json:"mode,omitzero" doc:"streaming listens to PI's channels, incremental reads what is new at each poll_interval, and once finishes at history_end. Default: streaming."`
	PollInterval *string `json:"poll_interval,omitzero" doc:"How often history and event frames are asked for what is new, from 100ms to 24h. Default: 30s, or a shorter interval; 5m if mode is incremental."`
	Delay        *string `json:"delay,omitzero" doc:"Holds back data until it is this old, so that late values need no correction. Default: none."`

	Interval  *string     `json:"interval,omitzero" doc:"The time between a match's rows: at least 1s and a whole part of a day, or whole days. Default: none; asset and scheduled views require it."`
	TimeZone  *string     `json:"time_zone,omitzero" doc:"The zone whose clock the intervals follow, such as Europe/Oslo. It adds the column local_time. Default: UTC."`
	Summaries []string    `json:"summaries,omitzero" doc:"For asset and event views, the columns of each numeric tag or attribute: any of interpolated, average, minimum, maximum, total and count. Default: interpolated, and average in an event view."`
	Trigger   *string     `json:"trigger,omitzero" doc:"For a triggered view: whether any key must change, or all since the last row. Default: any."`
	Filters   []RowFilter `json:"filters,omitzero" doc:"Conditions that a row must all meet to be published. Default: none."`

	MatchInterval         *string `json:"match_interval,omitzero" doc:"How often the selection, names, static attributes and old event frames are read again, from 1s to 7d. Any edit of the view does that too. Default: 5m, or in an event view a second for each 50 frames if that is longer."`
	MaxDeletes            *int    `json:"max_deletes,omitzero" doc:"The most values that are withdrawn in a day, or in one tagsync repair, because PI no longer has them. Default: 1000."`
	VerifyValuesPerSecond *int    `json:"verify_values_per_second,omitzero" doc:"The budget, in values a second, for comparing all history with PI in the background, recent data first. 0 turns that off. Default: 2000, which the views of one source share."`
	Paused                *bool   `json:"paused,omitzero" doc:"Stops the view. When it goes on, it publishes what it missed. tagsync pause sets this too, which shows as drift. Default: false."`
}

// Shape selects the elements that fit its filter and have all that it requires.
type Shape struct {
	Path string `json:"path" doc:"The root: an AF database or an element, which is searched with all that is below it. In HCL each backslash is doubled."`
	ElementFilter
	Attributes []ShapeAttribute `json:"attributes,omitzero" doc:"The element's own attributes to publish. Default: none."`
	Children   []ShapeChild     `json:"children,omitzero" doc:"Elements directly below it, and their attributes. Default: none."`
}

// ElementFilter selects the elements that fit all its fields.
type ElementFilter struct {
	ElementName *string `json:"element_name,omitzero" doc:"A mask for the element's whole name, ignoring case. Default: any."`
	Template    *string `json:"template,omitzero" doc:"The name of the element's template, or of one that it is derived from. Default: any."`
	Category    *string `json:"category,omitzero" doc:"The name of a category that the element has, itself or from its template. Default: any."`
}

// ShapeChild is a child element of a Shape.
type ShapeChild struct {
	ElementFilter
	Optional   *bool            `json:"optional,omitzero" doc:"Lets an element match without this child, or without any of its attributes. Default: false."`
	Attributes []ShapeAttribute `json:"attributes,omitzero" doc:"The child's attributes to publish. Default: none."`
}

// ShapeAttribute is an attribute of a Shape.
type ShapeAttribute struct {
	Name      string   `json:"name" doc:"The attribute's name, ignoring case, a nested one's path, such as Flow|Limit, or one point of an array, such as Zones[1]."`
	Optional  *bool    `json:"optional,omitzero" doc:"Lets an element or a frame match without it. Its cells are then null. Default: false."`
	Column    *string  `json:"column,omitzero" doc:"The name of its column. Default: the attribute's."`
	Type      *string  `json:"type,omitzero" doc:"number or text. A digital state's number is its code. Default: text if any match has states or text there when the column is first applied, and else number."`
	Summaries []string `json:"summaries,omitzero" doc:"Its own columns in an asset or event view. Default: the view's summaries for a numeric tag, and interpolated for text or a static value."`
	Key       *bool    `json:"key,omitzero" doc:"In a triggered view, a change of this attribute causes a row. That of a static one is seen at the next match_interval. Default: false."`
}

// FrameFilter selects the event frames that fit all its fields.
type FrameFilter struct {
	Name       *string          `json:"name_mask,omitzero" doc:"A mask for the frame's whole name, ignoring case. Default: any."`
	Template   *string          `json:"template,omitzero" doc:"The name of the frame's template, or of one that it is derived from. Default: any."`
	Category   *string          `json:"category,omitzero" doc:"The name of a category that the frame has. Default: any."`
	Attributes []ShapeAttribute `json:"attributes,omitzero" doc:"The frame's own attributes to publish, with the values that PI gives them once it has ended. Default: none."`
}

// RowFilter is a condition on a row.
type RowFilter struct {
	Column   string `json:"column" doc:"A column of numbers, text or booleans, as the plan names it. A null cell meets no condition."`
	Operator string `json:"operator" doc:"One of =, !=, <, <=, > and >=. Text and booleans take only the first two, and text is compared ignoring case."`
	Value    string `json:"value" doc:"What the cell is compared with."`
}

// ViewStatus is what the runtime adds to a View.
type ViewStatus struct {
	Columns map[string]string `json:"columns" doc:"The type of each column that is published, beside match_id, time, time_ns and seq. One that leaves this map keeps the data that it has."`
}

// Kind implements Spec.
func (View) Kind() Kind { return KindView }

// ResourceName implements Spec.
func (v View) ResourceName() string { return v.Name }

// Is reports whether the view is of one of the kinds.
func (v View) Is(kinds ...string) bool { return slices.Contains(kinds, v.Form) }

// Pattern returns a pattern that selects the view's tags.
func (v View) Pattern() Pattern {
	return Pattern{Source: v.Source, Tags: v.Tags, WebIDs: v.WebIDs, Queries: v.Queries, Exclude: v.Exclude}
}

// FrameAttributes returns those that are asked of the event frames themselves.
func (v View) FrameAttributes() []ShapeAttribute { return Or(v.Frames, FrameFilter{}).Attributes }

// Attributes returns those of the shape, its own first, and then those of the event frames.
func (v View) Attributes() []ShapeAttribute {
	if v.Shape == nil {
		return nil
	}
	all := slices.Clone(v.Shape.Attributes)
	for _, child := range v.Shape.Children {
		all = append(all, child.Attributes...)
	}
	return append(all, v.FrameAttributes()...)
}

// TakesLooseFrames reports whether a shape asks nothing of an element, so that an event frame needs none.
func (s Shape) TakesLooseFrames() bool {
	path, _ := series.ParseAssetPath(s.Path) // Validate has checked it
	return len(path) == databaseDepth && s.ElementFilter == ElementFilter{} &&
		!slices.ContainsFunc(s.Attributes, func(a ShapeAttribute) bool { return !Or(a.Optional, false) }) &&
		!slices.ContainsFunc(s.Children, func(c ShapeChild) bool { return !Or(c.Optional, false) })
}

// Filter returns f as a filter below the shape's root.
func (s Shape) Filter(f ElementFilter) AssetFilter {
	return AssetFilter{Path: s.Path, ElementName: f.ElementName, Template: f.Template, Category: f.Category}
}

// RollingStart is the start of the view's window if that moves with the clock, or empty.
func (v View) RollingStart() string {
	switch {
	case v.Rolling != nil:
		return Or(v.HistoryStart, "*")
	case v.Is(TriggeredView) && v.Topic != nil:
		// Only a repair sends these messages again, and a week is Kafka's own retention.
		return "*-7d"
	default:
		return ""
	}
}

// End is the history_end in force, or empty.
func (v View) End() string {
	if Or(v.Mode, "") == Once {
		return Or(v.HistoryEnd, "*")
	}
	return Or(v.HistoryEnd, "")
}

// PollEvery is the polling interval in force.
func (v View) PollEvery() time.Duration {
	if Or(v.Mode, "") == Incremental {
		return Span(v.PollInterval, 5*time.Minute)
	}
	return Span(v.PollInterval, min(30*time.Second, Span(v.Interval, day)))
}

// RouteViewPreview takes a ViewRequest.
const RouteViewPreview = "/v1/view-previews"

// ViewRequest asks what a view would publish.
type ViewRequest struct {
	View View `json:"view"`
	// Stored is the name that the runtime has it under, if it does.
	Stored    string          `json:"stored,omitzero"`
	Endpoints []EndpointCheck `json:"endpoints,omitzero"`
}

// ViewPreview is what a view would publish.
type ViewPreview struct {
	ViewStatus
	Matches int `json:"matches"`
	// Frames counts those of an event view, whose Matches are their elements.
	Frames int `json:"frames,omitzero"`
	// Intervals is how many rows each match of an asset or scheduled view has by now, before any filter.
	Intervals int `json:"intervals,omitzero"`
	// Heading names the columns of Sample, in which a null is empty.
	Heading []string   `json:"heading"`
	Sample  [][]string `json:"sample"`
	// Added are new to a table that exists, and Kept are in it and no longer published.
	Added    []string `json:"added,omitzero"`
	Kept     []string `json:"kept,omitzero"`
	Warnings Problems `json:"warnings,omitzero"`
}

// Published counts what a view has published.
type Published struct {
	Matches int `json:"matches"`
	// Behind counts the matches that have rows ready to be published or corrected.
	Behind int `json:"behind"`
	// Rows leaves out those that were published again, which are Corrections.
	Rows        int64     `json:"rows"`
	Corrections int64     `json:"corrections"`
	PublishedAt time.Time `json:"published_at,omitzero"`
}

// ViewState is a view's line in Status.
type ViewState struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// State is one of a task's.
	State string `json:"state"`
	Published
	MatchedAt time.Time `json:"matched_at,omitzero"`
	// Inputs is how the reading of its tags stands.
	Inputs TaskState `json:"inputs"`
}
