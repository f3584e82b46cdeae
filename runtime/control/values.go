package control

import (
	"cmp"
	"context"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// values returns a page of a destination tag's values. Those of a reference pattern are read from its source.
func (c *Control) values(ctx context.Context, filter api.ValueFilter) (list api.List[api.Value], err error) {
	if err := filter.Validate().Err(); err != nil {
		return list, err
	}
	f, err := c.feed(ctx, api.Task{Pattern: filter.Pattern})
	if err != nil {
		return list, err
	}
	pair, err := c.pairAmong(ctx, f, filter.Tag, byDestinationName, bySourceName)
	if err != nil {
		return list, err
	}
	span, err := values.Resolve(api.Selection{Start: cmp.Or(filter.Start, cmp.Or(filter.End, "*")+"-1d"), End: filter.End}, 0)
	if err != nil {
		return list, err
	}
	return f.values(ctx, pair, span, filter)
}

// values returns the filter's page of a span.
func (f feed) values(ctx context.Context, pair store.Pair, span series.Range, filter api.ValueFilter) (list api.List[api.Value], err error) {
	window := f.destination.Grid().Cover(span.From, span.To)
	if after, err := strconv.ParseInt(filter.After, 10, 64); err == nil {
		window.From = series.Time(after)
	}
	read := f.destinationReader(pair, true)
	if read == nil {
		read = f.sourceReader(pair)
	}
	page, err := read(ctx, window, filter.Size(), new(series.Column))
	if err != nil {
		return list, api.Errorf(api.EndpointFailed, nil, "read %q: %v", filter.Tag, err)
	}
	list.Items = make([]api.Value, page.Events.Len())
	for i := range list.Items {
		list.Items[i] = api.NewValue(page.Events.At(i))
	}
	if page.Through < window.To {
		list.Next = strconv.FormatInt(int64(page.Through), 10)
	}
	return list, nil
}

// tagReader returns the oldest events of one tag in a window.
type tagReader = func(ctx context.Context, window series.Range, limit int, buffer *series.Column) (connector.Page, error)

func (f feed) sourceReader(pair store.Pair) tagReader {
	points := []connector.Point{{ID: series.TagID(pair.SourceID), Type: series.Type(pair.SourceType)}}
	return f.reader(func(ctx context.Context, window series.Range, limit int, buffer *series.Column) ([]connector.Page, error) {
		return f.source.Read(ctx, points, window, limit+1, buffer)
	})
}

// destinationReader is nil for a reference pattern, whose destination holds no values.
func (f feed) destinationReader(pair store.Pair, named bool) tagReader {
	if api.Or(f.pattern.Spec.Mode, api.Stored) == api.Reference {
		return nil
	}
	target := connector.Target{ID: pair.DestinationID, Type: pair.DestinationType, SourceType: series.Type(pair.SourceType)}
	return f.reader(func(ctx context.Context, window series.Range, limit int, buffer *series.Column) ([]connector.Page, error) {
		return f.destination.Read(ctx, []connector.Query{{Target: target, Window: window, Limit: limit, Named: named}}, buffer)
	})
}

// reader asks for more than the limit where one instant would fill the page.
func (f feed) reader(read func(context.Context, series.Range, int, *series.Column) ([]connector.Page, error)) tagReader {
	return func(ctx context.Context, window series.Range, limit int, buffer *series.Column) (connector.Page, error) {
		for ; ; limit *= 4 {
			switch pages, err := read(ctx, window, limit, buffer); {
			case err != nil:
				return connector.Page{}, err
			case pages[0].Err != nil || pages[0].Through > window.From:
				return pages[0], pages[0].Err
			case limit > f.source.Capacity().Values:
				return connector.Page{}, api.Errorf(api.EndpointFailed, nil, "more events share the time %s than one read can return", window.From)
			}
		}
	}
}
