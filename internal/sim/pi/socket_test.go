package pi_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
)

// pipes is a listener without sockets, which would stop synctest's clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }

func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p <- far
	return near, nil
}

// subscriber is a client with one channel at a time.
type subscriber struct {
	t        *testing.T
	client   *http.Client
	conn     *websocket.Conn
	messages chan string
}

func newSubscriber(t *testing.T, h http.Handler) *subscriber {
	listener, server := make(pipes), &http.Server{Handler: h}
	go func() { _ = server.Serve(listener) }()
	transport := &http.Transport{DialContext: listener.dial, DisableCompression: true}
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		must(t, server.Close())
	})
	return &subscriber{t: t, client: &http.Client{Transport: transport}}
}

// outcome plays the steps that concern a channel. OPEN takes a path. HEAR waits
// a second and shows the messages as READ does, with streams by name; RAW shows them as sent.
func (c *subscriber) outcome(s step) (got string, ok bool) {
	switch method, path, _ := strings.Cut(s.do, " "); method {
	case "OPEN":
		return c.open(s.request("GET " + path)), true
	case "HEAR":
		return c.hear(c.brief), true
	case "RAW":
		return c.hear(func(message string) string { return message }), true
	}
	return "", false
}

func (c *subscriber) open(r *http.Request) string {
	conn, reply, err := websocket.Dial(c.t.Context(), r.URL.String(), &websocket.DialOptions{HTTPClient: c.client, HTTPHeader: r.Header})
	if reply == nil {
		c.t.Fatal(err)
	}
	if err != nil {
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return fmt.Sprintf("%d %s", reply.StatusCode, body)
	}
	conn.SetReadLimit(-1)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	messages := make(chan string, 100)
	c.conn, c.messages = conn, messages
	go func() {
		for {
			_, message, err := conn.Read(context.Background())
			if err != nil {
				messages <- dropped
				return
			}
			messages <- string(message)
		}
	}()
	return "101"
}

const dropped = "dropped"

func (c *subscriber) hear(show func(string) string) string {
	time.Sleep(time.Second)
	synctest.Wait()
	var heard []string
	for len(c.messages) > 0 {
		message := <-c.messages
		if message != dropped {
			message = show(message)
		}
		heard = append(heard, message)
	}
	return cmp.Or(strings.Join(heard, " "), "silence")
}

func (c *subscriber) brief(message string) string {
	var set valueNode
	must(c.t, json.Unmarshal([]byte(message), &set))
	slices.SortStableFunc(set.Items, func(a, b valueNode) int { return strings.Compare(a.Name, b.Name) })
	return set.String()
}
