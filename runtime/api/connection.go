package api

import (
	"crypto/x509"
	"net/netip"
	"net/url"
	"strings"
)

// Connection holds the settings that all HTTP endpoints share.
type Connection struct {
	CACertificate *string `json:"ca_certificate,omitzero" doc:"PEM text of the certificate authorities to trust beside the system's, usually from file()."`
	AllowHTTP     *bool   `json:"allow_http,omitzero" doc:"Allows plain http to hosts other than loopback, which sends credentials unencrypted. Default: false."`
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
	case u.Scheme == "http" && !Or(c.AllowHTTP, false) && !IsLoopback(u.Hostname()):
		p.Add(at, "plain http would send the credentials unencrypted; use https, or set allow_http = true")
	}
}

func (c Connection) checkCA(p *Problems, at Path) {
	if c.CACertificate != nil && !x509.NewCertPool().AppendCertsFromPEM([]byte(c.PEM())) {
		p.Add(at.At("ca_certificate"), `this holds no PEM certificate; give the text that starts with "-----BEGIN CERTIFICATE-----", for example with file("ca.pem")`)
	}
}

// PEM returns the extra certificate authorities, without the byte order mark that Windows editors add.
func (c Connection) PEM() string { return strings.TrimPrefix(Or(c.CACertificate, ""), "\ufeff") }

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

// OAuth is a login by the client credentials grant.
type OAuth struct {
	TokenURL     string   `json:"token_url" doc:"The identity provider's token endpoint."`
	ClientID     string   `json:"client_id" doc:"The client's id."`
	ClientSecret *string  `json:"client_secret_wo,omitzero" writeOnly:"true" doc:"The client's secret. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
	Scopes       []string `json:"scopes,omitzero" doc:"The scopes to ask for. Default: the cluster's URL followed by /.default."`
	Audience     *string  `json:"audience,omitzero" doc:"The audience parameter, for identity providers that want one."`
}
