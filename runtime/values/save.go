package values

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	saveEvery = 500 * time.Millisecond
	// checkpointsPerSave bounds the copy of progress that a save makes.
	checkpointsPerSave = 10_000
)

// touch marks a stream for the next save. The caller holds r.mu.
func (r *run) touch(s *stream) {
	r.dirty[s] = struct{}{}
	r.touched.Raise()
}

// amend changes the task's own state, for the next save. The caller holds r.mu.
func (r *run) amend(change func(*store.TaskState)) {
	change(&r.report.State)
	r.reportDirty = true
	r.touched.Raise()
}

// notice tells the operator of a cause, or with no text, that it has passed. The caller holds r.mu.
func (r *run) notice(cause, text string) {
	if r.report.State.Notices[cause] == text {
		return
	}
	r.amend(func(state *store.TaskState) {
		// A save may be reading the old map.
		notices := map[string]string{}
		maps.Copy(notices, state.Notices)
		if notices[cause] = text; text == "" {
			delete(notices, cause)
		}
		state.Notices = notices
	})
}

// saveRegularly batches progress. A crash only repeats the writes since the last save.
func (r *run) saveRegularly(ctx context.Context) error {
	for r.touched.Await(ctx, time.Hour) == nil && wait.Sleep(ctx, saveEvery) == nil {
		if err := r.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// save returns once all progress up to the call is durable.
func (r *run) save(ctx context.Context) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.saveErr == nil {
		// A save is never abandoned for a stop, as its losses exist nowhere else.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
		defer cancel()
		if err := r.saveDirty(ctx); err != nil {
			r.saveErr = fmt.Errorf("record progress: %w", err)
		}
	}
	return r.saveErr
}

// saveDirty writes the report last, since it vouches for the streams.
func (r *run) saveDirty(ctx context.Context) error {
	r.mu.Lock()
	dirty, report, reportDirty := r.dirty, r.report, r.reportDirty
	r.dirty, r.reportDirty = map[*stream]struct{}{}, false
	r.mu.Unlock()

	checkpoints := make([]store.Checkpoint, 0, min(len(dirty), checkpointsPerSave))
	for len(dirty) > 0 {
		checkpoints = checkpoints[:0]
		r.mu.Lock()
		for s := range dirty {
			checkpoints, s.losses = append(checkpoints, store.Checkpoint{StreamID: s.ID, Progress: s.Progress, Losses: s.losses}), nil
			if delete(dirty, s); len(checkpoints) == checkpointsPerSave {
				break
			}
		}
		r.mu.Unlock()
		if err := r.Ledger.SaveProgress(ctx, r.Lease, checkpoints); err != nil {
			return err
		}
	}
	if !reportDirty {
		return nil
	}
	return r.Ledger.SaveReport(ctx, r.Lease, report)
}
