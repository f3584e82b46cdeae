package store

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestBackfillPercentCountsWhatStoppedTagsLack(t *testing.T) {
	half := Slot{At: 50 * second}
	current := Progress{HistoryStart: "*", Cursor: half, Newest: half.At}
	tests := []struct {
		name string
		tag  Progress
		want float64
	}{
		{"the lag of a running tag is no history", Progress{HistoryStart: "*", Cursor: half, Newest: 100 * second}, 100},
		{"a tag that is off does not count", Progress{Error: "refused", OffSince: 1}, 100},
		{"stopped before its first read", Progress{Error: "refused"}, 50},
		{"stopped before a new history_start", Progress{HistoryStart: "*-1d", Cursor: half, Error: "refused"}, 50},
		{"stopped half way to the source's newest value", Progress{HistoryStart: "*", Cursor: half, Newest: 100 * second, Error: "refused"}, 75},
		{"stopped and owing", Progress{HistoryStart: "*", Cursor: half, Newest: 100 * second, Owed: series.Ranges{{To: half.At}}, Error: "refused"}, 50},
		{"stopped with no word of what it has missed", Progress{HistoryStart: "*", Cursor: half, Newest: half.At, Error: "unreadable"}, 99.9},
	}
	summarize := func(tags ...Progress) Summary {
		var total sum
		for _, p := range tags {
			total.add(new(shareOf(&p, Feed{HistoryStart: "*"})))
		}
		return total.summary()
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := summarize(current, test.tag).BackfillPercent; got != test.want {
				t.Errorf("beside a current tag: %v%%, want %v%%", got, test.want)
			}
			if got := summarize(current).plus(summarize(test.tag)).BackfillPercent; got != test.want {
				t.Errorf("in another shard: %v%%, want %v%%", got, test.want)
			}
		})
	}
}
