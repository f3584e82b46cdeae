package cdf

import (
	"cmp"
	"errors"
	"math"
)

type eventFilter struct {
	commonFilter
	Source       *string     `json:"source"`
	Type         *string     `json:"type"`
	Subtype      *string     `json:"subtype"`
	StartTime    *timeBounds `json:"startTime"`
	EndTime      *endBounds  `json:"endTime"`
	ActiveAtTime *timeBounds `json:"activeAtTime"`
}

type endBounds struct {
	timeBounds
	IsNull *bool `json:"isNull"`
}

func (b *endBounds) match(end *int64) bool {
	if b.IsNull != nil {
		return *b.IsNull == (end == nil)
	}
	return end != nil && b.include(*end)
}

func (f *eventFilter) validate() error {
	end := orElse(endBounds{}, f.EndTime)
	if end.IsNull != nil && end.timeBounds != (timeBounds{}) {
		return errors.New("endTime takes either isNull, or min and max")
	}
	return cmp.Or(
		checkLength("source", f.Source, 128), checkLength("type", f.Type, 64), checkLength("subtype", f.Subtype, 64),
		f.StartTime.validate(), end.validate(), f.ActiveAtTime.validate(),
	)
}

func (f *eventFilter) matches(e *event) bool {
	return f.admits(e.stamps, e.ExternalID, e.DataSetID, e.Metadata) &&
		passes(f.Source, e.Source) && passes(f.Type, e.Type) && passes(f.Subtype, e.Subtype) &&
		(f.StartTime == nil || e.StartTime != nil && f.StartTime.include(*e.StartTime)) &&
		(f.EndTime == nil || f.EndTime.match(e.EndTime)) &&
		// An event without a start is never active, and one without an end stays so.
		(f.ActiveAtTime == nil || e.StartTime != nil && f.ActiveAtTime.overlap(*e.StartTime, orElse(math.MaxInt64, e.EndTime)))
}

func (s *Server) listEvents(p *project, r *request) (reply, error) {
	var in struct {
		partitioned
		Filter eventFilter `json:"filter"`
	}
	if err := r.decodeOptional(&in); err != nil {
		return reply{}, err
	}
	horizon := s.listHorizon(r)
	p.lock()
	defer p.unlock()
	if err := cmp.Or(in.Filter.validate(), in.Filter.prepare(p)); err != nil {
		return reply{}, err
	}
	return p.events.list(in.partitioned, eventScope, func(e *event) *event {
		for e != nil && e.LastUpdatedTime > horizon {
			e = e.previous
		}
		if e == nil || !in.Filter.matches(e) {
			return nil
		}
		return e
	})
}
