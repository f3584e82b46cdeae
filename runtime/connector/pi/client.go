// Package pi reaches a PI Data Archive through PI Web API. A Source reads it, and only a Destination writes.
package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// Source implements connector.Source.
type Source struct {
	http    *transport.Client
	login   login
	root    string
	archive string

	// batchWait is the first pause before a batch's throttled parts are sent again.
	batchWait time.Duration

	rollCall *rollCall

	// What reads have shown of the server.
	allowance allowance
	cutKeeps  atomic.Int32
	// countsPerStream is set once a reply has shown that maxCount does not bound a whole set.
	countsPerStream atomic.Bool
	patience        patience
	// ignoresCase is set once a mask has found a point whose name is in another case.
	ignoresCase atomic.Bool
}

var _ connector.Source = (*Source)(nil)

// New returns a source. It makes no request.
func New(settings api.PI, limiter *transport.Limiter) (*Source, error) {
	login, err := loginFor(settings)
	if err != nil {
		return nil, err
	}
	client, err := transport.New(settings.Connection, login.Login, limiter)
	if err != nil {
		return nil, err
	}
	return &Source{
		http: client, login: login, root: strings.TrimRight(settings.URL, "/") + "/", archive: strings.TrimSpace(settings.DataArchive),
		batchWait: 200 * time.Millisecond, patience: patience{least: leastPatience}, rollCall: newRollCall(),
	}, nil
}

func (s *Source) request(method, route string) transport.Request {
	return transport.Request{Method: method, URL: s.root + route, Header: http.Header{
		"Accept":           {"application/json"},
		"X-Requested-With": {"tagsync"},
	}}
}

// get decodes the reply to a GET into out.
func (s *Source) get(ctx context.Context, route string, out any) error {
	return s.call(ctx, s.request(http.MethodGet, route), out)
}

func (s *Source) call(ctx context.Context, r transport.Request, out any) error {
	return s.http.Do(ctx, r, func(reply transport.Reply) error { return decodeReply(reply, out) })
}

// errMalformed marks a success whose body is not what PI Web API sends.
var errMalformed = errors.New("the reply is not in PI Web API's form")

var errNoItems = fmt.Errorf("%w: it has no Items", errMalformed)

// decodeReply fills out, unless the reply reports a failure in any of the API's ways.
func decodeReply(reply transport.Reply, out any) error {
	if !reply.OK() {
		return replyError(reply)
	}
	var late struct{ WebException *webException }
	err := json.Unmarshal(reply.Body, &late)
	if late.WebException != nil {
		return late.WebException.err(reply)
	}
	if err == nil {
		err = json.Unmarshal(reply.Body, out)
	}
	if err != nil {
		return fmt.Errorf("%w: %s", errMalformed, reply.Excerpt(err.Error()))
	}
	return nil
}

// webException is a failure that came after a success status had been sent.
type webException struct {
	StatusCode int
	Errors     []string
}

func (e *webException) err(in transport.Reply) error {
	status := e.StatusCode
	if status < http.StatusBadRequest {
		status = http.StatusInternalServerError
	}
	return in.Part(status, nil).Err(strings.Join(e.Errors, " "))
}

// errAbsent marks the server's word that an object does not exist.
var errAbsent = errors.New("not found")

func replyError(reply transport.Reply) error {
	var body struct {
		Errors  []string
		Message string
	}
	if json.Unmarshal(reply.Body, &body) != nil {
		_ = json.Unmarshal(reply.Body, &body.Message) // a bare string inside a batch; anything else has no detail
	}
	err := reply.Err(body.Message + strings.Join(body.Errors, " "))
	// A 404 without Errors comes from a proxy or a missing route, and says nothing of the object.
	if (reply.Status == http.StatusNotFound || reply.Status == http.StatusGone) && body.Errors != nil {
		return fmt.Errorf("%w: %w", errAbsent, err)
	}
	return err
}

// list is a reply with Items, which is nil only if the reply lacked it.
type list[T any] struct{ Items []T }

func getList[T any](ctx context.Context, s *Source, route string) ([]T, error) {
	var reply list[T]
	if err := s.get(ctx, route, &reply); err != nil {
		return nil, err
	}
	return reply.items()
}

func (l list[T]) items() ([]T, error) {
	if l.Items == nil {
		return nil, errNoItems
	}
	return l.Items, nil
}
