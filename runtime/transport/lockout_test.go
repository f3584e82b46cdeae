package transport

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestARepeatedRefusalLeavesOneSlowProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{endpoint: answer(http.StatusUnauthorized, "")}
		c := f.client(t, password("wrong"), unlimited())
		for range 60 {
			if failed := together(t, c, 20, Request{}); failed != 20 {
				t.Fatalf("%d of 20 requests failed", failed)
			}
			time.Sleep(time.Minute)
		}
		if want := []time.Duration{0, 0, 5 * time.Minute, 40 * time.Minute}; !slices.Equal(f.seen(), want) {
			t.Errorf("logins were tried at %v, want %v", f.seen(), want)
		}
		stopped, ok := errors.AsType[*LoginError](get(t, c))
		if want := f.start.Add(75 * time.Minute); !ok || !stopped.NextTry.Equal(want) {
			t.Fatalf("error %v, want the next try at %v", stopped, want)
		}

		f.endpoint = answer(http.StatusOK, "")
		time.Sleep(time.Until(stopped.NextTry))
		if failed := together(t, c, 20, Request{}); failed > 0 {
			t.Errorf("%d requests failed after a probe succeeded", failed)
		}
	})
}

func TestRefusalsAreBounded(t *testing.T) {
	for _, test := range []struct {
		name                     string
		fake                     *fake
		login                    Login
		perSecond                float64
		wantRequests, wantTokens int
	}{
		{
			name: "a changed password costs those under way and one more", login: password("old"), perSecond: 100_000,
			fake: &fake{endpoint: slowly(time.Second, statuses(200, 401))}, wantRequests: 1 + 8 + 1,
		},
		{
			name: "those still waiting for the rate are not sent", login: password("old"), perSecond: 1,
			fake: &fake{endpoint: statuses(200, 401)}, wantRequests: 1 + 2,
		},
		{
			name: "throttling in between does not vouch for the login", login: password("wrong"), perSecond: 100_000,
			fake: &fake{endpoint: statuses(401, 429, 401)}, wantRequests: 3,
		},
		{
			name: "a refusal with a cut body is still a refusal", login: password("wrong"), perSecond: 100_000,
			fake: &fake{endpoint: statuses(401), body: func(r io.Reader) io.Reader { return cutAfter(r, 0) }}, wantRequests: 2,
		},
		{
			name: "a wrong client secret is sent twice", login: clientSecret("wrong"), perSecond: 100_000,
			fake: &fake{idp: answer(400, `{"error":"invalid_client"}`)}, wantTokens: 2,
		},
		{
			name: "a refused token is renewed once for each try", login: clientSecret("right"), perSecond: 100_000,
			fake: &fake{endpoint: statuses(401)}, wantRequests: 4, wantTokens: 3,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := test.fake
				together(t, f.client(t, test.login, NewLimiter(load(test.perSecond, 8))), 50, Request{})
				if len(f.seen()) != test.wantRequests || f.tokens != test.wantTokens {
					t.Errorf("%d requests and %d for tokens, want %d and %d", len(f.seen()), f.tokens, test.wantRequests, test.wantTokens)
				}
			})
		})
	}
}

func TestASuccessForgivesOneRefusal(t *testing.T) {
	f := &fake{endpoint: statuses(401, 200, 401, 200)}
	c := f.client(t, password("right"), unlimited())
	for i := range 4 {
		if err := get(t, c); (err == nil) != (i%2 == 1) {
			t.Errorf("request %d: error %v", i, err)
		}
	}
}
