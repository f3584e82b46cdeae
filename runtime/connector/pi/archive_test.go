package pi

import (
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestConnectNamesTheArchiveAndTellsItsTime(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{ClockOffset: -3 * time.Hour}, func(t *testing.T, p *plant) {
		if skew := p.archive.Now.Sub(series.Now()); (skew + 3*time.Hour).Abs() > time.Minute {
			t.Errorf("the archive's clock is off by %v, want -3h", skew)
		}
		p.settings.URL, p.settings.DataArchive = p.settings.URL+"/", " pisrv01 "
		again, err := open(t, p.settings).Refresh(t.Context())
		must(t, err)
		equal(t, again, series.Archive{GUID: p.archive.GUID, Name: "PISRV01", Now: again.Now})
	})
}

func TestConnectIgnoresAnotherArchiveWithoutAnID(t *testing.T) {
	const guid = "3d792d9c-d1bd-11e5-80c2-000c2908d5b2"
	list := `{"Items":[{"Name":"OLD","Id":""},{"Name":"PISRV01","Id":"` + guid + `","ServerTime":"2024-03-01T00:00:00Z"}]}`
	archive, err := open(t, serve(t, reply(200, list))).Connect(t.Context())
	must(t, err)
	equal(t, archive, series.Archive{GUID: guid, Name: "PISRV01", Now: at(0)})
}

func blames(t *testing.T, settings api.PI, setting, text string) {
	t.Helper()
	_, err := open(t, settings).Connect(t.Context())
	blamed, ok := errors.AsType[*connector.SettingError](err)
	if !ok {
		t.Fatalf("Connect = %v, want it to blame %s", err, setting)
	}
	if got := strings.Join(blamed.Path, "."); got != setting || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "-password") {
		t.Errorf("Connect blames %s: %v\nwant %s, %q and no password", got, err, setting, text)
	}
}

// closedPort returns a loopback address that refuses connections. It is the local
// end of an open connection, so no other listener can come to use it.
func closedPort(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return "http://" + conn.LocalAddr().String()
}

func TestConnectBlamesTheSetting(t *testing.T) {
	t.Parallel()
	usual, closed := simulate(t, sim.Config{}), closedPort(t)
	for _, test := range []struct {
		name          string
		server        http.Handler
		edit          func(*api.PI)
		setting, text string
	}{
		{"wrong password", usual, func(s *api.PI) { s.Basic.Password = new("wrong-password") }, "basic.password_wo", "refused"},
		{"no basic login", simulate(t, sim.Config{Quirks: []string{"kerberos-only"}}), nil, "basic.password_wo", "offers Negotiate"},
		{"no access", reply(403, `{"Errors":["Not for `+password+`"]}`), nil, "basic.username", "403"},
		{"unknown archive", usual, func(s *api.PI) { s.DataArchive = "PISRV02" }, "data_archive", "[PISRV01]"},
		{"archive never reached", reply(200, `{"Items":[{"Name":"PISRV01"}]}`), nil, "data_archive", "without its id"},
		{"nothing listens", usual, func(s *api.PI) { s.URL = closed }, "url", "cannot reach"},
		{"root left out", usual, func(s *api.PI) { s.URL = strings.TrimSuffix(s.URL, "/piwebapi") }, "url", "not PI Web API"},
		{"a web page", reply(200, "<html>"), nil, "url", "not PI Web API"},
		{"another API", reply(200, `{"value":[]}`), nil, "url", "not PI Web API"},
		{"a redirect", http.RedirectHandler("/login?next=1", http.StatusFound), nil, "url", "redirects to /login,"},
		{"service down", reply(500, ""), nil, "url", "not working"},
	} {
		t.Run(test.name, func(t *testing.T) {
			settings := serve(t, test.server)
			if test.edit != nil {
				test.edit(&settings)
			}
			blames(t, settings, test.setting, test.text)
		})
	}
}

func TestConnectNeedsATrustedCertificate(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(simulate(t, sim.Config{}))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	settings := settingsFor(server.URL)
	blames(t, settings, "ca_certificate", "not trusted")

	settings.CACertificate = new("\ufeff" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	_, err := open(t, settings).Connect(t.Context())
	must(t, err)
}
