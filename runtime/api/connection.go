package api

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// Connection holds the settings that all HTTP endpoints share.
type Connection struct {
	CACertificate     *string `json:"ca_certificate,omitzero" doc:"PEM text of the certificate authorities to trust beside the system's, usually from file(). Default: only the system's."`
	AllowHTTP         *bool   `json:"allow_http,omitzero" doc:"Allows plain http to hosts other than loopback, which sends credentials unencrypted. Default: false."`
	Proxy             *Proxy  `json:"proxy,omitzero" doc:"The HTTP proxy for all of this endpoint's requests, token requests and channels. Default: what HTTPS_PROXY, HTTP_PROXY and NO_PROXY say in the runtime's environment."`
	ClientCertificate *string `json:"client_certificate,omitzero" doc:"PEM text of a certificate, followed by any intermediates, to present when the endpoint, its token endpoint or its proxy asks for one (mutual TLS). Default: none."`
	ClientKey         *string `json:"client_key_wo,omitzero" writeOnly:"true" doc:"PEM text of the client certificate's private key, not encrypted. Needed on create and whenever the connection settings change; otherwise null keeps the stored one."`
}

// Proxy is an HTTP proxy.
type Proxy struct {
	URL      string  `json:"url" doc:"The proxy's address, such as http://proxy.example.com:3128. It can be https."`
	Username *string `json:"username,omitzero" doc:"The name for a basic login at the proxy. With an http proxy other than loopback, it needs allow_http. Default: no login."`
	Password *string `json:"password_wo,omitzero" writeOnly:"true" doc:"The password for username. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
}

// checkConnection checks the shared settings. Each kind of endpoint calls it.
func (c Connection) checkConnection(p *Problems, at Path) {
	checkCertificates(p, at.At("ca_certificate"), c.CACertificate)
	c.checkProxy(p, at.At("proxy"))
	switch certified := checkCertificates(p, at.At("client_certificate"), c.ClientCertificate); {
	case c.ClientKey != nil && c.ClientCertificate == nil:
		p.Add(at.At("client_certificate"), "client_key_wo needs its certificate")
	case certified && Or(c.ClientKey, "") != "":
		if _, err := c.KeyPair(); err != nil {
			p.Add(at.At("client_key_wo"), "%v", err)
		}
	}
}

// withConnectionSecrets adds the shared settings' secret fields to an endpoint's own.
func (c *Connection) withConnectionSecrets(fields map[string]**string) map[string]**string {
	if c.Proxy != nil && c.Proxy.Username != nil {
		fields["proxy.password_wo"] = &c.Proxy.Password
	}
	if c.ClientCertificate != nil {
		fields["client_key_wo"] = &c.ClientKey
	}
	return fields
}

func (c Connection) checkProxy(p *Problems, at Path) {
	if c.Proxy == nil {
		return
	}
	if !strings.Contains(c.Proxy.URL, "://") {
		p.Add(at.At("url"), "this is not a web address; write it in full, such as http://proxy.example.com:3128")
		return
	}
	// Without a login, nothing but a tunnel's address goes to the proxy unencrypted.
	Connection{AllowHTTP: new(c.Proxy.Username == nil || Or(c.AllowHTTP, false))}.checkURL(p, at.At("url"), c.Proxy.URL)
	if c.Proxy.Username != nil || c.Proxy.Password != nil {
		p.checkUsername(at.At("username"), Or(c.Proxy.Username, ""))
	}
}

// staysLocal reports whether a request to host would not leave this machine.
func (c Connection) staysLocal(host string) bool {
	if c.Proxy == nil {
		return IsLoopback(host)
	}
	proxy, err := url.Parse(c.Proxy.URL)
	return IsLoopback(host) && (err != nil || proxy.Host == "" || IsLoopback(proxy.Hostname()))
}

// checkURL never repeats the text, which may hold a password.
func (c Connection) checkURL(p *Problems, at Path, text string) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		p.Add(at, "this is not a web address; write it in full, starting with https://")
	case u.User != nil:
		p.Add(at, "the address holds a user name or password, which would be stored in Terraform's state; use the login attributes")
	case strings.ContainsAny(text, "?#"):
		p.Add(at, `the address has a query or a fragment; remove all from the "?" or "#" on`)
	case u.Scheme == "http" && !Or(c.AllowHTTP, false) && !c.staysLocal(u.Hostname()):
		p.Add(at, "plain http would send the credentials unencrypted; use https, or set allow_http = true")
	}
}

// checkCertificates reports whether text is set and holds a certificate.
func checkCertificates(p *Problems, at Path, text *string) bool {
	valid := x509.NewCertPool().AppendCertsFromPEM([]byte(pemText(text)))
	if text != nil && !valid {
		p.Add(at, `this holds no PEM certificate; give the text that starts with "-----BEGIN CERTIFICATE-----", for example with file("certificate.pem")`)
	}
	return valid
}

// WithoutBOM drops the byte order mark that Windows editors add.
func WithoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

func pemText(text *string) string { return WithoutBOM(Or(text, "")) }

// PEM returns the extra certificate authorities.
func (c Connection) PEM() string { return pemText(c.CACertificate) }

// KeyPair returns the client certificate with its key. Its error never repeats the key.
func (c Connection) KeyPair() (tls.Certificate, error) {
	pair, err := tls.X509KeyPair([]byte(pemText(c.ClientCertificate)), []byte(pemText(c.ClientKey)))
	if err != nil {
		return pair, errors.New("this is not the private key of client_certificate; give it as PEM text that is not encrypted")
	}
	return pair, nil
}

// IsLoopback reports whether host names this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

// Basic is a login by user name and password.
type Basic struct {
	Username string  `json:"username" doc:"The account's name, with its domain if the server needs that."`
	Password *string `json:"password_wo,omitzero" writeOnly:"true" doc:"The password. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
}

func (p *Problems) checkUsername(at Path, name string) {
	p.checkRequired(at, name)
	if strings.Contains(name, ":") {
		p.Add(at, `a user name cannot hold ":"; give the password in password_wo`)
	}
}

// OAuth is a login by the client credentials grant.
type OAuth struct {
	TokenURL     string   `json:"token_url" doc:"The identity provider's token endpoint."`
	ClientID     string   `json:"client_id" doc:"The client's id."`
	ClientSecret *string  `json:"client_secret_wo,omitzero" writeOnly:"true" doc:"The client's secret. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
	Scopes       []string `json:"scopes,omitzero" doc:"The scopes to ask for. Default: for CDF, the cluster's URL followed by /.default; for Azure storage, https://storage.azure.com/.default; otherwise none."`
	Audience     *string  `json:"audience,omitzero" doc:"The audience parameter, for identity providers that want one. Default: none."`
	Resource     *string  `json:"resource,omitzero" doc:"The resource parameter, for identity providers that want one, such as AD FS. Default: none."`
}

// withWebWays adds those of an HTTP endpoint.
func (c Connection) withWebWays(address string, ways map[string]bool) map[string]bool {
	ways["plain http"], ways["proxy"], ways["client certificate"] = strings.HasPrefix(strings.ToLower(address), "http:"), c.Proxy != nil, c.ClientCertificate != nil
	return ways
}
