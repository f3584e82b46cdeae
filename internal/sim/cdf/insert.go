package cdf

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

const (
	maxWriteItems = 10_000
	maxDatapoints = 100_000
)

// insertion is a decoded insert request. Its items share one list of points.
type insertion struct {
	items  []insertItem
	points []datapoint
	// fromJSON says that a text may stand for a number that is not finite.
	fromJSON bool
}

type insertItem struct {
	identifier
	from, to int // its part of insertion.points
	// declared is the kind of list that protobuf sent, which a point without a
	// value does not show. It is noValue where there is none.
	declared valueKind
}

func (in *insertion) add(d datapoint) error {
	if len(in.points) == maxDatapoints {
		return badRequest("A request must hold at most %d datapoints", maxDatapoints)
	}
	in.points = append(in.points, d)
	return nil
}

func (in *insertion) decode(r *request) error {
	if r.mediaType() == mediaProtobuf {
		return in.decodeProtobuf(r.body)
	}
	if err := r.checkJSON(); err != nil {
		return err
	}
	return in.decodeJSON(r.body)
}

func (s *Server) insertDatapoints(p *project, r *request) (reply, error) {
	list := datapointLists.Get().(*[]datapoint)
	in := insertion{points: (*list)[:0]}
	defer func() {
		*list = in.points
		datapointLists.Put(list)
	}()
	if err := in.decode(r); err != nil {
		return reply{}, err
	}
	if err := s.store(p, &in); err != nil {
		return reply{}, err
	}
	s.written.Add(int64(len(in.points)))
	if s.config.OnInsert != nil {
		in.report(s.config.OnInsert)
	}
	return emptyReply, nil
}

// store leaves each item with the points that were kept, and its series' external id.
func (s *Server) store(p *project, in *insertion) error {
	p.lock()
	defer p.unlock()
	found, err := p.series.resolve(identifiers(in.items), lookup{maxItems: maxWriteItems})
	if err != nil {
		return err
	}
	for i, item := range in.items {
		if err := s.checkPoints(in, item, found[i]); err != nil {
			return err
		}
	}
	for i := range in.items {
		item := &in.items[i]
		kept := s.sortDistinct(in.points[item.from:item.to])
		found[i].points.write(kept)
		item.to, item.ExternalID = item.from+len(kept), found[i].ExternalID
	}
	return nil
}

func (in *insertion) report(to func(externalID string, timestampsMs []int64)) {
	var times []int64
	for _, item := range in.items {
		times = times[:0]
		for i := item.from; i < item.to; i++ {
			times = append(times, in.points[i].time)
		}
		to(orElse("", item.ExternalID), times)
	}
}

func (s *Server) checkPoints(in *insertion, item insertItem, ts *timeSeries) error {
	kind, largest := numberValue, maxMagnitude
	if ts.IsString {
		kind = textValue
	}
	if s.quirks[openNumberRange] {
		largest = math.Nextafter(maxMagnitude, 0)
	}
	if item.declared != noValue && item.declared != kind {
		return typeClash(kind)
	}
	for i := item.from; i < item.to; i++ {
		d := &in.points[i]
		if in.fromJSON && kind == numberValue && d.kind == textValue {
			if number, ok := nonFinite[d.text]; ok {
				d.kind, d.number, d.text = numberValue, number, ""
			}
		}
		if err := d.validate(kind, largest); err != nil {
			return err
		}
	}
	return nil
}

// sortDistinct orders points in place and keeps one for each timestamp.
func (s *Server) sortDistinct(points []datapoint) []datapoint {
	ascending := true
	for i := 1; i < len(points) && ascending; i++ {
		ascending = points[i-1].time < points[i].time
	}
	if ascending {
		return points
	}
	if !s.quirks[firstDuplicateWins] {
		slices.Reverse(points) // CompactFunc keeps the first
	}
	slices.SortStableFunc(points, func(a, b datapoint) int { return cmp.Compare(a.time, b.time) })
	return slices.CompactFunc(points, func(a, b datapoint) bool { return a.time == b.time })
}

func (s *Server) deleteDatapoints(p *project, r *request) (reply, error) {
	var in items[struct {
		identifier
		InclusiveBegin *int64 `json:"inclusiveBegin"`
		ExclusiveEnd   *int64 `json:"exclusiveEnd"`
	}]
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	found, err := p.series.resolve(identifiers(in.Items), lookup{maxItems: maxWriteItems, allowRepeats: true})
	if err != nil {
		return reply{}, err
	}
	due := r.now
	if s.quirks[delayedDelete] {
		due = due.Add(s.config.Lag)
	}
	deletes := make([]rangeDelete, len(found))
	for i, item := range in.Items {
		if item.InclusiveBegin == nil {
			return reply{}, errors.New("an item needs inclusiveBegin")
		}
		start := *item.InclusiveBegin
		if err := checkTimestamp(start); err != nil {
			return reply{}, err
		}
		deletes[i] = rangeDelete{found[i], start, orElse(start+1, item.ExclusiveEnd), due}
		if deletes[i].end <= start {
			return reply{}, errors.New("exclusiveEnd must be after inclusiveBegin")
		}
	}
	p.deletes = append(p.deletes, deletes...)
	return emptyReply, nil
}
