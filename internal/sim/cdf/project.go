package cdf

import (
	"slices"
	"sync"
	"time"
)

// project holds the time series of one CDF project. A request keeps the lock
// from its first check to its last change, which makes it all-or-nothing.
type project struct {
	quirks quirkSet

	mu      sync.Mutex
	created int64
	inOrder []*timeSeries // by serial
	index   map[lookupKey]*timeSeries
	deletes []rangeDelete // of datapoints, waiting for lock to find them due
}

type timeSeries struct {
	definition
	serial int64
	points timeline
}

type rangeDelete struct {
	series     *timeSeries
	start, end int64
	due        time.Time
}

// lookup says how an operation treats the identifiers that it is given.
type lookup struct {
	maxItems      int
	allowRepeats  bool
	ignoreUnknown bool
}

func newProject(quirks quirkSet) *project {
	return &project{quirks: quirks, index: map[lookupKey]*timeSeries{}}
}

// lock also carries out the deletes that have come due, which spares the
// simulator a background goroutine and a Close method.
func (p *project) lock() {
	p.mu.Lock()
	for len(p.deletes) > 0 && !time.Now().Before(p.deletes[0].due) {
		next := p.deletes[0]
		next.series.points.remove(next.start, next.end)
		p.deletes = p.deletes[1:]
	}
}

func (p *project) unlock() { p.mu.Unlock() }

// resolve returns the series for each of ids, or nil for an ignored unknown one.
func (p *project) resolve(ids []identifier, how lookup) ([]*timeSeries, error) {
	if err := checkCount("items", len(ids), how.maxItems); err != nil {
		return nil, err
	}
	found := make([]*timeSeries, len(ids))
	var missing []identifier
	for i, id := range ids {
		if err := id.validate(); err != nil {
			return nil, err
		}
		if found[i] = p.index[p.key(id)]; found[i] == nil && !how.ignoreUnknown {
			missing = append(missing, id)
		}
	}
	if !how.allowRepeats {
		if err := p.refuseRepeats(ids); err != nil {
			return nil, err
		}
	}
	return found, p.notFound("Time series not found", missing)
}

func (p *project) add(def definition) *timeSeries {
	p.created++
	// An odd factor permutes the id range. Real ids are large and unordered,
	// and a client must not get away with assuming otherwise.
	def.ID = p.created * 0x13C6EF372FE94F & maxInternalID
	ts := &timeSeries{definition: def, serial: p.created}
	p.inOrder = append(p.inOrder, ts)
	p.link(ts)
	return ts
}

func (p *project) redefine(ts *timeSeries, def definition) {
	p.unlink(ts)
	ts.definition = def
	p.link(ts)
}

func (p *project) remove(doomed []*timeSeries) {
	gone := map[*timeSeries]bool{}
	for _, ts := range doomed {
		if ts != nil {
			p.unlink(ts)
			gone[ts] = true
		}
	}
	p.inOrder = slices.DeleteFunc(p.inOrder, func(ts *timeSeries) bool { return gone[ts] })
}

func (p *project) link(ts *timeSeries) {
	for _, id := range ts.names() {
		p.index[p.key(id)] = ts
	}
}

func (p *project) unlink(ts *timeSeries) {
	for _, id := range ts.names() {
		delete(p.index, p.key(id))
	}
}

func (ts *timeSeries) names() []identifier {
	if ts.ExternalID == nil {
		return []identifier{{ID: &ts.ID}}
	}
	return []identifier{{ID: &ts.ID}, {ExternalID: ts.ExternalID}}
}
