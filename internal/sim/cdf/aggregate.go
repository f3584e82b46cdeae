package cdf

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// aggregate indexes aggregateNames and a bucket's counts.
type aggregate int

const (
	countAll aggregate = iota
	countGood
	countUncertain
	countBad
)

var (
	aggregateNames  = [...]string{"count", "countGood", "countUncertain", "countBad"}
	granularityForm = regexp.MustCompile(`^([1-9]\d{0,5})?(s|second|m|minute|h|hour|d|day)$`)
	maxMultiple     = map[string]int64{"s": 120, "m": 120, "h": 100_000, "d": 100_000}
)

// counting is a request for count aggregates, the only ones simulated.
type counting struct {
	aggregates  []aggregate
	unit, width int64 // of the granularity, in milliseconds
}

type bucket struct {
	start  int64
	counts [len(aggregateNames)]int64
}

func parseCounting(names []string, granularity string) (*counting, error) {
	if len(names) == 0 || granularity == "" {
		return nil, errors.New("aggregates and granularity go together")
	}
	var c counting
	for _, name := range names {
		a := aggregate(slices.Index(aggregateNames[:], name))
		if a < 0 || slices.Contains(c.aggregates, a) {
			return nil, fmt.Errorf("aggregate %q is repeated, or is not one of the simulated %v", name, aggregateNames)
		}
		c.aggregates = append(c.aggregates, a)
	}
	match := granularityForm.FindStringSubmatch(granularity)
	if match == nil {
		return nil, fmt.Errorf("granularity %q is not a number of seconds, minutes, hours or days", granularity)
	}
	multiple, _ := strconv.ParseInt(match[1], 10, 64) // zero when left out
	unit := match[2][:1]
	if multiple > maxMultiple[unit] {
		return nil, fmt.Errorf("granularity %q is more than %d units", granularity, maxMultiple[unit])
	}
	c.unit, c.width = unitMillis[unit], max(multiple, 1)*unitMillis[unit]
	return &c, nil
}

// readBuckets leaves out the buckets in which a raw read would show nothing.
func (q *query) readBuckets(ts *timeSeries, res *result) error {
	if ts.IsString {
		return badRequest("Aggregates are not supported for string time series")
	}
	origin, width := floorTo(q.start, q.counting.unit), q.counting.width
	end := origin + floorTo(q.end-origin+width-1, width)
	start, err := decodeCursor(q.cursor, ts.ID, origin)
	if err != nil {
		return err
	}
	for d := range ts.points.between(start, end) {
		if q.hides(d.status) || d.time < start {
			continue
		}
		b := bucket{start: origin + floorTo(d.time-origin, width)}
		if len(res.buckets) == q.limit {
			res.nextCursor = encodeCursor(ts.ID, b.start)
			break
		}
		start = b.start + width
		for member := range ts.points.between(b.start, start) {
			b.count(member.status, &q.statusOptions)
		}
		res.buckets = append(res.buckets, b)
	}
	return nil
}

func (b *bucket) count(s status, options *statusOptions) {
	if !options.treatsAsBad(s) {
		b.counts[countAll]++
	}
	switch s.class() {
	case good:
		b.counts[countGood]++
	case uncertain:
		b.counts[countUncertain]++
	default:
		b.counts[countBad]++
	}
}

// floorTo rounds down, before 1970 too.
func floorTo(n, unit int64) int64 {
	return n - (n%unit+unit)%unit
}
