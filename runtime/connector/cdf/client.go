// Package cdf writes time series and datapoints to Cognite Data Fusion.
package cdf

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	jsonType     = "application/json"
	protobufType = "application/protobuf"
	// Smaller bodies fit a packet or two as they are.
	compressFrom = 2048
)

// Destination implements connector.Destination.
type Destination struct {
	http    *transport.Client
	cluster string
	project string
}

var _ connector.Destination = (*Destination)(nil)

// New returns a destination. It makes no request.
func New(settings api.CDF, limiter *transport.Limiter) (*Destination, error) {
	cluster := strings.TrimRight(settings.URL, "/")
	client, err := transport.New(settings.Connection, transport.OAuth(settings.OAuth, cluster+"/.default"), limiter)
	if err != nil {
		return nil, err
	}
	return &Destination{http: client, cluster: cluster, project: strings.TrimSpace(settings.Project)}, nil
}

// Scope implements connector.Destination.
func (d *Destination) Scope() string { return "cdf " + strings.ToLower(d.cluster) + " " + d.project }

func (d *Destination) request(method, path string) transport.Request {
	return transport.Request{Method: method, URL: d.cluster + "/api/v1" + path, Header: http.Header{
		"Accept":      {jsonType},
		"Cdf-Version": {"20230101"},
		"X-Cdp-App":   {"tagsync"},
	}}
}

var zips = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// post returns a request to the project. It keeps no reference to a body that it compresses.
func (d *Destination) post(path, contentType string, body []byte) transport.Request {
	r := d.request(http.MethodPost, "/projects/"+url.PathEscape(d.project)+path)
	r.Header.Set("Content-Type", contentType)
	if len(body) < compressFrom {
		r.Body = bytes.Clone(body)
		return r
	}
	packed := bytes.NewBuffer(make([]byte, 0, len(body)/2))
	zip := zips.Get().(*gzip.Writer)
	defer zips.Put(zip)
	zip.Reset(packed)
	_, _ = zip.Write(body) // writing to memory cannot fail
	_ = zip.Close()
	r.Header.Set("Content-Encoding", "gzip")
	r.Body = packed.Bytes()
	return r
}

func (d *Destination) postJSON(path string, body any) transport.Request {
	encoded, _ := json.Marshal(body) // this package's wire types always encode
	return d.post(path, jsonType, encoded)
}

// errMalformed marks a success whose body is not what CDF sends.
var errMalformed = errors.New("the reply is not in CDF's form")

// call decodes a successful reply into out.
func (d *Destination) call(ctx context.Context, r transport.Request, out any) error {
	return d.http.Do(ctx, r, func(reply transport.Reply) error {
		if !reply.OK() {
			return replyError(reply)
		}
		if err := json.Unmarshal(reply.Body, out); err != nil {
			return fmt.Errorf("%w: %s", errMalformed, transport.Excerpt(err.Error()))
		}
		return nil
	})
}

// items is the envelope of most requests and replies.
type items[T any] struct {
	Items            []T  `json:"items"`
	IgnoreUnknownIDs bool `json:"ignoreUnknownIds,omitzero"`
}

// reference names a time series by one of its ids.
type reference struct {
	ID         int64  `json:"id,omitzero"`
	ExternalID string `json:"externalId,omitzero"`
}

// refusal is an error reply, with the items that it blames.
type refusal struct {
	*transport.StatusError
	missing, duplicated []reference
}

func (r *refusal) Unwrap() error { return r.StatusError }

func replyError(reply transport.Reply) error {
	var body struct {
		Error struct {
			Message             string
			Missing, Duplicated []reference
		}
	}
	_ = json.Unmarshal(reply.Body, &body) // a proxy's error page has no detail
	detail := body.Error.Message
	if id := reply.Header.Get("X-Request-Id"); id != "" {
		detail += " (request " + id + ")"
	}
	return &refusal{reply.Err(detail), body.Error.Missing, body.Error.Duplicated}
}
