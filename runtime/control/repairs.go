package control

import (
	"context"
	"fmt"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// repair hands a selection to the units of its task or view, since only they write to its tags, if
// its source and its destination can be reached. It works during a pause too.
func (c *Control) repair(ctx context.Context, selection api.Selection) (api.Incident, error) {
	s, err := c.selected(ctx, selection)
	if err != nil {
		return api.Incident{}, err
	}
	note, err := repairNote(s.task, s.kind, s.Selection)
	if err != nil {
		return api.Incident{}, err
	}
	archive, err := s.task.Source.Connect(ctx)
	if err == nil {
		err = s.reach(ctx)
	}
	if err != nil {
		return api.Incident{}, api.Errorf(api.EndpointFailed, nil, "repair %q: %v", s.Task, err)
	}
	repair, err := s.task.RepairOf(s.Selection, archive.Now.Sub(series.Now()))
	if err != nil {
		return api.Incident{}, err
	}
	repair.OfView = s.kind == api.KindView
	repair.Note = strings.TrimSpace(repair.Note + " " + note)
	defer c.Runner.Sync(ctx)
	// The entry goes first, so that no repair is made without one.
	asked := api.Edits(api.Selection{Task: s.Task}, s.Selection)
	if err = c.Store.NoteAudit(ctx, s.id, auditEntry(callerOf(ctx).Name, s.kind, s.task.Spec.Name, api.AuditRepair, asked)); err == nil {
		err = c.Store.AddIncident(ctx, s.id, &repair)
		c.wakes.raise(s.id)
	}
	return repair.Incident, err
}

// repairNote tells of what a repair cannot reach, and refuses one that can reach no tag. Either would pass for "no differences".
func repairNote(task *values.Task, kind api.Kind, selection api.Selection) (string, error) {
	fits, disabled := api.Masks(selection.Tags), api.Masks(task.Spec.DisabledTags)
	selected, leftOut := 0, 0
	for i := range task.Streams {
		if s := &task.Streams[i]; len(selection.Tags) == 0 || fits(s.SourceName) {
			if selected++; disabled(s.SourceName) || s.HistoryStart == "" {
				leftOut++
			}
		}
	}
	var notes []string
	if leftOut > 0 {
		advice := fmt.Sprintf("`tagsync tags %s` shows how each stands", task.Spec.Name)
		if leftOut == selected {
			return "", api.Errorf(api.Conflict, nil, "nothing can be repaired, since each selected tag is switched off or has not started; %s", advice)
		}
		notes = append(notes, fmt.Sprintf("Tags left out, since they are switched off or have not started: %d; %s.", leftOut, advice))
	}
	if api.Or(task.Spec.Paused, false) {
		notes = append(notes, "The "+string(kind)+" is paused, so values newer than it has copied wait until it goes on.")
	}
	return strings.Join(notes, " "), nil
}

// noteInterruption tells those who wait for a task's repairs why they have stopped, or with no text, that they go on.
// The task's own error would not do: it may be older than a repair.
func (c *Control) noteInterruption(ctx context.Context, lease store.Lease, text string) error {
	open, err := c.Store.ShardIncidents(ctx, lease.Unit)
	for n := 0; n < len(open) && err == nil; n++ {
		if i := &open[n]; i.Type == api.Repair && i.Error != text {
			i.Error = text
			err = c.Store.SaveIncident(ctx, lease, i)
		}
	}
	return err
}
