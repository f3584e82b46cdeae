package values

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	saveEvery   = 500 * time.Millisecond
	sampleBytes = 100
)

// parcel is one stream's share of a write.
type parcel struct {
	stream *stream
	events series.Column
	losses []store.Loss
	// err is set if this stream alone failed.
	err error
}

// deliver fits and writes the parcels that have not failed yet.
func (r *run) deliver(ctx context.Context, parcels []parcel) error {
	for i := range parcels {
		p := &parcels[i]
		p.events = r.Sink.Fit(target(p.stream.Stream), p.events, func(l connector.Loss) {
			p.losses = addLoss(p.losses, store.Loss{Reason: l.Reason, Events: 1, First: l.Event.Time, Last: l.Event.Time},
				func() string { return mapping.CutBytes(l.Event.Content(), sampleBytes) })
		})
	}
	return send(ctx, parcels, func(p *parcel) series.Column { return p.events }, r.Sink.Write)
}

// send makes one call for the parcels that have events and no error, and gives each its outcome.
func send(ctx context.Context, parcels []parcel, events func(*parcel) series.Column,
	call func(context.Context, []connector.Item) ([]connector.Outcome, error),
) error {
	var items []connector.Item
	var senders []*parcel
	for i := range parcels {
		p := &parcels[i]
		if column := events(p); p.err == nil && column.Len() > 0 {
			items, senders = append(items, connector.Item{Target: target(p.stream.Stream), Events: column}), append(senders, p)
		}
	}
	if items == nil {
		return nil
	}
	outcomes, err := call(ctx, items)
	if err != nil {
		return destinationFailed(err)
	}
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			senders[i].err = destinationFailed(outcome.Err)
		}
	}
	return nil
}

// addLoss counts l under its reason. It takes a sample only for a reason that is new.
func addLoss(losses []store.Loss, l store.Loss, sample func() string) []store.Loss {
	i := slices.IndexFunc(losses, func(have store.Loss) bool { return have.Reason == l.Reason })
	if i < 0 {
		l.Sample = sample()
		return append(losses, l)
	}
	have := &losses[i]
	have.Events, have.First, have.Last = have.Events+l.Events, min(have.First, l.First), max(have.Last, l.Last)
	return losses
}

// credit counts a delivered parcel. The caller holds r.mu.
func (r *run) credit(p *parcel) {
	s := p.stream
	s.Copied += int64(p.events.Len())
	for _, l := range p.losses {
		s.losses = addLoss(s.losses, l, func() string { return l.Sample })
	}
	r.touch(s)
}

// touch marks a stream for the next save. The caller holds r.mu.
func (r *run) touch(s *stream) {
	r.dirty[s] = struct{}{}
	r.touched.raise()
}

// saveRegularly batches progress. A crash only repeats the writes since the last save.
func (r *run) saveRegularly(ctx context.Context) error {
	for r.await(ctx, r.touched) && r.sleepUntil(ctx, time.Now().Add(saveEvery)) {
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
	if r.saveErr != nil {
		return r.saveErr
	}
	r.mu.Lock()
	checkpoints := make([]store.Checkpoint, 0, len(r.dirty))
	for s := range r.dirty {
		checkpoints = append(checkpoints, store.Checkpoint{StreamID: s.ID, Progress: s.Progress, Losses: s.losses})
		s.losses = nil
	}
	clear(r.dirty)
	r.mu.Unlock()
	// A save is never abandoned for a stop, as its losses exist nowhere else.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := r.Recorder.SaveProgress(ctx, r.Lease, checkpoints); err != nil {
		r.saveErr = fmt.Errorf("record progress: %w", err)
	}
	return r.saveErr
}
