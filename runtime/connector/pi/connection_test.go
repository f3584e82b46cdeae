package pi

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// serveTLS asks for a certificate if client, its PEM text, is not empty.
func serveTLS(t *testing.T, h http.Handler, client string) api.PI {
	t.Helper()
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	if trusted := x509.NewCertPool(); trusted.AppendCertsFromPEM([]byte(client)) {
		server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted}
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	settings := settingsFor(server.URL)
	settings.CACertificate = new(certificate.Encode(server.Certificate().Raw))
	return settings
}

const proxyPassword = "p@ss:/ proxy-password"

// proxy tunnels and forwards for one account.
type proxy struct {
	refusals atomic.Int32
	// own holds the local address of each tunnel.
	own sync.Map
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+proxyPassword)) {
		p.refusals.Add(1)
		w.Header().Set("Proxy-Authenticate", `Basic realm="proxy"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if r.Method != http.MethodConnect {
		(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.Header.Set("Via", "proxy") }}).ServeHTTP(w, r)
		return
	}
	far, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.Host)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	p.own.Store(far.LocalAddr().String(), true)
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near) }()
	_, _ = io.Copy(near, far)
}

// guarding fails the test if a request reaches h by another way than the proxy.
func (p *proxy) guarding(t *testing.T, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, tunnelled := p.own.Load(r.RemoteAddr); !tunnelled && r.Header.Get("Via") == "" {
			t.Errorf("%s did not come through the proxy", r.URL.Path)
		}
		h.ServeHTTP(w, r)
	})
}

func proxyAt(settings api.PI, password string) *api.Proxy {
	return &api.Proxy{URL: strings.TrimSuffix(settings.URL, "/piwebapi"), Username: new("me"), Password: &password}
}

func TestRequestsTokensAndChannelsPassTheProxy(t *testing.T) {
	t.Parallel()
	client := certificate.New(t)
	for name, test := range map[string]struct{ secureProxy, secureServer bool }{
		"a tunnel with a client certificate": {false, true},
		"a tunnel through an https proxy":    {true, true},
		"plain http":                         {false, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := new(proxy)
			server := p.guarding(t, bearerServer(t))
			settings, at := serve(t, server), serve(t, p)
			if test.secureServer {
				settings = serveTLS(t, server, client.PEM)
				settings.ClientCertificate, settings.ClientKey = &client.PEM, &client.KeyPEM
			}
			if test.secureProxy {
				at = serveTLS(t, p, "")
			}
			settings.Proxy = proxyAt(at, proxyPassword)
			works(t, withOAuth(settings))
		})
	}
}

func TestAWrongProxyPasswordIsBlamedAndNotRepeated(t *testing.T) {
	t.Parallel()
	plain, secure := serve(t, bearerServer(t)), serveTLS(t, bearerServer(t), "")
	for name, settings := range map[string]api.PI{
		"a tunnel": secure, "a token's tunnel": withOAuth(secure), "a plain request": plain, "a plain token request": withOAuth(plain),
	} {
		t.Run(name, func(t *testing.T) {
			p := new(proxy)
			settings.Proxy = proxyAt(serve(t, p), "wrong-password")
			blames(t, settings, "proxy.password_wo", "407 from the proxy; it offers Basic")
			s := open(t, settings)
			for range 10 {
				_, _ = s.Connect(t.Context())
			}
			equal(t, p.refusals.Load(), 1+2)
		})
	}
}

func TestAProxyThatRefusesATunnelWith401HasRefusedItsLogin(t *testing.T) {
	t.Parallel()
	settings := serveTLS(t, bearerServer(t), "")
	refusing := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	settings.Proxy = proxyAt(serve(t, refusing), "wrong-password")
	blames(t, settings, "proxy.password_wo", "401 from the proxy")
}

func TestAFailingProxyIsBlamed(t *testing.T) {
	t.Parallel()
	settings := serveTLS(t, bearerServer(t), "")
	settings.Proxy = &api.Proxy{URL: closedPort(t)}
	blames(t, withOAuth(settings), "proxy.url", "through the proxy")
	settings.Proxy = proxyAt(serve(t, reply(http.StatusForbidden, proxyPassword)), proxyPassword)
	blames(t, settings, "proxy.url", "403 Forbidden")
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	trusted, stranger := certificate.New(t), certificate.New(t)
	settings := serveTLS(t, bearerServer(t), trusted.PEM)
	blames(t, settings, "client_certificate", "certificate required")
	blames(t, withOAuth(settings), "client_certificate", "certificate required")

	settings.ClientCertificate, settings.ClientKey = &stranger.PEM, &stranger.KeyPEM
	blames(t, settings, "client_certificate", "that the server trusts")

	settings.ClientCertificate, settings.ClientKey = &trusted.PEM, &trusted.KeyPEM
	works(t, withOAuth(settings))
}
