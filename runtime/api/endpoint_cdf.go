package api

import "github.com/tagsync/terraform-provider-tagsync/runtime/mapping"

// CDF is a Cognite Data Fusion project.
type CDF struct {
	URL     string `json:"url" doc:"The cluster, such as https://westeurope-1.cognitedata.com."`
	Project string `json:"project" doc:"The project's name."`
	OAuth   OAuth  `json:"oauth" doc:"Login with OAuth client credentials. The client needs READ and WRITE on time series."`
	Connection
}

func (s *CDF) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkURL(p, at.At("oauth", "token_url"), s.OAuth.TokenURL)
	s.checkConnection(p, at)
	p.checkRequired(at.At("project"), s.Project)
	p.checkRequired(at.At("oauth", "client_id"), s.OAuth.ClientID)
}

func (s *CDF) secrets() map[string]**string {
	return s.withConnectionSecrets(map[string]**string{"oauth.client_secret_wo": &s.OAuth.ClientSecret})
}
func (*CDF) defaultConcurrency() int { return 5 }
func (*CDF) rules() *mapping.Rules   { return &CDFRules }
