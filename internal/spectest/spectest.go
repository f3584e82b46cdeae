// Package spectest checks HTTP traffic against the vendors' own API
// specifications. A simulator and a client written from one reading of a
// contract can share a mistake; the specification is a third opinion.
//
// Requests are checked whether or not the server refuses them, so tests that
// send bad input on purpose, and injected faults, belong outside the middleware.
package spectest

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

// vendor describes a specification, and how its API departs from it.
type vendor struct {
	name string
	file string // in the shared contracts folder
	// rewrite is applied to every JSON object of the file, after the exceptions.
	rewrite    func(object map[string]any)
	parse      func(data []byte) (*openapi3.T, error)
	exceptions []exception
	// foreignPaths maps paths that another service answers to the reason.
	foreignPaths map[string]string
	// ignoreCase applies to routes and to the names of query parameters.
	ignoreCase bool
	// nested returns the exchanges that travel inside another, if any.
	nested func(exchange) []exchange

	once   sync.Once
	routes []route
	err    error
}

// CDF fails the test for each request to h, and each reply, that breaks
// Cognite's specification. It skips the test where that file is absent.
func CDF(t testing.TB, h http.Handler) http.Handler {
	t.Helper()
	return cdfAPI.wrap(t, h)
}

// PI is like [CDF], for the PI Web API under /piwebapi.
func PI(t testing.TB, h http.Handler) http.Handler {
	t.Helper()
	return piAPI.wrap(t, h)
}

// CDFIfPresent is like [CDF], but returns h itself rather than skip.
func CDFIfPresent(t testing.TB, h http.Handler) http.Handler {
	t.Helper()
	return cdfAPI.wrapIfPresent(t, h)
}

// PIIfPresent is like [PI], but returns h itself rather than skip.
func PIIfPresent(t testing.TB, h http.Handler) http.Handler {
	t.Helper()
	return piAPI.wrapIfPresent(t, h)
}

func (v *vendor) wrapIfPresent(t testing.TB, h http.Handler) http.Handler {
	t.Helper()
	if _, err := os.Stat(filepath.Join(testenv.Root(), "..", "shared", "contracts", v.file)); err != nil {
		return h
	}
	return v.wrap(t, h)
}

func (v *vendor) wrap(t testing.TB, h http.Handler) http.Handler {
	t.Helper()
	path := testenv.Shared(t, "contracts", v.file)
	v.once.Do(func() { v.routes, v.err = v.load(path) })
	if v.err != nil {
		t.Fatalf("load the %s specification: %v", v.name, v.err)
	}
	report := reporter(t, v.name)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // the client gave up mid-request
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		x := exchange{method: r.Method, url: new(*r.URL), request: newMessage(r.Header, body)}

		check := sync.OnceFunc(func() { report(v.check(x)) })
		// A WebSocket may outlive the test, so its handshake is checked at once.
		tee := &teeWriter{ResponseWriter: w, onUpgrade: func() {
			x.status = http.StatusSwitchingProtocols
			check()
		}}
		// Deferred, so that the request is checked even if h aborts its reply.
		defer check()
		h.ServeHTTP(tee, r)
		if !tee.failed && r.Context().Err() == nil {
			x.status, x.reply = tee.finalStatus(), newMessage(w.Header(), tee.body.Bytes())
		}
	})
}

// reporter drops what arrives once the test has ended, when Errorf would panic.
func reporter(t testing.TB, name string) func([]error) {
	var (
		mu    sync.Mutex
		ended bool
	)
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		ended = true
	})
	return func(violations []error) {
		mu.Lock()
		defer mu.Unlock()
		for _, violation := range violations {
			if !ended {
				t.Errorf("%s specification: %v", name, violation)
			}
		}
	}
}

// teeWriter keeps a copy of a reply without holding it back.
type teeWriter struct {
	http.ResponseWriter
	status    int
	body      bytes.Buffer
	failed    bool
	onUpgrade func()
}

func (w *teeWriter) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
	}
	if status == http.StatusSwitchingProtocols {
		w.onUpgrade()
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *teeWriter) Write(data []byte) (int, error) {
	w.body.Write(data)
	n, err := w.ResponseWriter.Write(data)
	w.failed = w.failed || err != nil
	return n, err
}

// Unwrap lets handlers flush, and hijack the connection for a WebSocket.
func (w *teeWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *teeWriter) finalStatus() int {
	if w.status == 0 {
		return http.StatusOK
	}
	return w.status
}
