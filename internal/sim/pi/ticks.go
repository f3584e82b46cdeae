package pi

import "time"

// ticks is a time in units of 100 ns since 1970, the finest that PI Web API shows.
type ticks int64

const (
	second ticks = 10_000_000
	day          = 86_400 * second

	// gridSteps is how many instants the archive can tell apart in a second.
	gridSteps = 65_536
	// endOfTime is in January 2038, where the archive's 32-bit seconds run out.
	endOfTime = (1<<31 - 1) * second
)

func ticksOf(t time.Time) ticks { return ticks(t.Unix())*second + ticks(t.Nanosecond()/100) }

func ticksIn(d time.Duration) ticks { return ticks(d / 100) }

func (t ticks) time() time.Time { return time.Unix(int64(t/second), int64(t%second)*100).UTC() }

func (t ticks) seconds() float64 { return float64(t) / float64(second) }

func (t ticks) String() string { return t.time().Format(time.RFC3339Nano) }

// onGrid moves t to an instant that the archive can hold, as that is shown.
// A time read from the archive stays where it is, in either direction of rounding.
func (t ticks) onGrid(down bool) ticks {
	fraction := t % second
	if fraction <= 0 {
		return t
	}
	shown := func(step ticks) ticks { return (step*second + gridSteps/2) / gridSteps }
	step := (fraction*gridSteps + second/2) / second
	if down && shown(step) > fraction {
		step--
	}
	return t - fraction + shown(step)
}

// stampWriter prints times from 1970 on. It remembers the last date, because
// working that out costs more than all the rest of a value.
type stampWriter struct {
	midnight ticks
	date     [len("2006-01-02T")]byte
}

func (w *stampWriter) append(b []byte, t ticks) []byte {
	if t < 0 {
		return append(b, t.String()...)
	}
	if w.date[0] == 0 || t < w.midnight || t >= w.midnight+day {
		w.midnight = t - t%day
		t.time().AppendFormat(w.date[:0], "2006-01-02T")
	}
	seconds, fraction := uint32((t-w.midnight)/second), uint32(t%second)
	h, m, s := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	b = append(b, w.date[:]...)
	b = append(b, '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10)
	if fraction > 0 {
		b = append(b, '.')
		for ; fraction > 0; fraction = fraction % 1_000_000 * 10 {
			b = append(b, '0'+byte(fraction/1_000_000))
		}
	}
	return append(b, 'Z')
}
