package control

import (
	"cmp"
	"context"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

type storedPattern = store.Resource[api.Pattern, runState]

// PatternRecord has the counts after the last run, and no changes.
type PatternRecord = api.Record[api.Pattern, api.PatternStatus]

func patternRecord(r storedPattern) PatternRecord {
	return PatternRecord{Spec: r.Spec, Status: api.PatternStatus{
		Counts: r.State.Counts, QueryCounts: r.State.QueryCounts, Changes: api.NewPreview().Changes, LastRunAt: r.State.LastRunAt.Format(time.RFC3339),
	}}
}

// GetPattern returns a pattern.
func (c *Control) GetPattern(ctx context.Context, name string) (PatternRecord, error) {
	r, err := get(ctx, c.patterns, name)
	return patternRecord(r), err
}

// putPattern makes exactly the changes behind the write's digest, and then stores the pattern.
// If that fails part-way, the pairs made so far wait under the pattern's name for the next apply.
func (c *Control) putPattern(ctx context.Context, stored string, w api.Write[api.Pattern]) (PatternRecord, error) {
	return c.applyPattern(ctx, stored, w, byApply)
}

// syncPattern makes exactly the changes behind a digest of a stored pattern's preview.
func (c *Control) syncPattern(ctx context.Context, request api.SyncRequest) (PatternRecord, error) {
	r, err := get(ctx, c.patterns, request.Pattern)
	if err != nil {
		return PatternRecord{}, err
	}
	return c.applyPattern(ctx, request.Pattern, api.Write[api.Pattern]{Spec: r.Spec, Digest: request.Digest}, bySync)
}

func (c *Control) applyPattern(ctx context.Context, stored string, w api.Write[api.Pattern], trigger string) (PatternRecord, error) {
	open := func(ctx context.Context, p api.Pattern) (job, error) {
		j, err := c.patternJob(ctx, p)
		if trigger == byApply {
			j.before = func() error { return c.holdTask(ctx, cmp.Or(stored, p.Name), w) }
		}
		return j, err
	}
	r, warnings, err := apply(ctx, c, c.patterns, open, stored, w, trigger)
	record := patternRecord(r)
	record.Warnings = warnings
	return record, err
}

func (c *Control) patternJob(ctx context.Context, p api.Pattern) (job, error) {
	l, err := c.link(ctx, p, nil)
	if err != nil {
		return job{}, err
	}
	return job{subject: l.subject(p), lock: l.destination.Scope(), partial: p.TestTagCount != nil,
		start: func(ctx context.Context, ownerID int64, trigger string, progress func(float64)) (engine, error) {
			run, err := c.tagRun(ctx, l, p, ownerID, trigger)
			if err != nil {
				return nil, err
			}
			if run.Progress = progress; trigger == bySchedule {
				err = run.Settle(ctx)
			}
			return run, err
		},
	}, nil
}

// DeletePattern stops the pattern's work. Its destination tags stay.
func (c *Control) DeletePattern(ctx context.Context, name string) error {
	return remove(ctx, c, c.patterns, name)
}

// tagRun returns the engine for a pattern. trigger is for the audit trail.
func (c *Control) tagRun(ctx context.Context, l link, p api.Pattern, ownerID int64, trigger string) (run *tags.Run, err error) {
	run = &tags.Run{
		Pattern: p, OwnerID: ownerID, Origin: api.Origin{Caller: callerOf(ctx).Name, Trigger: trigger}, Store: c.Store,
		Source: l.source, Destination: l.destination, DestinationArchive: l.destinationArchive, Rules: l.to.Rules(),
	}
	if p.Name == "" {
		run.Givers, err = c.keyedAlike(ctx, p, run.Rules)
		return run, err
	}
	// One that no longer exists has nothing left to give, so the setting can stay.
	for _, name := range p.TakesOverFrom {
		id, err := c.patterns.OwnerID(ctx, name)
		if err != nil {
			return nil, err
		}
		if id != 0 && id != ownerID {
			run.Givers = append(run.Givers, id)
		}
	}
	return run, nil
}
