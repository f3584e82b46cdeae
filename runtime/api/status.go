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
	// Embedded is true for a runtime that a provider started.
	Embedded  bool      `json:"embedded"`
	StartedAt time.Time `json:"started_at"`
}

// Status is the state of everything in a runtime.
type Status struct {
	Runtime   Runtime         `json:"runtime"`
	Endpoints []EndpointState `json:"endpoints"`
	Patterns  []PatternState  `json:"patterns"`
	Tasks     []TaskState     `json:"tasks"`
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

// TaskState is a task's line in Status.
type TaskState struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern"`
	State   string `json:"state"`
	Progress
	// Missing counts the pattern's tags that have no destination tag, and so are skipped.
	Missing       int `json:"missing"`
	OpenIncidents int `json:"open_incidents"`
	// Feed says how new values are noticed: by channels, or by polling and why.
	Feed         string    `json:"feed,omitzero"`
	PolledAt     time.Time `json:"polled_at,omitzero"`
	Verification Verified  `json:"verification"`
	// Notices tell of things that need a look but stop no value.
	Notices []string `json:"notices,omitzero"`
	// Error is why the task as a whole cannot go on. It keeps trying.
	Error string `json:"error,omitzero"`
	// Troubles lists stopped tags first, then values that could not be stored as they were. It is cut to 1000.
	Troubles []Trouble `json:"troubles"`
}

// Progress counts a task's tags and values.
type Progress struct {
	Tags int `json:"tags"`
	// Waiting tags have not been read yet. Owing tags have history still to copy. Stopped tags have an error.
	Waiting  int   `json:"waiting"`
	Owing    int   `json:"owing"`
	Stopped  int   `json:"stopped"`
	Off      int   `json:"off"`
	Copied   int64 `json:"copied"`
	Rejected int64 `json:"rejected"`
	// Repaired counts the values written by comparing, and Extra those that only the destination has.
	Repaired int64 `json:"repaired"`
	Extra    int64 `json:"extra"`
	// LagSeconds is the most that any tag was behind its source's newest value when it was last polled.
	LagSeconds float64 `json:"lag_seconds"`
}

// Verified says how far the background verification has got.
type Verified struct {
	// Off says that its budget is zero.
	Off bool `json:"off,omitzero"`
	// BackTo is the time that the pass under way has reached, working back from its start.
	BackTo time.Time `json:"back_to,omitzero"`
	// Passes counts the complete ones, and CompletedAt is when the last of them ended.
	Passes      int       `json:"passes"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
}

// Trouble is why a tag has stopped, or why some of its values were rejected or altered.
type Trouble struct {
	Tag    string `json:"tag"`
	Reason string `json:"reason"`
	// Values counts those affected, from First to Last, and Sample is one of them. A stopped tag has none of these.
	Values int64     `json:"values,omitzero"`
	First  time.Time `json:"first,omitzero"`
	Last   time.Time `json:"last,omitzero"`
	Sample string    `json:"sample,omitzero"`
}
