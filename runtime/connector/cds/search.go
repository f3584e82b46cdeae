package cds

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// queryBytes keeps a URL within the 2,048 bytes of query that web servers commonly allow.
const queryBytes = 1800

var escapeTerm = strings.NewReplacer(`"`, `\"`, `|`, `\|`, `/`, `\/`, `*`, `\*`, `\`, `\\`, `(`, `\(`, `)`, `\)`, `:`, `\:`)

// named returns the ids of the streams that have each name, by folded name.
func (d *Destination) named(ctx context.Context, names []string) (map[string][]string, error) {
	ids := make(map[string][]string, len(names))
	for _, name := range names {
		ids[series.Fold(name)] = nil
	}
	queries, err := d.cheapestSearch(ctx, names)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	_, err = connector.InChunks(ctx, queries, 1, d.Writers(), func(ctx context.Context, query []string) ([]struct{}, error) {
		return nil, list(ctx, d, "/Streams", query[0], func(s struct{ ID, Name string }) {
			mu.Lock()
			defer mu.Unlock()
			if have, wanted := ids[series.Fold(s.Name)]; wanted && !slices.Contains(have, s.ID) {
				ids[series.Fold(s.Name)] = append(have, s.ID)
			}
		})
	})
	return ids, err
}

// cheapestSearch returns queries for the names, or else the empty query if listing
// the whole namespace takes fewer requests, or a name is too long to ask for.
func (d *Destination) cheapestSearch(ctx context.Context, names []string) (queries []string, err error) {
	everything, room := []string{""}, 0
	for _, name := range names {
		term := `Name:"` + escapeTerm.Replace(name) + `"`
		size := len(url.QueryEscape(" OR " + term))
		switch room -= size; {
		case size > queryBytes:
			return everything, nil
		case room < 0:
			queries, room = append(queries, term), queryBytes-size
		default:
			queries[len(queries)-1] += " OR " + term
		}
	}
	if len(queries) <= 1 {
		return queries, nil
	}
	var beyond []stream
	if err := d.call(ctx, d.page("/Streams", "", len(queries)*itemsPerPage, 1), &beyond); err != nil || len(beyond) > 0 {
		return queries, err
	}
	return everything, nil
}
