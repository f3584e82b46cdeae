package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	historyLength = 72 * time.Hour
	// bufferLag is how far behind a buffered interface starts.
	bufferLag = 8 * time.Hour
	scanEvery = 100 * time.Millisecond
	// recently is how far back a recent change goes.
	recently = 30 * time.Second
)

// habit is how a tag gets its values.
type habit int

const (
	// punctual values come in order and on time.
	punctual habit = iota
	// buffered values come in order, hours late and in bursts. No incident's repair reaches them, so a loss stays.
	buffered
	// corrected is punctual, with inserts and edits among the recent values.
	corrected
	// rewritten is punctual, with inserts, edits and removals up to days back. Only verification finds them all.
	rewritten
)

// tag is a source point, with the interface and the people who write to it.
type tag struct {
	pi.Point
	habit habit
	// history is how many events it starts with.
	history int

	archive *pi.Server
	dice    dice
	last    pi.Event
}

// tagsOf returns a task's tags. The first is punctual and uncompressed.
func tagsOf(t task) []*tag {
	changed := corrected
	if t.verified {
		changed = rewritten
	}
	var tags []*tag
	add := func(name, pointType string, compressing bool, habit habit, history int) {
		// A Shutdown event would put a buffered interface's values out of order.
		point := pi.Point{Name: t.name + "." + name, PointType: pointType, Compressing: compressing, NoShutdown: habit == buffered}
		if pointType == "Digital" {
			point.DigitalSetName = "modes"
		}
		tags = append(tags, &tag{Point: point, habit: habit, history: history})
	}
	add("flow", "Float32", false, punctual, 1500)
	add("level", "Float32", true, punctual, 20_000)
	add("mode", "Digital", true, punctual, 300)
	add("remote.flow", "Float64", false, buffered, 8000)
	add("remote.level", "Float32", true, buffered, 4000)
	add("remote.batch", "String", true, buffered, 300)
	add("lab.count", "Int32", false, changed, 4000)
	add("lab.density", "Float64", true, changed, 4000)
	add("lab.mode", "Digital", false, changed, 300)
	add("lab.note", "String", false, changed, 1000)
	return tags
}

// create adds the point with its history.
func (t *tag) create(archive *pi.Server, d dice, now time.Time) error {
	t.archive, t.dice, t.Created = archive, d, now.Add(-2*historyLength)
	if err := archive.AddPoint(t.Point); err != nil {
		return err
	}
	if t.habit == buffered {
		now = now.Add(-bufferLag)
	}
	events := make([]pi.Event, t.history)
	for i := range events {
		events[i] = t.event(now.Add(-historyLength / time.Duration(t.history) * time.Duration(t.history-i)))
		// Some share a timestamp, and some of those are alike in all. The newest stands alone, for the hand-over.
		if i > 0 && i < t.history-1 && d.oneIn(50) {
			events[i] = t.twin(events[i-1])
		}
	}
	t.last = events[t.history-1]
	return archive.Insert(t.Name, events...)
}

func (t *tag) event(at time.Time) pi.Event {
	e := pi.Event{Time: at.Truncate(time.Millisecond), Questionable: t.dice.oneIn(40)}
	switch {
	case t.dice.oneIn(40):
		e.Value = pick[pi.SystemState](t.dice, "Bad Input", "I/O Timeout", "Calc Failed")
	case t.PointType == "Digital":
		e.Value = pick(t.dice, "Off", "Manual", "Auto")
	case t.PointType == "String":
		e.Value = fmt.Sprintf("lot \"%d\" på lager", t.dice.IntN(1e6))
	case t.PointType == "Int32":
		e.Value = t.dice.IntN(1e6) - 1000
	default:
		e.Value = 100 * t.dice.NormFloat64()
	}
	return e
}

func (t *tag) twin(of pi.Event) pi.Event {
	e := pick(t.dice, of, t.event(of.Time))
	e.Time = of.Time
	return e
}

// live writes to the tag until ctx ends.
func (t *tag) live(ctx context.Context) (err error) {
	for err == nil && pause(ctx, scanEvery) {
		if err = t.scan(); err == nil && t.habit >= corrected && t.dice.oneIn(5) {
			err = t.change()
		}
	}
	return err
}

func (t *tag) scan() error {
	if t.habit != buffered {
		return t.send(time.Now())
	}
	burst := t.dice.IntN(3)
	if t.dice.oneIn(300) {
		burst = 1000 // more than a page
	}
	for range burst {
		if err := t.send(t.last.Time.Add(scanEvery)); err != nil {
			return err
		}
	}
	return nil
}

// send often repeats the last value, so that compression discards snapshots.
func (t *tag) send(at time.Time) error {
	e := t.event(at)
	if t.Compressing && !t.dice.oneIn(4) {
		e.Value = t.last.Value
	}
	t.last = e
	return t.archive.Snapshot(t.Name, e)
}

// change inserts a value behind newer ones or beside another, or edits or removes one.
func (t *tag) change() error {
	depth := recently
	if t.habit == rewritten {
		depth = pick(t.dice, recently, bufferLag, historyLength/2)
	}
	at, action := time.Now().Add(-t.dice.between(0, depth)), t.dice.IntN(4)
	e, events := t.event(at), t.archive.Events(t.Name)
	next, _ := slices.BinarySearchFunc(events, at, func(e pi.Event, at time.Time) int { return e.Time.Compare(at) })
	switch {
	case action == 0 || next == len(events):
	case action == 1 && t.habit == rewritten && next < len(events)-1:
		return t.archive.Remove(t.Name, events[next])
	case action == 2:
		return t.archive.Insert(t.Name, t.twin(events[next]))
	default:
		e.Time = events[next].Time
	}
	return t.archive.Replace(t.Name, e)
}
