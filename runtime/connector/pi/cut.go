package pi

import (
	"context"
	"errors"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Which end of the window a reply keeps when maxCount cuts it. No source says, so it is tested.
const (
	keepsUnknown int32 = iota
	keepsStart
	keepsEnd
)

// learnCut reads one event in each direction from a window whose page was cut, to see which
// end the server keeps. Unlike comparing with the page alone, events that arrive meanwhile cannot mislead it.
func (s *Source) learnCut(ctx context.Context, p connector.Point, window series.Range, cut *series.Column) error {
	var kept [2]series.Time
	for i, backwards := range []bool{false, true} {
		pages, err := s.readRecorded(ctx, []connector.Point{p}, window, 1, backwards, new(series.Column))
		if err != nil {
			return err
		}
		if pages[0].Events.Len() != 1 {
			return errors.Join(errors.New("the archive gave two different answers for one range"), pages[0].Err)
		}
		kept[i] = pages[0].Events.Time(0)
	}
	switch forwards, backwards, last := kept[0], kept[1], cut.Time(cut.Len()-1); {
	case forwards > backwards:
		s.cutKeeps.Store(keepsEnd)
	case forwards < max(backwards, last):
		s.cutKeeps.Store(keepsStart)
	case cut.Time(0) < last:
		return errors.New("the server returns only the newest events of a range, so its history cannot be paged")
	}
	return nil
}
