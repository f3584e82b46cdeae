package pi

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/kdc"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// works makes parallel requests and a batch, and opens a channel, on a server with generated points.
func works(t *testing.T, settings api.PI) {
	t.Helper()
	must(t, api.Endpoint{Name: "plant", PI: &settings}.Validate().Err())
	s := open(t, settings)
	archive, err := s.Connect(t.Context())
	must(t, err)
	search := searching(t, "*", "SI?", "")
	search.PageSize = 1
	tags, err := s.Search(t.Context(), archive, search)
	must(t, err)
	equal(t, len(tags), generated)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := s.Listen(ctx, []connector.Point{{ID: tags[0].ID}}, cancel, func(int, series.Column) {}); ctx.Err() == nil {
		t.Errorf("no channel opened: %v", err)
	}
}

const generated = 20

func withOAuth(settings api.PI) api.PI {
	token := strings.TrimSuffix(settings.URL, "/piwebapi") + sim.TokenPath
	settings.Basic, settings.OAuth = nil, &api.OAuth{TokenURL: token, ClientID: "tagsync", ClientSecret: new(password)}
	return settings
}

func bearerServer(t *testing.T, quirks ...string) *sim.Server {
	t.Helper()
	return simulate(t, sim.Config{Generate: generated, Bearer: true, ClientID: "tagsync", ClientSecret: password, Quirks: quirks})
}

func TestBearer(t *testing.T) {
	t.Parallel()
	server := bearerServer(t)
	settings := withOAuth(serve(t, server))
	works(t, settings)

	s := open(t, settings)
	for range 3 {
		_, err := s.Connect(t.Context())
		must(t, err)
		server.ExpireTokens()
	}

	wrong := withOAuth(settings)
	wrong.OAuth.ClientSecret = new("wrong-password")
	blames(t, wrong, "oauth.client_secret_wo", "invalid_client")

	settings.URL = serve(t, simulate(t, sim.Config{})).URL
	blames(t, settings, "url", "offers Basic")
}

func TestA401NamesEveryScheme(t *testing.T) {
	t.Parallel()
	for _, quirks := range [][]string{nil, {"challenges-in-one-header"}} {
		settings := serve(t, bearerServer(t, quirks...))
		settings.Basic.Password = new("wrong-password")
		blames(t, settings, "basic.password_wo", "offers Basic, Bearer)")
	}
}

// realm is a KDC, and a server that takes only its tickets.
type realm struct {
	*kdc.KDC
	server *sim.Server
	url    string
}

func newRealm(t *testing.T) realm {
	t.Helper()
	r := realm{KDC: kdc.Start(t)}
	r.Admin(t, "addpol", "-maxfailure", "3", "strict")
	r.Admin(t, "addprinc", "-randkey", "HTTP/127.0.0.1")
	r.server = simulate(t, sim.Config{Generate: generated, Keytab: r.Keytab(t, "HTTP/127.0.0.1"), Quirks: []string{"kerberos-only"}})
	r.url = serve(t, r.server).URL
	return r
}

// account makes one that locks at its third failure. The options are addprinc's.
func (r realm) account(t *testing.T, name string, options ...string) api.PI {
	t.Helper()
	r.Admin(t, slices.Concat([]string{"addprinc", "-pw", password, "-policy", "strict", "+requires_preauth"}, options, []string{name})...)
	return api.PI{URL: r.url, DataArchive: "PISRV01", Kerberos: &api.Kerberos{
		Username: name, Realm: strings.ToLower(kdc.Realm), Password: new(password), KDCs: []string{r.Address},
	}}
}

func (r realm) useKeytab(t *testing.T, k *api.Kerberos, options ...string) {
	t.Helper()
	k.Password, k.Keytab = nil, new(base64.StdEncoding.EncodeToString(r.Keytab(t, k.Username, options...)))
}

func TestKerberosLogsIn(t *testing.T) {
	t.Parallel()
	r, closed := newRealm(t), strings.TrimPrefix(closedPort(t), "http://")
	for name, edit := range map[string]func(*testing.T, *api.Kerberos){
		"password":             func(*testing.T, *api.Kerberos) {},
		"keytab":               func(t *testing.T, k *api.Kerberos) { r.useKeytab(t, k) },
		"keytab-of-one-cipher": func(t *testing.T, k *api.Kerberos) { r.useKeytab(t, k, "-e", "aes128-cts:normal") },
		"password-with-own-salt": func(t *testing.T, k *api.Kerberos) {
			r.Admin(t, "cpw", "-pw", password, "-e", "aes256-cts:special", k.Username)
		},
		"first-kdc-down": func(_ *testing.T, k *api.Kerberos) { k.KDCs = []string{closed, r.Address} },
	} {
		t.Run(name, func(t *testing.T) {
			settings := r.account(t, name)
			edit(t, settings.Kerberos)
			works(t, settings)
			equal(t, r.server.Stats().Unauthorized, 0)
		})
	}
}

