package values

import (
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// racesFeed reports whether a live read differs from a value of the feed that could land after it, or be the newer of the two. The caller holds r.mu.
func (r *run) racesFeed(s *stream, events series.Column) bool {
	from := series.MaxTime
	if !s.fed.underWay.Empty() {
		from = s.fed.underWay.From
	}
	if s.fed.older < len(s.fed.values) {
		from = min(from, s.fed.values[s.fed.older].at)
	}
	events = events.Within(series.Range{From: from, To: series.MaxTime})
	for i := range events.Len() {
		v := events.At(i)
		slot := r.grid.Cover(v.Time, v.Time)
		j, fed := s.fed.find(slot.From)
		if fed && (!fills(&events, i, slot) || s.fed.values[j].fingerprint != fingerprint(v, s.SourceType)) {
			return true
		}
		if !fed && slot.From < s.copiedTo(r.grid) && s.fed.underWay.Overlaps(slot) {
			return true
		}
	}
	return false
}

// overtake notes what a live read is about to deliver. The feed then neither writes there
// at the same time, nor takes those values for late ones when it tells of them. The caller holds r.mu.
func (r *run) overtake(s *stream, next step, now series.Time) {
	s.fed.readTo = max(s.fed.readTo, next.cursor.At)
	if n := next.write.Len(); n > 0 {
		s.fed.readTo = max(s.fed.readTo, r.grid.Next(next.write.Time(n-1)))
	}
	if len(r.feed.channels) == 0 {
		return
	}
	young := r.grid.Slot(now.Add(-inTransit))
	s.fed.ahead = slices.DeleteFunc(s.fed.ahead, func(m fedMark) bool { return m.at < young })
	unheard := next.write.Within(series.Range{From: max(young, s.fed.heardTo), To: series.MaxTime})
	for i := range unheard.Len() {
		s.fed.ahead = append(s.fed.ahead, fedMark{r.grid.Slot(unheard.Time(i)), fingerprint(unheard.At(i), s.SourceType)})
	}
}
