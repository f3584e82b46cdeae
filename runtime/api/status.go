package api

import "time"

// Runtime identifies a running runtime.
type Runtime struct {
	// ID belongs to the store, and so outlives the process.
	ID      string `json:"id"`
	Version string `json:"version"`
	PID     int    `json:"pid"`
	Home    string `json:"home"`
	// Address is the URL at which it listens beside its socket, if it does.
	Address string `json:"address,omitzero"`
	// Node is its name in a cluster.
	Node string `json:"node,omitzero"`
	// Embedded is true for a runtime that a provider started.
	Embedded  bool      `json:"embedded"`
	StartedAt time.Time `json:"started_at"`
}

// Status is the state of everything in a runtime.
type Status struct {
	Runtime    Runtime         `json:"runtime"`
	Endpoints  []EndpointState `json:"endpoints"`
	Patterns   []PatternState  `json:"patterns"`
	AssetSyncs []PatternState  `json:"asset_syncs,omitzero"`
	Tasks      []TaskState     `json:"tasks"`
	Views      []ViewState     `json:"views,omitzero"`
	// Cluster is nil for a runtime that works alone.
	Cluster *Cluster `json:"cluster,omitzero"`
}

// EndpointState is an endpoint's line in Status.
type EndpointState struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// PatternState is a pattern's line in Status.
type PatternState struct {
	Name      string    `json:"name"`
	Counts    Counts    `json:"counts"`
	LastRunAt time.Time `json:"last_run_at"`
	// Error is why the last scheduled run failed or left tags out.
	Error string `json:"error,omitzero"`
}

// The states of a task.
const (
	TaskPaused      = "paused"
	TaskFailing     = "failing"
	TaskStarting    = "starting"
	TaskBackfilling = "backfilling"
	TaskFollowing   = "following"
	TaskFinished    = "finished"
)

// NoticeOfHours starts the one notice that is no fault.
const NoticeOfHours = "History waits for backfill_hours, "

// TaskState is a task's line in Status.
type TaskState struct {
	Name     string `json:"name" doc:"The task's name."`
	Pattern  string `json:"pattern" doc:"The name of the pattern that it feeds."`
	State    string `json:"state" doc:"paused, failing, starting, backfilling, following or finished."`
	CaughtUp bool   `json:"caught_up" doc:"Whether the task has tags, has polled them since it was last changed or the runtime started, owes no history or backlog, and has no stopped tag. Tags that are switched off and open incidents do not count."`
	Progress
	Standing
	Missing       int       `json:"missing" doc:"The number of the pattern's tags that have no destination tag, and so are skipped."`
	OpenIncidents int       `json:"open_incidents" doc:"The number of periods in which values may have been missed, and that are not repaired yet."`
	Feed          string    `json:"feed,omitzero" doc:"How new values are noticed: by channels, or by polling and why. Null while the task is not running."`
	PolledAt      time.Time `json:"polled_at,omitzero" doc:"When the last complete poll began, in RFC 3339. Null before the first."`
	Verification  Verified  `json:"verification" doc:"How far the background verification has got."`
	Notices       []string  `json:"notices,omitzero" doc:"Things that need a look but stop no value. Null if there are none."`
	Error         string    `json:"error,omitzero" doc:"Why the task as a whole cannot go on. It keeps trying. Null if it can."`
	Troubles      []Trouble `json:"troubles" doc:"Stopped tags first, then values that could not be stored as they were, up to 1000."`
}

// Progress counts a task's tags and values.
type Progress struct {
	Tags       int     `json:"tags" doc:"The number of tags that the task feeds."`
	Waiting    int     `json:"waiting" doc:"The number of tags that have not been read yet."`
	Owing      int     `json:"owing" doc:"The number of tags with history or backlog still to copy."`
	Stopped    int     `json:"stopped" doc:"The number of tags that an error has stopped."`
	Off        int     `json:"off" doc:"The number of tags that are switched off."`
	Copied     int64   `json:"copied" doc:"The number of values copied."`
	Rejected   int64   `json:"rejected" doc:"The number of values that the destination could not hold as they were."`
	Repaired   int64   `json:"repaired" doc:"The number of values written by comparing both sides."`
	Extra      int64   `json:"extra" doc:"The number of values that only the destination has, as far as they have been compared."`
	LagSeconds float64 `json:"lag_seconds" doc:"The most that any tag was behind its source's newest value when it was last polled, in seconds."`
}

// Standing says how far a task's tags have got.
type Standing struct {
	States            map[string]int `json:"states,omitzero" doc:"The number of tags that are off, stopped, waiting, backfilling, repairing and current."`
	OwedSeconds       float64        `json:"owed_seconds" doc:"The history and backlog still to copy, in seconds summed over the tags that have started."`
	BackfillPercent   float64        `json:"backfill_percent" doc:"How much of the history since history_start is copied, in percent of its length and as a mean of the tags. It is 100 only when nothing is owed and no tag has stopped."`
	OldestLateSeconds float64        `json:"oldest_late_seconds" doc:"The greatest age, up to a day, at which a value was seen to be inserted or edited, in seconds."`
}

// Verified says how far the background verification has got.
type Verified struct {
	Off         bool      `json:"off,omitzero" doc:"True if verify_values_per_second is 0, and else null."`
	BackTo      time.Time `json:"back_to,omitzero" doc:"The time that the pass under way has reached, working back from its start, in RFC 3339. Null if none is under way."`
	Passes      int       `json:"passes" doc:"The number of complete passes."`
	CompletedAt time.Time `json:"completed_at,omitzero" doc:"When the last complete pass ended, in RFC 3339. Null before the first."`
}

// Trouble is why a tag has stopped, or why some of its values were rejected or altered.
type Trouble struct {
	Tag    string    `json:"tag" doc:"The source tag's name."`
	Reason string    `json:"reason" doc:"Why the tag has stopped, or why its values were rejected or altered."`
	Values int64     `json:"values,omitzero" doc:"The number of values affected. Null for a stopped tag."`
	First  time.Time `json:"first,omitzero" doc:"The time of the first of them, in RFC 3339. Null for a stopped tag."`
	Last   time.Time `json:"last,omitzero" doc:"The time of the last of them, in RFC 3339. Null for a stopped tag."`
	Sample string    `json:"sample,omitzero" doc:"One of them, as text. Null for a stopped tag."`
}
