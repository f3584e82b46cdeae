package api

import (
	"regexp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// CDF is a Cognite Data Fusion project.
type CDF struct {
	URL     string  `json:"url" doc:"The cluster, such as https://westeurope-1.cognitedata.com."`
	Project string  `json:"project" doc:"The project's name."`
	OAuth   OAuth   `json:"oauth" doc:"Login with OAuth client credentials. The client needs READ and WRITE on time series."`
	Space   *string `json:"space,omitzero" doc:"A data modeling space, which must exist. Tags are then CogniteTimeSeries nodes in it. Default: none, for classic time series."`
	Connection
}

var spaceName = regexp.MustCompile(`^[a-zA-Z][\w-]{0,41}[a-zA-Z0-9]?$`)

func (s *CDF) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkURL(p, at.At("oauth", "token_url"), s.OAuth.TokenURL)
	s.checkConnection(p, at)
	p.checkRequired(at.At("project"), s.Project)
	p.checkRequired(at.At("oauth", "client_id"), s.OAuth.ClientID)
	if s.Space != nil && !spaceName.MatchString(*s.Space) {
		p.Add(at.At("space"), `%q is not a space's id; use up to 43 letters, digits, "_" and "-", starting with a letter`, *s.Space)
	}
}

func (s *CDF) secrets() map[string]**string {
	return s.withConnectionSecrets(map[string]**string{"oauth.client_secret_wo": &s.OAuth.ClientSecret})
}
func (*CDF) defaultConcurrency() int { return 5 }

func (s *CDF) rules() *mapping.Rules {
	if s.Space != nil {
		return &CDFSpaceRules
	}
	return &CDFRules
}

func (s *CDF) hosts(at Path) []Host { return s.webHosts(at, s.URL, s.OAuth.TokenURL) }

func (s *CDF) ways() map[string]bool {
	return s.withWebWays(s.URL, map[string]bool{"data modeling": s.Space != nil})
}
