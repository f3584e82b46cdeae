package pi

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// wholeShare is 100% in the whole numbers that shares are reckoned in.
const wholeShare = 1_000_000_000

// Rate says how often a part of the generated points has a value.
type Rate struct {
	// Share is a fraction of the points: 0.01 is 1%.
	Share float64
	Every time.Duration
}

// UnmarshalText reads a rate such as 19%:1m.
func (r *Rate) UnmarshalText(text []byte) error {
	percentText, everyText, _ := strings.Cut(string(text), "%:")
	percent, percentErr := strconv.ParseFloat(percentText, 64)
	every, everyErr := time.ParseDuration(everyText)
	if percentErr != nil || everyErr != nil {
		return fmt.Errorf("cannot read the rate %q: give a share and a duration, such as 19%%:1m", text)
	}
	*r = Rate{percent / 100, every}
	return nil
}

func checkEvery(every time.Duration) error {
	if every < time.Millisecond {
		return fmt.Errorf("cannot generate a value every %v: give 1ms or more", every)
	}
	return nil
}

func checkMix(mix []Rate) error {
	total := 0.0
	for _, r := range mix {
		if err := checkEvery(r.Every); err != nil {
			return err
		}
		if total += r.Share; math.IsNaN(r.Share) || r.Share <= 0 || total > 1+1.0/wholeShare {
			return fmt.Errorf("cannot give %.6g%% of the points a value every %v: shares must be above 0, and 100%% at most in all", 100*r.Share, r.Every)
		}
	}
	return nil
}

// schedule says when generated points have their values.
type schedule struct {
	mix     []Rate
	every   time.Duration // for the points that mix leaves over
	stagger bool
}

// of returns the spacing of the values of point number n, and the time of its first.
func (s schedule) of(n int32) (every, offset ticks) {
	period, rank := s.rateOf(int64(n) - 1)
	if !s.stagger {
		return ticksIn(period), 0
	}
	// Multiples of the golden ratio spread any run of points evenly, so each channel is steady too.
	phase := time.Duration(share(uint64(rank)*goldenRatio) * float64(period))
	return ticksIn(period), ticksIn(phase.Truncate(time.Millisecond))
}

// rateOf returns the spacing for point i, counted from 0, and its rank among the
// points of that rate. Each rate takes evenly from what the earlier ones leave.
func (s schedule) rateOf(i int64) (every time.Duration, rank int64) {
	left := int64(wholeShare)
	for _, r := range s.mix {
		part := min(int64(math.Round(r.Share*wholeShare)), left)
		takenOf := func(count int64) int64 { return (count*part + left - 1) / left }
		if takenOf(i+1) > takenOf(i) {
			return r.Every, takenOf(i)
		}
		i, left = i-takenOf(i), left-part
	}
	return s.every, i
}
