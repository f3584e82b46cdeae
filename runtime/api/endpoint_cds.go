package api

import (
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// CDS is a namespace of AVEVA CONNECT data services.
type CDS struct {
	URL       string   `json:"url" doc:"The namespace's region, such as https://uswe.datahub.connect.aveva.com."`
	Tenant    string   `json:"tenant" doc:"The tenant's id."`
	Namespace string   `json:"namespace" doc:"The namespace's id."`
	OAuth     CDSOAuth `json:"oauth" doc:"Login as a client-credentials client. Its roles must let it read and write types and streams."`
	Connection
}

// CDSOAuth is a login by the client credentials grant, as CDS takes it: with no scope.
type CDSOAuth struct {
	TokenURL     *string `json:"token_url,omitzero" doc:"The token endpoint. Default: the one that url publishes, which must then have the same scheme, host and port."`
	ClientID     string  `json:"client_id" doc:"The client's id."`
	ClientSecret *string `json:"client_secret_wo,omitzero" writeOnly:"true" doc:"The client's secret. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
}

func (s *CDS) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkConnection(p, at)
	p.checkRequired(at.At("tenant"), s.Tenant)
	p.checkRequired(at.At("namespace"), s.Namespace)
	p.checkRequired(at.At("oauth", "client_id"), s.OAuth.ClientID)
	if s.OAuth.TokenURL != nil {
		s.checkURL(p, at.At("oauth", "token_url"), *s.OAuth.TokenURL)
	}
}

func (*CDS) defaultConcurrency() int { return 8 }
func (*CDS) rules() *mapping.Rules   { return &CDSRules }
func (s *CDS) secrets() map[string]**string {
	return s.withConnectionSecrets(map[string]**string{"oauth.client_secret_wo": &s.OAuth.ClientSecret})
}

func (s *CDS) hosts(at Path) []Host { return s.webHosts(at, s.URL, Or(s.OAuth.TokenURL, "")) }

func (s *CDS) ways() map[string]bool {
	return s.withWebWays(s.URL, map[string]bool{})
}
