package values

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// witnessesPerPoll is one request's worth. A restore takes values from every tag, so a sample shows it.
const witnessesPerPoll = 100

// witnesses is values that the destination is known to have had. They are looked for one
// poll after they are chosen: the newest values would be there even after a restore.
type witnesses struct {
	next   int
	chosen []witness
}

type witness struct {
	stream *stream
	at     series.Time
}

func (w *witnesses) choose(r *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w.chosen = w.chosen[:0]
	for tried := 0; tried < len(r.streams) && !r.Replica && len(w.chosen) < witnessesPerPoll; tried++ {
		w.next = (w.next + 1) % len(r.streams)
		if s := r.streams[w.next]; s.Witness != 0 && s.Digging == 0 && s.Error == "" {
			w.chosen = append(w.chosen, witness{s, s.Witness})
			s.withdrew = false
		}
	}
}

// check opens an incident if the destination has lost any of the values.
func (w *witnesses) check(ctx context.Context, r *run) error {
	defer w.choose(r)
	if len(w.chosen) == 0 {
		return nil
	}
	queries := make([]connector.Query, len(w.chosen))
	for i, c := range w.chosen {
		queries[i] = connector.Query{Target: c.stream.target(), Window: r.grid.Cover(c.at, c.at), Limit: 2}
	}
	pages, err := r.Sink.Read(ctx, queries, new(series.Column))
	if err != nil {
		return readBackFailed(err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	now := r.clock.now()
	since := now.Add(-r.Spec.PollEvery())
	for i, c := range w.chosen {
		switch s := c.stream; {
		case pages[i].Err != nil:
			r.owe(s, doubtedLane, queries[i].Window) // which shows the error, and goes on trying
		case pages[i].Events.Len() == 0 && !s.withdrew:
			names, since, s.Witness = append(names, series.EscapeMask(s.SourceName)), min(since, c.at), 0
		}
	}
	if names == nil {
		return nil
	}
	loss := api.Incident{
		Type: api.DataLoss, Subtype: api.Other, Start: since.Std(), End: now.Std(), Unbounded: true,
		Note: "the destination has lost values that it had, as after a restore from a backup",
	}
	if len(names) == 1 {
		loss.Tags = names
	}
	r.raise(loss, nil)
	fits := newIncident(store.Incident{Incident: loss}).fits
	for _, s := range r.streams {
		if s.Digging == 0 && fits(s.SourceName) {
			r.dig(s, min(r.grid.Slot(since), s.copiedTo(r.grid)))
		}
	}
	return nil
}
