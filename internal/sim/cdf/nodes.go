package cdf

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// The most requests about instances that a project takes at once.
const (
	maxApplies = 4
	maxDeletes = 2
	maxQueries = 8
)

// nodeName is how requests and replies name a node. Edges are not simulated.
type nodeName struct {
	InstanceType string `json:"instanceType"`
	instanceID
}

func (n nodeName) identity() identifier { return identifier{InstanceID: &n.instanceID} }

func (n nodeName) validate() error {
	if n.InstanceType != "node" || strings.Contains(n.ExternalID, "\x00") {
		return errors.New(`an item needs "instanceType":"node" and an externalId without NUL`)
	}
	return cmp.Or(checkSpace(n.Space), checkFilled("externalId", &n.ExternalID, 256))
}

type node struct {
	nodeName
	Version         int64 `json:"version"`
	CreatedTime     int64 `json:"createdTime"`
	LastUpdatedTime int64 `json:"lastUpdatedTime"`

	serial int64
	// values is nil for a node that is no time series.
	values values
	// asset is nil for a node that is no CogniteAsset.
	asset values
}

type nodeWrite struct {
	nodeName
	ExistingVersion *int64 `json:"existingVersion"`
	Sources         []struct {
		Source view `json:"source"`
		// This is no map, in which the strict decoder would refuse null.
		Properties any `json:"properties"`
	} `json:"sources"`
}

type nodeWritten struct {
	node
	WasModified bool `json:"wasModified"`
}

// lingering is the series of a deleted node, and when it goes.
type lingering struct {
	series *timeSeries
	due    time.Time
}

// atMost throttles op, counting its requests for each project in the counter that count picks.
func atMost(limit int64, count func(*project) *atomic.Int64, op operation) operation {
	return func(p *project, r *request) (reply, error) {
		defer count(p).Add(-1)
		if count(p).Add(1) > limit {
			return reply{}, refuse(http.StatusTooManyRequests, "Too many concurrent requests")
		}
		return op(p, r)
	}
}

func applying(p *project) *atomic.Int64 { return &p.applying }
func deleting(p *project) *atomic.Int64 { return &p.deleting }
func querying(p *project) *atomic.Int64 { return &p.querying }

func applyNodes(p *project, r *request) (reply, error) {
	var in struct {
		items[nodeWrite]
		AutoCreateDirectRelations *bool `json:"autoCreateDirectRelations"`
		SkipOnVersionConflict     bool  `json:"skipOnVersionConflict"`
		Replace                   bool  `json:"replace"`
	}
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	_, repeats := p.splitRepeats(identifiers(in.Items))
	if err := cmp.Or(checkCount("items", len(in.Items), maxItems), p.duplicated(http.StatusBadRequest, "Duplicate node ids", repeats)); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	written := []nodeWritten{}
	var targets []instanceID
	for _, item := range in.Items {
		old := p.nodes[item.instanceID]
		next, err := p.patched(old, item, in.Replace)
		if err != nil {
			return reply{}, err
		}
		if old.Version > orElse(old.Version, item.ExistingVersion) {
			if !in.SkipOnVersionConflict {
				return reply{}, refuse(http.StatusConflict, "A version conflict caused the ingest to fail")
			}
			if p.quirks[skippedNodesListed] {
				written = append(written, nodeWritten{node: old})
			}
			continue
		}
		for _, target := range next.relations() {
			if p.nodes[target].Version == 0 && !slices.Contains(old.relations(), target) {
				targets = append(targets, target)
			}
		}
		written = append(written, nodeWritten{next, old.Version == 0 || !reflect.DeepEqual(old.values, next.values) || !reflect.DeepEqual(old.asset, next.asset)})
	}
	if len(targets) > 0 && !orElse(true, in.AutoCreateDirectRelations) {
		return reply{}, errors.New("the target of a direct relation does not exist")
	}
	for i := range written {
		if written[i].WasModified {
			p.putNode(&written[i].node, r.now)
		}
	}
	for _, target := range targets {
		if p.nodes[target].Version == 0 {
			p.putNode(&node{nodeName: nodeName{"node", target}}, r.now)
		}
	}
	return jsonReply(http.StatusOK, map[string]any{"items": written, "deleted": []nodeName{}}), nil
}

func (p *project) patched(n node, item nodeWrite, replace bool) (node, error) {
	err := item.validate()
	if _, ok := p.spaces[item.Space]; err == nil && !ok {
		err = badRequest("Spaces not found: %s", item.Space)
	}
	n.nodeName = item.nodeName
	for _, source := range item.Sources {
		if sent, _ := source.Properties.(map[string]any); err == nil && source.Source == assetView {
			n.asset, err = n.asset.patchedAsset(sent, replace)
		} else if err == nil {
			n.values, err = n.values.patched(source.Source, sent, replace, p.quirks)
		}
	}
	return n, err
}

func (p *project) putNode(n *node, now time.Time) {
	if n.Version == 0 {
		n.CreatedTime, n.serial = now.UnixMilli(), p.newStamps(now).serial
	}
	n.Version, n.LastUpdatedTime = n.Version+1, now.UnixMilli()
	p.nodes[n.instanceID] = *n
	p.showNode(*n, now)
}

// showNode brings a node's time series into line with it.
func (p *project) showNode(n node, now time.Time) {
	if n.values == nil {
		return
	}
	if p.series.find(n.identity()) == nil {
		p.series.add(timeSeries{definition: definition{stamps: p.newStamps(now), InstanceID: &n.instanceID}, node: n.serial})
	}
	// The series of an earlier node of that name stays as it is, and takes the new one's datapoints with it.
	if ts := p.series.find(n.identity()); ts.node == n.serial {
		n.values.show(&ts.definition)
	}
}

func (s *Server) deleteNodes(p *project, r *request) (reply, error) {
	sent, err := decodeItems[nodeName](r, maxItems)
	for _, name := range sent {
		err = cmp.Or(err, name.validate())
	}
	if err != nil {
		return reply{}, err
	}
	due := r.now
	if s.quirks[deletedSeriesLingers] {
		due = due.Add(s.config.Lag)
	}
	p.lock()
	defer p.unlock()
	deleted := items[nodeName]{Items: []nodeName{}}
	for _, name := range sent {
		n, ok := p.nodes[name.instanceID]
		if !ok {
			continue
		}
		delete(p.nodes, name.instanceID)
		deleted.Items = append(deleted.Items, name)
		if ts := p.series.find(name.identity()); ts != nil && ts.node == n.serial {
			p.lingering = append(p.lingering, lingering{ts, due})
		}
	}
	return jsonReply(http.StatusOK, deleted), nil
}

// removeLingering deletes the series that have come due. A node that was made again meanwhile gets a new one.
func (p *project) removeLingering() {
	for len(p.lingering) > 0 && !time.Now().Before(p.lingering[0].due) {
		next := p.lingering[0]
		p.lingering = p.lingering[1:]
		p.series.remove([]*timeSeries{next.series})
		p.showNode(p.nodes[*next.series.InstanceID], next.due)
	}
}
