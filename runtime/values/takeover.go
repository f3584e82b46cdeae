package values

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// trialValues is how many of the destination's newest values are compared.
	trialValues = 5
	// Where those are all snapshots that the archive lacks, the trial reaches this many times as far back, up to trialDepth.
	trialWidening = 16
	trialDepth    = 7 * 24 * time.Hour
	// trialCapacity keeps a trial's reads small, since a few values will do.
	trialCapacity = 10_000
)

// trial is one adopted stream whose history is to be trusted.
type trial struct {
	// takeover is just before the destination's newest value.
	takeover series.Time
	span     series.Range
}

// takeOver finds where the adopted streams that have not joined yet should start, and holds
// back those whose values disagree with the source: their tag may be fed from somewhere else.
func (r *run) takeOver(ctx context.Context, streams []*stream, now series.Time) error {
	var adopted []*stream
	var targets []connector.Target
	r.locked(func() {
		for _, s := range streams {
			if s.onTrial = r.trusting() && s.Adopted && s.HistoryStart == ""; s.onTrial {
				adopted, targets, s.Takeover = append(adopted, s), append(targets, s.target()), 0
			}
		}
	})
	if adopted == nil {
		return nil
	}
	pages, err := r.Sink.Latest(ctx, targets, r.grid.Next(min(now, r.ceiling)), trialValues, new(series.Column))
	if err != nil {
		return readBackFailed(err)
	}
	trials := map[*stream]trial{}
	for i, s := range adopted {
		if latest, n := &pages[i].Events, pages[i].Events.Len(); pages[i].Err != nil {
			r.locked(func() { r.settle(s, &s.live, readBackFailed(pages[i].Err)) })
		} else if n > 0 {
			trials[s] = trial{r.grid.Slot(latest.Time(max(0, n-2))), r.grid.Cover(latest.Time(0), latest.Time(n-1))}
		} else {
			r.locked(func() { s.onTrial = false })
		}
	}
	for err == nil && len(trials) > 0 {
		trials, err = r.try(ctx, trials)
	}
	return err
}

// try compares each trial's span, and returns those that had nothing to compare, widened.
func (r *run) try(ctx context.Context, trials map[*stream]trial) (map[*stream]trial, error) {
	claims := make([]claim, 0, len(trials))
	for s, t := range trials {
		claims = append(claims, claim{stream: s, reader: &s.live, span: t.span})
	}
	capacity, room := r.Source.Capacity(), r.Route.live
	capacity.Values = min(capacity.Values, trialCapacity)
	undecided := map[*stream]trial{}
	reads, readCtx := errgroup.WithContext(ctx)
	for _, g := range pack(claims, capacity) {
		// An error here only repeats the one that ended readCtx.
		_ = room.spawn(readCtx, reads, func(buffer *series.Column) error {
			pages, err := r.read(readCtx, room, g, buffer)
			if err != nil {
				return err
			}
			payments := g.payments(pages)
			have, err := r.readBack(readCtx, room, g, payments, new(series.Column))
			r.mu.Lock()
			defer r.mu.Unlock()
			for i := range have {
				if t, decided := r.decide(trials[payments[i].stream], &payments[i], have[i]); !decided {
					undecided[payments[i].stream] = t
				}
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return undecided, ctx.Err()
}

// decide settles one trial, or returns it for another try. The caller holds r.mu.
func (r *run) decide(t trial, p *payment, have series.Column) (next trial, decided bool) {
	s := p.stream
	if p.err == nil && p.through == t.span.From {
		return t, false
	}
	compared := 0
	if p.err == nil {
		compared, p.err = r.agree(s, r.Sink.Fit(s.target(), p.events, func(connector.Loss) {}), have)
	}
	switch {
	case p.err != nil:
		r.settle(s, &s.live, p.err)
	case compared == 0 && t.span.Length() < trialDepth:
		t.span.From = r.grid.Slot(t.span.To.Add(-trialWidening * max(t.span.Length(), time.Minute)))
		return t, false
	default:
		s.Takeover, s.TakeoverEnd, s.onTrial = t.takeover, t.span.To, false
	}
	return t, true
}

// agree compares the good source values with the destination's, and counts those that it has too. Another
// tool may have dropped bad values and quality flags, and rounded times, so none of that counts.
func (r *run) agree(s *stream, want, have series.Column) (compared int, err error) {
	const advice = `; check that the two are the same tag, or set existing_history = "copy" to overwrite it`
	var absent *series.Value
	for _, v := range want.Values() {
		near := have.Within(series.Range{From: v.Time.Add(-r.grid.Step), To: r.grid.Next(v.Time.Add(r.grid.Step))})
		if v.Quality&series.Bad != 0 {
			continue
		}
		agrees := false
		for _, got := range near.Values() {
			got.Quality = v.Quality
			agrees = agrees || same(v, got, s.SourceType)
		}
		switch {
		case agrees:
			compared++
		case near.Len() > 0:
			return 0, fmt.Errorf("held back: at %v the source has %s, but the destination %s"+advice, v.Time, v.Content(), near.At(0).Content())
		default:
			absent = &v
		}
	}
	if compared == 0 && absent != nil {
		return 0, fmt.Errorf("held back: the destination has values around %v, but none at the source's times"+advice, absent.Time)
	}
	return compared, nil
}
