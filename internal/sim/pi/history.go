package pi

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"
)

// The values of updateOption.
const (
	optionReplace             = "Replace"
	optionInsert              = "Insert"
	optionNoReplace           = "NoReplace"
	optionReplaceOnly         = "ReplaceOnly"
	optionInsertNoCompression = "InsertNoCompression"
	optionRemove              = "Remove"
)

// futureLimit is how far ahead of the server's clock an ordinary point takes events.
const futureLimit = 10 * time.Minute

// history is a point's events in time order. The last one is its snapshot.
type history struct {
	events []event
	// provisional says that compression may still discard the snapshot.
	provisional bool
	// anchor is the last event that compression kept. A line from it stays close
	// to all events since if its slope is between minSlope and maxSlope.
	anchor             event
	minSlope, maxSlope float64
}

// checkWritable reports why p cannot hold an event at t.
func (a *archive) checkWritable(p *point, t ticks) error {
	switch {
	case p.seed != 0:
		return fmt.Errorf("the values of generated point %q are computed and cannot be written", p.name)
	case t < 0 || t > endOfTime:
		return fmt.Errorf("[-11043] no archive holds %v: times run from 1970 to January 2038", t)
	case !p.future && t > a.now()+ticksIn(futureLimit):
		return fmt.Errorf("[-11046] Target Date in Future: %v is over %v ahead, and %q is not a future point", t, futureLimit, p.name)
	}
	return nil
}

// write applies one event to p, and tells the channels.
func (a *archive) write(p *point, e event, option string) error {
	e.at = a.onGrid(e.at)
	if err := a.checkWritable(p, e.at); err != nil {
		return err
	}
	h := &p.history
	first, end := h.instant(e.at)
	switch taken := first < end; {
	case option == optionRemove:
		// Among twins, the one with the value sent goes first.
		if i := slices.IndexFunc(h.events[first:end], e.sameValue); i >= 0 {
			a.remove(p, first+i)
		} else if taken && !a.quirks.has(removeNeedsValue) {
			a.remove(p, first)
		}
	case taken && option == optionNoReplace:
		if a.quirks.has(noReplaceErrors) {
			return errors.New("[-109] a value already exists at this time")
		}
	case taken && (option == optionReplace || option == optionReplaceOnly):
		e.substituted = true
		h.events[first] = e
		h.touched(first)
		a.feed.publish(p, e, backdated)
	case option == optionReplaceOnly:
	case a.quirks.has(ptCreatedGivesWay) && len(h.events) == 1 && h.events[0].sameValue(systemEvent(0, statePtCreated)):
		h.events[0] = e
		a.feed.publish(p, e, appended)
	case p.compressing && option != optionInsertNoCompression && first > 0 && first == len(h.events):
		previous, wasProvisional := h.events[first-1], h.provisional
		if p.compress(e); wasProvisional && len(h.events) > first {
			a.feed.publish(p, previous, confirmed)
		}
		a.feed.publish(p, e, snapshotted)
	default:
		a.insert(p, e)
	}
	return nil
}

// insert archives e without compression, after any events with the same time.
func (a *archive) insert(p *point, e event) {
	h, what := &p.history, appended
	_, i := h.instant(e.at)
	if i < len(h.events) {
		what = backdated
	} else if h.provisional {
		a.feed.publish(p, h.events[i-1], confirmed)
	}
	h.events = slices.Insert(h.events, i, e)
	h.touched(i)
	a.feed.publish(p, e, what)
}

// instant returns the range of the events at t.
func (h *history) instant(t ticks) (first, end int) {
	first = sort.Search(len(h.events), func(i int) bool { return h.events[i].at >= t })
	end = first
	for end < len(h.events) && h.events[end].at == t {
		end++
	}
	return first, end
}

func (a *archive) remove(p *point, i int) {
	h := &p.history
	a.feed.publish(p, h.events[i], removed)
	h.touched(i)
	h.events = slices.Delete(h.events, i, i+1)
}

// touched takes the snapshot out of compression's hands if it is event i.
func (h *history) touched(i int) {
	if i == len(h.events)-1 {
		h.provisional = false
	}
}

// compress makes next the snapshot, and archives or discards the one before.
func (p *point) compress(next event) {
	h := &p.history
	last := len(h.events) - 1
	if h.provisional && p.redundant(h.events[last], next) {
		h.events[last] = next
		return
	}
	h.anchor, h.minSlope, h.maxSlope = h.events[last], math.Inf(-1), math.Inf(1)
	h.events, h.provisional = append(h.events, next), true
}

// redundant is PI's swinging door test: it reports whether the history, without
// the snapshot, still passes within compdev of it and of all discarded before it.
func (p *point) redundant(snapshot, next event) bool {
	h := &p.history
	elapsed, nextElapsed := (snapshot.at - h.anchor.at).seconds(), (next.at - h.anchor.at).seconds()
	switch {
	case nextElapsed > float64(p.compMax) || snapshot.questionable != h.anchor.questionable || snapshot.bad != h.anchor.bad:
		return false
	case !snapshot.measured() || !h.anchor.measured():
		return snapshot.sameValue(h.anchor)
	case !next.measured():
		return false
	case elapsed < float64(p.compMin):
		return true
	case p.step:
		return math.Abs(snapshot.number-h.anchor.number) <= p.compDev
	}
	rise := snapshot.number - h.anchor.number
	h.minSlope = max(h.minSlope, (rise-p.compDev)/elapsed)
	h.maxSlope = min(h.maxSlope, (rise+p.compDev)/elapsed)
	slope := (next.number - h.anchor.number) / nextElapsed
	return h.minSlope <= slope && slope <= h.maxSlope
}
