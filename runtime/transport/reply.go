package transport

import (
	"net/http"
	"net/url"
)

// Reply is a whole, decompressed reply. Text from it enters an error only
// through Err or Excerpt, which hide the credentials that it may repeat.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	secrets secrets
}

// OK reports whether the status is a success.
func (r Reply) OK() bool { return successful(r.Status) }

func successful(status int) bool { return status/100 == 2 }

// Part returns a reply that came inside r, as in a batch.
func (r Reply) Part(status int, body []byte) Reply {
	return Reply{Status: status, Body: body, secrets: r.secrets}
}

// Err describes a reply that is not a success, with the detail that the caller found in its body.
func (r Reply) Err(detail string) *StatusError {
	if to, err := url.Parse(r.Header.Get("Location")); err == nil && r.Status/100 == 3 && *to != (url.URL{}) {
		to.RawQuery, to.Fragment, to.User = "", "", nil
		detail = "it redirects to " + to.String() + ", and redirects are not followed"
	}
	return &StatusError{Status: r.Status, Detail: r.secrets.hide(detail)}
}

// Excerpt makes text from the reply fit for a message.
func (r Reply) Excerpt(text string) string { return Excerpt(r.secrets.hide(text)) }
