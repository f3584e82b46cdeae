package api

import (
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Task moves the values of a pattern's pairs.
type Task struct {
	Name         string  `json:"name" doc:"The name that commands refer to. Unique in the runtime, ignoring case."`
	Description  *string `json:"description,omitzero" doc:"Free text."`
	Pattern      string  `json:"pattern" doc:"The name of the pattern whose pairs to feed. A pattern has at most one task."`
	HistoryStart string  `json:"history_start" doc:"Where copying starts: a PI time such as *-30d, or an RFC 3339 time; * copies no history. A relative time is fixed when a pair joins. Moving it earlier copies only the added range."`
	PollInterval *string `json:"poll_interval,omitzero" doc:"How often the source is asked for new values, from 100ms to 24h. Default: 30s."`
	Paused       *bool   `json:"paused,omitzero" doc:"Stops the task. When it goes on, it copies all that it missed. Default: false."`
}

// TaskStatus is what the runtime adds to a Task. Progress changes by the second, so it is in Status and not in Terraform's state.
type TaskStatus struct{}

// Kind implements Spec.
func (Task) Kind() Kind { return KindTask }

// ResourceName implements Spec.
func (t Task) ResourceName() string { return t.Name }

// Validate implements Spec.
func (t Task) Validate() (p Problems) {
	p.checkName(Path{"name"}, t.Name)
	p.checkName(Path{"pattern"}, t.Pattern)
	now := time.Now()
	// A day allows for time zones, and for clocks that differ from the plant's.
	if start, ok := p.checkTime(Path{"history_start"}, t.HistoryStart, now); ok && start.After(now.AddDate(0, 0, 1)) {
		p.Add(Path{"history_start"}, `%q is in the future, so values until then would be skipped; for the past, subtract, as in "*-30d"`, t.HistoryStart)
	}
	if every := t.PollEvery(); every < 100*time.Millisecond || every > 24*time.Hour {
		p.Add(Path{"poll_interval"}, `%q is not an interval from 100ms to 24h; write it with its unit, such as "30s" or "5m"`, *t.PollInterval)
	}
	return p
}

// PollEvery is the polling interval in force, or zero if it is malformed.
func (t Task) PollEvery() time.Duration {
	every, _ := time.ParseDuration(Or(t.PollInterval, "30s"))
	return every
}

func (p *Problems) checkTime(at Path, text string, now time.Time) (time.Time, bool) {
	t, err := series.ParseTime(text, now)
	if err != nil {
		p.Add(at, `%q is not a time: %v. Use a PI time such as "*" or "*-30d", or an RFC 3339 time such as "2024-01-31T00:00:00Z"`, text, err)
	}
	return t, err == nil
}

// VerifyRequest asks to compare all that a task has copied with its source.
type VerifyRequest struct {
	Task string `json:"task"`
}

// Verification is the result of comparing both sides, value by value.
type Verification struct {
	Tags int `json:"tags"`
	// Owing counts the tags with history still to copy. Those ranges are not compared.
	Owing int `json:"owing"`
	Comparison
	// Differences lists the tags that differ or could not be read.
	Differences []TagComparison `json:"differences"`
}

// Comparison counts values.
type Comparison struct {
	Equal     int64 `json:"equal"`
	Missing   int64 `json:"missing"`
	Different int64 `json:"different"`
	Extra     int64 `json:"extra"`
}

// Add adds other's counts to c.
func (c *Comparison) Add(other Comparison) {
	c.Equal += other.Equal
	c.Missing += other.Missing
	c.Different += other.Different
	c.Extra += other.Extra
}

// Same reports whether nothing differed.
func (c Comparison) Same() bool { return c.Missing+c.Different+c.Extra == 0 }

// TagComparison is the Comparison of one tag.
type TagComparison struct {
	Tag string `json:"tag"`
	Comparison
	Error string `json:"error,omitzero"`
}
