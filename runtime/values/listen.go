package values

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// openingWait bounds how long the first poll waits for one more channel, so that nothing falls between the two.
	openingWait = 5 * time.Second
	// A channel that breaks can have been dead for silence, and one that stalls for longestSilence.
	silence, longestSilence = 30 * time.Second, 11 * time.Minute
	firstRedial             = 500 * time.Millisecond
	longestRedial           = 30 * time.Second
	redialIfBlocked         = 5 * time.Minute
	// lookForRoom is how often channels that the source had no room for are tried again.
	lookForRoom = 20 * time.Second
)

// ByChannels is what a report says of the feed while all channels are open.
const ByChannels = "channels"

// feed is the state of a task's channels.
type feed struct {
	channels []*channel
	// polled says that the first poll has begun, so a channel that is not open yet has a gap.
	polled bool
	outbox []fedValue
}

// channel is one subscription.
type channel struct {
	streams []*stream
	// err is why it is not open: errOpening at first.
	err error
	// heardAt is when it last opened or brought a value.
	heardAt time.Time
}

var (
	errOpening = errors.New("it is being opened")
	errNoRoom  = errors.New("the source's limits.channels leaves no room")
)

// listen starts the channels, and returns once each has opened or failed, or none has opened for openingWait.
func (r *run) listen(ctx context.Context, start func(func(context.Context) error)) {
	r.mu.Lock()
	if api.Or(r.Spec.LiveFeed, true) && r.clock.now() < r.ceiling {
		r.planChannels()
		waiting := r.seat(r.feed.channels, start)
		for _, c := range waiting {
			c.err = errNoRoom
		}
		start(func(ctx context.Context) error {
			for len(waiting) > 0 && wait.Sleep(ctx, lookForRoom) == nil {
				waiting = r.seat(waiting, start)
			}
			return nil
		})
		start(r.forward)
	}
	r.mu.Unlock()

	for most, deadline := 0, time.Now().Add(openingWait); ; _ = wait.Sleep(ctx, 20*time.Millisecond) {
		r.mu.Lock()
		// The limit on requests lets thousands open only by and by.
		open, opening := r.feed.count(nil), r.feed.count(errOpening)
		if open > most {
			most, deadline = open, time.Now().Add(openingWait)
		}
		if r.feed.polled = opening == 0 || time.Now().After(deadline) || ctx.Err() != nil; r.feed.polled {
			defer r.mu.Unlock()
			for _, c := range r.feed.channels {
				r.noteGap(c)
			}
			r.describeFeed()
			return
		}
		r.mu.Unlock()
	}
}

// count returns how many channels have err, which is nil for the open ones.
func (f *feed) count(err error) (n int) {
	for _, c := range f.channels {
		if errors.Is(c.err, err) {
			n++
		}
	}
	return n
}

// planChannels puts the tags with snapshots first, since a poll misses those that compression discards. The caller holds r.mu.
func (r *run) planChannels() {
	ours := make([]*stream, 0, len(r.streams))
	for _, snapshots := range []bool{true, false} {
		for _, s := range r.streams {
			if s.Snapshots == snapshots && s.SourceID.In(r.archive) {
				ours = append(ours, s)
			}
		}
	}
	for streams := range slices.Chunk(ours, r.Source.Capacity().Points) {
		r.feed.channels = append(r.feed.channels, &channel{streams: streams, err: errOpening, heardAt: time.Now()})
	}
}

// seat starts as many channels as the source has room for, and returns the rest. Each keeps its place while it is down.
func (r *run) seat(channels []*channel, start func(func(context.Context) error)) []*channel {
	for i, c := range channels {
		release, ok := r.Source.ReserveChannel()
		if !ok {
			return channels[i:]
		}
		start(func(ctx context.Context) error {
			defer release()
			return r.keepOpen(ctx, c)
		})
	}
	return nil
}

func (r *run) keepOpen(ctx context.Context, c *channel) error {
	heardAt := time.Now()
	for pause := firstRedial; ; pause = min(2*pause, longestRedial) {
		var openedAt time.Time
		err := r.Source.Listen(ctx, points(c.streams), func() {
			openedAt, heardAt = time.Now(), time.Now()
			r.setChannel(c, nil, heardAt)
		}, func(point int, events series.Column) {
			heardAt = time.Now()
			r.hear(c.streams[point], events)
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if r.setChannel(c, err, heardAt); errors.Is(err, connector.ErrNoFeed) && openedAt.IsZero() && pause == longestRedial {
			_ = wait.Sleep(ctx, redialIfBlocked)
		}
		if !openedAt.IsZero() && time.Since(openedAt) > firstRedial {
			pause = firstRedial
		}
		_ = wait.Sleep(ctx, pause)
	}
}

func (r *run) setChannel(c *channel, err error, heardAt time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasOpen := c.err == nil
	if c.err, c.heardAt = err, heardAt; !r.feed.polled {
		return
	}
	if wasOpen {
		r.noteLoss(c)
	}
	r.describeFeed()
	r.hinted.Raise()
}

// down reports whether a channel should be open and is not. Where channels are blocked or used up, polling is the normal state.
func (c *channel) down() bool {
	return c.err != nil && !errors.Is(c.err, connector.ErrNoFeed) && !errors.Is(c.err, errNoRoom)
}

func (r *run) noteGap(c *channel) {
	if c.down() {
		r.noteLoss(c)
	}
}

// noteLoss opens an incident, since the feed does not replay the late and edited values that it missed.
func (r *run) noteLoss(c *channel) {
	unnoticed := silence
	if errors.Is(c.err, context.DeadlineExceeded) {
		unnoticed = min(longestSilence, max(silence, time.Since(c.heardAt)))
	}
	r.raise(api.Incident{
		Type: api.Reconnection, Subtype: api.Failure, Start: r.clock.now().Add(-unnoticed).Std(), Note: "a channel was down: " + c.err.Error(),
	}, c.streams)
}

// describeFeed says in the task's status how new values are noticed. The caller holds r.mu.
func (r *run) describeFeed() {
	text := ByChannels
	switch i := slices.IndexFunc(r.feed.channels, func(c *channel) bool { return c.err != nil }); {
	case len(r.feed.channels) == 0:
		text = "polling"
	case i < 0:
	case r.feed.channels[i].down():
		text = fmt.Sprintf("polling while a channel is down: %v", r.feed.channels[i].err)
	case errors.Is(r.feed.channels[i].err, errNoRoom):
		text = fmt.Sprintf("polling for %d of %d channels: %v", len(r.feed.channels)-i, len(r.feed.channels), errNoRoom)
	default:
		text = fmt.Sprintf("polling: %v", r.feed.channels[i].err)
	}
	if text != r.report.State.Feed {
		r.amend(func(state *store.TaskState) { state.Feed = text })
	}
}
