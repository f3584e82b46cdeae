package pi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"
)

// scheme is a way to log in. accept returns the caller's name, or nothing.
type scheme struct {
	challenge string
	accept    func(r *http.Request, credential string) (user string)
}

// enableLogins fills in the schemes that the configuration asks for.
func (s *Server) enableLogins() error {
	var keys *keytab.Keytab
	if s.config.Keytab != nil {
		// The parser's errors repeat the keys.
		if keys = keytab.New(); keys.Unmarshal(s.config.Keytab) != nil {
			return errors.New("the service keytab is not in the keytab format")
		}
	}
	only := s.quirks.has(kerberosOnly)
	if keys != nil || only {
		settings := service.NewSettings(cmp.Or(keys, keytab.New()), service.DecodePAC(false))
		s.schemes = append(s.schemes, scheme{"Negotiate", func(_ *http.Request, token string) string { return ticketHolder(token, settings) }})
	}
	if !only {
		s.schemes = append(s.schemes, scheme{`Basic realm="piwebapi"`, s.passwordHolder})
	}
	if s.config.Bearer && !only {
		s.schemes = append(s.schemes, scheme{"Bearer", s.tokenHolder})
	}
	return nil
}

func (c *call) logIn(r *http.Request, replyHeader http.Header) bool {
	name, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	var challenges []string
	for _, s := range c.schemes {
		if offered, _, _ := strings.Cut(s.challenge, " "); strings.EqualFold(offered, name) {
			if c.user = s.accept(r, credential); c.user != "" {
				return true
			}
		}
		challenges = append(challenges, s.challenge)
	}
	if c.quirks.has(challengesInOneHeader) {
		challenges = []string{strings.Join(challenges, ", ")}
	}
	c.unauthorized.Add(1)
	replyHeader[http.CanonicalHeaderKey("WWW-Authenticate")] = challenges
	c.sendMessage(http.StatusUnauthorized, "Authorization has been denied for this request.")
	return false
}

// fits takes any text that is not empty, unless one is wanted.
func fits(got, want string) bool { return got != "" && (want == "" || got == want) }

func (s *Server) passwordHolder(r *http.Request, _ string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	user, password, _ := r.BasicAuth()
	if !fits(strings.ToUpper(user), strings.ToUpper(s.config.Username)) || !fits(password, s.config.Password) {
		return ""
	}
	return user
}

// ticketHolder refuses a ticket that is expired or for another service, and a token that it has seen.
func ticketHolder(text string, settings *service.Settings) string {
	var outer spnego.SPNEGOToken
	var inner spnego.KRB5Token
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || outer.Unmarshal(raw) != nil || inner.Unmarshal(outer.NegTokenInit.MechTokenBytes) != nil || !inner.IsAPReq() {
		return ""
	}
	if ok, holder, _ := service.VerifyAPREQ(&inner.APReq, settings); ok {
		return holder.UserName() + "@" + holder.Domain()
	}
	return ""
}
