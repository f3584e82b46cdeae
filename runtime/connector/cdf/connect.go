package cdf

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// Connect implements connector.Destination. It asks about the token first, as a
// 401 from the project cannot tell a wrong secret from a wrong project.
func (d *Destination) Connect(ctx context.Context) error {
	var token struct {
		Subject  *string
		Projects []struct{ ProjectURLName string }
	}
	inspect := d.request(http.MethodGet, "/token/inspect")
	inspect.Timeout = connector.ConnectTimeout
	err := d.call(ctx, inspect, &token)
	if err == nil && token.Subject == nil {
		err = fmt.Errorf("%w: it does not describe the token", errMalformed)
	}
	if err != nil {
		return d.blame(err)
	}

	probe := d.postJSON("/timeseries/byids", items[reference]{Items: []reference{{ID: 1}}, IgnoreUnknownIDs: true})
	probe.Timeout = connector.ConnectTimeout
	_, err = list[timeSeries](ctx, d, probe)
	login, refused := errors.AsType[*transport.LoginError](err)
	switch status := transport.StatusOf(err); {
	case err == nil && d.space != nil:
		return d.space.connect(ctx)
	case err == nil:
		return nil
	case (refused && login.Suspect == transport.SuspectToken) || status == http.StatusNotFound:
		projects := make([]string, len(token.Projects))
		for i, p := range token.Projects {
			projects[i] = p.ProjectURLName
		}
		return connector.Blame(api.Path{"project"}, "the client has no access to a project named %q. Use one of those it has: [%s]",
			d.project, transport.Excerpt(strings.Join(projects, ", ")))
	case status == http.StatusForbidden:
		return connector.Blame(api.Path{"oauth", "client_id"}, "%w. Give the client timeSeriesAcl READ and WRITE in project %q", err, d.project)
	default:
		return d.blame(err)
	}
}

func (d *Destination) blame(err error) error {
	switch status := transport.StatusOf(err); {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return connector.Blame(api.Path{"url"}, "%s is not working: %w. Try again later", d.cluster, err)
	case status != 0 || errors.Is(err, errMalformed):
		return connector.Blame(api.Path{"url"}, "%s is not a CDF cluster: %w. Give the cluster's address alone, such as https://westeurope-1.cognitedata.com", d.cluster, err)
	default:
		return connector.BlameConnection(err, d.cluster, api.Path{"oauth", "client_secret_wo"})
	}
}
