package series

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
)

func TestTimeOf(t *testing.T) {
	for _, tt := range []struct {
		name string
		time time.Time
		want Time
	}{
		{"nanoseconds survive", time.Unix(1, 2), 1_000_000_002},
		{"before 1970", time.Unix(-1, 2), -999_999_998},
		{"the year 1 is clamped", time.Time{}, MinTime},
		{"the year 9999 is clamped", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), MaxTime},
	} {
		if got := TimeOf(tt.time); got != tt.want {
			t.Errorf("%s: got %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestSnap(t *testing.T) {
	g := Grid{Step: time.Millisecond, Slack: 16 * time.Microsecond}
	for _, tt := range []struct {
		name     string
		at, want Time
	}{
		{"a step stays", 435_000_000, 435_000_000},
		{"a fraction is cut", 435_900_000, 435_000_000},
		{"a neighbour on PI's grid goes back to what was written", 434_997_500, 435_000_000},
		{"beyond the slack is the step before", 434_983_999, 434_000_000},
		{"before 1970 is cut downwards too", -500_000, -1_000_000},
	} {
		if got := g.Snap(tt.at); got != tt.want {
			t.Errorf("%s: got %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestSlotsTileTime(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		step := rapid.Int64Range(1, 1e9).Draw(t, "step")
		g := Grid{time.Duration(step), time.Duration(rapid.Int64Range(0, step-1).Draw(t, "slack"))}
		at := Time(rapid.Int64Range(int64(MinTime), int64(MaxTime)).Draw(t, "at"))
		from, to := g.Slot(at), g.Next(at)
		if at < from || at >= to || g.Slot(to) != to {
			t.Fatalf("the slot of %d is %d to %d", at, from, to)
		}
		for _, inside := range []Time{from, to - 1, g.Snap(at)} {
			if g.Snap(inside) != g.Snap(at) {
				t.Fatalf("%d and %d share a slot, but snap apart", inside, at)
			}
		}
	})
}
