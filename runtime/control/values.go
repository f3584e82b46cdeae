package control

import (
	"cmp"
	"context"
	"regexp"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// Values returns a page of a destination tag's values. Those of a reference pattern are read from its source.
func (c *Control) Values(ctx context.Context, filter api.ValueFilter) (list api.List[api.Value], err error) {
	if err := filter.Validate().Err(); err != nil {
		return list, err
	}
	f, err := c.feed(ctx, api.Task{Pattern: filter.Pattern})
	if err != nil {
		return list, err
	}
	pair, err := c.pairNamed(ctx, f, filter.Tag)
	if err != nil {
		return list, err
	}
	span, err := values.Resolve(api.Selection{Start: cmp.Or(filter.Start, cmp.Or(filter.End, "*")+"-1d"), End: filter.End}, 0)
	if err != nil {
		return list, err
	}
	window := f.destination.Grid().Cover(span.From, span.To)
	if after, err := strconv.ParseInt(filter.After, 10, 64); err == nil {
		window.From = series.Time(after)
	}
	page, err := readValues(ctx, f, pair, window, filter.Size())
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

// readValues asks for more than limit where one instant would fill the page.
func readValues(ctx context.Context, f feed, pair store.Pair, window series.Range, limit int) (connector.Page, error) {
	for ; ; limit *= 4 {
		var pages []connector.Page
		var err error
		if sourceType := series.Type(pair.SourceType); api.Or(f.pattern.Spec.Mode, api.Stored) == api.Reference {
			pages, err = f.source.Read(ctx, []connector.Point{{ID: series.TagID(pair.SourceID), Type: sourceType}}, window, limit+1, new(series.Column))
		} else {
			target := connector.Target{ID: pair.DestinationID, Type: pair.DestinationType, SourceType: sourceType}
			pages, err = f.destination.Read(ctx, []connector.Query{{Target: target, Window: window, Limit: limit}}, new(series.Column))
		}
		switch {
		case err != nil:
			return connector.Page{}, err
		case pages[0].Err != nil || pages[0].Through > window.From:
			return pages[0], pages[0].Err
		case limit > f.source.Capacity().Values:
			return connector.Page{}, api.Errorf(api.EndpointFailed, nil, "more events share the time %s than one read can return", window.From)
		}
	}
}

var maskSyntax = regexp.MustCompile(`[*?\[\\]`)

func (c *Control) pairNamed(ctx context.Context, f feed, name string) (store.Pair, error) {
	mask := maskSyntax.ReplaceAllString(name, `\$0`)
	for _, filter := range []api.PairFilter{{DestinationMask: mask}, {SourceMask: mask}} {
		var ids []string
		// No index answers for a name with * or ? in it, so a page can be empty without being the last.
		for more := true; more; {
			list, err := c.Store.ListPairs(ctx, f.OwnerID, filter)
			if err != nil {
				return store.Pair{}, err
			}
			for _, pair := range list.Items {
				ids = append(ids, pair.SourceID)
			}
			filter.After, more = list.Next, list.Next != ""
		}
		pairs, err := c.Store.Pairs(ctx, plan.Tag, f.OwnerID, ids)
		if err != nil {
			return store.Pair{}, err
		}
		// A tag that was deleted and made again has an orphaned pair of the same name.
		var best *store.Pair
		for i := range pairs {
			if pairs[i].Scope == f.Scope && (best == nil || best.Orphaned) {
				best = &pairs[i]
			}
		}
		if best != nil {
			return *best, nil
		}
	}
	return store.Pair{}, api.Errorf(api.NotFound, nil, "the pattern %q has no tag named %q; `tagsync pairs %[1]s` lists its tags", f.pattern.Spec.Name, name)
}
