package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/kdc"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// zone stands in for DNS. A realm's entry is its KDC's host and port.
type zone map[string][]string

var errUnknownName = errors.New("no such host")

func (z zone) LookupNetIP(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
	for _, text := range z[host] {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	if addresses == nil {
		err = errUnknownName
	}
	return addresses, err
}

func (z zone) LookupSRV(_ context.Context, _, _, realm string) (string, []*net.SRV, error) {
	if z[realm] == nil {
		return "", nil, errUnknownName
	}
	address := netip.MustParseAddrPort(z[realm][0])
	return "", []*net.SRV{{Target: address.Addr().String() + ".", Port: address.Port()}}, nil
}

func allowing(t *testing.T, z zone, entries ...string) Hosts {
	t.Helper()
	hosts, err := AllowHosts(entries)
	if err != nil {
		t.Fatal(err)
	}
	hosts.resolver = z
	return hosts
}

// Nothing here opens a socket: each way to a host is asked only for its verdict.
func TestWhichHostsAreAllowed(t *testing.T) {
	const linkLocal, unlisted, numeric = "link-local", "allowed hosts", "plain IP address"
	z := zone{
		"pi.plant.test": {"192.0.2.10"}, "PI.Plant.Test.": {"192.0.2.10"}, "plant.test": {"192.0.2.11"}, "notplant.test": {"198.51.100.1"},
		"alias.plant.test": {"169.254.7.7"}, "six.plant.test": {"::ffff:169.254.7.7"},
	}
	for _, test := range []struct{ name, allow, host, refusal string }{
		{"without a list, any host", "", "pi.plant.test", ""},
		{"a link-local address", "", "169.254.7.7", linkLocal},
		{"one of IPv6, with a zone", "", "fe80::7%eth0", linkLocal},
		{"one mapped to IPv6", "", "::ffff:169.254.7.7", linkLocal},
		{"one behind NAT64", "", "64:ff9b::169.254.7.7", linkLocal},
		{"a cloud's own", "", "fd00:ec2::254", linkLocal},
		{"a name for one", "", "alias.plant.test", linkLocal},
		{"a name for a mapped one", "", "six.plant.test", linkLocal},
		{"one on the list", "169.254.0.0/16", "169.254.7.7", linkLocal},
		{"a name for one on the list", "*.plant.test", "alias.plant.test", linkLocal},
		{"an address as one number", "", "2851997447", numeric},
		{"an address in hexadecimal", "", "0xA9.0xFE.0x7.0x7", numeric},
		{"a name, whatever its case or final dot", "pi.plant.test", "PI.Plant.Test.", ""},
		{"the second of a list", "other.test,pi.plant.test", "pi.plant.test", ""},
		{"another name", "pi.plant.test", "plant.test", unlisted},
		{"a name below a domain", "*.plant.test", "pi.plant.test", ""},
		{"not the domain itself", "*.plant.test", "plant.test", unlisted},
		{"nor a name that only ends alike", "*.plant.test", "notplant.test", unlisted},
		{"nor an address whose zone does", "*.plant.test", "2001:db8::1%x.plant.test", unlisted},
		{"nor a listed name's address", "pi.plant.test", "192.0.2.10", unlisted},
		{"the listed port", "pi.plant.test:443", "pi.plant.test", ""},
		{"another port", "pi.plant.test:8443", "pi.plant.test", unlisted},
		{"an address in a range", "192.0.2.0/24", "192.0.2.99", ""},
		{"a name whose address is in a range", "192.0.2.0/24:443", "pi.plant.test", ""},
		{"a name whose address is not", "192.0.2.0/24", "notplant.test", unlisted},
		{"an IPv6 address with a port", "[2001:db8::1]:443", "2001:db8::1", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			hosts := allowing(t, z, strings.Fields(test.allow)...)
			_, resolved := hosts.Resolve(t.Context(), test.host, "443")
			target := &url.URL{Scheme: "https", Host: net.JoinHostPort(test.host, "443")}
			_, proxied := (&tunnels{hosts: hosts, proxy: http.ProxyURL(&url.URL{})}).choose(&http.Request{URL: target})
			address := slices.Concat(z[test.host], []string{test.host})[0]
			if test.refusal == numeric {
				address = "192.0.2.1"
			}
			direct := hosts.dialer(test.host, "443").Control("tcp", net.JoinHostPort(address, "443"), nil)
			for way, err := range map[string]error{"by a library": resolved, "through a proxy": proxied, "directly": direct} {
				refused := hostRefused(err) && strings.Contains(err.Error(), test.refusal)
				if (test.refusal == "" && err != nil) || (test.refusal != "" && !refused) {
					t.Errorf("%s: %v, want the refusal %q", way, err, test.refusal)
				}
			}
		})
	}
}

