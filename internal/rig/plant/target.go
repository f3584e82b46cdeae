package plant

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Target is a destination as another of its clients sees it. It shares no code with the connectors.
type Target interface {
	Endpoint() api.Endpoint
	// Keys returns the keys of all its tags, sorted.
	Keys() []string
	// Events returns a tag's events, oldest first. A number is a float64, and a state goes by its name.
	Events(key string) []pi.Event
}

// call ends the test unless the server takes the request. The body and the reply may be nil.
func call(t testing.TB, server http.Handler, method, path, authorization string, body, reply any) {
	t.Helper()
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		Must(t, err)
		content = bytes.NewReader(encoded)
	}
	r := httptest.NewRequest(method, path, content)
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "Accept-Verbosity": {"verbose"}, "Authorization": {authorization}}
	send(t, server, r, reply)
}

func send(t testing.TB, server http.Handler, r *http.Request, reply any) {
	t.Helper()
	w := httptest.NewRecorder()
	if server.ServeHTTP(w, r); w.Code >= http.StatusMultipleChoices {
		t.Fatalf("%s answered %d: %s", r.URL.Path, w.Code, w.Body)
	}
	if reply != nil {
		Must(t, json.Unmarshal(w.Body.Bytes(), reply))
	}
}

// bearer logs in with client credentials, and returns the Authorization header. The form has the secret and any scope.
func bearer(t testing.TB, server http.Handler, path string, form url.Values) string {
	t.Helper()
	form.Set("grant_type", "client_credentials")
	form.Set("client_id", ClientID)
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	var token struct {
		Text string `json:"access_token"`
	}
	send(t, server, r, &token)
	return "Bearer " + token.Text
}
