package control

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// needs gathers the endpoints of an operation. It passes over a name that is unknown, of which the operation itself will tell.
type needs struct {
	*Control
	ctx  context.Context
	need work.Need
	err  error
}

func (n *needs) found(err error) bool {
	if !errors.Is(err, store.ErrNotFound) {
		n.err = cmp.Or(n.err, err)
	}
	return err == nil
}

// named prefers planned settings to stored ones.
func (n *needs) named(planned []api.EndpointCheck, names ...string) {
	for _, name := range names {
		if i := slices.IndexFunc(planned, func(check api.EndpointCheck) bool { return strings.EqualFold(check.Endpoint.Name, name) }); i >= 0 {
			n.need = append(n.need, planned[i].Endpoint)
		} else if r, err := n.endpoints.Get(n.ctx, name); n.found(err) {
			n.need = append(n.need, r.Spec)
		}
	}
}

func (n *needs) pattern(name string) {
	if r, err := n.patterns.Get(n.ctx, name); n.found(err) {
		n.named(nil, r.Spec.Source, r.Spec.Destination)
	}
}

func (n *needs) taskOrView(name string) {
	if r, err := n.tasks.Get(n.ctx, name); n.found(err) {
		n.pattern(r.Spec.Pattern)
	} else if r, err := n.views.Get(n.ctx, name); n.found(err) {
		n.named(nil, r.Spec.Source, r.Spec.Destination)
	}
}

// node returns one that can meet the need, or nil if this one can.
func (n *needs) node() (*store.Node, error) {
	if n.err != nil || !slices.ContainsFunc(n.need, func(e api.Endpoint) bool { return e.Zone != nil || e.OnDisk() }) {
		return nil, n.err
	}
	crew, err := n.crew(n.ctx)
	if err != nil {
		return nil, err
	}
	if able, _ := crew.Able(n.need); slices.ContainsFunc(able, func(node store.Node) bool { return node.ID == n.Store.Member().ID }) {
		return nil, nil
	}
	// One that has only just started can answer before the dispatcher has found it.
	for i, node := range crew.Nodes {
		crew.Nodes[i].Lost = node.Lost && node.Quiet()
	}
	ready, err := crew.Ready(n.need)
	if err != nil {
		// It counts as an outage, so that what uses the endpoint can still be destroyed.
		return nil, api.Errorf(api.EndpointFailed, nil, "%v", err)
	}
	rand.Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
	return &ready[max(0, slices.IndexFunc(ready, func(node store.Node) bool { return !node.Quiet() }))], nil
}
