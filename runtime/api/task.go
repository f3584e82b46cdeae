package api

import (
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The values of existing_history, and of deletes.
const (
	CopyHistory  = "copy"
	TrustHistory = "trust"

	KeepExtras   = "keep"
	MirrorExtras = "mirror"
)

// Task moves the values of a pattern's pairs.
type Task struct {
	Name        string  `json:"name" doc:"The name that commands refer to. Unique in the runtime, ignoring case."`
	Description *string `json:"description,omitzero" doc:"Free text, for the people who read the configuration. Default: none."`
	Pattern     string  `json:"pattern" doc:"The name of the pattern whose pairs to feed. A pattern has at most one task."`

	HistoryStart    string  `json:"history_start" doc:"Where copying starts: a PI time such as *-30d, or an RFC 3339 time; * copies no history. A relative time is fixed when a pair joins. Moving it earlier copies only the added range."`
	HistoryEnd      *string `json:"history_end,omitzero" doc:"The last time to copy, as a PI time or in RFC 3339, for a one-off migration that finishes. A relative time is fixed when it is applied. Default: the task never ends."`
	HistoryFirst    *bool   `json:"history_first,omitzero" doc:"Copies each tag's history before its new values. Default: false, so current values go first."`
	BackfillHours   *string `json:"backfill_hours,omitzero" doc:"The hours in which history may be copied, such as 22:00-06:00 or 22:00-06:00 Europe/Oslo. New values, backlogs and repairs are not held up. Default: all day, and the runtime's time zone."`
	ExistingHistory *string `json:"existing_history,omitzero" doc:"What to do when an adopted tag already has values: copy all from history_start, or trust them, after comparing a few, and start just before the newest. Default: copy."`
	MaxCatchUp      *string `json:"max_catch_up,omitzero" doc:"After a longer outage or pause, copies only this much of the backlog, such as 24h. The rest is reported as a skipped incident. Default: all of it."`

	LiveFeed      *bool    `json:"live_feed,omitzero" doc:"Listens to PI Web API channels, so that new, late and edited values arrive within seconds. Where they are blocked, the task polls. Default: true."`
	PollInterval  *string  `json:"poll_interval,omitzero" doc:"How often the source's history is asked for new values, from 100ms to 24h. Default: 30s."`
	SnapshotMasks []string `json:"snapshot_masks,omitzero" doc:"Masks of source tags whose every snapshot is copied, also those that compression discards. Default: none, so compressing tags give their archive values."`

	Deletes               *string `json:"deletes,omitzero" doc:"What to do with values that only the destination has: keep and report them, or mirror the source by deleting them, within guards. Default: keep."`
	MaxDeletes            *int    `json:"max_deletes,omitzero" doc:"The most values that mirroring deletes in a day, or in one tagsync repair. Default: 1000."`
	ExpandBefore          *string `json:"expand_before,omitzero" doc:"How far before an incident its repair starts. Default: the lateness seen on each tag, from 5m to 24h."`
	ExpandAfter           *string `json:"expand_after,omitzero" doc:"How far after an incident its repair ends. Default: 1m."`
	VerifyValuesPerSecond *int    `json:"verify_values_per_second,omitzero" doc:"The budget, in values a second, for verifying and repairing all copied history in the background, recent data first. 0 turns that off. Default: 2000, which the tasks between the same two endpoints share."`

	IncidentEvents     *IncidentEvents `json:"incident_events,omitzero" doc:"Keeps incidents as CDF events, and can repair from such events. Default: off."`
	ExtractionPipeline *string         `json:"extraction_pipeline,omitzero" doc:"The external id of a CDF extraction pipeline that gets a heartbeat each minute, and the task's failures. Default: none."`

	Paused       *bool    `json:"paused,omitzero" doc:"Stops the task. When it goes on, it copies what it missed. tagsync pause sets this too, which shows as drift. Default: false."`
	DisabledTags []string `json:"disabled_tags,omitzero" doc:"Names or masks of source tags that are switched off. They catch up when they are switched on again. Default: none."`
}

// TaskStatus is what the runtime adds to a Task. Progress changes by the second, so it is in Status and not in Terraform's state.
type TaskStatus struct {
	AwaitsApply bool `json:"awaits_apply" doc:"True after an apply that added tags to the pattern and stopped before it changed this task. Those tags are off until the next apply, so that they never start with the old settings."`
}

// Kind implements Spec.
func (Task) Kind() Kind { return KindTask }

// ResourceName implements Spec.
func (t Task) ResourceName() string { return t.Name }

// Validate implements Spec.
func (t Task) Validate() (p Problems) {
	p.checkName(Path{"name"}, t.Name)
	p.checkName(Path{"pattern"}, t.Pattern)
	t.validateHistory(&p)
	p.checkSpan(Path{"poll_interval"}, t.PollInterval, 100*time.Millisecond, day)
	// A shorter one would mistake the wait between two polls for an outage.
	p.checkSpan(Path{"max_catch_up"}, t.MaxCatchUp, 2*t.PollEvery(), century)
	p.checkSpan(Path{"expand_before"}, t.ExpandBefore, 0, century)
	p.checkSpan(Path{"expand_after"}, t.ExpandAfter, 0, century)
	p.checkMasks(Path{"snapshot_masks"}, t.SnapshotMasks)
	p.checkMasks(Path{"disabled_tags"}, t.DisabledTags)
	p.checkOneOf(Path{"deletes"}, t.Deletes, KeepExtras, MirrorExtras)
	checkRange(&p, Path{"max_deletes"}, t.MaxDeletes, 1, 1_000_000)
	checkRange(&p, Path{"verify_values_per_second"}, t.VerifyValuesPerSecond, 0, 100_000_000)
	if t.ExtractionPipeline != nil {
		p.checkRequired(Path{"extraction_pipeline"}, *t.ExtractionPipeline)
	}
	if e := t.IncidentEvents; e != nil {
		p.checkRequired(Path{"incident_events", "source"}, e.Source)
		p.checkLength(Path{"incident_events", "source"}, e.Source, 128)
		p.checkLength(Path{"incident_events", "external_id_prefix"}, Or(e.ExternalIDPrefix, ""), 180)
		p.checkSpan(Path{"incident_events", "repair_window"}, e.RepairWindow, time.Minute, century)
	}
	return p
}

func (t Task) validateHistory(p *Problems) {
	now := time.Now()
	start, startOK := p.checkTime(Path{"history_start"}, t.HistoryStart, now)
	// A day allows for time zones, and for clocks that differ from the plant's.
	if startOK && start.After(now.Add(day)) {
		p.Add(Path{"history_start"}, `%q is in the future, so values until then would be skipped; for the past, subtract, as in "*-30d"`, t.HistoryStart)
	}
	if t.HistoryEnd != nil {
		if end, ok := p.checkTime(Path{"history_end"}, *t.HistoryEnd, now); ok && startOK && end.Before(start) && fixed(t.HistoryStart) == fixed(*t.HistoryEnd) {
			p.Add(Path{"history_end"}, "%q is before history_start, so nothing would be copied; swap the two", *t.HistoryEnd)
		}
	}
	p.checkOneOf(Path{"existing_history"}, t.ExistingHistory, CopyHistory, TrustHistory)
	if t.BackfillHours != nil {
		if _, err := parseHours(*t.BackfillHours); err != nil {
			p.Add(Path{"backfill_hours"}, `%q is not a span of hours: %v. Write it as "22:00-06:00", with a zone such as " Europe/Oslo" after it if need be`, *t.BackfillHours, err)
		}
	}
}

func (p *Problems) checkMasks(at Path, masks []string) {
	if !p.checkMaskLoad(at, masks) {
		return
	}
	for i := range masks {
		p.checkMask(at.At(strconv.Itoa(i)), &masks[i])
	}
}

// SecondTask is the error for a task whose pattern another one feeds.
func SecondTask(other, pattern string) *Error {
	return Errorf(Conflict, Path{"pattern"}, "the task %q already feeds the pattern %q, and a tag has one writer; remove that task first, or edit it instead", other, pattern)
}

// PollEvery is the polling interval in force.
func (t Task) PollEvery() time.Duration { return Span(t.PollInterval, 30*time.Second) }

// VerifyBudget is the verify_values_per_second in force.
func (t Task) VerifyBudget() int { return Or(t.VerifyValuesPerSecond, 2000) }

// Mirrors reports whether the task deletes values that only the destination has.
func (t Task) Mirrors() bool { return Or(t.Deletes, KeepExtras) == MirrorExtras }

// DeleteBudget is the max_deletes in force.
func (t Task) DeleteBudget() int { return Or(t.MaxDeletes, 1000) }

// MayBackfill reports whether backfill_hours allows copying history at a time.
func (t Task) MayBackfill(at time.Time) bool {
	if t.BackfillHours == nil {
		return true
	}
	hours, _ := parseHours(*t.BackfillHours) // Validate has checked it
	return hours.include(at)
}

// BackfillRequest asks what applying a task would add to its backfill.
type BackfillRequest struct {
	Task Task `json:"task"`
	// Stored is the name that the task's pattern has in the runtime, and Digest names the changes that the same apply makes to it.
	Stored string `json:"stored,omitzero"`
	Digest string `json:"digest,omitzero"`
}

// RouteHold takes a Hold.
const RouteHold = "/v1/task-holds"

// Hold says whether the plan with a digest and a Pin's nonce also edits the pattern's task.
// If so, applying the changes keeps the task off their tags until it has been written too.
type Hold struct {
	Digest string `json:"digest"`
	Nonce  string `json:"nonce"`
	On     bool   `json:"on"`
}

// Backfill is how many tags would be backfilled, and about when from.
type Backfill struct {
	// Warnings tell of the task's names and masks that would fit no tag.
	Warnings Problems `json:"warnings,omitzero"`
	// FedBy names the task that the runtime has for the pattern, if any.
	FedBy string    `json:"fed_by,omitzero"`
	Tags  int       `json:"tags"`
	From  time.Time `json:"from"`
}

// PauseRequest pauses a task, or lets it go on.
type PauseRequest struct {
	Task   string `json:"task"`
	Paused bool   `json:"paused"`
}

// Masks returns a test for names that fit any of the masks, which must be valid.
func Masks(texts []string) func(name string) bool {
	names := map[string]bool{}
	var masks []series.Mask
	for _, text := range texts {
		// A long list is mostly plain names, which need no pattern each.
		if mask, _ := series.ParseMask(text); mask.Plain() {
			names[series.Fold(text)] = true
		} else {
			masks = append(masks, mask)
		}
	}
	return func(name string) bool {
		for _, mask := range masks {
			if mask.Match(name) {
				return true
			}
		}
		return len(names) > 0 && names[series.Fold(name)]
	}
}
