package transport

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func seconds(all ...time.Duration) []time.Duration {
	for i := range all {
		all[i] *= time.Second
	}
	return all
}

func TestLimiter(t *testing.T) {
	const ms = time.Millisecond
	ok := answer(http.StatusOK, "")
	for _, test := range []struct {
		name           string
		perSecond      float64
		concurrency    int
		login          func(string) Login
		endpoint       http.HandlerFunc
		requests, cost int
		want           []time.Duration
	}{
		{"requests keep to the rate", 1, 8, password, ok, 4, 0, seconds(0, 1, 2, 3)},
		{"those that wait leave together", 100, 20, password, ok, 16, 0, append(make([]time.Duration, 10), 40*ms, 40*ms, 40*ms, 40*ms, 80*ms, 80*ms)},
		{"a batch counts as all its parts", 1, 8, password, ok, 3, 5, seconds(4, 9, 14)},
		{"a retry counts again", 1, 8, password, statuses(503, 429, 200), 1, 5, seconds(4, 9, 14)},
		{"a repeat with a new token counts again", 1, 8, clientSecret, statuses(401, 200), 1, 5, seconds(4, 9)},
		{"those that waited for the first login do not burst", 1, 8, password, slowly(10*time.Second, ok), 4, 0, seconds(0, 10, 11, 12)},
		{"only so many are under way", 100_000, 2, password, slowly(time.Second, ok), 6, 0, seconds(0, 1, 1, 2, 2, 3)},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := &fake{endpoint: test.endpoint}
				c := f.client(t, test.login("secret"), NewLimiter(load(test.perSecond, test.concurrency)))
				// The timeout is for the server, however long the limiter takes.
				r := Request{Cost: test.cost, Timeout: 11 * time.Second}
				if failed := together(t, c, test.requests, r); failed > 0 || !slices.Equal(f.seen(), test.want) {
					t.Errorf("%d failed; requests arrived at %v, want %v", failed, f.seen(), test.want)
				}
			})
		})
	}
}

func TestBackgroundRequestsLeaveHalfTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{endpoint: answer(http.StatusOK, "")}
		c := f.client(t, password("secret"), NewLimiter(load(1, 1)))
		time.AfterFunc(3*time.Second, func() { together(t, c, 1, Request{}) })
		together(t, c, 4, Request{Priority: Background})
		if want := seconds(0, 2, 3, 4, 6); !slices.Equal(f.seen(), want) {
			t.Errorf("requests arrived at %v, want %v", f.seen(), want)
		}
	})
}

func TestClientsShareALimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, limiter := &fake{endpoint: answer(http.StatusOK, "")}, NewLimiter(load(1, 8))
		for _, c := range []*Client{f.client(t, password("a"), limiter), f.client(t, password("b"), limiter)} {
			mustGet(t, c)
		}
		if !slices.Equal(f.seen(), seconds(0, 1)) {
			t.Errorf("requests arrived at %v, want a second apart", f.seen())
		}
	})
}

func TestLoweredConcurrencyBindsThoseWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{endpoint: slowly(2*time.Second, answer(http.StatusOK, ""))}
		c := f.client(t, password("secret"), NewLimiter(load(100_000, 3)))
		mustGet(t, c)
		time.AfterFunc(time.Second, func() { c.Limiter().Set(load(100_000, 1)) })
		together(t, c, 6, Request{})
		if want := seconds(0, 2, 2, 2, 4, 6, 8); !slices.Equal(f.seen(), want) {
			t.Errorf("requests arrived at %v, want %v", f.seen(), want)
		}
	})
}

func TestACancelledWaitFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{endpoint: answer(http.StatusOK, "")}
		c := f.client(t, password("secret"), NewLimiter(load(1, 1)))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := send(ctx, c, Request{Cost: 5}); !errors.Is(err, context.DeadlineExceeded) || time.Since(f.start) != time.Second {
			t.Errorf("error %v after %v, want the context's after 1s", err, time.Since(f.start))
		}
		if mustGet(t, c); len(f.seen()) != 1 {
			t.Errorf("requests arrived at %v, want only the second", f.seen())
		}
	})
}

func TestChannelsAreReservedUpToTheLimit(t *testing.T) {
	bounds := load(1, 1)
	bounds.Channels = 1
	l := NewLimiter(bounds)
	release, first := l.ReserveChannel()
	_, second := l.ReserveChannel()
	if !first || second {
		t.Fatalf("the first and the second got a place: %v, %v; want only the first", first, second)
	}
	release()
	if _, again := l.ReserveChannel(); !again {
		t.Error("a released place is not free")
	}
}
