package pi

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

var errNameTaken = errors.New("[-10550] Tag Already Exists in Table")

// archive is the Data Archive: points, their histories and digital sets.
// The server's lock guards it.
type archive struct {
	name        string
	guid        uuid.UUID
	quirks      quirkSet
	clockOffset atomic.Int64 // a time.Duration, which is also read without the lock
	zone        *time.Location

	generated int32
	schedule  schedule

	feed feed
	// Reads miss the events from hiddenFrom up to, but not including, hiddenUntil.
	hiddenFrom, hiddenUntil ticks

	byID map[int32]*point
	// byName is keyed in upper case. A key has several points only where case matters.
	byName      map[string][]*point
	deleted     map[int32]*point
	lastID      int32
	lastCreated ticks
	listings    listingCache

	sets          []*stateSet
	system        *stateSet
	lastSetNumber int

	texts     []string
	textIndex map[string]int
}

func newArchive(config Config, quirks quirkSet) *archive {
	system := systemSet()
	a := &archive{
		name: config.Archive, guid: guidOf(config.Archive), quirks: quirks, zone: time.UTC,
		generated: int32(config.Generate), schedule: schedule{slices.Clone(config.Mix), config.Every, config.Stagger}, feed: newFeed(quirks),
		byID: map[int32]*point{}, byName: map[string][]*point{}, deleted: map[int32]*point{},
		sets: []*stateSet{system}, system: system, textIndex: map[string]int{},
	}
	a.clockOffset.Store(int64(config.ClockOffset))
	if quirks.has(serverZoneNotUTC) {
		a.zone = time.FixedZone("UTC-8", -8*60*60)
	}
	return a
}

func guidOf(name string) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceDNS, []byte(strings.ToUpper(name)))
}

func (a *archive) localNow() time.Time {
	return time.Now().Add(time.Duration(a.clockOffset.Load())).In(a.zone)
}

// date is the value of the Date header.
func (a *archive) date() string { return a.localNow().UTC().Format(http.TimeFormat) }

func (a *archive) now() ticks { return ticksOf(a.localNow()) }

func (a *archive) onGrid(t ticks) ticks { return t.onGrid(a.quirks.has(gridRoundsDown)) }

func (a *archive) path() string { return `\\` + a.name }

func (a *archive) pointPath(p *point) string { return `\\` + a.name + `\` + p.name }

// virtual reports whether id is a generated point that has been neither edited nor deleted.
func (a *archive) virtual(id int32) bool {
	return id > generatedBase && id <= generatedBase+a.generated && a.byID[id] == nil && a.deleted[id] == nil
}

func (a *archive) pointWithID(id int32) *point {
	if a.virtual(id) {
		p := generatedPoint(id - generatedBase)
		return &p
	}
	return a.byID[id]
}

// pointsLike returns the points with this name in any case.
func (a *archive) pointsLike(name string) []*point {
	key := strings.ToUpper(name)
	if id, ok := generatedID(key); ok && a.virtual(id) {
		return append([]*point{a.pointWithID(id)}, a.byName[key]...)
	}
	return a.byName[key]
}

func (a *archive) pointNamed(name string) *point {
	for _, p := range a.pointsLike(name) {
		if p.name == name || !a.quirks.has(caseSensitiveNames) {
			return p
		}
	}
	return nil
}

// admit checks a new or edited point.
func (a *archive) admit(p *point) error {
	if err := p.normalize(); err != nil {
		return err
	}
	if other := a.pointNamed(p.name); other != nil && other.id != p.id {
		return fmt.Errorf("%w: the name %q is taken by point %d", errNameTaken, other.name, other.id)
	}
	return nil
}

// add stores a new point, under the next free id if it has none.
func (a *archive) add(p *point) error {
	if other := a.pointWithID(p.id); other != nil {
		return fmt.Errorf("the Id %d is taken by point %q", p.id, other.name)
	}
	if p.id < 0 {
		return fmt.Errorf("the Id must be above 0, not %d", p.id)
	}
	if err := a.admit(p); err != nil {
		return err
	}
	if p.id == 0 {
		if a.lastID == math.MaxInt32 {
			return errors.New("the archive has run out of point ids")
		}
		if p.id = a.lastID + 1; p.id > generatedBase && p.id <= generatedBase+a.generated {
			p.id = generatedBase + a.generated + 1
		}
	}
	a.lastID = max(a.lastID, p.id)
	delete(a.deleted, p.id)
	a.index(p)
	return nil
}

// creationTime is now, but never the same twice, since clients tell points with one id apart by it.
func (a *archive) creationTime() ticks {
	a.lastCreated = max(a.now(), a.lastCreated+ticksIn(time.Microsecond))
	return a.lastCreated
}

// edit changes a point, or leaves it as it was on an error.
func (a *archive) edit(p *point, change func(*point) error) error {
	edited := *p
	if err := change(&edited); err != nil {
		return err
	}
	if err := a.admit(&edited); err != nil {
		return err
	}
	edited.changed = a.now()
	a.unindex(p)
	a.index(&edited)
	return nil
}

func (a *archive) delete(p *point) {
	a.unindex(p)
	a.feed.forget(p)
	p.history = history{}
	a.deleted[p.id] = p
}

func (a *archive) index(p *point) {
	key := strings.ToUpper(p.name)
	a.byID[p.id], a.byName[key] = p, append(a.byName[key], p)
	a.pointsChanged()
}

func (a *archive) unindex(p *point) {
	key := strings.ToUpper(p.name)
	delete(a.byID, p.id)
	a.byName[key] = slices.DeleteFunc(a.byName[key], func(other *point) bool { return other == p })
	if len(a.byName[key]) == 0 {
		delete(a.byName, key)
	}
	a.pointsChanged()
}

func (a *archive) pointsChanged() {
	if !a.quirks.has(staleListings) {
		a.listings.clear()
	}
}
