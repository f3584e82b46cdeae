package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

const (
	negotiateEvery = 250 * time.Millisecond
	// negotiateSoon is for a node whose requests wait for the others to make room.
	negotiateSoon     = 50 * time.Millisecond
	negotiatePatience = 10 * time.Second
)

// confine fits an endpoint's limiter to one connection of this node: refused logins count for
// all nodes, and nothing is sent outside the node's zones, whatever asks for it.
func (c *Control) confine(limiter *transport.Limiter, e api.Endpoint) *transport.Limiter {
	terms := transport.Terms{Session: store.SessionName(c.Store.Member().ID)}
	if !work.Serves(api.Node{Zones: c.Zones}, e) {
		terms.Barred = fmt.Errorf("the node %s does not serve the zone %q", c.Runtime.Node, *e.Zone)
	}
	// The lowest is the same on all nodes while they have the same keys, whichever of those seals.
	login := slices.Min(c.Vault.digests(api.Hash(series.Fold(e.Name), e.Fingerprint(), e.Secrets())))
	terms.Logins = func(ctx context.Context) (transport.Refusals, func(transport.Refusals), error) {
		return c.loginTurn(ctx, login)
	}
	return limiter.On(terms)
}

func (c *Control) loginTurn(ctx context.Context, login string) (before transport.Refusals, done func(transport.Refusals), err error) {
	lock, err := c.Store.Lock(ctx, "login "+login)
	if err != nil {
		return before, nil, err
	}
	if before, err = store.Refusals[transport.Refusals](ctx, c.Store.Member(), login); err != nil {
		lock.Unlock()
		return before, nil, err
	}
	return before, func(after transport.Refusals) {
		defer lock.Unlock()
		if after.Count == before.Count {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), negotiatePatience)
		defer cancel()
		if err := store.SaveRefusals(ctx, c.Store.Member(), login, after); err != nil {
			c.Log.Warn("cannot tell the other nodes how a login went", "error", err)
		}
	}, nil
}

// DivideLimits keeps this node's part of each endpoint's limits in step with the other nodes', until ctx ends. No request leaves without it.
func (c *Control) DivideLimits(ctx context.Context) {
	for claimed := false; ; {
		c.pool.mu.Lock()
		limiters := maps.Clone(c.pool.limiters)
		c.pool.mu.Unlock()
		needed, pause := claimed, negotiateEvery
		for _, limiter := range limiters {
			wanted, stuck := limiter.Demand()
			if needed = needed || wanted; stuck {
				pause = negotiateSoon
			}
		}
		if needed {
			var err error
			if claimed, err = c.negotiate(ctx, limiters); err != nil {
				claimed, pause = true, negotiateEvery
				c.Log.Debug("cannot divide the limits", "error", err) // the database's lock tells of an outage
			}
		}
		if c.pool.wake.Await(ctx, pause) != nil {
			return
		}
	}
}

// negotiate reports whether the node had any claim.
func (c *Control) negotiate(ctx context.Context, limiters map[string]*transport.Limiter) (claimed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, negotiatePatience)
	defer cancel()
	member := c.Store.Member()
	// Before the claims, so that a node which wakes cannot renew one that it has lost.
	until := member.VouchedUntil()
	stored, attending, err := store.Allotments[transport.Claim](ctx, member)
	if err != nil || !slices.Contains(attending, member.ID) {
		return true, err
	}
	allotments := map[string]store.Allotment[transport.Claim]{}
	for _, a := range stored {
		allotments[a.Endpoint] = a
	}
	for name, limiter := range limiters {
		a := allotments[name]
		claims := slices.DeleteFunc(a.Claims, func(claim transport.Claim) bool { return !slices.Contains(attending, claim.Node) })
		claimed = claimed || slices.ContainsFunc(claims, func(claim transport.Claim) bool { return claim.Node == member.ID })
		if err := limiter.Negotiate(member.ID, claims, until, func(next []transport.Claim) (bool, error) {
			claimed = true
			return store.SaveAllotment(ctx, member, store.Allotment[transport.Claim]{Endpoint: name, Revision: a.Revision, Claims: next})
		}); err != nil {
			return claimed, err
		}
	}
	return claimed, nil
}
