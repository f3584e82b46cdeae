package cdf

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"net/http"
	"strconv"
	"strings"
)

const (
	defaultLimit  = 100
	maxPartitions = 10
)

// The scopes of list cursors. No object has such an id, so no other cursor passes for one.
const (
	seriesScope = -iota
	eventScope
	nodeScope
	assetScope
)

type paging struct {
	Limit  *int    `json:"limit"`
	Cursor *string `json:"cursor"`
}

type partitioned struct {
	paging
	Partition *string `json:"partition"`
}

// page answers with the first of the rows that from yields, each with its position.
func page[T any](in paging, scope int64, from func(position int64) iter.Seq2[int64, T]) (reply, error) {
	limit := orElse(defaultLimit, in.Limit)
	first, err := decodeCursor(in.Cursor, scope, 0)
	if err := cmp.Or(checkCount("items asked for by limit", limit, maxItems), err); err != nil {
		return reply{}, err
	}
	out := struct {
		Items      []T    `json:"items"`
		NextCursor string `json:"nextCursor,omitempty"`
	}{Items: []T{}}
	for position, row := range from(first) {
		if len(out.Items) == limit {
			out.NextCursor = encodeCursor(scope, position)
			break
		}
		out.Items = append(out.Items, row)
	}
	return jsonReply(http.StatusOK, out), nil
}

// list answers with a page of what show makes of the rows. It returns nil to leave one out.
func (t *table[T]) list(in partitioned, scope int64, show func(*T) *T) (reply, error) {
	part, parts, err := parsePartition(orElse("1/1", in.Partition))
	if err != nil {
		return reply{}, err
	}
	return page(in.paging, scope, func(first int64) iter.Seq2[int64, *T] {
		return func(yield func(int64, *T) bool) {
			for row := range t.from(first) {
				serial := (*row).origin().serial
				if shown := show(row); shown != nil && serial%parts == part-1 && !yield(serial, shown) {
					return
				}
			}
		}
	})
}

// listHorizon is the time of the newest change that lists show.
func (s *Server) listHorizon(r *request) int64 {
	if s.quirks[listLags] {
		return r.now.Add(-s.config.Lag).UnixMilli()
	}
	return math.MaxInt64
}

func parsePartition(text string) (part, parts int64, err error) {
	m, n, _ := strings.Cut(text, "/")
	part, partErr := strconv.ParseInt(m, 10, 64)
	parts, partsErr := strconv.ParseInt(n, 10, 64)
	if partErr != nil || partsErr != nil || part < 1 || part > parts || parts > maxPartitions {
		return 0, 0, fmt.Errorf("partition must be m/n with 1 <= m <= n <= %d", maxPartitions)
	}
	return part, parts, nil
}
