package api

import (
	"encoding/base64"
	"reflect"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
)

func kerberosEndpoint() Endpoint {
	return Endpoint{Name: "plant", PI: &PI{URL: "https://pi.example.com", DataArchive: "PI", Kerberos: &Kerberos{Username: "svc", Realm: "plant.test"}}}
}

func keytabOf(t *testing.T, user string, versions ...uint8) []byte {
	t.Helper()
	keys := keytab.New()
	for _, version := range versions {
		if err := keys.AddEntry(user, "PLANT.TEST", password, time.Unix(0, 0), version, etypeID.RC4_HMAC); err != nil {
			t.Fatal(err)
		}
	}
	raw, err := keys.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestLoginProblems(t *testing.T) {
	type e = Endpoint
	keys := func(raw []byte) func(*e) {
		return func(s *e) { s.PI.Kerberos.Keytab = new(base64.StdEncoding.EncodeToString(raw)) }
	}
	own, badKeytab := keytabOf(t, "svc", 1), at("pi.kerberos.keytab_wo")
	checkEdits(t, kerberosEndpoint, []edit[e]{
		{"both secrets may be null", func(*e) {}, nil},
		{"no login", func(s *e) { s.PI.Kerberos = nil }, at("pi")},
		{"two logins", func(s *e) { s.PI.Basic = &Basic{Username: "me"} }, at("pi")},
		{"empty OAuth", func(s *e) { s.PI.Kerberos, s.PI.OAuth = nil, &OAuth{} }, at("pi.oauth.token_url", "pi.oauth.client_id")},
		{"empty Kerberos", func(s *e) { s.PI.Kerberos = &Kerberos{} }, at("pi.kerberos.username", "pi.kerberos.realm")},
		{"a domain in the name", func(s *e) { s.PI.Kerberos.Username = `PLANT\svc` }, at("pi.kerberos.username")},
		{"KDCs with and without a port", func(s *e) { s.PI.Kerberos.KDCs = []string{"dc1", "dc2:750", "::1", "[::1]", "[::1]:88"} }, nil},
		{"bad KDCs", func(s *e) { s.PI.Kerberos.KDCs = []string{"", "tcp://dc1", "dc1:0"} }, at("pi.kerberos.kdcs.0", "pi.kerberos.kdcs.1", "pi.kerberos.kdcs.2")},
		{"an SPN without a service", func(s *e) { s.PI.Kerberos.SPN = new("pi.example.com") }, at("pi.kerberos.spn")},
		{"an SPN with a realm", func(s *e) { s.PI.Kerberos.SPN = new("HTTP/pi@PLANT.TEST") }, at("pi.kerberos.spn")},
		{"a keytab", keys(own), nil},
		{"both secrets", func(s *e) { keys(own)(s); s.PI.Kerberos.Password = new(password) }, badKeytab},
		{"a file's name for a keytab", func(s *e) { s.PI.Kerberos.Keytab = new("svc.keytab") }, badKeytab},
		{"another account's keytab", keys(keytabOf(t, "other", 1)), badKeytab},
		{"a cut keytab is not repeated", keys([]byte("\x05\x02\x00\x00\x01\x00" + password)), badKeytab},
		{"a negative length in a keytab", keys([]byte("\x05\x02\x00\x00\x00\x04\x00\x01\xff\xff")), badKeytab},
	})
}

func TestOnlyTheNewestKeysAreUsed(t *testing.T) {
	k := kerberosEndpoint().PI.Kerberos
	k.Keytab = new(base64.StdEncoding.EncodeToString(keytabOf(t, "svc", 2, 3, 1)))
	if keys, err := k.Keys(); err != nil || len(keys.Entries) != 1 || keys.Entries[0].KVNO != 3 {
		t.Errorf("Keys = %v, %v, want version 3 alone", keys, err)
	}
}

func TestConnectionProblems(t *testing.T) {
	type e = Endpoint
	own, other := certificate.New(t), certificate.New(t)
	proxy := func(url string, username, password *string) func(*e) {
		return func(s *e) { s.PI.Proxy = &Proxy{url, username, password} }
	}
	client := func(certificate, key *string) func(*e) {
		return func(s *e) { s.PI.ClientCertificate, s.PI.ClientKey = certificate, key }
	}
	const plain = "http://proxy.example.com:3128"
	checkEdits(t, kerberosEndpoint, []edit[e]{
		{"a plain proxy", proxy(plain, nil, nil), nil},
		{"a login at a plain proxy", proxy(plain, new("me"), nil), at("pi.proxy.url")},
		{"the same when allowed", func(s *e) { proxy(plain, new("me"), nil)(s); s.PI.AllowHTTP = new(true) }, nil},
		{"a login in the proxy's address", proxy("https://me:"+password+"@proxy.example.com", nil, nil), at("pi.proxy.url")},
		{"a proxy without a scheme", proxy("proxy.example.com:3128", nil, nil), at("pi.proxy.url")},
		{"a password without a name", proxy(plain, nil, new(password)), at("pi.proxy.username")},
		{"plain loopback through a distant proxy", func(s *e) { proxy(plain, nil, nil)(s); s.PI.URL = "http://localhost" }, at("pi.url")},
		{"a certificate and its key", client(&own.PEM, new("\ufeff"+own.KeyPEM)), nil},
		{"a certificate whose key is stored", client(&own.PEM, nil), nil},
		{"another certificate's key", client(&own.PEM, &other.KeyPEM), at("pi.client_key_wo")},
		{"a key alone", client(nil, new(password)), at("pi.client_certificate")},
		{"a file's name for a certificate", client(new("me.pem"), &own.KeyPEM), at("pi.client_certificate")},
	})
}

func TestConnectionSecretsAreRemovedAndRestored(t *testing.T) {
	connection := func(secret *string) Connection {
		return Connection{Proxy: &Proxy{Username: new("me"), Password: secret}, ClientCertificate: new("PEM"), ClientKey: secret}
	}
	for name, endpoint := range map[string]func(*string) Endpoint{
		"pi": func(s *string) Endpoint {
			return Endpoint{PI: &PI{OAuth: &OAuth{ClientSecret: s}, Connection: connection(s)}}
		},
		"cdf": func(s *string) Endpoint {
			return Endpoint{CDF: &CDF{OAuth: OAuth{ClientSecret: s}, Connection: connection(s)}}
		},
	} {
		whole, bare := endpoint(new(password)), endpoint(nil)
		if !reflect.DeepEqual(whole.WithSecrets(nil), bare) || !reflect.DeepEqual(bare.WithSecrets(whole.Secrets()), whole) {
			t.Errorf("%s: the secrets %v do not make the round trip", name, whole.Secrets())
		}
	}
}

func TestAKerberosLoginKeepsOneOfItsSecrets(t *testing.T) {
	secrets := func(password, keytab string) Secrets {
		return kerberosEndpoint().WithSecrets(Secrets{kerberosPassword: password, kerberosKeytab: keytab}).Secrets()
	}
	for _, test := range []struct {
		name              string
		given, kept, want Secrets
		missing           []Path
	}{
		{"null keeps a password", secrets("", ""), secrets("p", ""), secrets("p", ""), nil},
		{"null keeps a keytab", secrets("", ""), secrets("", "k"), secrets("", "k"), nil},
		{"a keytab replaces a password", secrets("", "k"), secrets("p", ""), secrets("", "k"), nil},
		{"a password replaces a keytab", secrets("p", ""), secrets("", "k"), secrets("p", ""), nil},
		{"having neither is one problem", secrets("", ""), nil, secrets("", ""), []Path{{"pi", "kerberos", "password_wo"}}},
	} {
		if got, missing := test.given.Completed(test.kept); !reflect.DeepEqual(got, test.want) || !reflect.DeepEqual(missing, test.missing) {
			t.Errorf("%s: Completed = %v, %v", test.name, got, missing)
		}
	}
}
