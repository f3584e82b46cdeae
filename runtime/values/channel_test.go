package values

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// channels is how the plant's feed behaves.
type channels struct {
	tick time.Duration
	// blocked refuses channels for good, and broken ends and refuses them while it is set.
	blocked, broken bool
	// limited makes room the number of places that are free. Otherwise there is no limit.
	limited bool
	room    int
	// queue is how long each channel waits to be opened after the one before it, and queued the wait so far.
	queue, queued time.Duration
	// omitsDeletes leaves deletes out. Otherwise they look like values.
	omitsDeletes bool
	// These are chances: that a value is dropped or waits for the next message, and that a message ends the connection instead.
	drops, delays, disconnects float64
}

// subscription is how much of a tag one channel has told.
type subscription struct {
	arrivals, revisions int
	delayed             []series.Value
}

func (p plant) ReserveChannel() (release func(), ok bool) {
	p.locked(func() {
		if ok = !p.feed.limited || p.feed.room > 0; ok {
			p.feed.room--
		}
	})
	return func() { p.locked(func() { p.feed.room++ }) }, ok
}

func (p plant) Listen(ctx context.Context, points []connector.Point, opened func(), receive func(int, series.Column)) error {
	told := make([]subscription, len(points))
	var tick, queued time.Duration
	p.locked(func() { p.feed.queued += p.feed.queue; queued = p.feed.queued })
	_ = wait.Sleep(ctx, queued)
	err := p.call(ctx, func() error {
		for i, point := range points {
			t := p.tagOf(point.ID)
			told[i] = subscription{arrivals: t.arrived(p.now()), revisions: len(t.revisions)}
		}
		tick = p.feed.tick
		return p.channelFault()
	})
	if err != nil {
		return err
	}
	opened()
	for message := make([]series.Column, len(points)); wait.Sleep(ctx, tick) == nil; {
		p.locked(func() {
			for i, point := range points {
				message[i] = p.news(p.tagOf(point.ID), &told[i])
			}
			err = p.channelFault()
		})
		if err != nil {
			return err
		}
		for i, events := range message {
			if events.Len() > 0 {
				receive(i, events)
			}
		}
	}
	return ctx.Err()
}

func (p plant) channelFault() error {
	switch {
	case p.feed.blocked:
		return connector.ErrNoFeed
	case p.feed.broken || p.chance(p.feed.disconnects):
		return errEndpoint
	}
	return nil
}

// news returns what has happened to a tag since the last message, with no sign of what kind of change each is.
func (p plant) news(t *tag, told *subscription) series.Column {
	all := told.delayed
	for arrived := t.arrived(p.now()); told.arrivals < arrived; told.arrivals++ {
		all = append(all, t.arrival(told.arrivals).Value)
	}
	for _, r := range t.revisions[told.revisions:] {
		if !r.deleted || !p.feed.omitsDeletes {
			all = append(all, r.Value)
		}
	}
	told.revisions, told.delayed = len(t.revisions), nil
	all = slices.DeleteFunc(all, func(v series.Value) bool {
		if p.chance(p.feed.delays) {
			told.delayed = append(told.delayed, v)
			return true
		}
		return p.chance(p.feed.drops)
	})
	// The connector sorts a message by time, which leaves the order within an instant to chance.
	p.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	slices.SortStableFunc(all, func(a, b series.Value) int { return cmp.Compare(a.Time, b.Time) })
	return series.ColumnOf(all...)
}
