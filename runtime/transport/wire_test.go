package transport

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

func afterReading(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		h(w, r)
	}
}

// Each transfer outlasts the timeout many times over.
func TestTheByteCap(t *testing.T) {
	for _, test := range []struct {
		name              string
		clients, up, down int
		reply             func(string) http.HandlerFunc
		want              time.Duration
	}{
		{name: "a reply counts", clients: 1, down: 100_000, want: 10 * time.Second},
		{name: "a request counts", clients: 1, up: 100_000, want: 10 * time.Second},
		{name: "both ways count together", clients: 1, up: 100_000, down: 100_000, want: 20 * time.Second},
		{name: "clients share it, and waiting for a turn is no stall", clients: 30, up: 10_000, down: 10_000, want: time.Minute},
		{name: "compressed bytes count as they are", clients: 1, up: 100_000, down: 100_000, reply: zipped, want: 10 * time.Second},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				body := strings.Repeat("a", test.down)
				h := answer(http.StatusOK, body)
				if test.reply != nil {
					h = test.reply(body)
				}
				n, limiter, start := newNetwork(t, afterReading(h)), NewLimiter(link(10_000)), time.Now()
				var all sync.WaitGroup
				for range test.clients {
					c := n.client(t, limiter)
					all.Go(func() {
						got, err := send(t.Context(), c, Request{Method: http.MethodPost, URL: plainURL, Body: make([]byte, test.up)})
						if err != nil || got != body {
							t.Errorf("%d bytes and error %v", len(got), err)
						}
					})
				}
				all.Wait()
				took(t, start, test.want)
			})
		})
	}
}

func TestANewByteCapBindsARequestUnderWay(t *testing.T) {
	for then, want := range map[int]time.Duration{0: 5 * time.Second, 1000: 55 * time.Second, 10_000: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			c, start := newNetwork(t, answer(http.StatusOK, strings.Repeat("a", 100_000))).client(t, NewLimiter(link(10_000))), time.Now()
			time.AfterFunc(5*time.Second, func() { c.Limiter().Set(link(then)) })
			if _, err := send(t.Context(), c, Request{URL: plainURL}); err != nil {
				t.Fatal(err)
			}
			took(t, start, want)
		})
	}
}

// dripping sends a byte, and another after each pause.
func dripping(pauses ...time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, pause := range append([]time.Duration{0}, pauses...) {
			_ = wait.Sleep(r.Context(), pause)
			_, _ = io.WriteString(w, "a")
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func TestOnlyALackOfProgressTimesOut(t *testing.T) {
	const short = 900 * time.Millisecond
	for _, test := range []struct {
		name    string
		h       http.HandlerFunc
		stalled bool
		want    time.Duration
	}{
		{"a slow reply arrives", dripping(short, short, short, short), false, 4 * short},
		{"a reply that stops is given up", dripping(short, short, time.Hour), true, 2*short + time.Second},
		{"a reply that never starts is given up", slowly(time.Hour, nil), true, time.Second},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, start := newNetwork(t, test.h).client(t, NewLimiter(link(0))), time.Now()
				_, err := send(t.Context(), c, Request{URL: plainURL})
				if _, stalled := errors.AsType[*StallError](err); stalled != test.stalled || (err != nil) != stalled {
					t.Errorf("error %v", err)
				}
				took(t, start, test.want)
			})
		})
	}
}

func TestASlowUploadIsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, start := newNetwork(t, afterReading(answer(http.StatusOK, ""))), time.Now()
		n.readDelay = 100 * time.Millisecond
		_, err := send(t.Context(), n.client(t, NewLimiter(link(0))), Request{Method: http.MethodPost, URL: plainURL, Body: make([]byte, 1<<20)})
		if err != nil || time.Since(start) < 10*time.Second {
			t.Errorf("error %v after %v, want success after 10s or more", err, time.Since(start))
		}
		time.Sleep(time.Second) // for the server's last read
	})
}

func TestAStalledPoolCostsOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, slowly(time.Millisecond, answer(http.StatusOK, "")))
		c, r := n.client(t, NewLimiter(link(0))), Request{URL: plainURL}
		if failed := together(t, c, 8, r); failed > 0 || n.dialed.Load() < 4 {
			t.Fatalf("%d requests failed on %d connections", failed, n.dialed.Load())
		}
		n.stall()
		failed := 0
		for range 8 {
			failed += together(t, c, 1, r)
		}
		if failed != 1 {
			t.Errorf("%d requests failed, want only the first", failed)
		}
	})
}
