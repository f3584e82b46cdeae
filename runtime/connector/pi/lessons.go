package pi

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// refusalPatience is how long the archive must go on refusing a value, while it takes others, before that counts as for good.
	refusalPatience = 10 * time.Minute
	// droppedFor lets a repair try a refused value again, as its cause may have been put right.
	droppedFor   = time.Hour
	mostRefusals = 100_000
)

// A shape is a kind of value that not every server takes.
type shape uint8

const (
	ordinary shape = iota
	nonFiniteNumber
	systemState
	// shadowedState is a system state whose name is also a state of the point's own set.
	shadowedState
)

func shapeOf(v *series.Value) shape {
	switch {
	case v.Kind == series.SystemState:
		return systemState
	case math.IsNaN(v.Number) || math.IsInf(v.Number, 0):
		return nonFiniteNumber
	default:
		return ordinary
	}
}

// A form is a shape on a type of point.
type form struct {
	pointType series.Type
	shape     shape
}

type refusalKey struct {
	id    string
	event int64
}

type refusal struct{ first, droppedUntil time.Time }

// lessons is what writes have shown of a server, where no call tells it beforehand.
type lessons struct {
	mu sync.RWMutex
	// noAttributes says that the server has no call to write an attribute.
	noAttributes bool
	// ignored holds the attributes whose last write changed nothing.
	ignored map[string]bool
	// forms says whether each form that has been tried was held.
	forms map[form]bool
	// present holds the points that have turned out not to be future points.
	present  map[string]bool
	refusals map[refusalKey]refusal
	patience time.Duration
}

func newLessons() lessons {
	return lessons{
		ignored: map[string]bool{}, forms: map[form]bool{}, present: map[string]bool{},
		refusals: map[refusalKey]refusal{}, patience: refusalPatience,
	}
}

// release2018 is the minor version of PI Web API 2018 SP1.
const release2018 = 11

// noteRelease freezes attributes up to 2018 SP1.
func (l *lessons) noteRelease(version string) {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && major == 1 && minor <= release2018 {
		l.freeze()
	}
}

func (l *lessons) freeze() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noAttributes = true
}

func (l *lessons) frozen() bool { return !l.writable() }

func (l *lessons) writable(attributes ...string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return !l.noAttributes && !slices.ContainsFunc(attributes, func(name string) bool { return l.ignored[name] })
}

func (l *lessons) noteAttribute(name string, took bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ignored[name] = !took
}

// proven reports whether the server is known to hold values of a form.
func (l *lessons) proven(f form) bool {
	if f.shape == ordinary {
		return true
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.forms[f]
}

func (l *lessons) prove(f form) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forms[f] = true
}

// disprove has Fit avoid the form of v. Fit cannot see that a state is shadowed, so it avoids just that event.
func (l *lessons) disprove(f form, id string, v series.Value) {
	if f.shape == shadowedState || l.proven(f) {
		l.refuse(id, v, true)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forms[f] = false
}

func (l *lessons) notePresent(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.present[id] = true
}

// refuse records a refusal, and reports whether Fit now drops the event.
func (l *lessons) refuse(id string, v series.Value, certain bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	key, now := refusalKey{id, v.Digest()}, time.Now()
	r, known := l.refusals[key]
	if !known {
		if r.first = now; len(l.refusals) >= mostRefusals {
			clear(l.refusals)
		}
	}
	final := certain || (known && now.Sub(r.first) >= l.patience)
	if final {
		r.droppedUntil = now.Add(droppedFor)
	}
	l.refusals[key] = r
	return final
}

// fails and drops are for Fit, which holds the lock for all of its events.
func (l *lessons) fails(f form) bool {
	held, tried := l.forms[f]
	return tried && !held
}

func (l *lessons) drops(id string, v series.Value, now time.Time) bool {
	return len(l.refusals) > 0 && now.Before(l.refusals[refusalKey{id, v.Digest()}].droppedUntil)
}
