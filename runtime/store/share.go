package store

import (
	"math"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// tagStates are all that a tag can be in.
var tagStates = [...]string{api.TagOff, api.TagStopped, api.TagWaiting, api.TagBackfilling, api.TagRepairing, api.TagCurrent}

// share is what one stream adds to its feed's summary. It has no pointers, as a ledger keeps a million.
type share struct {
	// reach is the length of history that the stream answers for, of which owed is still to copy.
	reach, owed, lag, lateness       time.Duration
	copied, repaired, deleted, extra int64
	// state is an index of tagStates.
	state uint8
	// unstarted says that the stream has yet to take up the feed's history_start, so has all its history before it.
	unstarted bool
}

func shareOf(p *Progress, f Feed) share {
	s := share{copied: p.Copied, repaired: p.Repaired, deleted: p.Deleted, extra: p.extra()}
	state := p.state()
	s.unstarted = state == api.TagWaiting || (state != api.TagOff && p.HistoryStart != f.HistoryStart)
	if s.unstarted && state != api.TagStopped {
		state = api.TagWaiting
	}
	for tagStates[s.state] != state {
		s.state++
	}
	if state != api.TagOff {
		s.owed, s.lag, s.lateness = p.Owed.Length(), p.lag(), p.Lateness
		s.reach = max(s.owed, p.copiedTo().Sub(p.Floor))
	}
	return s
}

// unfilled is the part of its history that the stream lacks. Only a stopped one's lag is no passing thing.
func (s *share) unfilled() float64 {
	var stuck time.Duration
	if tagStates[s.state] == api.TagStopped {
		stuck = s.lag
	}
	switch {
	case s.unstarted:
		return 1
	case s.owed == 0 && stuck == 0:
		return 0
	default:
		return (s.owed.Seconds() + stuck.Seconds()) / (s.reach.Seconds() + stuck.Seconds())
	}
}

// sum adds up shares.
type sum struct {
	Summary
	states        [len(tagStates)]int
	lag, lateness time.Duration
	// unfilled counts each tag by the part of its history that it lacks.
	unfilled float64
}

func (t *sum) add(s *share) {
	t.Tags++
	t.states[s.state]++
	t.Copied, t.Repaired, t.Extra = t.Copied+s.copied, t.Repaired+s.repaired, t.Extra+s.extra
	t.lag, t.lateness = max(t.lag, s.lag), max(t.lateness, s.lateness)
	t.unfilled += s.unfilled()
	if s.owed > 0 {
		t.Owing++
		t.OwedSeconds += s.owed.Seconds()
	}
}

func (t *sum) summary() Summary {
	s := t.Summary
	s.States = map[string]int{}
	for i, state := range tagStates {
		s.States[state] = t.states[i]
	}
	s.Waiting, s.Stopped, s.Off = s.States[api.TagWaiting], s.States[api.TagStopped], s.States[api.TagOff]
	s.LagSeconds, s.OldestLateSeconds, s.OwedSeconds, s.BackfillPercent = t.lag.Seconds(), t.lateness.Seconds(), math.Ceil(s.OwedSeconds), 100
	if s.incomplete() {
		filled := max(0, 1-t.unfilled/float64(s.Tags-s.Off))
		s.BackfillPercent = min(math.Floor(1000*filled)/10, 99.9)
	}
	return s
}
