package fault

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

// channels serves PI Web API, and keeps hold of its WebSockets.
type channels struct {
	server http.Handler
	mu     sync.Mutex
	open   []*socket
}

// socket is the server's end of a WebSocket.
type socket struct {
	net.Conn
	// A stalled socket swallows what is sent, for good: only the runtime can end that.
	stalled, swallowed atomic.Bool
}

func (s *socket) Write(b []byte) (int, error) {
	if s.stalled.Load() {
		s.swallowed.Store(true)
		return len(b), nil
	}
	return s.Conn.Write(b)
}

// upgrade hands the server a socket in place of the connection.
type upgrade struct {
	http.ResponseWriter
	channels *channels
	socket   *socket
}

func (u *upgrade) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(u.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	u.socket = &socket{Conn: conn}
	buffers.Writer.Reset(u.socket)
	u.channels.mu.Lock()
	defer u.channels.mu.Unlock()
	u.channels.open = append(u.channels.open, u.socket)
	return u.socket, buffers, nil
}

func (c *channels) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	u := &upgrade{ResponseWriter: w, channels: c}
	c.server.ServeHTTP(u, r)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(s *socket) bool { return s == u.socket })
}

// sockets returns those that are open, stalled or not.
func (c *channels) sockets() []*socket {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.open)
}

func (c *channels) drop(ctx context.Context, d dice) error {
	return until(ctx, func() bool {
		open := c.sockets()
		return len(open) > 0 && pick(d, open...).Close() == nil
	})
}

func (c *channels) stall(ctx context.Context, d dice) error {
	var victim *socket
	return until(ctx, func() bool {
		if victim != nil && victim.swallowed.Load() {
			return true
		}
		if open := c.sockets(); len(open) > 0 && !slices.Contains(open, victim) {
			if s := pick(d, open...); !s.stalled.Swap(true) {
				victim = s
			}
		}
		return false
	})
}
