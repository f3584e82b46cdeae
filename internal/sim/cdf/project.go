package cdf

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// project holds the objects of one CDF project. A request keeps the lock
// from its first check to its last change, which makes it all-or-nothing.
type project struct {
	quirks quirkSet
	// These count the requests about instances that are under way.
	applying, deleting, querying atomic.Int64

	mu        sync.Mutex
	created   int64
	series    *table[timeSeries]
	assets    *table[asset]
	events    *table[event]
	dataSets  *table[dataSet]
	pipelines *table[pipeline]
	deletes   []rangeDelete // of datapoints, waiting for lock to find them due
	spaces    map[string]space
	nodes     map[instanceID]node
	lingering []lingering
}

type timeSeries struct {
	definition
	points timeline
	// node is the serial of the node that it belongs to, if any.
	node int64
}

type rangeDelete struct {
	series     *timeSeries
	start, end int64
	due        time.Time
}

func (s *Server) newProject() *project {
	p := &project{quirks: s.quirks, spaces: map[string]space{}, nodes: map[instanceID]node{}}
	p.series = newTable[timeSeries](p, "Time series not found", http.StatusUnprocessableEntity)
	p.assets = newTable[asset](p, assetsNotFound, http.StatusBadRequest)
	p.events = newTable[event](p, "Events not found", http.StatusBadRequest)
	p.pipelines = newTable[pipeline](p, "Extraction pipelines not found", http.StatusBadRequest)
	p.dataSets = newTable[dataSet](p, "Data set ids not found", http.StatusBadRequest)
	p.dataSets.implied = s.configuredDataSet
	return p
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
	p.removeLingering()
}

func (p *project) unlock() { p.mu.Unlock() }

func (p *project) newStamps(now time.Time) stamps {
	p.created++
	// An odd factor permutes the id range. Real ids are large and unordered,
	// and a client must not get away with assuming otherwise.
	id := p.created * 0x13C6EF372FE94F & maxInternalID
	return stamps{ID: id, CreatedTime: now.UnixMilli(), LastUpdatedTime: now.UnixMilli(), serial: p.created}
}

// references are the other objects that a request's items name.
type references struct {
	assets, dataSets []identifier
}

func (r *references) add(dataSetID *int64, assetIDs ...int64) {
	if dataSetID != nil {
		r.dataSets = append(r.dataSets, identifier{ID: dataSetID})
	}
	for _, id := range assetIDs {
		r.assets = append(r.assets, identifier{ID: &id})
	}
}

func (r *references) check(p *project) error {
	unknown := slices.DeleteFunc(slices.Clone(r.dataSets), func(id identifier) bool { return p.dataSets.find(id) != nil })
	lost := slices.DeleteFunc(slices.Clone(r.assets), func(id identifier) bool { return p.assets.find(id) != nil })
	return cmp.Or(p.notFound(assetsNotFound, lost), p.notFound(p.dataSets.missingMessage, unknown))
}
