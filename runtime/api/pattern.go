package api

import (
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	cron "github.com/netresearch/go-cron"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The policies.
const (
	Never  = "never"
	Manual = "manual"
	Auto   = "auto"
)

// Pattern says which source tags to replicate, how each maps, and what may be written.
type Pattern struct {
	Name        string        `json:"name" doc:"The name that tasks refer to. Unique in the runtime, ignoring case. A rename keeps the pairs."`
	Description *string       `json:"description,omitzero" doc:"Free text."`
	Source      string        `json:"source" doc:"The name of the PI endpoint to read. Refer to its resource, so that Terraform plans that first."`
	Destination string        `json:"destination" doc:"The name of the endpoint to write. Refer to its resource, so that Terraform plans that first."`
	Tags        []string      `json:"tags,omitzero" doc:"Source tags by name, ignoring case. A name that does not exist is a warning."`
	Queries     []Query       `json:"queries,omitzero" doc:"Searches for more source tags. Their results are united with tags. One that finds nothing is a warning."`
	Mapping     *mapping.Spec `json:"mapping,omitzero" doc:"How a source tag becomes a destination tag. Each part has a default for the kind of destination."`
	Policies
}

// Query selects the source tags that fit all its fields.
type Query struct {
	Name        string  `json:"name" doc:"Names the query in messages."`
	NameMask    *string `json:"name_mask,omitzero" doc:"A mask for the whole tag name, ignoring case: * for any run of characters, ? for one, [AB] or [!AB] for a set."`
	PointSource *string `json:"point_source,omitzero" doc:"A mask for the point source. It costs one request for each tag that fits name_mask."`
}

// Policies says what may be written, and when.
type Policies struct {
	CreateMissing *string `json:"create_missing,omitzero" doc:"When Missing tags are created: never, manual (by an apply) or auto (by the schedule too, unreviewed). tagsync never deletes a tag. Default: never."`
	UpdateOnDrift *string `json:"update_on_drift,omitzero" doc:"When Out of Sync tags are updated: never, manual (by an apply) or auto (by the schedule too). Default: auto."`
	AdoptExisting *string `json:"adopt_existing,omitzero" doc:"When a destination tag that tagsync did not make is paired: manual (by an apply) or auto (by the schedule too). Default: manual."`
	Schedule      *string `json:"schedule,omitzero" doc:"When the runtime acts on the auto policies by itself: a five-field cron expression in the runtime's time zone, or an interval of at least 1s such as 15m. Default: never."`
	MaxCreates    *int    `json:"max_creates,omitzero" doc:"Stops a run that would create more tags than this. Default: no limit for an apply, 1000 for the schedule."`
	MaxOrphans    *int    `json:"max_orphans,omitzero" doc:"Stops a run that would orphan more pairs than this; lost read rights look like deleted tags. Default: no limit for an apply, 100 for the schedule."`
	PreviewLimit  *int    `json:"preview_limit,omitzero" doc:"The most names that each list of a preview shows. The counts and the digest always cover all. Default: 1000."`
}

// PatternStatus is what the runtime adds to a Pattern.
type PatternStatus struct {
	Counts    Counts  `json:"counts" doc:"How the selected tags stand: from this plan when there is something to do, else after the last run."`
	Changes   Changes `json:"changes" doc:"Exactly what this apply will do. A refresh empties it."`
	LastRunAt string  `json:"last_run_at" doc:"When the pattern last ran, by an apply or its schedule, in RFC 3339."`
}

// Kind implements Spec.
func (Pattern) Kind() Kind { return KindPattern }

// ResourceName implements Spec.
func (s Pattern) ResourceName() string { return s.Name }

// Validate implements Spec.
func (s Pattern) Validate() (p Problems) {
	p.checkName(Path{"name"}, s.Name)
	return append(p, s.validateUnnamed()...)
}

func (s Pattern) validateUnnamed() (p Problems) {
	p.checkName(Path{"source"}, s.Source)
	p.checkName(Path{"destination"}, s.Destination)
	if s.Tags == nil && s.Queries == nil {
		p.Add(nil, `no tags are selected; set tags or queries, such as queries = [{ name = "all", name_mask = "*" }]`)
	}
	for i, name := range s.Tags {
		at := Path{"tags", strconv.Itoa(i)}
		switch name = strings.TrimSpace(name); {
		case name == "":
			p.Add(at, "a tag name cannot be empty")
		case strings.ContainsAny(name, "*?"):
			p.Add(at, "%q holds a wildcard; put masks in queries, as name_mask", name)
		case strings.ContainsAny(name, `\|`) || strings.ContainsFunc(name, unicode.IsControl):
			p.Add(at, "%q is not a tag name; give the name alone, without the server's path or control characters", name)
		}
	}
	seen := map[string]bool{}
	for i, q := range s.Queries {
		at := Path{"queries", strconv.Itoa(i)}
		q.validate(&p, at)
		if q.Name != "" && seen[q.Name] {
			p.Add(at.At("name"), "two queries are named %q; rename one", q.Name)
		}
		seen[q.Name] = true
	}
	p.AddFaults(mapping.Check(Or(s.Mapping, mapping.Spec{})))
	s.validate(&p)
	return p
}

// AddFaults records the mistakes in a pattern's mapping.
func (p *Problems) AddFaults(faults []mapping.Fault) {
	for _, f := range faults {
		p.Add(Path{"mapping"}.At(f.Path...), "%s", f.Message)
	}
}

func (q Query) validate(p *Problems, at Path) {
	p.checkRequired(at.At("name"), q.Name)
	if q.NameMask == nil && q.PointSource == nil {
		p.Add(at, `the query has no condition; to select every tag, say so with name_mask = "*"`)
	}
	p.checkMask(at.At("name_mask"), q.NameMask)
	p.checkMask(at.At("point_source"), q.PointSource)
}

func (p *Problems) checkMask(at Path, mask *string) {
	const longest = 1024
	if mask == nil {
		return
	}
	// PI reads an empty mask as "everything", which an unset variable must never select.
	p.checkRequired(at, *mask)
	if len(*mask) > longest {
		p.Add(at, "the mask is longer than %d bytes; list single tags in tags", longest)
	} else if _, err := series.ParseMask(*mask); err != nil {
		p.Add(at, "mask %q: %v", *mask, err)
	}
}

func (s Policies) validate(p *Problems) {
	p.checkOneOf(Path{"create_missing"}, s.CreateMissing, Never, Manual, Auto)
	p.checkOneOf(Path{"update_on_drift"}, s.UpdateOnDrift, Never, Manual, Auto)
	p.checkOneOf(Path{"adopt_existing"}, s.AdoptExisting, Manual, Auto)
	checkRange(p, Path{"max_creates"}, s.MaxCreates, 0, 1_000_000_000)
	checkRange(p, Path{"max_orphans"}, s.MaxOrphans, 0, 1_000_000_000)
	checkRange(p, Path{"preview_limit"}, s.PreviewLimit, 0, 100_000)
	if s.Schedule != nil {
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

// Allowed returns what the policies let a run do.
func (s Policies) Allowed(t Trigger) plan.Allowed {
	allows := func(policy string) bool { return policy == Auto || (policy == Manual && t == Reviewed) }
	return plan.Allowed{
		Create: allows(Or(s.CreateMissing, Never)),
		Update: allows(Or(s.UpdateOnDrift, Auto)),
		Adopt:  allows(Or(s.AdoptExisting, Manual)),
	}
}

// Guard refuses a run that is larger than the user allows.
func (s Policies) Guard(c Changes, t Trigger) error {
	creates, orphans := c.CreateCount, c.OrphanCount
	if t == Scheduled {
		creates, orphans = 1000, 100
	}
	var p Problems
	if limit := Or(s.MaxCreates, creates); c.CreateCount > limit {
		p.Add(Path{"max_creates"}, "the number of tags to create is %d, more than the limit of %d; narrow the selection or raise max_creates", c.CreateCount, limit)
	}
	if limit := Or(s.MaxOrphans, orphans); c.OrphanCount > limit {
		p.Add(Path{"max_orphans"}, "the number of pairs to orphan is %d, more than the limit of %d; check the account's read rights or raise max_orphans", c.OrphanCount, limit)
	}
	return p.Err()
}

// NextRun returns when the schedule, which must be set, is next due after a run at last.
func (s Policies) NextRun(last time.Time) (time.Time, error) {
	if interval, err := time.ParseDuration(*s.Schedule); err == nil {
		if interval < time.Second {
			return last, errors.New("it is shorter than a second")
		}
		return last.Add(interval), nil
	}
	schedule, err := cron.ParseStandard(*s.Schedule)
	if err != nil {
		return last, err
	}
	next := schedule.Next(last.Local())
	if next.IsZero() {
		return last, errors.New("that day never comes")
	}
	return next, nil
}

// NameLimit is the most names that each list of a preview shows.
func (s Policies) NameLimit() int { return Or(s.PreviewLimit, 1000) }
