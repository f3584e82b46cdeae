package cdf

import (
	"errors"
	"iter"
	"math"
	"time"
)

const (
	maxReadItems  = 100
	maxAggregates = 10_000
)

// queryDefaults may be given for the whole request and for each item.
type queryDefaults struct {
	Start                *instant `json:"start"`
	End                  *instant `json:"end"`
	Limit                *int     `json:"limit"`
	Aggregates           []string `json:"aggregates"`
	Granularity          *string  `json:"granularity"`
	IncludeOutsidePoints *bool    `json:"includeOutsidePoints"`
}

type queryItem struct {
	identifier
	queryDefaults
	statusOptions
	Cursor *string `json:"cursor"`
}

// query is an item with its defaults filled in.
type query struct {
	statusOptions
	start, end int64
	limit      int
	outside    bool
	cursor     *string
	counting   *counting // nil for raw datapoints
}

// result is one item of a reply. It has points or buckets.
type result struct {
	*definition
	includeStatus bool
	points        []datapoint
	counting      *counting
	buckets       []bucket
	nextCursor    string
}

// replyEncoder writes results one by one, so that they can share a list of points.
type replyEncoder interface {
	add(*result)
	finish() reply
}

func (item *queryItem) query(top *queryDefaults, now time.Time) (query, error) {
	q := query{
		statusOptions: item.statusOptions,
		start:         orElse(instant{}, item.Start, top.Start).at(now),
		end:           orElse(rightNow, item.End, top.End).at(now),
		limit:         orElse(defaultLimit, item.Limit, top.Limit),
		outside:       orElse(false, item.IncludeOutsidePoints, top.IncludeOutsidePoints),
		cursor:        item.Cursor,
	}
	aggregates, granularity := item.Aggregates, orElse("", item.Granularity, top.Granularity)
	if aggregates == nil {
		aggregates = top.Aggregates
	}
	var err error
	switch {
	case q.end < q.start:
		err = errors.New("end must not be before start")
	case q.limit < 0:
		err = errors.New("limit must not be negative")
	case q.outside && (q.cursor != nil || aggregates != nil):
		err = errors.New("includeOutsidePoints cannot be combined with cursor or aggregates")
	case aggregates != nil || granularity != "":
		q.counting, err = parseCounting(aggregates, granularity)
	}
	return q, err
}

// budget is how many more datapoints and aggregates a request may have.
type budget struct{ points, buckets int }

func (b *budget) left(q *query) *int {
	if q.counting != nil {
		return &b.buckets
	}
	return &b.points
}

func (s *Server) listDatapoints(p *project, r *request) (reply, error) {
	var in struct {
		items[queryItem]
		queryDefaults
		IgnoreUnknownIDs bool `json:"ignoreUnknownIds"`
	}
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	queries, asked := make([]query, len(in.Items)), budget{maxDatapoints, maxAggregates}
	for i, item := range in.Items {
		q, err := item.query(&in.queryDefaults, r.now)
		if err != nil {
			return reply{}, err
		}
		if q.limit > *asked.left(&q) && !s.quirks[limitCutSilently] {
			return reply{}, badRequest("Sum of limits must be at most %d datapoints and %d aggregates", maxDatapoints, maxAggregates)
		}
		*asked.left(&q) -= q.limit
		queries[i] = q
	}
	var out replyEncoder = newJSONEncoder()
	if accepts(r.Header.Get("Accept"), mediaProtobuf) {
		out = new(protobufEncoder)
	}

	p.lock()
	defer p.unlock()
	found, err := p.series.resolve(identifiers(in.Items), lookup{maxItems: maxReadItems, allowRepeats: true, ignoreUnknown: in.IgnoreUnknownIDs})
	if err != nil {
		return reply{}, err
	}
	list := datapointLists.Get().(*[]datapoint)
	defer datapointLists.Put(list)
	room := budget{maxDatapoints, maxAggregates}
	for i, ts := range found {
		if ts == nil {
			continue
		}
		q := &queries[i]
		q.limit = min(q.limit, *room.left(q))
		res := result{definition: &ts.definition, includeStatus: q.IncludeStatus, counting: q.counting, points: (*list)[:0]}
		if q.counting != nil {
			err = q.readBuckets(ts, &res)
		} else {
			err = q.readPoints(ts, &res)
		}
		if err != nil {
			return reply{}, err
		}
		out.add(&res)
		*list = res.points
		*room.left(q) -= min(q.limit, len(res.points)+len(res.buckets)) // outside points are free
	}
	return out.finish(), nil
}

func (q *query) readPoints(ts *timeSeries, res *result) error {
	start, err := decodeCursor(q.cursor, ts.ID, q.start)
	if err != nil {
		return err
	}
	if q.outside {
		res.points = q.appendFirstShown(res.points, ts.points.before(start))
	}
	full := len(res.points) + q.limit
	for d := range ts.points.between(start, q.end) {
		if q.hides(d.status) {
			continue
		}
		if len(res.points) == full {
			if !q.outside {
				res.nextCursor = encodeCursor(ts.ID, d.time)
			}
			break
		}
		res.points = append(res.points, d)
	}
	if q.outside {
		res.points = q.appendFirstShown(res.points, ts.points.between(q.end, math.MaxInt64))
	}
	return nil
}

func (o *statusOptions) appendFirstShown(to []datapoint, from iter.Seq[datapoint]) []datapoint {
	for d := range from {
		if !o.hides(d.status) {
			return append(to, d)
		}
	}
	return to
}

func (s *Server) latestDatapoints(p *project, r *request) (reply, error) {
	var in struct {
		items[struct {
			identifier
			statusOptions
			Before *instant `json:"before"`
		}]
		IgnoreUnknownIDs bool `json:"ignoreUnknownIds"`
	}
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	found, err := p.series.resolve(identifiers(in.Items), lookup{maxItems: maxReadItems, allowRepeats: true, ignoreUnknown: in.IgnoreUnknownIDs})
	if err != nil {
		return reply{}, err
	}
	out := newJSONEncoder()
	for i, item := range in.Items {
		if ts := found[i]; ts != nil {
			latest := item.appendFirstShown(nil, ts.points.before(orElse(rightNow, item.Before).at(r.now)))
			out.add(&result{definition: &ts.definition, includeStatus: item.IncludeStatus, points: latest})
		}
	}
	return out.finish(), nil
}
