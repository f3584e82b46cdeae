package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// fullPage goes on past the short replies of a long search, so that only a list's last page is short. page is part of filter.
func fullPage[T any](ctx context.Context, c *Client, route string, filter any, page *api.Page) (api.List[T], error) {
	full := api.List[T]{Items: []T{}}
	for size := page.Size(); ; {
		part, err := call[api.List[T]](ctx, c, http.MethodPost, route, filter)
		if err != nil {
			return api.List[T]{}, err
		}
		if full.Items, full.Next = append(full.Items, part.Items...), part.Next; full.Next == "" || len(full.Items) >= size {
			return full, nil
		}
		page.After, page.Limit = part.Next, size-len(full.Items)
	}
}

// UpTo returns a list's first rows, from the pages that fetch returns, and whether it has more.
func UpTo[T any](most int, fetch func(api.Page) (api.List[T], error)) (rows []T, more bool, err error) {
	rows = []T{}
	more, err = EachPage(most, fetch, func(page []T) error {
		rows = append(rows, page...)
		return nil
	})
	return rows, more, err
}

// EachPage is UpTo for a list too long to hold. It hands each page to visit.
func EachPage[T any](most int, fetch func(api.Page) (api.List[T], error), visit func([]T) error) (more bool, err error) {
	for page := (api.Page{}); ; {
		// One row past the most shows that there are more.
		page.Limit = min(api.UsualRows-1, most) + 1
		list, err := fetch(page)
		if err == nil {
			err = visit(list.Items[:min(len(list.Items), most)])
		}
		if most, page.After = most-len(list.Items), list.Next; err != nil || list.Next == "" || most < 0 {
			return most < 0, err
		}
	}
}
