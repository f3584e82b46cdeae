package connectortest

import (
	"errors"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// queries asks for the whole history of each target.
func (s *suite) queries(limit int, targets ...connector.Target) (queries []connector.Query) {
	for _, target := range targets {
		queries = append(queries, connector.Query{Target: target, Window: s.history(), Limit: limit})
	}
	return queries
}

// pages returns a check that a read succeeded with n pages.
func (s *suite) pages(n int) func([]connector.Page, error) []connector.Page {
	return func(pages []connector.Page, err error) []connector.Page {
		s.Helper()
		if err != nil || len(pages) != n {
			s.Fatalf("%d pages and error %v, want %d pages", len(pages), err, n)
		}
		return pages
	}
}

// readAll follows each query's Through to the end of its window.
func (s *suite) readAll(queries ...connector.Query) [][]series.Value {
	s.Helper()
	values := make([][]series.Value, len(queries))
	for more := true; more; {
		more = false
		for i, page := range s.pages(len(queries))(s.Destination.Read(s.Context(), queries, new(series.Column))) {
			s.Must(page.Err)
			q, n := &queries[i], page.Events.Len()
			covered := page.Events.Within(series.Range{From: q.Window.From, To: page.Through})
			stuck := page.Through <= q.Window.From && !q.Window.Empty()
			tooMany := n > q.Limit && page.Events.Time(0) != page.Events.Time(n-1)
			if stuck || page.Through > q.Window.To || !page.Events.Sorted() || covered.Len() != n || tooMany {
				s.Fatalf("a page of %+v runs through %v, and covers %d of its %d events", *q, page.Through, covered.Len(), n)
			}
			values[i], q.Window.From = append(values[i], page.Events.Values()...), page.Through
			more = more || !q.Window.Empty()
		}
	}
	return values
}

func (s *suite) read(target connector.Target, window series.Range) []series.Value {
	s.Helper()
	return s.readAll(connector.Query{Target: target, Window: window, Limit: 2 * s.ValuesPerRequest})[0]
}

func (s *suite) latest(before series.Time, count int, targets ...connector.Target) (values [][]series.Value) {
	s.Helper()
	for _, page := range s.pages(len(targets))(s.Destination.Latest(s.Context(), targets, before, count, new(series.Column))) {
		s.Must(page.Err)
		values = append(values, page.Events.Values())
	}
	return values
}

func readWindow(s *suite) {
	target, grid, values := s.create(s.newObjects(1, series.Float64)...)[0], s.Destination.Grid(), numbers(0, 1, 2, 3)
	s.holds(target)
	s.write(target, values...)
	for window, want := range map[series.Range][]series.Value{
		{From: grid.Slot(at(1)), To: grid.Slot(at(3))}:                       values[1:3],
		{From: grid.Slot(at(1)), To: grid.Next(at(1))}:                       values[1:2],
		{From: grid.Next(at(1)), To: grid.Slot(at(2))}:                       nil,
		{From: grid.Slot(series.MinTime), To: grid.Slot(at(1))}:              values[:1],
		{From: grid.Slot(series.MinTime), To: grid.Slot(series.MinTime / 2)}: nil,
	} {
		if err := s.judge().exact(want, s.read(target, window)); err != nil {
			s.Errorf("in %v: %v", window, err)
		}
	}
}

func bulkRead(s *suite) {
	const tags = 230
	targets := s.create(append(s.newObjects(tags-2, series.Float64), s.newObjects(2, series.String)...)...)
	queries, items, written := s.queries(0, targets...), make([]connector.Item, tags), make([][]series.Value, tags)
	for i, target := range targets {
		if written[i] = numbers(float64(i), 1, 2, 3); target.SourceType == series.String {
			written[i] = texts(target.ID, "b", "c", "d")
		}
		items[i] = s.item(target, written[i]...)
		queries[i].Window.From = s.Destination.Grid().Slot(at(i % 5))
		queries[i].Limit = []int{1, 3, s.ValuesPerRequest / 20}[i%3]
	}
	s.Succeed(s.Destination.Write(s.Context(), items))
	read, latest := s.readAll(queries...), s.latest(s.history().To, 2, targets...)
	for i := range targets {
		if err := errors.Join(s.judge().exact(written[i][i%5:], read[i]), s.judge().exact(written[i][2:], latest[i])); err != nil {
			s.Fatalf("tag %d: %v", i, err)
		}
	}
}

func latestEvents(s *suite) {
	target, grid, values := s.create(s.newObjects(1, series.Float64)...)[0], s.Destination.Grid(), numbers(0, 1, 2, 3)
	s.write(target, values[2:]...)
	s.write(target, values[:2]...)
	for _, test := range []struct {
		name   string
		before series.Time
		count  int
		want   []series.Value
	}{
		{"the newest counts, not the last written", s.history().To, 1, values[3:]},
		{"several come oldest first", s.history().To, 3, values[1:]},
		{"an event at the time is left out", at(2), 1, values[1:2]},
		{"the start of a slot leaves it out", grid.Slot(at(2)), 1, values[1:2]},
		{"the end of a slot takes it in", grid.Next(at(2)), 1, values[2:3]},
		{"there may be fewer than asked for", at(2), 5, values[:2]},
		{"there may be none", series.MinTime, 1, nil},
		{"none may be asked for", series.MaxTime, 0, nil},
	} {
		if err := s.judge().exact(test.want, s.latest(test.before, test.count, target)[0]); err != nil {
			s.Errorf("%s: %v", test.name, err)
		}
	}
}

func goneTagRead(s *suite) {
	targets := s.create(s.newObjects(5, series.Float64)...)
	for i, target := range targets {
		if s.write(target, number(0, float64(i))); i%2 == 0 {
			s.Delete(s.t, target.ID)
		}
	}
	check := s.pages(len(targets))
	for call, pages := range map[string][]connector.Page{
		"Read":   check(s.Destination.Read(s.Context(), s.queries(10, targets...), new(series.Column))),
		"Latest": check(s.Destination.Latest(s.Context(), targets, at(1), 1, new(series.Column))),
	} {
		for i, page := range pages {
			want, wantErr := []series.Value{number(0, float64(i))}, error(nil)
			if i%2 == 0 {
				want, wantErr = nil, connector.ErrGone
			}
			if err := s.judge().exact(want, page.Events.Values()); err != nil || !errors.Is(page.Err, wantErr) {
				s.Errorf("%s of tag %d: error %v, want %v; its events: %v", call, i, page.Err, wantErr, err)
			}
		}
	}
}
