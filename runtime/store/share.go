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
}

func shareOf(p *Progress, f Feed) share {
	s := share{copied: p.Copied, repaired: p.Repaired, deleted: p.Deleted, extra: p.extra()}
	state := p.state()
	if state != api.TagOff && state != api.TagStopped && p.HistoryStart != f.HistoryStart {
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

// sum adds up shares.
type sum struct {
	Summary
	states        [len(tagStates)]int
	lag, lateness time.Duration
	// unfilled counts each tag by the part of its history that it owes.
	unfilled float64
}

func (t *sum) add(s *share) {
	t.Tags++
	t.states[s.state]++
	t.Copied, t.Repaired, t.Extra = t.Copied+s.copied, t.Repaired+s.repaired, t.Extra+s.extra
	t.lag, t.lateness = max(t.lag, s.lag), max(t.lateness, s.lateness)
	if s.owed > 0 {
		t.Owing++
		t.OwedSeconds += s.owed.Seconds()
		t.unfilled += float64(s.owed) / float64(s.reach)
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
	if s.Owing+s.Waiting > 0 {
		// A tag that has not started has all its history before it.
		filled := max(0, 1-(t.unfilled+float64(s.Waiting))/float64(s.Tags-s.Off))
		s.BackfillPercent = min(math.Floor(1000*filled)/10, 99.9)
	}
	return s
}
