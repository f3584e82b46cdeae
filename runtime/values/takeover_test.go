package values

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// adopt adds a tag with ten hourly values, of which another tool has copied the first seven, each as copied makes it.
func (w *world) adopt(source, copied func(arrival) arrival) {
	w.spec.ExistingHistory = new(api.TrustHistory)
	index := len(w.tags)
	var arrivals []arrival
	for i := range 10 {
		arrivals = append(arrivals, source(event(time.Duration(i-10)*time.Hour, float64(i))))
	}
	w.add(listed(arrivals...))
	w.saved[index].Adopted = true
	for _, a := range arrivals[:7] {
		w.put(index, copied(a))
	}
}

func unchanged(a arrival) arrival { return a }

func doubled(a arrival) arrival {
	a.Number *= 2
	return a
}

func TestTrustComparesAndThenStartsJustBeforeTheNewestValue(t *testing.T) {
	state := func(name string) func(arrival) arrival {
		return func(a arrival) arrival {
			a.Kind, a.Number, a.Text = series.State, 1, name
			return a
		}
	}
	shifted := func(by time.Duration) func(arrival) arrival {
		return func(a arrival) arrival {
			a.Time = a.Time.Add(by)
			return a
		}
	}
	questionable := func(a arrival) arrival {
		a.Quality = series.Questionable
		return a
	}
	for _, tt := range []struct {
		name           string
		source, copied func(arrival) arrival
		written        int
		reason         string
	}{
		{"equal numbers", unchanged, unchanged, 5, ""},
		{"equal states", state("Open"), unchanged, 5, ""},
		{"times rounded the other way", unchanged, shifted(-time.Millisecond), 5, ""},
		{"dropped quality flags", questionable, func(a arrival) arrival { a.Quality = series.Good; return a }, 5, ""},
		{"other numbers", unchanged, doubled, 0, "the source has 2, but the destination 4"},
		{"other states", state("Open"), state("Closed"), 0, `the source has "Open", but the destination "Closed"`},
		{"other times", unchanged, shifted(time.Minute), 0, "none at the source's times"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.adopt(tt.source, tt.copied)
				w.run(5 * time.Minute)
				if got := w.saved[0].Error; w.written != tt.written || !strings.Contains(got, tt.reason) || (got == "") != (tt.reason == "") {
					t.Errorf("wrote %d values with error %q, want %d and %q", w.written, got, tt.written, tt.reason)
				}
			})
		})
	}
}

func TestTrustCopiesAllIntoAnEmptyTag(t *testing.T) {
	inWorld(t, func(w *world) {
		w.adopt(unchanged, unchanged)
		clear(w.held[0])
		w.run(time.Minute)
		w.expectCopied(0)
	})
}

func TestPairIsHeldBackHoweverLongTheOtherTrialsTake(t *testing.T) {
	inWorld(t, func(w *world) {
		w.capacity.Points = 1
		w.adopt(unchanged, doubled)
		w.add(listed(event(-20*time.Hour, 1)))
		w.saved[1].Adopted = true
		w.put(1, event(-20*time.Hour, 1))
		w.slowReads(-20*time.Hour, 5*firstTagRetry)
		w.run(time.Minute)
		w.expectNumbers(0, 2, 4, 6, 8, 10, 12)
	})
}

func TestSweepAndDeletesStayAfterTheTakeover(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.VerifyValuesPerSecond, w.spec.Deletes = new(2000), new(api.MirrorExtras)
		w.adopt(unchanged, unchanged)
		w.saved[0].PairedAt = epoch.Add(-24 * time.Hour)
		w.lose(0, -10*time.Hour)
		w.put(0, event(-570*time.Minute, -1))
		stop := w.start()
		w.pass(time.Minute)
		w.put(0, event(-90*time.Minute, -2))
		w.lose(0, -5*time.Hour)
		w.pass(5 * time.Minute)
		w.expectNumbers(-1, 1, 2, 3, 4, 5, 6, 7, 8, 9)

		stop()
		w.spec.ExistingHistory, w.spec.Deletes = nil, nil
		w.run(time.Minute)
		w.expectNumbers(0, -1, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	})
}

func TestEarlierStartCopiesBackToTheTakeover(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setHistoryStart("*-90m")
		w.adopt(unchanged, unchanged)
		w.run(time.Minute)
		w.setHistoryStart("*-1d")
		w.run(time.Minute)
		w.expectCopied(0)
		w.expect("written", w.written, 5)
	})
}