func TestKerberosBlamesTheSetting(t *testing.T) {
	t.Parallel()
	r, closed := newRealm(t), strings.TrimPrefix(closedPort(t), "http://")
	r.Admin(t, "addprinc", "-randkey", "HTTP/other")
	for _, test := range []struct {
		name          string
		options       []string
		edit          func(*api.PI)
		setting, text string
	}{
		{"wrong-secret", nil, func(s *api.PI) { s.Kerberos.Password = new("wrong-password") }, "password_wo", "another password"},
		{"no-preauth", []string{"-requires_preauth"}, func(s *api.PI) { s.Kerberos.Password = new("wrong-password") }, "password_wo", "another password"},
		{"old-keytab", nil, func(s *api.PI) { r.useKeytab(t, s.Kerberos); r.Keytab(t, "old-keytab") }, "keytab_wo", "another password or key"},
		{"disabled", []string{"-allow_tix"}, func(*api.PI) {}, "password_wo", "disabled"},
		{"expired", []string{"+needchange"}, func(*api.PI) {}, "password_wo", "has expired"},
		{"unknown-account", nil, func(s *api.PI) { s.Kerberos.Username = "nobody" }, "username", "nobody@PLANT.TEST"},
		{"unknown-service", nil, func(s *api.PI) { s.Kerberos.SPN = new("HTTP/none") }, "spn", "no service HTTP/none"},
		{"another-service", nil, func(s *api.PI) { s.Kerberos.SPN = new("HTTP/other") }, "spn", "offers Negotiate"},
		{"no-negotiate", nil, func(s *api.PI) { s.URL = serve(t, simulate(t, sim.Config{})).URL }, "spn", "offers Basic"},
		{"no-kdc", nil, func(s *api.PI) { s.Kerberos.KDCs = []string{closed} }, "kdcs", closed},
	} {
		settings := r.account(t, test.name, test.options...)
		test.edit(&settings)
		t.Run(test.name, func(t *testing.T) { blames(t, settings, "kerberos."+test.setting, test.text) })
	}
}

func TestAWrongKerberosSecretLocksNoAccount(t *testing.T) {
	t.Parallel()
	r := newRealm(t)
	for name, edit := range map[string]func(*testing.T, *api.Kerberos){
		"password": func(_ *testing.T, k *api.Kerberos) { k.Password = new("wrong-password") },
		"keytab":   func(t *testing.T, k *api.Kerberos) { r.useKeytab(t, k); r.Keytab(t, k.Username) },
	} {
		t.Run(name, func(t *testing.T) {
			settings := r.account(t, name)
			edit(t, settings.Kerberos)
			s := open(t, settings)
			var err error
			for range 10 {
				_, err = s.Connect(t.Context())
			}
			if refused, ok := errors.AsType[*transport.LoginError](err); !ok || refused.NextTry.IsZero() {
				t.Errorf("error %v, want a stopped endpoint", err)
			}
			if account := r.Admin(t, "getprinc", name); !strings.Contains(account, "Failed password attempts: 2") {
				t.Errorf("want two failures on record:\n%s", account)
			}
		})
	}
}

func TestAKerberosTicketIsKeptUntilItEndsOrIsRefused(t *testing.T) {
	t.Parallel()
	r := newRealm(t)
	var refuse atomic.Bool
	r.url = serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if refuse.Swap(false) {
			request.Header.Del("Authorization")
		}
		r.server.ServeHTTP(w, request)
	})).URL
	connect := func(s *Source) error {
		_, err := s.Connect(t.Context())
		return err
	}
	lasting, brief := open(t, r.account(t, "lasting")), open(t, r.account(t, "brief", "-maxlife", "2 seconds"))
	must(t, connect(lasting))
	refuse.Store(true)
	must(t, connect(lasting))
	must(t, connect(brief))

	// From here on, only a new login can fail.
	r.Admin(t, "cpw", "-randkey", "lasting")
	r.Admin(t, "cpw", "-randkey", "brief")
	time.Sleep(2 * time.Second)
	must(t, connect(lasting))
	refuse.Store(true)
	for name, s := range map[string]*Source{"a refused ticket": lasting, "an ended ticket": brief} {
		if err := connect(s); err == nil || !strings.Contains(err.Error(), "another password") {
			t.Errorf("%s: error %v, want that of a new login", name, err)
		}
	}
}
