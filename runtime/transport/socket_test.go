package transport

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// talking upgrades a request that is logged in, sends messages, and stays silent.
func talking(messages ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != secret {
			w.WriteHeader(http.StatusUnauthorized)
		} else if conn, err := websocket.Accept(w, r, nil); err == nil {
			ctx := conn.CloseRead(context.Background())
			for _, message := range messages {
				_ = conn.Write(ctx, websocket.MessageText, []byte(message))
			}
			<-ctx.Done()
		}
	}
}

func open(ctx context.Context, c *Client, url string) (*Socket, error) {
	return c.Open(ctx, Request{URL: url}, func(reply Reply) error { return reply.Err(string(reply.Body)) })
}

func mustOpen(t *testing.T, c *Client, url string) *Socket {
	t.Helper()
	socket, err := open(t.Context(), c, url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(socket.Close)
	return socket
}

func receive(s *Socket, patience time.Duration) (message string, err error) {
	err = s.Receive(patience, func(reply Reply) error {
		message = string(reply.Body)
		return nil
	})
	return message, err
}

func TestSocketsKeepToTheRateAndHoldNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := newNetwork(t, talking()).client(t, NewLimiter(load(1, 1))), time.Now()
		for range 4 {
			mustOpen(t, c, plainURL)
		}
		took(t, start, 3*time.Second)
	})
}

func TestASocketKeepsToTheByteCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		want, start := strings.Repeat("a", 100_000), time.Now()
		socket := mustOpen(t, newNetwork(t, talking(want)).client(t, NewLimiter(link(1000))), plainURL)
		if got, err := receive(socket, time.Millisecond); got != want || err != nil {
			t.Errorf("%d bytes and error %v", len(got), err)
		}
		took(t, start, 100*time.Second)
	})
}

func TestOnlyWaitingForAMessageCountsAsSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket := mustOpen(t, newNetwork(t, talking("a", "b")).client(t, unlimited()), plainURL)
		time.Sleep(time.Hour)
		for range 2 {
			if err := socket.Receive(time.Second, func(Reply) error { return wait.Sleep(t.Context(), time.Hour) }); err != nil {
				t.Fatal(err)
			}
		}
		start := time.Now()
		_, err := receive(socket, 10*time.Second)
		if _, stalled := errors.AsType[*StallError](err); !stalled {
			t.Errorf("error %v, want a stall", err)
		}
		took(t, start, 10*time.Second)
	})
}

func TestASocketEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		socket, err := open(ctx, newNetwork(t, talking()).client(t, unlimited()), plainURL)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := receive(socket, time.Hour); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want the context's", err)
		}
	})
}

func TestAnOversizedMessageIsRefused(t *testing.T) {
	socket := mustOpen(t, newNetwork(t, talking(strings.Repeat("a", maxMessageBytes+2))).client(t, unlimited()), plainURL)
	if _, err := receive(socket, time.Minute); !errors.Is(err, errReplyTooLarge) {
		t.Errorf("error %v", err)
	}
}

func TestAFailedHandshake(t *testing.T) {
	for _, test := range []struct {
		name   string
		h      http.HandlerFunc
		status int
		text   string
	}{
		{"a refusal hides the secret", answer(403, "not "+secret), 403, "not " + redacted},
		{"a page is no upgrade", answer(200, "Sign in"), 200, "Sign in"},
		{"a redirect is not followed", http.RedirectHandler("/login", http.StatusFound).ServeHTTP, 302, "redirects to /login"},
		{"an upgrade that lost its headers", statuses(101), 101, "protocol violation"},
		{"silence does not repeat the address", slowly(time.Hour, nil), 0, "silent for 1m0s"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, err := open(t.Context(), newNetwork(t, test.h).client(t, unlimited()), plainURL)
				if err == nil || StatusOf(err) != test.status || !strings.Contains(err.Error(), test.text) || strings.Contains(err.Error(), plainURL) {
					t.Errorf("error %v, want %d and %q", err, test.status, test.text)
				}
			})
		})
	}
}

func TestRefusedHandshakesStopTheEndpoint(t *testing.T) {
	f := &fake{endpoint: statuses(401)}
	c := f.client(t, password("wrong"), unlimited())
	for range 5 {
		_, err := open(t.Context(), c, endpointURL)
		if _, refused := errors.AsType[*LoginError](err); !refused {
			t.Fatalf("error %v, want a refused login", err)
		}
	}
	if len(f.seen()) != refusalsToStop {
		t.Errorf("the login was tried %d times", len(f.seen()))
	}
}

func TestASocketOverTLS(t *testing.T) {
	server := httptest.NewTLSServer(talking("a"))
	t.Cleanup(server.Close)
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	c, err := New(api.Connection{CACertificate: &authority}, password(secret), unlimited())
	if err != nil {
		t.Fatal(err)
	}
	var under *wire
	dial := c.base.(*http.Transport).DialContext
	c.base.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		under = wireUnder(conn)
		return conn, err
	}
	socket := mustOpen(t, c, server.URL)
	if got, err := receive(socket, time.Minute); got != "a" || err != nil || under.watch.Load() != socket.watch {
		t.Errorf("message %q and error %v, want a message whose bytes were watched", got, err)
	}
}
