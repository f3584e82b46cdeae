// Package cds keeps streams and their values in AVEVA CONNECT data services.
//
// It writes a stream at a time. OMF could write many at once, but its 202 does not mean stored.
package cds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// Destination implements connector.Destination.
type Destination struct {
	http                      *transport.Client
	region, tenant, namespace string
	// idsPerLookup falls when the server refuses that many.
	idsPerLookup atomic.Int64
	// eventsPerRead and bytesPerWrite bound the memory of one request.
	eventsPerRead, bytesPerWrite int
	units                        atomic.Pointer[units]
}

var (
	_ connector.Destination = (*Destination)(nil)
	_ connector.Vetter      = (*Destination)(nil)
)

// New returns a destination. It makes no request.
func New(settings api.CDS, limiter *transport.Limiter) (d *Destination, err error) {
	d = &Destination{
		region: strings.TrimRight(settings.URL, "/"), tenant: strings.TrimSpace(settings.Tenant), namespace: strings.TrimSpace(settings.Namespace),
		eventsPerRead: 50_000, bytesPerWrite: 4 << 20,
	}
	d.idsPerLookup.Store(1000)
	login := api.OAuth{TokenURL: api.Or(settings.OAuth.TokenURL, ""), ClientID: settings.OAuth.ClientID, ClientSecret: settings.OAuth.ClientSecret}
	d.http, err = transport.New(settings.Connection, transport.DiscoveredOAuth(login, d.region+"/identity/.well-known/openid-configuration"), limiter)
	return d, err
}

// Scope implements connector.Destination.
func (d *Destination) Scope() string {
	return strings.ToLower("cds " + d.region + " " + d.tenant + " " + d.namespace)
}

// Writers implements connector.Sink.
func (d *Destination) Writers() int { return d.http.Limiter().Concurrency() }

// request returns a call to the namespace.
func (d *Destination) request(method, path string) transport.Request {
	return transport.Request{
		Method: method,
		URL:    d.region + "/api/v1/Tenants/" + url.PathEscape(d.tenant) + "/Namespaces/" + url.PathEscape(d.namespace) + path,
		Header: http.Header{
			"Accept":           {"application/json"},
			"Content-Type":     {"application/json"},
			"Accept-Verbosity": {"verbose"},
			"Request-Timeout":  {strconv.Itoa(int(d.http.Limiter().Load().Timeout.Seconds()))},
		},
	}
}

func (d *Destination) get(path string) transport.Request { return d.request(http.MethodGet, path) }

func (d *Destination) withJSON(method, path string, body any) transport.Request {
	r := d.request(method, path)
	r.Body, _ = json.Marshal(body) // this package's wire types always encode
	return r
}

func streamPath(id string) string { return "/Streams/" + url.PathEscape(id) }

// errMalformed marks a success that is not what CDS sends, such as a proxy's page.
var errMalformed = errors.New("the reply is not in the form of CDS")

func malformed(reply transport.Reply, cause error) error {
	return fmt.Errorf("%w: %s", errMalformed, reply.Excerpt(cause.Error()))
}

// errorBody is the text of an error. Any of it may be missing, so only the status decides anything.
type errorBody struct{ Error, Reason, Resolution, Message, OperationID string }

func (b errorBody) String() string {
	text := strings.Join([]string{cmp.Or(b.Error, b.Message), b.Reason, b.Resolution}, " ")
	if b.OperationID != "" {
		text += " (operation " + b.OperationID + ")"
	}
	return strings.TrimSpace(text)
}

// do hands a reply of one of the wanted statuses to handle.
func (d *Destination) do(ctx context.Context, r transport.Request, handle func(transport.Reply) error, wanted ...int) error {
	return d.http.Do(ctx, r, func(reply transport.Reply) error {
		switch {
		case slices.Contains(wanted, reply.Status):
			return handle(reply)
		case reply.OK():
			return fmt.Errorf("%w: its status is %d, not %d", errMalformed, reply.Status, wanted[0])
		}
		var body errorBody
		_ = json.Unmarshal(reply.Body, &body) // a proxy's error page has no detail
		return reply.Err(body.String())
	})
}

// call decodes a 200 into out.
func (d *Destination) call(ctx context.Context, r transport.Request, out any) error {
	return d.do(ctx, r, func(reply transport.Reply) error { return unmarshal(reply, out) }, http.StatusOK)
}

func unmarshal(reply transport.Reply, out any) error {
	if string(reply.Body) == "null" {
		return fmt.Errorf("%w: it is null", errMalformed)
	}
	if err := json.Unmarshal(reply.Body, out); err != nil {
		return malformed(reply, err)
	}
	return nil
}

// command makes a call that only a 204 confirms.
func (d *Destination) command(ctx context.Context, r transport.Request) error {
	return d.do(ctx, r, func(transport.Reply) error { return nil }, http.StatusNoContent)
}

// getOrCreate reports whether it made the object. Otherwise the same one was there,
// which a 302 also says; its Location is never followed.
func (d *Destination) getOrCreate(ctx context.Context, path string, object any) (made bool, err error) {
	err = d.do(ctx, d.withJSON(http.MethodPost, path, object), func(reply transport.Reply) error {
		made = reply.Status == http.StatusCreated
		return nil
	}, http.StatusCreated, http.StatusOK, http.StatusFound)
	return made, err
}

func hasStatus(err error, statuses ...int) bool {
	return slices.Contains(statuses, transport.StatusOf(err))
}

const itemsPerPage = 1000

// list visits each item of a list. A short page does not end it, as the server may cap a page
// lower than was asked. The same page again does, as skip is not documented for every list.
func list[T comparable](ctx context.Context, d *Destination, path, query string, visit func(T)) error {
	var previous []T
	for skip := 0; ; {
		var page []T
		if err := d.call(ctx, d.page(path, query, skip, itemsPerPage), &page); err != nil || len(page) == 0 || slices.Equal(page, previous) {
			return err
		}
		for _, item := range page {
			visit(item)
		}
		skip, previous = skip+len(page), page
	}
}

func (d *Destination) page(path, query string, skip, count int) transport.Request {
	parameters := url.Values{"skip": {strconv.Itoa(skip)}, "count": {strconv.Itoa(count)}, "orderby": {"id asc"}}
	if query != "" {
		parameters.Set("query", query)
	}
	return d.get(path + "?" + parameters.Encode())
}
