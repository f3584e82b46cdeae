package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	assetsPerPage = 10_000
	// usualPage is where a list that names no maxCount is cut.
	usualPage = 1000
)

// errUnsettled marks replies that do not agree with each other.
var errUnsettled = errors.New("the model changed while it was read, or a list was cut")

func unsettled(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errUnsettled, fmt.Sprintf(format, args...))
}

// below returns the route of a list under an asset, to which more parameters can be appended.
func below(parent *series.Asset, list string, kind series.AssetKind) string {
	list, parameters, _ := strings.Cut(list, "?")
	return strings.TrimSuffix(assetShapes[parent.Kind].route+"/"+parent.ID+"/"+list+"?"+assetShapes[kind].parameters("Items.")+"&"+parameters, "&")
}

func (s *Source) entries(ctx context.Context, route string, kind series.AssetKind) (entries []entry, err error) {
	err = s.http.Do(ctx, s.request(http.MethodGet, route), func(reply transport.Reply) error {
		entries, err = decodeEntries(reply, kind)
		return err
	})
	return entries, err
}

// page asks for less until the server's cap on items is met, and leaves size at that.
func (s *Source) page(ctx context.Context, route string, kind series.AssetKind, size *int) ([]entry, error) {
	for {
		entries, err := s.entries(ctx, fmt.Sprintf("%s&maxCount=%d", route, *size), kind)
		if transport.StatusOf(err) != http.StatusBadRequest || *size < 20 {
			return entries, err
		}
		*size /= 2
	}
}

// allPages reads a whole list. Each page starts with the last item of the one before, which shows that no
// offset has shifted, and only a page with nothing new ends it, since a short one may have been cut.
func (s *Source) allPages(ctx context.Context, route string, kind series.AssetKind, room *assetRoom) (all []entry, err error) {
	for size := assetsPerPage; ; {
		start := max(len(all)-1, 0)
		entries, err := s.page(ctx, fmt.Sprintf("%s&startIndex=%d", route, start), kind, &size)
		if err != nil {
			return nil, err
		}
		if len(all) > 0 {
			if len(entries) == 0 || entries[0].ID != all[start].ID {
				return nil, unsettled("the list shifted at %s", all[start].Path)
			}
			entries = entries[1:]
		}
		if len(entries) == 0 {
			return all, nil
		}
		if err := room.take(weigh(entries)); err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
}

// listEach reads whole lists, in batches. One is nil if what holds it does not exist.
func (s *Source) listEach(ctx context.Context, routes []string, kind series.AssetKind, room *assetRoom) ([][]entry, error) {
	replies, err := decodeEach(ctx, s, routes, transport.Foreground, func(reply transport.Reply, out *[]entry) (err error) {
		*out, err = decodeEntries(reply, kind)
		return cmp.Or(err, room.take(weigh(*out)))
	})
	lists := make([][]entry, len(routes))
	for i := 0; i < len(replies) && err == nil; i++ {
		if replies[i] != nil {
			lists[i] = *replies[i]
		}
		// Only the kinds that can have children come in pages.
		if len(lists[i]) >= usualPage && assetShapes[kind].extras != "" {
			room.give(weigh(lists[i]))
			lists[i], err = s.allPages(ctx, routes[i], kind, room)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("list the %s: %w", assetShapes[kind].route, err)
	}
	return lists, nil
}

// listUnder reads one list of each parent.
func (r *assetReading) listUnder(ctx context.Context, parents []*series.Asset, list string, kind series.AssetKind) ([][]entry, error) {
	routes := make([]string, len(parents))
	for i, parent := range parents {
		routes[i] = below(parent, list, kind)
	}
	lists, err := r.listEach(ctx, routes, kind, r.room)
	for i, entries := range lists {
		if entries == nil {
			return nil, unsettled("%s is gone", parents[i].Path)
		}
	}
	return lists, err
}

// fill gives each parent its children of a kind, and returns them all.
func (r *assetReading) fill(ctx context.Context, kind series.AssetKind, parents ...*series.Asset) (children []*series.Asset, err error) {
	lists, err := r.listUnder(ctx, parents, assetShapes[kind].route, kind)
	for i, entries := range lists {
		for _, e := range entries {
			parents[i].Hold(e.Asset)
			children = append(children, e.Asset)
		}
	}
	return children, err
}