func TestANameWithSeveralOrNoAddresses(t *testing.T) {
	z := zone{"both.test": {"169.254.7.7", "192.0.2.1"}}
	if got, err := allowing(t, z).Resolve(t.Context(), "both.test", "88"); err != nil || !slices.Equal(got, []string{"192.0.2.1"}) {
		t.Errorf("Resolve = %v, %v, want only the allowed address", got, err)
	}
	for _, test := range []struct {
		name, allow, host string
		allowed           bool
	}{
		{"a proxy could pick the link-local one", "", "both.test", false},
		{"only the proxy need know a name", "", "outside.test", true},
		{"also a listed one", "outside.test 192.0.2.0/24", "outside.test", true},
		{"but a range cannot vouch for it", "192.0.2.0/24", "outside.test", false},
	} {
		if err := allowing(t, z, strings.Fields(test.allow)...).judgeAll(t.Context(), test.host, "443"); (err == nil) != test.allowed {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}

func TestAMalformedEntryIsNotIgnored(t *testing.T) {
	for _, entry := range []string{"", "*", "https://pi.example.com", "pi.example.com/piwebapi", "pi.example.com:https", "10.1.2", "10.1.*", "10.0.0.0/33", "pi*.example.com"} {
		if _, err := AllowHosts([]string{entry}); err == nil {
			t.Errorf("%q is taken", entry)
		}
	}
}

// bystander is a loopback server that counts its callers, and hangs up on them.
func bystander(t *testing.T) (address string, calls *atomic.Int32) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	calls = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), calls
}

func TestEveryKindOfConnectionKeepsToTheList(t *testing.T) {
	listed, _ := bystander(t)
	kerberosAt := func(kdcs ...string) Login {
		login, err := Kerberos(api.Kerberos{Username: "svc", Realm: "PLANT.TEST", Password: new(secret), KDCs: kdcs}, "pi")
		if err != nil {
			t.Fatal(err)
		}
		return login
	}
	type route struct {
		login      Login
		url, proxy string
		socket     bool
	}
	for name, routeTo := range map[string]func(other string) route{
		"a request": func(other string) route { return route{login: password(secret), url: other} },
		"a request by name": func(other string) route {
			return route{login: password(secret), url: strings.Replace(other, "127.0.0.1", "localhost", 1)}
		},
		"a channel": func(other string) route { return route{login: password(secret), url: other, socket: true} },
		"a token request": func(other string) route {
			return route{login: OAuth(api.OAuth{TokenURL: "http://" + other}), url: listed}
		},
		"a discovery": func(other string) route {
			return route{login: DiscoveredOAuth(api.OAuth{}, "http://"+other), url: listed}
		},
		"a proxy":      func(other string) route { return route{login: password(secret), url: listed, proxy: other} },
		"a listed KDC": func(other string) route { return route{login: kerberosAt(other), url: listed} },
		"a KDC in DNS": func(string) route { return route{login: kerberosAt(), url: listed} },
	} {
		t.Run(name, func(t *testing.T) {
			other, calls := bystander(t)
			try := func(allowed ...string) error {
				r, settings := routeTo(other), api.Connection{}
				if r.proxy != "" {
					settings.Proxy = &api.Proxy{URL: "http://" + r.proxy}
				}
				c, err := New(settings, r.login, unlimited().Within(allowing(t, zone{"PLANT.TEST": {other}}, allowed...)))
				if err != nil {
					t.Fatal(err)
				}
				if r.socket {
					_, err = c.Open(t.Context(), Request{URL: "ws://" + r.url}, func(r Reply) error { return r.Err("") })
				} else {
					_, err = send(t.Context(), c, Request{URL: "http://" + r.url, Once: true})
				}
				return err
			}
			if err := try(listed); !hostRefused(err) || calls.Load() > 0 {
				t.Errorf("unlisted, it got %d calls and the error is %v", calls.Load(), err)
			}
			if err := try(listed, other); calls.Load() == 0 {
				t.Errorf("listed, it got no call: %v", err)
			}
		})
	}
}

func TestAProxyIsNotAskedForAnUnlistedHost(t *testing.T) {
	proxy, calls := bystander(t)
	other, _ := bystander(t)
	c, err := New(api.Connection{Proxy: &api.Proxy{URL: "http://" + proxy}}, password(secret), unlimited().Within(allowing(t, nil, proxy)))
	if err != nil {
		t.Fatal(err)
	}
	for _, scheme := range []string{"http://", "https://"} {
		if _, err := send(t.Context(), c, Request{URL: scheme + other}); !hostRefused(err) || calls.Load() > 0 {
			t.Errorf("the proxy got %d calls and the error is %v", calls.Load(), err)
		}
	}
}

func TestAReferralToAnotherRealmKeepsToTheList(t *testing.T) {
	realm := kdc.Start(t)
	realm.Admin(t, "addprinc", "-pw", secret, "svc")
	realm.Admin(t, "addprinc", "-randkey", "krbtgt/TRUSTED.TEST")
	trusted, calls := bystander(t)
	// A KDC that is asked for a realm below one that it trusts refers to that one.
	a, err := newAccount(api.Kerberos{Username: "svc", Realm: kdc.Realm, Password: new(secret), KDCs: []string{realm.Address}, SPN: new("krbtgt/SITE.TRUSTED.TEST")}, "")
	if err != nil {
		t.Fatal(err)
	}
	z := zone{"TRUSTED.TEST": {trusted}}
	a.hosts = allowing(t, z, realm.Address)
	if _, err := a.logIn(); !hostRefused(err) || calls.Load() > 0 {
		t.Errorf("unlisted, the other realm's KDC got %d calls and the error is %v", calls.Load(), err)
	}
	a.hosts = allowing(t, z, realm.Address, trusted)
	if _, err := a.logIn(); calls.Load() == 0 {
		t.Errorf("listed, it got no call: %v", err)
	}
}
