package values

import (
	"errors"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestVerify(t *testing.T) {
	const first, twins, newest = -300 * time.Minute, -3 * time.Minute, -time.Minute
	put := func(a arrival) func(*world) { return func(w *world) { w.held[0][a.Time] = a.Value } }
	remove := func(offset time.Duration) func(*world) {
		return func(w *world) { delete(w.held[0], epoch.Add(offset)) }
	}
	both := func(a, b func(*world)) func(*world) { return func(w *world) { a(w); b(w) } }
	at := func(offsets ...time.Duration) []time.Duration { return offsets }
	widened, bad := event(first, float64(float32(0.1))), event(first, 0.1)
	bad.Quality = series.Bad
	// The tag has more events than a page of either side holds.
	events := func(last ...arrival) *tag {
		var all []arrival
		for i := range 98 {
			all = append(all, event(first+time.Duration(i)*time.Minute, float64(i)+0.1))
		}
		return listed(append(append(all, event(twins, 1), event(twins, 2)), last...)...)
	}
	behind := func(w *world) { w.tags[0] = events(event(newest, 3), event(time.Second, 4)) }
	oldest := func(w *world) series.Ranges {
		return series.Ranges{{From: w.saved[0].Floor, To: grid.Next(epoch.Add(first))}}
	}
	for _, tt := range []struct {
		name    string
		after   func(*world)
		want    api.Comparison
		owing   int
		pending int64
		// differs holds the first and last difference.
		differs   []time.Duration
		selection api.Selection
		err       string
	}{
		{name: "a faithful copy", after: func(*world) {}, want: api.Comparison{Equal: 100}},
		{name: "a deleted value is missing", after: remove(first), want: api.Comparison{Equal: 99, Missing: 1}, differs: at(first)},
		{name: "a deleted newest value is missing", after: remove(newest), want: api.Comparison{Equal: 99, Missing: 1}, differs: at(newest)},
		{name: "an edited value is different", after: put(event(first, 7)), want: api.Comparison{Equal: 99, Different: 1}, differs: at(first)},
		{name: "another quality is different", after: put(bad), want: api.Comparison{Equal: 99, Different: 1}, differs: at(first)},
		{name: "an added value is extra", after: put(event(-2*time.Minute, 7)), want: api.Comparison{Equal: 100, Extra: 1}, differs: at(-2 * time.Minute)},
		{name: "a value before the start is not ours", after: put(event(-48*time.Hour, 7)), want: api.Comparison{Equal: 100}},
		{name: "a double is compared exactly", after: put(widened), want: api.Comparison{Equal: 99, Different: 1}, differs: at(first)},
		{
			name: "a single is compared as one", want: api.Comparison{Equal: 100},
			after: both(put(widened), func(w *world) { w.saved[0].SourceType = series.Float32 }),
		},
		{name: "either twin will do", after: put(event(twins, 1)), want: api.Comparison{Equal: 100}},
		{name: "neither twin is different", after: put(event(twins, 3)), want: api.Comparison{Equal: 99, Different: 1}, differs: at(twins)},
		{name: "a newest event that history omits is left out", after: func(w *world) { w.omitsSnapshot = true }, want: api.Comparison{Equal: 99}},
		{
			name: "so is that of a tag without compression", want: api.Comparison{Equal: 99},
			after: func(w *world) {
				w.tags[0].uncompressed, w.saved[0].LearnedAt = true, 0
				w.run(time.Minute)
				w.omitsSnapshot = true
			},
		},
		{
			name: "a newest event that is about to be replaced is left out", want: api.Comparison{Equal: 99},
			after: func(w *world) { w.tags[0] = events(discarded(event(newest, 3)), event(newest, 4)) },
		},
		{
			name: "an owed range is left out", want: api.Comparison{Equal: 99}, owing: 1,
			after: both(remove(first), func(w *world) { w.saved[0].Owed = oldest(w) }),
		},
		{
			name: "the first and last difference are told", after: both(remove(first), put(event(twins, 3))),
			want: api.Comparison{Equal: 98, Missing: 1, Different: 1}, differs: at(first, twins),
		},
		{
			name: "a range includes both its ends", after: remove(first), want: api.Comparison{Equal: 3},
			selection: api.Selection{Start: epoch.Add(first + time.Minute).String(), End: epoch.Add(first + 3*time.Minute).String()},
		},
		{
			name: "a range may begin before the start", after: put(event(-48*time.Hour, 7)), selection: api.Selection{Start: "*-3d"},
			want: api.Comparison{Equal: 100, Extra: 1}, differs: at(-48 * time.Hour),
		},
		{
			name: "a value that the task has yet to come to is not missing", want: api.Comparison{Equal: 100}, pending: 1,
			after: behind,
		},
		{
			name: "unless an end was asked for", selection: api.Selection{End: "*"}, want: api.Comparison{Equal: 100, Missing: 1}, differs: at(time.Second),
			after: behind,
		},
		{
			name: "or the tag has stopped", want: api.Comparison{Equal: 100, Missing: 1}, differs: at(time.Second),
			after: both(behind, func(w *world) { w.saved[0].Error = "refused" }),
		},
		{
			name: "or the task should have come to it long ago", want: api.Comparison{Equal: 100, Missing: 1}, differs: at(time.Second),
			after: both(behind, func(w *world) { w.pass(time.Hour) }),
		},
		{
			name: "a tag that is switched off may be far behind", want: api.Comparison{Equal: 100}, pending: 1,
			after: both(behind, func(w *world) { w.spec.DisabledTags = []string{"tag 0"}; w.pass(time.Hour) }),
		},
		{
			name: "so may one whose history goes first", want: api.Comparison{Equal: 99}, owing: 1, pending: 1,
			after: both(behind, func(w *world) { w.spec.HistoryFirst, w.saved[0].Owed = new(true), oldest(w); w.pass(time.Hour) }),
		},
		{
			name: "history that a stopped tag owes does not pass", want: api.Comparison{Equal: 99}, owing: 1,
			err:   "it has stopped with history still to copy: refused",
			after: func(w *world) { w.saved[0].Owed, w.saved[0].Error = oldest(w), "refused" },
		},
		{
			name: "a skipped range is told of", want: api.Comparison{Equal: 99}, owing: 1,
			after: both(remove(first), func(w *world) { w.saved[0].Skipped = oldest(w) }),
		},
		{name: "a stream that has not joined is owing", after: func(w *world) { w.add(events()) }, want: api.Comparison{Equal: 100}, owing: 1},
		{name: "an unreadable source tag is not a difference", after: func(w *world) { w.tags[0].readErr = errTag }, err: sourceFailed(errTag).Error()},
		{name: "an unreadable destination tag is not missing", after: func(w *world) { w.tags[0].writeErr = errTag }, err: readBackFailed(errTag).Error()},
		{
			name: "a crowded instant is reported", after: func(w *world) { w.capacity.Values = 2 }, selection: api.Selection{End: epoch.Add(twins).String()},
			want: api.Comparison{Equal: 98}, err: errCrowded(grid.Slot(epoch.Add(twins))).Error(),
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.capacity.Values = 64
				w.add(events(event(newest, 3)))
				w.run(time.Minute)
				tt.after(w)
				want := api.Verification{Tags: len(w.tags), Owing: tt.owing, Pending: tt.pending, Comparison: tt.want, Differences: []api.TagComparison{}}
				if !tt.want.Same() || tt.err != "" {
					want.Differences = []api.TagComparison{{Tag: "tag 0", Comparison: tt.want, Error: tt.err}}
				}
				if n := len(tt.differs); n > 0 {
					want.Differences[0].First, want.Differences[0].Last = epoch.Add(tt.differs[0]).Std(), epoch.Add(tt.differs[n-1]).Std()
				}
				w.tally = tally{}
				w.expect("result", w.verify(tt.selection), want)
				w.expect("changes", w.written+w.withdrawn+w.saves, 0)
			})
		})
	}
}

func TestVerifyTakesOnlyTheSelectedTags(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(listed(event(-time.Hour, 1)), listed(event(-time.Hour, 1)), listed(event(-time.Hour, 1)))
		w.run(time.Minute)
		w.lose(1, -time.Hour)
		w.expect("result", w.verify(api.Selection{Tags: []string{"TAG [02]"}}), api.Verification{Tags: 2, Comparison: api.Comparison{Equal: 2}})
	})
}

func TestVerifyFailsWithItsSource(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(listed(event(-time.Hour, 1)))
		w.run(time.Minute)
		w.offlineBefore = series.MaxTime
		if _, err := w.task().Verify(w.t.Context(), api.Selection{}, func(float64) {}); !errors.Is(err, errEndpoint) {
			t.Errorf("verify = %v, want the source's failure", err)
		}
	})
}
