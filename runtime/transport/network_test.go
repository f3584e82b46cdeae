package transport

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// network serves HTTP over pipes, which unlike sockets let synctest's clock run.
type network struct {
	incoming chan net.Conn
	closed   chan struct{}
	// Connections up to the number stalled swallow whatever the server sends.
	dialed, stalled atomic.Int32
	// readDelay holds up each of the server's reads.
	readDelay time.Duration
}

func newNetwork(t *testing.T, h http.HandlerFunc) *network {
	t.Helper()
	n := &network{incoming: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: h}
	go func() { _ = server.Serve(n) }()
	t.Cleanup(func() { _ = server.Close() })
	return n
}

func (n *network) Addr() net.Addr { return &net.TCPAddr{} }

func (n *network) Close() error {
	close(n.closed)
	return nil
}

func (n *network) Accept() (net.Conn, error) {
	select {
	case conn := <-n.incoming:
		return conn, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

// stall silences the connections that exist, but not later ones.
func (n *network) stall() { n.stalled.Store(n.dialed.Load()) }

type serverEnd struct {
	net.Conn
	network *network
	number  int32
}

func (c serverEnd) Read(p []byte) (int, error) {
	time.Sleep(c.network.readDelay)
	return c.Conn.Read(p)
}

func (c serverEnd) Write(p []byte) (int, error) {
	if c.number <= c.network.stalled.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

const plainURL = "http://endpoint.invalid/data"

func (n *network) client(t *testing.T, limiter *Limiter) *Client {
	t.Helper()
	c, err := New(api.Connection{}, password(secret), limiter)
	if err != nil {
		t.Fatal(err)
	}
	c.base.(*http.Transport).Proxy = nil
	c.dial = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		n.incoming <- serverEnd{far, n, n.dialed.Add(1)}
		return near, nil
	}
	return c
}

// link is a load with a timeout of a second.
func link(bytesPerSecond int) api.Load {
	return api.Load{RequestsPerSecond: 100_000, Concurrency: 32, BytesPerSecond: bytesPerSecond, Timeout: time.Second}
}

// took checks the time since start, allowing for headers and a burst.
func took(t *testing.T, start time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(start); got < want*95/100 || got > want*110/100 {
		t.Errorf("it took %v, want about %v", got, want)
	}
}
