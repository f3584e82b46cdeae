// Package series is the shared vocabulary: tags, times, values and the columns
// they travel in. It does no I/O.
package series

import "time"

// Time is an instant in nanoseconds since the Unix epoch.
type Time int64

// MinTime and MaxTime lie beyond every date that a historian stores, yet far
// enough inside int64 that their difference does not overflow.
const (
	MinTime Time = -(1<<62 - 1)
	MaxTime Time = 1<<62 - 1
)

// TimeOf converts t, clamping dates such as the year 1 that nanoseconds cannot hold.
func TimeOf(t time.Time) Time {
	switch seconds := t.Unix(); {
	case seconds <= int64(MinTime)/1e9:
		return MinTime
	case seconds >= int64(MaxTime)/1e9:
		return MaxTime
	default:
		return Time(seconds*1e9 + int64(t.Nanosecond()))
	}
}

// Now is this machine's time. Anything compared with events uses Archive.Now.
func Now() Time { return TimeOf(time.Now()) }

// Std returns t in UTC.
func (t Time) Std() time.Time { return time.Unix(0, int64(t)).UTC() }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

func (t Time) String() string { return t.Std().Format(time.RFC3339Nano) }

// Grid is the time resolution of a destination. It divides time into slots,
// and the events of one slot are always read and written together.
type Grid struct {
	Step time.Duration
	// Slack is how far before a step a time may lie and still belong to it.
	Slack time.Duration
}

// Snap returns the time at which the destination stores an event at t.
func (g Grid) Snap(t Time) Time {
	t = t.Add(g.Slack)
	rest := t % Time(g.Step)
	if rest < 0 {
		rest += Time(g.Step)
	}
	return t - rest
}

// Slot returns the first instant of the slot that holds t.
func (g Grid) Slot(t Time) Time { return g.Snap(t).Add(-g.Slack) }

// Cover returns the whole slots that hold every instant from first to last, both included.
func (g Grid) Cover(first, last Time) Range { return Range{g.Slot(first), g.Next(last)} }

// Next returns the first instant of the slot after the one that holds t.
func (g Grid) Next(t Time) Time { return g.Slot(t).Add(g.Step) }
