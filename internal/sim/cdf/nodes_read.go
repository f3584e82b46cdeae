package cdf

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"net/http"
	"slices"
)

// selection names the views that a read goes through.
type selection struct {
	Sources []struct {
		Source view `json:"source"`
	} `json:"sources"`
}

type nodeShown struct {
	node
	Properties map[string]map[string]values `json:"properties"`
}

func (s selection) validate() (err error) {
	for _, source := range s.Sources {
		err = cmp.Or(err, source.Source.validate())
	}
	return err
}

// show also reports whether n has data in all of the views.
func (s selection) show(n node) (shown nodeShown, whole bool) {
	shown, whole = nodeShown{n, map[string]map[string]values{}}, true
	for _, source := range s.Sources {
		if v := source.Source; n.through(v) == nil {
			whole = false
		} else {
			shown.Properties[v.Space] = map[string]values{v.key(): n.through(v)}
		}
	}
	return shown, whole
}

func retrieveNodes(p *project, r *request) (reply, error) {
	var in struct {
		items[nodeName]
		selection
		IncludeTyping bool `json:"includeTyping"`
	}
	err := r.decode(&in)
	for _, name := range in.Items {
		err = cmp.Or(err, name.validate())
	}
	if err := cmp.Or(err, checkCount("items", len(in.Items), maxItems), in.validate()); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	out := items[nodeShown]{Items: []nodeShown{}}
	var missing []identifier
	for _, name := range in.Items {
		n, exists := p.nodes[name.instanceID]
		if shown, whole := in.show(n); exists && (whole || p.quirks[bareNodesListed]) {
			out.Items = append(out.Items, shown)
		} else if !exists && p.quirks[unknownNodesRefused] {
			missing = append(missing, name.identity())
		}
	}
	return jsonReply(http.StatusOK, out), p.notFound("Instances not found", missing)
}

func (s *Server) listNodes(p *project, r *request) (reply, error) {
	var in struct {
		paging
		selection
		InstanceType *string    `json:"instanceType"`
		Filter       *condition `json:"filter"`
	}
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	if orElse("node", in.InstanceType) != "node" {
		return reply{}, errors.New("edges are not simulated")
	}
	admits, err := compile(in.Filter, maxListItems, s.quirks[nameFilterIgnoresCase], nodeProperty)
	if err := cmp.Or(err, in.validate()); err != nil {
		return reply{}, err
	}
	in.Limit = cmp.Or(in.Limit, new(maxItems))
	horizon := s.listHorizon(r)
	p.lock()
	defer p.unlock()
	nodes := slices.SortedFunc(maps.Values(p.nodes), func(a, b node) int { return cmp.Compare(a.serial, b.serial) })
	return page(in.paging, nodeScope, func(first int64) iter.Seq2[int64, nodeShown] {
		return func(yield func(int64, nodeShown) bool) {
			for _, n := range nodes {
				if n.serial < first || n.CreatedTime > horizon || !admits(&n) {
					continue
				}
				if shown, whole := in.show(n); whole && !yield(n.serial, shown) {
					return
				}
			}
		}
	})
}

func nodeProperty(path []string) func(*node) *string {
	switch {
	case slices.Equal(path, []string{"node", "space"}):
		return func(n *node) *string { return &n.Space }
	case slices.Equal(path, []string{"node", "externalId"}):
		return func(n *node) *string { return &n.ExternalID }
	case len(path) == 3 && path[0] == seriesView.Space && path[1] == seriesView.key() && seriesView.check(path[2], "") == nil:
		return func(n *node) *string { return n.values.text(path[2]) }
	}
	return nil
}
