package api

import (
	"net"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// PI is a PI Data Archive behind PI Web API.
type PI struct {
	URL         string    `json:"url" doc:"The root of PI Web API, such as https://pi.example.com/piwebapi."`
	DataArchive string    `json:"data_archive" doc:"The Data Archive's name, as PI Web API lists it."`
	Basic       *Basic    `json:"basic,omitzero" doc:"Login with a Windows account's name and password. A source needs only read access. Set exactly one of basic, kerberos and oauth."`
	Kerberos    *Kerberos `json:"kerberos,omitzero" doc:"Login with a Windows account by Kerberos (Negotiate). The runtime's machine need not be in the domain. Set exactly one of basic, kerberos and oauth."`
	OAuth       *OAuth    `json:"oauth,omitzero" doc:"Login with a bearer token, by OAuth client credentials. From PI Web API 2023 on, the issuer is AVEVA Identity Manager. Set exactly one of basic, kerberos and oauth."`
	Connection
	// The settings from here on concern only a destination.
	BufferedWrites *bool `json:"buffered_writes,omitzero" doc:"Sends values through the PI Buffer Subsystem on the PI Web API server, which passes them to every member of a collective. Default: false, which writes straight to one archive."`
}

func (s *PI) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkConnection(p, at)
	p.checkRequired(at.At("data_archive"), s.DataArchive)
	switch {
	case s.Basic != nil && s.Kerberos == nil && s.OAuth == nil:
		p.checkUsername(at.At("basic", "username"), s.Basic.Username)
	case s.Basic == nil && s.Kerberos != nil && s.OAuth == nil:
		s.Kerberos.validate(p, at.At("kerberos"))
	case s.Basic == nil && s.Kerberos == nil && s.OAuth != nil:
		s.checkURL(p, at.At("oauth", "token_url"), s.OAuth.TokenURL)
		p.checkRequired(at.At("oauth", "client_id"), s.OAuth.ClientID)
	default:
		p.Add(at, "set exactly one of basic, kerberos and oauth")
	}
}

func (s *PI) secrets() map[string]**string {
	login := map[string]**string{}
	switch {
	case s.Basic != nil:
		login["basic.password_wo"] = &s.Basic.Password
	case s.Kerberos != nil:
		login["kerberos.password_wo"], login["kerberos.keytab_wo"] = &s.Kerberos.Password, &s.Kerberos.Keytab
	case s.OAuth != nil:
		login["oauth.client_secret_wo"] = &s.OAuth.ClientSecret
	}
	return s.withConnectionSecrets(login)
}

func (*PI) defaultConcurrency() int { return 8 }
func (*PI) rules() *mapping.Rules   { return &PIRules }

func (s *PI) hosts(at Path) []Host {
	hosts := s.webHosts(at, s.URL, Or(s.OAuth, OAuth{}).TokenURL)
	for i, address := range Or(s.Kerberos, Kerberos{}).Addresses() {
		name, port, _ := net.SplitHostPort(address) // it has been validated
		hosts = append(hosts, Host{at.At("kerberos", "kdcs", strconv.Itoa(i)), name, port})
	}
	return hosts
}

func (s *PI) ways() map[string]bool {
	return s.withWebWays(s.URL, map[string]bool{
		"basic login": s.Basic != nil, "Kerberos login": s.Kerberos != nil, "OAuth login": s.OAuth != nil, "buffered writes": Or(s.BufferedWrites, false),
	})
}
