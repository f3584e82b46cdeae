package plant

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// Host is a loopback address at which a test can come between tagsync and a server.
type Host struct {
	URL string
	// Server is what answers when nothing comes between.
	Server  http.Handler
	current atomic.Pointer[http.HandlerFunc]
}

// NewHost serves until the test ends.
func NewHost(t testing.TB, server http.Handler) *Host {
	h := &Host{Server: server}
	h.Restore()
	listening := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*h.current.Load())(w, r) }))
	// A stalled request may never see its connection close, and would then hold up Close.
	ctx, end := context.WithCancel(context.Background())
	listening.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	listening.Start()
	t.Cleanup(func() {
		end()
		listening.CloseClientConnections()
		listening.Close()
	})
	h.URL = listening.URL
	return h
}

// Intercept hands all later requests to handle.
func (h *Host) Intercept(handle http.HandlerFunc) { h.current.Store(&handle) }

// Restore ends Intercept and Cut.
func (h *Host) Restore() { h.Intercept(h.Server.ServeHTTP) }

// Cut drops the connection of every request.
func (h *Host) Cut() {
	h.Intercept(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

// Stall holds a request until its sender gives up.
func Stall(_ http.ResponseWriter, r *http.Request) {
	// The server notices a closed connection only once the body has been read.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// Secure serves the same server over https, with a certificate that only the returned authority vouches for.
func (h *Host) Secure(t testing.TB) (url, authority string) {
	listening := httptest.NewUnstartedServer(h.Server)
	listening.Config.ErrorLog = log.New(io.Discard, "", 0)
	listening.StartTLS()
	t.Cleanup(listening.Close)
	return listening.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listening.Certificate().Raw}))
}

// ClosedURL returns a loopback address that refuses connections. Its port is that
// of an outgoing connection, since another test could take one that was merely freed.
func ClosedURL(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return "http://" + conn.LocalAddr().String()
}
