package values

import (
	"context"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// traitsLast is how long a point's settings are believed.
	traitsLast = 24 * time.Hour
	learnEvery = 30 * time.Second
)

// learn finds out which points compress, and which hold future data. Until it knows,
// a stream is treated as compressing, which is slower but never wrong.
func (r *run) learn(ctx context.Context) error {
	// A point that the source does not tell of is not asked about again soon.
	asked := map[series.TagID]series.Time{}
	for again := true; again; again = wait.Sleep(ctx, learnEvery) == nil {
		stale, now := map[series.TagID]*stream{}, series.Now()
		var ids []series.TagID
		r.mu.Lock()
		for _, s := range r.streams {
			if now.Sub(max(s.LearnedAt, asked[s.SourceID])) > traitsLast && s.SourceID.In(r.archive) {
				stale[s.SourceID], ids = s, append(ids, s.SourceID)
			}
		}
		r.mu.Unlock()
		if ids == nil {
			// The notice may be from a shard that had other tags.
			r.locked(func() { r.notice("traits", "") })
			continue
		}
		err := r.Source.Traits(ctx, r.archive, ids, func(traits map[series.TagID]connector.Traits) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for id, t := range traits {
				if s := stale[id]; s != nil {
					r.adopt(s, t, now)
					delete(stale, id)
				}
			}
		})
		text := ""
		if err != nil && ctx.Err() == nil {
			text = "Tags are treated as compressing, which delays their newest values, since their attributes cannot be read: " + err.Error()
		} else {
			for id := range stale {
				asked[id] = now
			}
		}
		r.mu.Lock()
		r.notice("traits", text)
		r.mu.Unlock()
	}
	return nil
}

// suspectCompression treats a stream as compressing until the source has been asked again.
func (s *stream) suspectCompression() {
	if s.Uncompressed {
		s.Uncompressed, s.LearnedAt = false, 0
	}
}

func (r *run) adopt(s *stream, t connector.Traits, now series.Time) {
	wasFinal := s.final()
	s.LearnedAt, s.Uncompressed, s.Future = now, !t.Compressing, t.Future
	// Its newest value may have been held back, or lie ahead.
	if s.final() && !wasFinal && r.joined(s) && (s.Future || s.Newest >= s.copiedTo(r.grid)) {
		r.hint(s, series.Range{})
	}
	r.touch(s)
}
