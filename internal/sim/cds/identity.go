package cds

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"time"
)

const (
	discoveryPath = "/identity/.well-known/openid-configuration"
	tokenPath     = "/identity/connect/token"
	// tokenPrefix tells a dead token of ours from a stranger's, which an open simulator takes.
	tokenPrefix = "cds-sim."
)

func (c *call) origin() string {
	if c.TLS != nil {
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

func (c *call) discover() (reply, error) {
	return c.json(http.StatusOK, map[string]string{"issuer": c.origin() + "/identity", "token_endpoint": c.origin() + tokenPath})
}

func (c *call) issueToken() (reply, error) {
	config := &c.server.config
	differs := func(field, want string) bool {
		got := c.PostFormValue(field)
		return got == "" || got != cmp.Or(want, got)
	}
	fault := ""
	switch {
	case c.PostFormValue("grant_type") != "client_credentials":
		fault = "unsupported_grant_type"
	case differs("client_id", config.ClientID) || differs("client_secret", config.ClientSecret):
		fault = "invalid_client"
	case c.PostFormValue("scope") != "":
		fault = "invalid_scope"
	}
	if fault != "" {
		return c.json(http.StatusBadRequest, map[string]string{"error": fault})
	}
	token := tokenPrefix + rand.Text()
	c.server.tokens.Store(token, time.Now().Add(config.TokenLifetime))
	return c.json(http.StatusOK, map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": int(config.TokenLifetime.Seconds())})
}

func (s *Server) admits(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	switch end, issued := s.tokens.Load(token); {
	case !strings.EqualFold(scheme, "Bearer") || token == "":
		return false
	case issued:
		return time.Now().Before(end.(time.Time))
	default:
		return !strings.HasPrefix(token, tokenPrefix) && s.config.ClientID+s.config.ClientSecret == ""
	}
}

// ExpireTokens ends the tokens issued so far, ahead of their announced time.
func (s *Server) ExpireTokens() { s.tokens.Clear() }
