package tags

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// lastLook bounds the look that a failed apply takes at what it has written.
const lastLook = 5 * time.Second

// phase carries out changes of one sort, and returns those that it made.
type phase func(context.Context, []plan.Change) ([]plan.Change, error)

// attempt carries out and records a phase. A failure can hide which writes have landed, so they are noted first, for Settle to find.
func (a *application) attempt(ctx context.Context, due []plan.Change, do phase) error {
	writes := slices.DeleteFunc(slices.Clone(due), func(c plan.Change) bool { return c.Action != plan.Create && !c.SetMark && len(c.Edits) == 0 })
	if len(writes) > 0 {
		if err := a.note(ctx, writes); err != nil {
			return fmt.Errorf("note the changes: %w", err)
		}
	}
	done, err := do(ctx, due)
	// What has been written must be recorded, even if the caller has gone.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		ctx, cancel := context.WithTimeout(ctx, lastLook)
		defer cancel()
		// The rest stay noted, as a request that was given up may yet land. If this fails too, the next run settles all.
		if rest, err := a.recordLanded(ctx, writes); err == nil && len(rest) < len(writes) {
			_ = a.note(context.WithoutCancel(ctx), rest)
		}
		return err
	}
	if err := a.record(ctx, done); err != nil || len(writes) == 0 {
		return err
	}
	return a.Store.DropAttempt(ctx, a.OwnerID)
}

func (a *application) note(ctx context.Context, writes []plan.Change) error {
	if len(writes) == 0 {
		return a.Store.DropAttempt(ctx, a.OwnerID)
	}
	p := a.Pattern
	return a.Store.SaveAttempt(ctx, a.OwnerID, store.Attempt{
		Pattern: api.Pattern{Name: p.Name, Source: p.Source, Destination: p.Destination, TakesOverFrom: p.TakesOverFrom},
		Scope:   a.Destination.Scope(), Origin: a.Origin, Batch: plan.Pack(writes),
	})
}

// Settle records the writes that an apply made before it was cut short, as that apply's own. It only reads the destination.
func (r *Run) Settle(ctx context.Context) error {
	attempt, err := r.Store.Attempt(ctx, r.OwnerID)
	if errors.Is(err, store.ErrNotFound) || (err == nil && attempt.Scope != r.Destination.Scope()) {
		return nil
	}
	var writes []plan.Change
	if err == nil {
		writes, err = attempt.Batch.Changes()
	}
	if err != nil {
		return fmt.Errorf("read the unfinished changes: %w", err)
	}
	then := *r
	then.Origin = attempt.Origin
	if _, err := (&application{Run: &then, repeated: map[string]bool{}}).recordLanded(ctx, writes); err != nil {
		return err
	}
	return r.Store.DropAttempt(context.WithoutCancel(ctx), r.OwnerID)
}

// recordLanded records the writes, all of one phase, that the destination shows. It returns the others.
func (a *application) recordLanded(ctx context.Context, writes []plan.Change) (rest []plan.Change, err error) {
	if len(writes) == 0 {
		return nil, nil
	}
	find := a.findEdited
	if writes[0].Action == plan.Create {
		find = a.findCreated
	}
	landed, err := find(ctx, writes)
	if err != nil {
		return nil, a.destinationFailed(ctx, err)
	}
	var done []plan.Change
	for _, c := range writes {
		if landed(&c) {
			done = append(done, c)
		} else {
			rest = append(rest, c)
		}
	}
	ctx = context.WithoutCancel(ctx)
	if done, err = a.unclaimed(ctx, done); err != nil {
		return nil, err
	}
	return rest, a.record(ctx, done)
}

// findCreated returns a test for the tags that exist with our mark, which also fills in their ids.
func (a *application) findCreated(ctx context.Context, creates []plan.Change) (func(*plan.Change) bool, error) {
	keys := make([]string, len(creates))
	for i := range creates {
		keys[i] = creates[i].Key
	}
	existing, err := a.Destination.Match(ctx, a.Rules.Key.Name, keys, markOnly)
	return func(c *plan.Change) bool {
		have := existing[c.Key]
		ours := len(have) == 1 && have[0].Mark == c.SourceID && have[0].Type == c.Type
		if ours {
			c.DestinationID = have[0].ID
		}
		return ours
	}, err
}

// findEdited returns a test for the tags that have all their new values.
func (a *application) findEdited(ctx context.Context, edits []plan.Change) (func(*plan.Change) bool, error) {
	key, properties := a.Rules.Key.Name, map[string]plan.Edit{plan.MarkProperty: {}}
	for i := range edits {
		maps.Copy(properties, edits[i].Edits)
	}
	delete(properties, key)
	existing, err := a.Destination.ByID(ctx, destinationIDs(edits), slices.Sorted(maps.Keys(properties)))
	return func(c *plan.Change) bool {
		have, exists := existing[c.DestinationID]
		for name, edit := range c.Edits {
			if name != key && have.Property(name) != edit.New {
				return false
			}
		}
		return exists && have.Key == c.Key && (have.Mark == c.SourceID || (!c.SetMark && have.Mark == c.SeenMark))
	}, err
}
