package transport

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
)

// largestWrite lets a long upload show its progress.
const largestWrite = 16 << 10

// wire is a connection below TLS. It keeps to the byte cap, and reports its progress.
type wire struct {
	net.Conn
	limiter *Limiter
	// watch belongs to the request or socket that last took the connection.
	watch atomic.Pointer[watchdog]
}

func (c *Client) dialWire(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &wire{Conn: conn, limiter: c.limiter}, nil
}

// wireUnder looks below TLS, of which a proxy can add a second layer.
func wireUnder(conn net.Conn) *wire {
	if secure, ok := conn.(*tls.Conn); ok {
		return wireUnder(secure.NetConn())
	}
	w, _ := conn.(*wire)
	return w
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p[:w.portion(len(p))])
	w.progress()
	w.pay(n)
	return n, err
}

func (w *wire) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := w.portion(min(len(p)-written, largestWrite))
		w.pay(n)
		n, err = w.Conn.Write(p[written : written+n])
		written += n
		w.progress()
	}
	return written, err
}

// portion cuts n to what the cap lets through at once, so that connections take turns.
func (w *wire) portion(n int) int {
	if limit := w.limiter.bytes.Load(); limit != nil {
		return min(n, limit.Burst())
	}
	return n
}

// pay waits until the cap allows n bytes. A TLS handshake has a deadline and no watchdog
// to excuse it, so it runs up a debt, which the next bytes wait for.
func (w *wire) pay(n int) {
	if limit := w.limiter.bytes.Load(); limit != nil {
		if wait, watch := w.limiter.reserve(limit, n), w.watch.Load(); wait > 0 && watch != nil {
			watch.excuse(wait)
		}
	}
}

func (w *wire) progress() {
	if watch := w.watch.Load(); watch != nil {
		watch.progress()
	}
}
