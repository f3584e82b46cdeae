package cds

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// Connect implements connector.Destination.
func (d *Destination) Connect(ctx context.Context) error {
	probe := func(r transport.Request, out any) error {
		r.Timeout = connector.ConnectTimeout
		return d.call(ctx, r, out)
	}
	var namespace struct{ ID, Self string }
	if err := probe(d.get(""), &namespace); err != nil {
		return d.blameNamespace(err)
	}
	if namespace.ID+namespace.Self == "" {
		return d.blame(fmt.Errorf("%w: it does not describe the namespace", errMalformed))
	}
	switch err := probe(d.page("/Streams", "", 0, 1), new([]stream)); {
	case err == nil:
		return nil
	case transport.StatusOf(err) != 0 && d.elsewhere(namespace.Self) != "":
		return connector.Blame(api.Path{"url"}, "%w. The namespace is in another region: use %s", err, d.elsewhere(namespace.Self))
	case hasStatus(err, http.StatusForbidden):
		return connector.Blame(api.Path{"oauth", "client_id"}, "%w. Give the client a role that reads and writes the types and streams of namespace %q", err, d.namespace)
	default:
		return d.blame(err)
	}
}

// elsewhere returns the origin of an address, unless it is the endpoint's.
func (d *Destination) elsewhere(address string) string {
	theirs, err := url.Parse(address)
	ours, _ := url.Parse(d.region) // it has been validated
	if err != nil || theirs.Host == "" || transport.Origin(theirs) == transport.Origin(ours) {
		return ""
	}
	return transport.Excerpt(transport.Origin(theirs))
}

func (d *Destination) blameNamespace(err error) error {
	_, undiscovered := errors.AsType[*transport.DiscoveryError](err)
	login, refused := errors.AsType[*transport.LoginError](err)
	switch {
	case errors.Is(err, transport.ErrForeignTokenURL):
		return connector.Blame(api.Path{"oauth", "token_url"}, "%w. The secret is not sent there unless token_url says so", err)
	case undiscovered:
		return d.blame(err)
	case hasStatus(err, http.StatusForbidden, http.StatusBadRequest) || (refused && login.Suspect == transport.SuspectToken):
		return connector.Blame(api.Path{"tenant"}, "%w. Check that the client belongs to tenant %q, and has a role that reads namespace %q", err, d.tenant, d.namespace)
	case hasStatus(err, http.StatusNotFound):
		return connector.Blame(api.Path{"namespace"}, "%s has no namespace %q in tenant %q: %w. Give the ids of both, not their names", d.region, d.namespace, d.tenant, err)
	default:
		return d.blame(err)
	}
}

func (d *Destination) blame(err error) error {
	status := transport.StatusOf(err)
	if status == 0 && !errors.Is(err, errMalformed) {
		return connector.BlameConnection(err, d.region, api.Path{"oauth", "client_secret_wo"})
	}
	advice := "Give the region's address alone, such as https://uswe.datahub.connect.aveva.com"
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		advice = "Try again later"
	}
	return connector.Blame(api.Path{"url"}, "%s does not answer as CDS: %w. %s", d.region, err, advice)
}
