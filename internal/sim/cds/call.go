package cds

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

const (
	maxSentBytes     = 30_000_000
	maxInflatedBytes = 190 << 20
	worthCompressing = 1024
)

var (
	scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	packers = sync.Pool{New: func() any {
		packer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on an unknown level
		return packer
	}}
)

// call is one request, with what has been made of it so far.
type call struct {
	*http.Request
	server            *Server
	quirks            quirkSet
	tenant, namespace string
	space             *namespace
	// ids are those in the path.
	ids   []string
	query url.Values
	body  []byte
	// etag, if set, goes into the reply.
	etag string
	// borrowed goes back to scratch once the reply is sent.
	borrowed []*bytes.Buffer
}

type reply struct {
	status int
	body   []byte
}

var noContent = reply{status: http.StatusNoContent}

func (c *call) buffer() *bytes.Buffer {
	c.borrowed = append(c.borrowed, scratch.Get().(*bytes.Buffer))
	return c.borrowed[len(c.borrowed)-1]
}

func (c *call) free() {
	for _, b := range c.borrowed {
		b.Reset()
		scratch.Put(b)
	}
}

// refusal is an error with a status.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

// errorBody is also a child error, which adds the last two fields.
type errorBody struct {
	OperationID string `json:"OperationId,omitzero"`
	Error       string `json:",omitzero"`
	Reason      string `json:",omitzero"`
	StatusCode  int    `json:",omitzero"`
	StreamID    string `json:"StreamId,omitzero"`
}

func (c *call) describe(err error) (status int, body errorBody) {
	status = http.StatusInternalServerError
	if r, ok := errors.AsType[*refusal](err); ok {
		status = r.status
	}
	if !c.quirks[bareErrors] {
		body = errorBody{OperationID: uuid.NewString(), Error: http.StatusText(status) + ".", Reason: err.Error()}
	}
	return status, body
}

func (c *call) failure(err error) reply {
	status, body := c.describe(err)
	if c.quirks[bareErrors] {
		return reply{status: status}
	}
	out, _ := c.json(status, body) // texts always encode
	return out
}

func (c *call) json(status int, v any) (reply, error) {
	body, err := json.Marshal(v)
	if err == nil && c.quirks[enumsAsNames] {
		body = nameEnums(body)
	}
	return reply{status, body}, err
}

// same answers a get-or-create that found the same object.
func (c *call) same(v any) (reply, error) {
	if c.quirks[sameGives302] {
		return reply{status: http.StatusFound}, nil
	}
	return c.json(http.StatusOK, v)
}

func (c *call) readBody() (err error) {
	if c.ContentLength == 0 {
		return nil
	}
	if media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); media != "application/json" && media != "application/json-patch+json" {
		return refuse(http.StatusUnsupportedMediaType, "The content type must be application/json.")
	}
	if c.body, err = c.readUpTo(c.Body, maxSentBytes); err != nil {
		return err
	}
	var inflated io.Reader
	switch encoding := strings.ToLower(c.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return nil
	case "deflate":
		inflated = flate.NewReader(bytes.NewReader(c.body))
	case "gzip":
		if inflated, err = gzip.NewReader(bytes.NewReader(c.body)); err != nil {
			return badRequest("The body is not gzip: %v.", err)
		}
	default:
		return refuse(http.StatusUnsupportedMediaType, "The content encoding %q is not supported.", encoding)
	}
	c.body, err = c.readUpTo(inflated, maxInflatedBytes)
	return err
}

func (c *call) readUpTo(r io.Reader, limit int64) ([]byte, error) {
	b := c.buffer()
	switch n, err := b.ReadFrom(io.LimitReader(r, limit+1)); {
	case err != nil:
		return nil, badRequest("The body cannot be read: %v.", err)
	case n > limit:
		return nil, refuse(http.StatusRequestEntityTooLarge, "The body is larger than %d bytes.", limit)
	}
	return b.Bytes(), nil
}

func (c *call) decode(into any) error {
	if string(bytes.TrimSpace(c.body)) == "null" {
		return badRequest("The body is null.")
	}
	if err := json.Unmarshal(c.body, into); err != nil {
		return badRequest("The body is malformed: %v.", err)
	}
	return nil
}

// values returns a query parameter, whose name has no case.
func (c *call) values(name string) (values []string) {
	for key, some := range c.query {
		if strings.EqualFold(key, name) {
			values = append(values, some...)
		}
	}
	return values
}

func (c *call) has(name string) bool     { return len(c.values(name)) > 0 }
func (c *call) param(name string) string { return strings.Join(c.values(name), ",") }

func (c *call) natural(name string, otherwise int) (int, error) {
	if !c.has(name) {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(c.param(name), 10, 31)
	if err != nil {
		return 0, badRequest("%s must be a whole number that is not negative.", name)
	}
	return int(n), nil
}

// send ignores write errors: they mean that the client has gone.
func (c *call) send(w http.ResponseWriter, out reply) {
	// An answer before the upload has ended would reach the client as a broken connection.
	_, _ = io.CopyN(io.Discard, c.Body, maxInflatedBytes)
	switch out.status {
	case http.StatusFound:
		w.Header().Set("Location", c.origin()+c.URL.EscapedPath())
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if c.etag != "" {
		w.Header().Set("ETag", c.etag)
	}
	if len(out.body) > 0 {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	if len(out.body) < worthCompressing || c.quirks[plainReplies] || !strings.Contains(c.Header.Get("Accept-Encoding"), "gzip") {
		w.WriteHeader(out.status)
		_, _ = w.Write(out.body)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	w.WriteHeader(out.status)
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(w)
	_, _ = packer.Write(out.body)
	_ = packer.Close()
}
