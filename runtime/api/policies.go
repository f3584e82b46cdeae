package api

import (
	"errors"
	"slices"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// The policies.
const (
	Never  = "never"
	Manual = "manual"
	Auto   = "auto"
)

// Policies says what may be written, and when.
type Policies struct {
	CreateMissing       *string `json:"create_missing,omitzero" doc:"When Missing tags are created: never, manual (by an apply or tagsync sync) or auto (by the schedule too, unreviewed). tagsync never deletes a tag. Default: never."`
	UpdateOnDrift       *string `json:"update_on_drift,omitzero" doc:"When Out of Sync tags are updated: never, manual (by an apply or tagsync sync) or auto (by the schedule too). Default: auto."`
	AdoptExisting       *string `json:"adopt_existing,omitzero" doc:"When a destination tag that tagsync did not make is paired: manual (by an apply or tagsync sync) or auto (by the schedule too). Default: manual."`
	Schedule            *string `json:"schedule,omitzero" doc:"When the runtime acts on the auto policies by itself: a five-field cron expression, or an interval of at least 1s such as 15m. Default: never."`
	ScheduleTimeZone    *string `json:"schedule_time_zone,omitzero" doc:"The zone of a cron schedule, such as Europe/Oslo. Default: the runtime's."`
	OrphanRetentionDays *int    `json:"orphan_retention_days,omitzero" doc:"How many days an orphaned pair, or a destroyed pattern's, is kept with its progress. 0 keeps it for ever. Default: 30."`
	MaxCreates          *int    `json:"max_creates,omitzero" doc:"Stops a run that would create more tags than this. Default: no limit for an apply, 1000 for the schedule."`
	MaxOrphans          *int    `json:"max_orphans,omitzero" doc:"Stops a run that would orphan more pairs than this; lost read rights look like deleted tags. Default: no limit for an apply, 100 for the schedule."`
	PreviewLimit        *int    `json:"preview_limit,omitzero" doc:"The most names that each list of a preview shows; fewer where long texts would take over 800 bytes of state for each. The counts and the digest always cover all. Default: 1000."`
}

func (s Policies) validate(p *Problems) {
	p.checkOneOf(Path{"create_missing"}, s.CreateMissing, Never, Manual, Auto)
	p.checkOneOf(Path{"update_on_drift"}, s.UpdateOnDrift, Never, Manual, Auto)
	p.checkOneOf(Path{"adopt_existing"}, s.AdoptExisting, Manual, Auto)
	checkRange(p, Path{"max_creates"}, s.MaxCreates, 0, 1_000_000_000)
	checkRange(p, Path{"max_orphans"}, s.MaxOrphans, 0, 1_000_000_000)
	checkRange(p, Path{"preview_limit"}, s.PreviewLimit, 0, 100_000)
	checkRange(p, Path{"orphan_retention_days"}, s.OrphanRetentionDays, 0, 36_500)
	if _, err := s.zone(); err != nil {
		p.Add(Path{"schedule_time_zone"}, `%q is not a time zone; use a name such as "Europe/Oslo" or "UTC"`, *s.ScheduleTimeZone)
	} else if s.Schedule != nil {
		if _, err := s.NextRun(time.Now()); err != nil {
			p.Add(Path{"schedule"}, `%q is not a schedule (%v); use a cron expression such as "0 2 * * *" or an interval such as "15m"`, *s.Schedule, err)
		}
	}
}

// Trigger is what started a run.
type Trigger uint8

// The triggers.
const (
	Reviewed Trigger = iota
	Scheduled
)

func (t Trigger) allows(policy string) bool {
	return policy == Auto || (policy == Manual && t == Reviewed)
}

// Terms returns the policies of the resource that embeds them.
func (s Policies) Terms() Policies { return s }

// Allowed returns what the policies let a run do.
func (s Policies) Allowed(t Trigger) plan.Allowed {
	return plan.Allowed{
		Create: t.allows(Or(s.CreateMissing, Never)),
		Update: t.allows(Or(s.UpdateOnDrift, Auto)),
		Adopt:  t.allows(Or(s.AdoptExisting, Manual)),
	}
}

// Guard refuses a run that is larger than the user allows. A deletion counts as an orphan.
func (s Policies) Guard(preview *Preview, t Trigger) error {
	c := preview.Changes
	c.OrphanCount += preview.Deletions().DeleteCount
	creates, orphans := c.CreateCount, c.OrphanCount
	if t == Scheduled {
		creates, orphans = 1000, 100
	}
	var p Problems
	if limit := Or(s.MaxCreates, creates); c.CreateCount > limit {
		p.Add(Path{"max_creates"}, "the number of %ss to create is %d, more than the limit of %d; narrow the selection or raise max_creates", preview.Noun(), c.CreateCount, limit)
	}
	if limit := Or(s.MaxOrphans, orphans); c.OrphanCount > limit {
		p.Add(Path{"max_orphans"}, "the number of pairs to orphan is %d, more than the limit of %d; check the account's read rights or raise max_orphans", c.OrphanCount, limit)
	}
	return p.Err()
}

// Guarded reports whether err is Guard's.
func Guarded(err error) bool {
	return Is(err, Invalid) && !slices.ContainsFunc(AsError(err).Problems, func(p Problem) bool {
		return p.Path.String() != "max_creates" && p.Path.String() != "max_orphans"
	})
}

// NextRun returns when the schedule, which must be set, is next due after a run at last.
func (s Policies) NextRun(last time.Time) (time.Time, error) {
	if interval, err := parseSpan(*s.Schedule); err == nil {
		if interval < time.Second {
			return last, errors.New("it is shorter than a second")
		}
		return last.Add(interval), nil
	}
	schedule, err := cron.ParseStandard(*s.Schedule)
	if err != nil {
		return last, err
	}
	zone, err := s.zone()
	if err != nil {
		return last, err
	}
	next := schedule.Next(last.In(zone))
	for repeatsTimeOfDay(schedule, next) {
		next = schedule.Next(next)
	}
	if next.IsZero() {
		return last, errors.New("that day never comes")
	}
	return next, nil
}

// repeatsTimeOfDay reports whether t is due only because the clocks went back.
// A schedule for every hour means a pace, not a time of day, and keeps it.
func repeatsTimeOfDay(schedule cron.Schedule, t time.Time) bool {
	const everyHour = 1<<24 - 1
	spec, ok := schedule.(*cron.SpecSchedule)
	if !ok || spec.Hour&everyHour == everyHour {
		return false
	}
	if spec.Location != time.Local {
		t = t.In(spec.Location)
	}
	changed, _ := t.ZoneBounds()
	_, before := changed.Add(-time.Second).Zone()
	_, after := t.Zone()
	return t.Sub(changed) < time.Duration(before-after)*time.Second
}

func (s Policies) zone() (*time.Location, error) {
	return time.LoadLocation(Or(s.ScheduleTimeZone, "Local"))
}

// Retention is how long orphaned pairs are kept, or zero for ever.
func (s Policies) Retention() time.Duration {
	return time.Duration(Or(s.OrphanRetentionDays, 30)) * day
}

// NameLimit is the most names that each list of a preview shows.
func (s Policies) NameLimit() int { return Or(s.PreviewLimit, 1000) }
