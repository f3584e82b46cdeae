package transport

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

const secret = "Zq7 w/ü+&=~>>>Kx9"

func TestHide(t *testing.T) {
	std, inURL := base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString
	for _, test := range []struct{ name, secret, text, want string }{
		{"plain", secret, "bad" + secret + "!", "bad[secret]!"},
		{"in a form", secret, "s=" + url.QueryEscape(secret), "s=[secret]"},
		{"in a path", secret, "/" + url.PathEscape(secret), "/[secret]"},
		{"in lower-case hex", secret, "Zq7+w%2f%c3%bc%2b%26%3d%7e%3e%3e%3eKx9", "[secret]"},
		{"in base64", secret, std([]byte(secret)), "[secret]"},
		{"in base64 after one byte", secret, std([]byte("a" + secret)), "YV[secret]Q=="},
		{"in URL base64 after two bytes", secret, inURL([]byte("ab" + secret)), "YWJ[secret]k"},
		{"a short one as a word", "e", `the key "e" is wrong`, `the key "[secret]" is wrong`},
		{"a short one inside words is chance", "1", "[-11091] exceeded", "[-11091] exceeded"},
		{"an empty one hides nothing", "", "text", "text"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := (secrets{test.secret}).hide(test.text); got != test.want {
				t.Errorf("hide(%q) = %q, want %q", test.text, got, test.want)
			}
		})
	}
}

func TestNoErrorHoldsASecret(t *testing.T) {
	echoHeader := func(w http.ResponseWriter, r *http.Request) { answer(400, r.Header.Get("Authorization"))(w, r) }
	echoForm := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			form, _ := io.ReadAll(r.Body)
			body, _ := json.Marshal(map[string]string{"error": "invalid_client", "error_description": string(form)})
			answer(status, string(body))(w, r)
		}
	}
	header := func(status int, name, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(name, value)
			w.WriteHeader(status)
		}
	}
	for _, test := range []struct {
		name   string
		login  func(string) Login
		fake   *fake
		hidden string
	}{
		{"an error body", password, &fake{endpoint: answer(400, "wrong: "+secret)}, "Zq7"},
		{"where the excerpt is cut", password, &fake{endpoint: answer(400, strings.Repeat("a", 290)+secret)}, "Zq7"},
		{"an echo of the basic header", password, &fake{endpoint: echoHeader}, "c3Zj"},
		{"an echo of the token", clientSecret, &fake{endpoint: echoHeader}, "token-1"},
		{"a refusal that echoes the form", clientSecret, &fake{idp: echoForm(401)}, "Zq7"},
		{"an outage that echoes the form", clientSecret, &fake{idp: echoForm(500)}, "Zq7"},
		{"a redirect", password, &fake{endpoint: header(302, "Location", "/"+url.PathEscape(secret))}, "Zq7"},
		{"a challenge", password, &fake{endpoint: header(401, "WWW-Authenticate", url.QueryEscape(secret))}, "Zq7"},
		{"a protocol error", password, &fake{endpoint: answer(200, ""), body: func(io.Reader) io.Reader { return iotest.ErrReader(errors.New(secret)) }}, "Zq7"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := test.fake.client(t, test.login(secret), unlimited())
				// The third error of a refused login comes from the stopped endpoint.
				for range 3 {
					if err := get(t, c); err == nil || strings.Contains(err.Error(), test.hidden) || !strings.Contains(err.Error(), redacted) {
						t.Fatalf("error %v, want %q hidden", err, test.hidden)
					}
				}
			})
		})
	}
}

func TestABodyReachesItsParserUnchanged(t *testing.T) {
	const body = `{"error":{"missing":[{"id":1}]}}`
	for _, short := range []string{"1", "id", `"`, "missing"} {
		f := &fake{endpoint: answer(400, body)}
		if got, _ := send(t.Context(), f.client(t, password(short), unlimited()), Request{}); got != body {
			t.Errorf("with the password %q the body is %s", short, got)
		}
	}
}
