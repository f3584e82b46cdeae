package control

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// traced is one tag of a pattern, with all that the store knows of it.
type traced struct {
	api.TagDetail
	feed   feed
	pair   store.Pair
	stream store.Stream
	// task is nil if none feeds the tag.
	task *api.Task
}

// TagDetail returns what the store knows of a tag, and the range that Trace would read. Times with no zone are in UTC.
func (c *Control) TagDetail(ctx context.Context, filter api.ValueFilter) (api.TagDetail, error) {
	t, err := c.traced(ctx, filter)
	return t.TagDetail, err
}

func (c *Control) traced(ctx context.Context, filter api.ValueFilter) (t traced, err error) {
	if err := filter.Validate().Err(); err != nil {
		return t, err
	}
	feeder, _, err := c.taskOf(ctx, filter.Pattern, 0)
	if err != nil {
		return t, err
	}
	task := feeder.Spec
	task.Pattern = cmp.Or(task.Pattern, filter.Pattern)
	if t.feed, err = c.feed(ctx, task); err != nil {
		return t, err
	}
	// The console names tags as the source does, and another tag may have that name at the destination.
	if t.pair, err = c.pairAmong(ctx, t.feed, filter.Tag, bySourceName, byDestinationName); err != nil {
		return t, err
	}
	pairs, err := c.Store.ListPairs(ctx, t.feed.OwnerID, api.PairFilter{DestinationID: t.pair.DestinationID})
	if err != nil {
		return t, err
	}
	for _, pair := range pairs.Items {
		if pair.SourceID == t.pair.SourceID {
			t.Pair = pair
		}
	}
	var state api.TagState
	if t.stream, state, err = c.Store.TagDetail(ctx, t.feed.Feed, t.pair); err != nil {
		return t, err
	}
	if task.Name != "" && !t.pair.Orphaned {
		t.task, t.State = &task, &state
	}
	t.Pattern, t.Source, t.Destination, t.Task = t.feed.pattern.Spec.Name, t.feed.from.Name, t.feed.to.Name, task.Name
	t.Start, t.End, err = traceRange(filter, timeOrZero(t.stream.Newest))
	return t, err
}

// traceRange takes a valid filter, and the time of the tag's newest value if that is known.
func traceRange(filter api.ValueFilter, newest time.Time) (start, end time.Time, err error) {
	const day = 24 * time.Hour
	now := time.Now().UTC().Truncate(time.Second).Add(time.Second)
	end, _ = series.ParseTime(cmp.Or(filter.End, "*"), now)
	if filter.Start == "" && filter.End == "" && !newest.IsZero() && now.Sub(newest) > day {
		end = newest.Truncate(time.Second).Add(time.Second)
	}
	if start = end.Add(-day); filter.Start != "" {
		start, _ = series.ParseTime(filter.Start, now)
	}
	if start.Year() < 1970 || end.Year() > 2100 || !start.Before(end) {
		err = api.Errorf(api.Invalid, api.Path{"start"}, "choose a start before the end, both from 1970 to 2100")
	}
	return start.UTC(), end.UTC(), err
}

// tagValues is Values for the tag and the range that TagDetail returns.
func (c *Control) tagValues(ctx context.Context, filter api.ValueFilter) (api.List[api.Value], error) {
	t, err := c.traced(ctx, filter)
	if err != nil {
		return api.List[api.Value]{}, err
	}
	return t.feed.values(ctx, t.pair, t.span(), filter)
}

func (t traced) span() series.Range {
	return series.Range{From: series.TimeOf(t.Start), To: series.TimeOf(t.End)}
}

// trace reads a tag's values on both sides, and returns them summed up for a plot.
func (c *Control) trace(ctx context.Context, filter api.ValueFilter) (api.Trace, error) {
	t, err := c.traced(ctx, filter)
	if err != nil {
		return api.Trace{}, err
	}
	select {
	case c.tracing <- struct{}{}:
		defer func() { <-c.tracing }()
	case <-ctx.Done():
		return api.Trace{}, ctx.Err()
	}
	request := values.TraceRequest{
		Stream: t.stream, Task: t.task, Sink: t.feed.destination, Span: t.span(),
		Source: t.feed.sourceReader(t.pair), Destination: t.feed.destinationReader(t.pair, false),
	}
	var point *api.Point
	var describing sync.WaitGroup
	describing.Go(func() { point = describePoint(ctx, t.feed.source, t.stream.SourceID) })
	trace := values.Trace(ctx, request)
	describing.Wait()
	if trace.Point = point; t.task != nil {
		trace.Incidents, err = c.incidentsOf(ctx, t)
	}
	return trace, err
}

// describePoint returns nil on any failure, which the read of the values reports too.
func describePoint(ctx context.Context, source connector.Source, id series.TagID) *api.Point {
	ctx, cancel := context.WithTimeout(ctx, connector.ConnectTimeout)
	defer cancel()
	archive, err := source.Connect(ctx)
	if err != nil {
		return nil
	}
	tags, err := source.ByID(ctx, archive, []series.TagID{id})
	if err != nil || len(tags) == 0 {
		return nil
	}
	return new(api.NewPoint(tags[0]))
}

// incidentsOf returns the newest of those that touch a tag in its range.
func (c *Control) incidentsOf(ctx context.Context, t traced) (found []api.Incident, err error) {
	const most = 100
	for filter := (api.IncidentFilter{Task: t.Task}); ; {
		list, err := c.Store.Incidents(ctx, filter)
		for _, i := range list.Items {
			if len(found) < most && !i.Start.After(t.End) && (i.End.IsZero() || !i.End.Before(t.Start)) && (len(i.Tags) == 0 || api.Masks(i.Tags)(t.Pair.SourceName)) {
				found = append(found, i)
			}
		}
		if filter.After = list.Next; err != nil || list.Next == "" || len(found) == most {
			return found, err
		}
	}
}
