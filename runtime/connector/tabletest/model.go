package tabletest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// instants lie on both sides of the start of an hour, a day and a month, and of 1970.
var instants = []series.Time{-1, 0, midnight.Add(-time.Minute), midnight - 1, midnight, midnight + 1, midnight.Add(time.Second), midnight.Add(time.Hour), midnight.Add(30 * time.Hour)}

// model holds the numbers of one match's rows by time.
type model map[series.Time][]float64

func anyRange(dice *rand.Rand) series.Range {
	ends := append([]series.Time{series.MinTime, series.MaxTime}, instants...)
	a, b := ends[dice.IntN(len(ends))], ends[dice.IntN(len(ends))]
	return series.Range{From: min(a, b), To: max(a, b)}
}

// change makes a random change to the model, and returns it.
func (m model) change(dice *rand.Rand, match string) connector.RowChange {
	change := connector.RowChange{Match: match}
	if dice.IntN(2) == 0 {
		change.Replace = anyRange(dice)
		maps.DeleteFunc(m, func(at series.Time, _ []float64) bool { return change.Replace.Holds(at) })
	}
	for _, at := range instants {
		if dice.IntN(3) > 0 {
			continue
		}
		m[at] = nil
		for range 1 + dice.IntN(3) {
			number := float64(dice.IntN(1000))
			m[at] = append(m[at], number)
			change.Rows.Append(at, connector.NumberCell(number))
		}
	}
	return change
}

func (m model) page(q connector.RowQuery) connector.RowPage {
	times := slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(at series.Time) bool { return !q.Window.Holds(at) })
	if q.Newest {
		slices.Reverse(times)
	}
	page, count := connector.RowPage{Covered: q.Window}, 0
	for i, at := range times {
		if count += len(m[at]); count < q.Limit {
			continue
		}
		if times = times[:i+1]; q.Newest {
			page.Covered.From = at
		} else {
			page.Covered.To = at + 1
		}
		break
	}
	slices.Sort(times)
	for _, at := range times {
		for _, number := range m[at] {
			page.Rows.Append(at, connector.NumberCell(number))
		}
	}
	return page
}

func agreesWithModel(s *suite) {
	dice := rand.New(rand.NewPCG(1, 2))
	matches, models := []string{"a", "A", "b"}, []model{{}, {}, {}}
	s.open(flow)
	for step := range 24 {
		var changes []connector.RowChange
		for _, i := range dice.Perm(len(matches))[:1+dice.IntN(len(matches))] {
			changes = append(changes, models[i].change(dice, matches[i]))
		}
		s.write(changes...)
		switch step % 8 {
		case 1:
			s.write(changes...)
		case 3, 6:
			s.open(flow)
		case 4:
			s.publish()
		}
		var queries []connector.RowQuery
		for _, match := range matches {
			queries = append(queries, connector.RowQuery{Match: match, Window: always, Limit: 100},
				connector.RowQuery{Match: match, Window: anyRange(dice), Limit: 1 + dice.IntN(6), Newest: dice.IntN(2) == 0})
		}
		pages, err := s.table.Read(s.Context(), queries)
		s.Must(err)
		for i, q := range queries {
			want := models[i/2].page(q)
			s.Equal(lines(pages[i].Rows), lines(want.Rows))
			s.Equal(pages[i].Covered, want.Covered)
		}
	}
}
