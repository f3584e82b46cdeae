package cds

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
)

// list answers with a page of those items that the query finds. all is in order of id.
func list[T any](c *call, all []T, searchable func(T) fields) (reply, error) {
	skip, skipErr := c.natural("skip", 0)
	count, countErr := c.natural("count", 100)
	if err := cmp.Or(skipErr, countErr); err != nil {
		return reply{}, err
	}
	if count > 1000 {
		return reply{}, badRequest("count must be at most 1000.")
	}
	if c.quirks[shortPages] {
		count = min(count, 50)
	}
	if query := strings.TrimSpace(c.param("query")); query != "" {
		finds, err := parseSearch(query)
		if err != nil {
			return reply{}, err
		}
		all = slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !finds(searchable(item)) })
	}
	all, err := ordered(all, strings.ToLower(c.param("orderby")), searchable)
	if err != nil {
		return reply{}, err
	}
	return c.json(http.StatusOK, append([]T{}, all[min(skip, len(all)):min(skip+count, len(all))]...))
}

func ordered[T any](byID []T, order string, searchable func(T) fields) ([]T, error) {
	by, direction, _ := strings.Cut(order, " ")
	if by == "id" && (direction == "" || direction == "asc") {
		return byID, nil
	}
	all := slices.Clone(byID)
	switch {
	case order == "":
		rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	case (by != "id" && by != "name") || !slices.Contains([]string{"", "asc", "desc"}, direction):
		return nil, badRequest("orderby must be id or name, and then asc or desc.")
	case by == "name":
		slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(fold(searchable(a).get(by)), fold(searchable(b).get(by))) })
	}
	if direction == "desc" {
		slices.Reverse(all)
	}
	return all, nil
}
