package pi

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

// TokenPath is where the simulator issues bearer tokens, as AVEVA Identity Manager does.
const TokenPath = "/identitymanager/connect/token"

const tokenLifetime = time.Hour

type grant struct {
	client string
	ends   time.Time
}

func (s *Server) tokenHolder(_ *http.Request, token string) string {
	stored, _ := s.grants.Load(token)
	if g, ok := stored.(grant); ok && time.Now().Before(g.ends) {
		return g.client
	}
	return ""
}

// ExpireTokens ends the bearer tokens issued so far, ahead of their announced time.
func (s *Server) ExpireTokens() { s.grants.Clear() }

// issueToken answers a client credentials request (RFC 6749, sections 4.4 and 5).
func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	id, secret := r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		// A malformed half comes out empty, and is refused.
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	status, body := http.StatusBadRequest, map[string]any{}
	switch {
	case r.PostFormValue("grant_type") != "client_credentials":
		body["error"] = "unsupported_grant_type"
	case !fits(id, s.config.ClientID) || !fits(secret, s.config.ClientSecret):
		body["error"] = "invalid_client"
	default:
		token := rand.Text()
		s.grants.Store(token, grant{id, time.Now().Add(tokenLifetime)})
		status, body = http.StatusOK, map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": tokenLifetime.Seconds()}
	}
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
