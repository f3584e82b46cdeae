package transport

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// These names are never resolved: the fake answers in memory, which lets synctest's clock run.
const (
	endpointURL = "https://endpoint.invalid/data"
	tokenURL    = "https://idp.invalid/token"
)

// fake is an endpoint and its identity provider.
type fake struct {
	endpoint, idp http.HandlerFunc
	// body, if set, replaces the body of the endpoint's replies.
	body func(whole io.Reader) io.Reader

	mu       sync.Mutex
	start    time.Time
	arrivals []time.Duration
	tokens   int
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	handler, forToken := f.endpoint, r.URL.String() == tokenURL
	f.mu.Lock()
	if forToken {
		f.tokens++
		if handler = f.idp; handler == nil {
			handler = answer(http.StatusOK, fmt.Sprintf(`{"access_token":"token-%d","expires_in":1000}`, f.tokens))
		}
	} else {
		f.arrivals = append(f.arrivals, time.Since(f.start))
	}
	f.mu.Unlock()
	recorder := httptest.NewRecorder()
	if handler(recorder, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	response := recorder.Result()
	if f.body != nil && !forToken {
		response.Body = io.NopCloser(f.body(response.Body))
	}
	return response, nil
}

// seen returns when each request reached the endpoint.
func (f *fake) seen() []time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.arrivals)
}

func (f *fake) client(t *testing.T, login Login, limiter *Limiter) *Client {
	t.Helper()
	c, err := New(api.Connection{}, login, limiter)
	if err != nil {
		t.Fatal(err)
	}
	c.base, f.start = f, time.Now()
	return c
}

func load(perSecond float64, concurrency int) api.Load {
	return api.Load{RequestsPerSecond: perSecond, Concurrency: concurrency}
}

func unlimited() *Limiter { return NewLimiter(load(100_000, 8)) }

func password(secret string) Login { return Basic(api.Basic{Username: "svc", Password: &secret}) }

func clientSecret(secret string) Login {
	return OAuth(api.OAuth{TokenURL: tokenURL, ClientID: "tagsync", ClientSecret: &secret}, "default-scope")
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// statuses answers with each in turn, and then goes on with the last.
func statuses(all ...int) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if w.WriteHeader(all[0]); len(all) > 1 {
			all = all[1:]
		}
	}
}

func slowly(d time.Duration, h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if wait.Sleep(r.Context(), d) == nil {
			h(w, r)
		}
	}
}

// send returns the body of a success, and an error with the body of anything else.
func send(ctx context.Context, c *Client, r Request) (body string, err error) {
	if r.URL == "" {
		r.URL = endpointURL
	}
	err = c.Do(ctx, r, func(reply Reply) error {
		if body = string(reply.Body); !reply.OK() {
			return reply.Err(body)
		}
		return nil
	})
	return body, err
}

func get(t *testing.T, c *Client) error {
	t.Helper()
	_, err := send(t.Context(), c, Request{})
	return err
}

func mustGet(t *testing.T, c *Client) {
	t.Helper()
	if err := get(t, c); err != nil {
		t.Fatal(err)
	}
}

// together makes n requests at once, and returns how many failed.
func together(t *testing.T, c *Client, n int, r Request) (failed int) {
	t.Helper()
	errs := make(chan error)
	for range n {
		go func() {
			_, err := send(t.Context(), c, r)
			errs <- err
		}()
	}
	for range n {
		if <-errs != nil {
			failed++
		}
	}
	return failed
}
