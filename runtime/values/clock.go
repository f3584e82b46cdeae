package values

import (
	"context"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// clock is the source's time.
type clock struct {
	// skew is the source's clock minus ours, at least.
	skew time.Duration
}

func (c clock) now() series.Time { return series.Now().Add(c.skew) }

// when returns our time at a time of the source's.
func (c clock) when(t series.Time) time.Time { return time.Now().Add(t.Sub(c.now())) }

// connect reads the source's clock, and returns its time.
func (r *run) connect(ctx context.Context) (series.Archive, series.Time, error) {
	archive, err := r.Source.Connect(ctx)
	if err != nil {
		return archive, 0, sourceFailed(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock.skew = archive.Now.Sub(series.Now())
	return archive, archive.Now, nil
}

// resolve reads a time as it was meant at asked, by our clock. Counting from
// then, not from now, keeps an outage in between from becoming a gap.
func (r *run) resolve(text string, asked series.Time) (series.Time, error) {
	return resolveSetting(text, asked.Add(r.clock.skew))
}

func resolveSetting(text string, now series.Time) (series.Time, error) {
	t, err := series.ParseTime(text, now.Std().Local())
	if err != nil {
		return 0, fmt.Errorf("read the time %q: %w", text, err)
	}
	return series.TimeOf(t), nil
}
