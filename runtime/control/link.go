package control

import (
	"context"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// link is a pattern's two endpoints, ready for use.
type link struct {
	from, to    api.Endpoint
	source      connector.Source
	destination connector.Destination
	// destinationArchive is set if the destination could be a source too.
	destinationArchive connector.Source
}

// link opens a pattern's endpoints, preferring planned settings to stored ones. It makes no request.
func (c *Control) link(ctx context.Context, p api.Pattern, planned []api.EndpointCheck) (link, error) {
	from, source, err := c.source(ctx, p.Source, planned)
	if err != nil {
		return link{}, err
	}
	to, destination, err := c.side(ctx, "destination", p.Destination, planned)
	if err != nil {
		return link{}, err
	}
	if destination.Destination == nil {
		return link{}, api.Errorf(api.Invalid, api.Path{"destination"}, "%q is a %s endpoint, which holds no tags; publish to it with a tagsync_view, or name another", to.Name, to.Type())
	}
	return link{from, to, source, destination.Destination, destination.Source}, nil
}

func (c *Control) source(ctx context.Context, name string, planned []api.EndpointCheck) (api.Endpoint, connector.Source, error) {
	e, connection, err := c.side(ctx, "source", name, planned)
	if err == nil && connection.Source == nil {
		err = api.Errorf(api.Invalid, api.Path{"source"}, "%q is a %s endpoint, which cannot be a source; name a pi endpoint", e.Name, e.Type())
	}
	return e, connection.Source, err
}

func (c *Control) side(ctx context.Context, attribute, name string, planned []api.EndpointCheck) (e api.Endpoint, connection Connection, err error) {
	i := slices.IndexFunc(planned, func(check api.EndpointCheck) bool { return strings.EqualFold(check.Endpoint.Name, name) })
	if i >= 0 {
		e, _, err = c.planned(ctx, planned[i])
	} else {
		e, err = c.storedEndpoint(ctx, attribute, name)
	}
	if err != nil {
		return e, connection, err
	}
	// A folder that is no longer allowed counts as an outage, so that its patterns can still be destroyed.
	if connection, err = c.pool.connect(e); api.Is(err, api.Forbidden) {
		err = api.EndpointFailure(api.Path{attribute}, name, err)
	}
	if i >= 0 {
		e.Name = planned[i].Endpoint.Name // a rename connects under the stored name
	}
	return e, connection, err
}

func (c *Control) storedEndpoint(ctx context.Context, attribute, name string) (api.Endpoint, error) {
	r, err := get(ctx, c.endpoints, name)
	if err != nil {
		// One that is gone counts as an outage, so that its patterns can still be destroyed.
		return api.Endpoint{}, api.ReferredTo(api.EndpointFailed, api.Path{attribute}, err)
	}
	secrets, err := c.Vault.open(r.Spec, r.State.Sealed)
	if err != nil {
		return api.Endpoint{}, api.EndpointFailure(api.Path{attribute}, name, err)
	}
	return r.Spec.WithSecrets(secrets), nil
}

// subject is a hash of all the settings that a pattern's changes depend on.
func (l link) subject(p api.Pattern) string {
	p.PageSize = nil
	return api.Hash(p, l.from.Fingerprint(), l.to.Fingerprint())
}

// namedEndpoint opens the one that a command is about. Its absence is then a mistake, and no outage.
func (c *Control) namedEndpoint(ctx context.Context, name string) (api.Endpoint, Connection, error) {
	if _, err := get(ctx, c.endpoints, name); err != nil {
		return api.Endpoint{}, Connection{}, err
	}
	return c.side(ctx, "endpoint", name, nil)
}
