package control

import (
	"context"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// link is a pattern's two endpoints, ready for use.
type link struct {
	from, to    api.Endpoint
	source      connector.Source
	destination connector.Destination
}

// link opens a pattern's endpoints, preferring planned settings to stored ones. It makes no request.
func (c *Control) link(ctx context.Context, p api.Pattern, planned []api.EndpointCheck) (link, error) {
	from, source, err := c.side(ctx, "source", p.Source, planned)
	if err != nil {
		return link{}, err
	}
	if source.Source == nil {
		return link{}, api.Errorf(api.Invalid, api.Path{"source"}, "%q is a %s endpoint, which cannot be a source; name a pi endpoint", from.Name, from.Type())
	}
	to, destination, err := c.side(ctx, "destination", p.Destination, planned)
	if err != nil {
		return link{}, err
	}
	if destination.Destination == nil {
		return link{}, api.Errorf(api.Invalid, api.Path{"destination"}, "%q is a %s endpoint, which cannot be a destination; name a cdf endpoint", to.Name, to.Type())
	}
	return link{from, to, source.Source, destination.Destination}, nil
}

func (c *Control) side(ctx context.Context, attribute, name string, planned []api.EndpointCheck) (e api.Endpoint, connection Connection, err error) {
	i := slices.IndexFunc(planned, func(check api.EndpointCheck) bool { return strings.EqualFold(check.Endpoint.Name, name) })
	if i >= 0 {
		e, _, err = c.planned(ctx, planned[i])
	} else {
		e, err = c.storedEndpoint(ctx, attribute, name)
	}
	if err == nil {
		connection, err = c.pool.connect(e)
	}
	return e, connection, err
}

func (c *Control) storedEndpoint(ctx context.Context, attribute, name string) (api.Endpoint, error) {
	r, err := get(ctx, c.endpoints, name)
	if err != nil {
		// One that is gone counts as an outage, so that its patterns can still be destroyed.
		return api.Endpoint{}, referredTo(api.EndpointFailed, api.Path{attribute}, err)
	}
	secrets, err := c.Vault.open(r.Spec, r.State.Sealed)
	if err != nil {
		return api.Endpoint{}, api.Errorf(api.EndpointFailed, api.Path{attribute}, "endpoint %q: %v", name, err)
	}
	return r.Spec.WithSecrets(secrets), nil
}

// subject is a hash of all the settings that a pattern's changes depend on.
func (l link) subject(p api.Pattern) string {
	return api.Hash(p, l.from.Fingerprint(), l.to.Fingerprint())
}

func (c *Control) tagRun(l link, p api.Pattern, ownerID int64) *tags.Run {
	return &tags.Run{Pattern: p, OwnerID: ownerID, Source: l.source, Destination: l.destination, Rules: l.to.Rules(), Store: c.Store}
}
