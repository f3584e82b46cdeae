package pi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

type dataServer struct {
	// ID is text, so that another server which lacks one does not spoil the list.
	ID         string
	Name       string
	ServerTime string
}

// Connect implements connector.Source.
func (s *Source) Connect(ctx context.Context) (series.Archive, error) {
	return s.rollCall.ask(ctx, func() (series.Archive, error) { return s.identify(ctx, s.request(http.MethodGet, "dataservers")) })
}

// Refresh implements connector.Catalog. It blocks the account's other requests
// for a moment, so it is sent once for each discovery.
func (s *Source) Refresh(ctx context.Context) (series.Archive, error) {
	r := s.request(http.MethodGet, "dataservers")
	r.Header.Set("Cache-Control", "no-cache")
	return s.identify(ctx, r)
}

func (s *Source) identify(ctx context.Context, r transport.Request) (series.Archive, error) {
	r.Timeout = connector.ConnectTimeout
	var reply list[dataServer]
	err := s.call(ctx, r, &reply)
	if err == nil {
		_, err = reply.items()
	}
	if err != nil {
		return series.Archive{}, s.blame(err)
	}
	i := slices.IndexFunc(reply.Items, func(d dataServer) bool { return strings.EqualFold(d.Name, s.archive) })
	if i < 0 {
		names := make([]string, len(reply.Items))
		for i, d := range reply.Items {
			names[i] = d.Name
		}
		return series.Archive{}, connector.Blame(api.Path{"data_archive"},
			"PI Web API knows no Data Archive named %q. Use one of those it lists: [%s]", s.archive, transport.Excerpt(strings.Join(names, ", ")))
	}
	server := reply.Items[i]
	guid, err := uuid.Parse(server.ID)
	if err != nil || guid == uuid.Nil {
		return series.Archive{}, connector.Blame(api.Path{"data_archive"},
			"PI Web API lists %q without its id, so it has never reached that archive. Check the connection between the two", server.Name)
	}
	now, err := s.clock(ctx, server)
	return series.Archive{GUID: guid.String(), Name: server.Name, Now: now}, err
}

// clock falls back on the web server's time, as the archive's is missing until it is connected.
func (s *Source) clock(ctx context.Context, server dataServer) (series.Time, error) {
	if now, err := time.Parse(time.RFC3339, server.ServerTime); err == nil && now.Unix() > 0 {
		return series.TimeOf(now), nil
	}
	var status struct{ ServerTime time.Time }
	r := s.request(http.MethodGet, "system/status")
	r.Timeout = connector.ConnectTimeout
	if err := s.call(ctx, r, &status); err != nil {
		return 0, fmt.Errorf("read the server's time: %w", err)
	}
	if status.ServerTime.Unix() <= 0 {
		return 0, fmt.Errorf("%w: it does not give the server's time", errMalformed)
	}
	return series.TimeOf(status.ServerTime), nil
}

func (s *Source) blame(err error) error {
	address := strings.TrimSuffix(s.root, "/")
	switch status := transport.StatusOf(err); {
	case status == http.StatusForbidden:
		return connector.Blame(s.login.account, "%s: %w. Give the account access to PI Web API", address, err)
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return connector.Blame(api.Path{"url"}, "%s is not working: %w. Try again, or check the PI Web API service", address, err)
	case status != 0 || errors.Is(err, errMalformed):
		return connector.Blame(api.Path{"url"}, "%s is not PI Web API: %w. Give the API's root, which usually ends in /piwebapi", address, err)
	default:
		return connector.BlameConnection(err, address, s.login.secret)
	}
}
