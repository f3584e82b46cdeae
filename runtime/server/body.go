package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	// A body that is small needs no turn. Of the others, only a few are read at a time.
	smallBody   = 1 << 20
	largeBodies = 2
	bodyTimeout = 5 * time.Minute
	lingerTime  = 10 * time.Second

	// Decoding costs tens of bytes for each value, so a limit on bytes alone would not bound it.
	mostValues     = api.MaxNames + 200_000
	mostContainers = 50_000
	// longestText holds every certificate authority that a system trusts, several times over.
	longestText = 1 << 20
	longestKey  = 4096
)

const notJSON = "the request's body is not valid JSON"

var errLargeBody = api.RequestTooLarge(api.MaxRequestBytes>>20, "MB")

// admitBody reads a request's body ahead of the decoder, and refuses one that is past a limit.
func (a *API) admitBody(w http.ResponseWriter, r *http.Request) error {
	switch {
	case r.ContentLength == 0:
		return nil
	case r.ContentLength > api.MaxRequestBytes:
		return errLargeBody
	case r.ContentLength < 0 || r.ContentLength > smallBody:
		select {
		case a.reading <- struct{}{}:
			defer func() { <-a.reading }()
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout)) // a closed connection fails the read too
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errLargeBody
	} else if err != nil {
		return api.Errorf(api.Invalid, nil, "the request's body did not arrive whole within %v; send it again", bodyTimeout)
	}
	// Left in place, the deadline would end a long preview.
	_ = connection.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(body))
	if len(body) == 0 {
		return nil
	}
	err = new(census).count(jx.DecodeBytes(body))
	if err != nil && !api.Is(err, api.TooLarge) {
		return api.Errorf(api.Invalid, nil, notJSON)
	}
	return err
}

// abandonBody keeps a body that nobody reads from holding its connection, as the server would wait for it without end.
func abandonBody(w http.ResponseWriter) {
	w.Header().Set("Connection", "close")
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(lingerTime)) // the connection may have closed
}

// census counts what decoding some JSON would allocate.
type census struct{ values, containers int }

func (c *census) count(d *jx.Decoder) error {
	if c.values++; c.values > mostValues {
		return api.RequestTooLarge(mostValues, "values")
	}
	kind := d.Next()
	if kind != jx.Array && kind != jx.Object {
		raw, err := d.Raw()
		if len(raw) > longestText {
			return errLongText
		}
		return err
	}
	if c.containers++; c.containers > mostContainers {
		return api.RequestTooLarge(mostContainers, "lists and objects")
	}
	if kind == jx.Array {
		return d.Arr(c.count)
	}
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if len(key) > longestKey {
			return errLongKey
		}
		return c.count(d)
	})
}

var (
	errLongText = api.Errorf(api.TooLarge, nil, "the request has a text of more than %d MB; check what each file() reads", longestText>>20)
	errLongKey  = api.Errorf(api.TooLarge, nil, "the request has a key of more than %d bytes; use a shorter one", longestKey)
)
