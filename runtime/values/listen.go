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
)

const (
	// openingWait bounds how long the first poll waits for the channels, so that nothing falls between the two.
	openingWait = 5 * time.Second
	// A channel that breaks can have been dead for silence, and one that stalls for longestSilence.
	silence, longestSilence = 30 * time.Second, 11 * time.Minute
	firstRedial             = 500 * time.Millisecond
	longestRedial           = 30 * time.Second
	redialIfBlocked         = 5 * time.Minute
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

var errOpening = errors.New("it is being opened")

// listen starts the channels, and returns once each has opened or failed, or after openingWait.
func (r *run) listen(ctx context.Context, start func(func(context.Context) error)) {
	r.mu.Lock()
	if api.Or(r.Spec.LiveFeed, true) && r.clock.now() < r.ceiling {
		ours := slices.DeleteFunc(slices.Clone(r.streams), func(s *stream) bool { return !s.SourceID.In(r.archive) })
		for streams := range slices.Chunk(ours, r.Source.Capacity().Points) {
			c := &channel{streams: streams, err: errOpening, heardAt: time.Now()}
			r.feed.channels = append(r.feed.channels, c)
			start(func(ctx context.Context) error { return r.keepOpen(ctx, c) })
		}
		start(r.forward)
	}
	r.mu.Unlock()

	for deadline := time.Now().Add(openingWait); ; sleep(ctx, 20*time.Millisecond) {
		r.mu.Lock()
		opening := func(c *channel) bool { return errors.Is(c.err, errOpening) }
		if r.feed.polled = !slices.ContainsFunc(r.feed.channels, opening) || time.Now().After(deadline) || ctx.Err() != nil; r.feed.polled {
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
			sleep(ctx, redialIfBlocked)
		}
		if !openedAt.IsZero() && time.Since(openedAt) > firstRedial {
			pause = firstRedial
		}
		sleep(ctx, pause)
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
	r.hinted.raise()
}

// down reports whether a channel should be open and is not. Where channels are blocked, polling is the normal state.
func (c *channel) down() bool { return c.err != nil && !errors.Is(c.err, connector.ErrNoFeed) }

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
	default:
		text = fmt.Sprintf("polling: %v", r.feed.channels[i].err)
	}
	if text != r.report.State.Feed {
		r.amend(func(state *store.TaskState) { state.Feed = text })
	}
}
