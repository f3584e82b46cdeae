package control

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

const (
	journalTick      = time.Second
	heartbeatEvery   = time.Minute
	incidentsPerSync = 500
)

// journalState outlasts a task's shifts, so that one that keeps failing does not flood the destination.
type journalState struct {
	mu sync.Mutex
	// A failure here stops no value, so it is only shown.
	eventsErr, pipelineErr error
	readAt, reportedAt     time.Time
	failing                bool
}

func (c *Control) journalState(unit work.Unit) *journalState {
	state, _ := c.journals.LoadOrStore(unit, new(journalState))
	return state.(*journalState)
}

func (s *journalState) notices() (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.eventsErr != nil {
		texts = append(texts, "incident_events: "+s.eventsErr.Error())
	}
	if s.pipelineErr != nil {
		texts = append(texts, "extraction_pipeline: "+s.pipelineErr.Error())
	}
	return texts
}

func (s *journalState) note(ctx context.Context, field *error, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil {
		*field = err
	}
}

// journal keeps a task's incidents and health at its destination. Each of the task's shards has one.
type journal struct {
	*journalState
	store   *store.Store
	task    storedTask
	lease   store.Lease
	started series.Time
	// remarks are the notices as they are stored.
	remarks []string
	// to is nil for a destination that has no journal.
	to connector.Journal
}

var errNoJournal = errors.New("this kind of destination does not have them")

func (c *Control) journal(t storedTask, f feed, lease store.Lease, remarks []string) *journal {
	to, _ := f.destination.(connector.Journal)
	return &journal{c.journalState(lease.Unit), c.Store, t, lease, series.Now(), remarks, to}
}

func (j *journal) keep(ctx context.Context) {
	for pause := time.Duration(0); wait.Sleep(ctx, pause) == nil; {
		eventsErr, pipelineErr := j.syncEvents(ctx), j.heartbeat(ctx)
		j.note(ctx, &j.eventsErr, eventsErr)
		j.note(ctx, &j.pipelineErr, pipelineErr)
		j.remark(ctx)
		if spec := j.task.Spec; spec.IncidentEvents == nil && spec.ExtractionPipeline == nil {
			return
		}
		if eventsErr == nil && pipelineErr == nil {
			pause = journalTick
		} else {
			pause = min(2*max(pause, journalTick), heartbeatEvery)
		}
	}
}

// conclude tells of how a shift ended.
func (j *journal) conclude(ctx context.Context, failure error) {
	j.note(ctx, &j.eventsErr, j.syncEvents(ctx))
	if failure != nil && (!j.failing || time.Since(j.reportedAt) >= heartbeatEvery) {
		j.note(ctx, &j.pipelineErr, j.report(ctx, failure.Error()))
	}
	j.remark(ctx)
}

// remark stores the notices for any node to show. If that fails, the next call tries again.
func (j *journal) remark(ctx context.Context) {
	if notices := j.notices(); !slices.Equal(notices, j.remarks) && j.store.SaveRemarks(ctx, j.lease, notices) == nil {
		j.remarks = notices
	}
}

// heartbeat waits for the shift's first poll, since a task that cannot poll is not alive.
func (j *journal) heartbeat(ctx context.Context) error {
	if j.task.Spec.ExtractionPipeline == nil || (!j.failing && time.Since(j.reportedAt) < heartbeatEvery) {
		return nil
	}
	reports, err := j.store.Reports(ctx, api.KindTask, j.task.ID)
	if err != nil || j.lease.Shard >= len(reports) || reports[j.lease.Shard].PolledAt < j.started {
		return err
	}
	// The first shard that is still at work speaks for all, and only while none is failing.
	if reports.Whole().Error != "" || slices.ContainsFunc(reports[:j.lease.Shard], func(r store.Report) bool { return r.State.Finished == "" && !j.failing }) {
		return nil
	}
	return j.report(ctx, "")
}

func (j *journal) report(ctx context.Context, failure string) error {
	switch {
	case j.task.Spec.ExtractionPipeline == nil:
		return nil
	case j.to == nil:
		return errNoJournal
	}
	err := j.to.Report(ctx, *j.task.Spec.ExtractionPipeline, failure)
	if err == nil {
		j.reportedAt, j.failing = time.Now(), failure != ""
	}
	return err
}

func (j *journal) syncEvents(ctx context.Context) error {
	settings := j.task.Spec.IncidentEvents
	switch {
	case settings == nil:
		return nil
	case j.to == nil:
		return errNoJournal
	}
	if err := j.publish(ctx, *settings); err != nil {
		return err
	}
	if settings.RepairWindow == nil || j.lease.Shard > 0 || time.Since(j.readAt) < min(j.task.Spec.PollEvery(), heartbeatEvery) {
		return nil
	}
	now := series.Now()
	entries, err := j.to.Unrepaired(ctx, *settings, series.Range{From: now.Add(-api.Span(settings.RepairWindow, 0)), To: now.Add(24 * time.Hour)})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// One that is stored already, as each of our own is, stays as it is.
		if err := j.store.AddIncident(ctx, j.task.ID, &store.Incident{Incident: entry, Foreign: true}); err != nil {
			return err
		}
	}
	j.readAt = time.Now()
	return nil
}

func (j *journal) publish(ctx context.Context, settings api.IncidentEvents) error {
	if j.lease.Shards > 1 {
		// Shards take turns, or an older state of an incident could be published last.
		if some, err := j.store.UnpublishedIncidents(ctx, j.task.ID, 1); len(some) == 0 {
			return err
		}
		lock, err := j.store.Lock(ctx, journalLock(j.task.ID))
		if err != nil {
			return err
		}
		defer lock.Unlock()
		ctx = lock.Context
	}
	changed, err := j.store.UnpublishedIncidents(ctx, j.task.ID, incidentsPerSync)
	if err != nil {
		return err
	}
	var entries []api.Incident
	for n := range changed {
		i := &changed[n]
		if i.Reference == "" && i.Type != api.Repair && api.Or(settings.Write, true) {
			// The name is stored first, or the event could be read back as somebody else's.
			i.Reference = j.to.Reference(settings, j.task.Spec.Name, i.Incident)
			if err := j.store.NameIncident(ctx, i); err != nil {
				return err
			}
		}
		if i.Reference != "" {
			entries = append(entries, i.Incident)
		}
	}
	if entries != nil {
		if err := j.to.Publish(ctx, settings, entries); err != nil {
			return err
		}
	}
	return j.store.MarkPublished(ctx, changed)
}
