package transport

import "net/http"

// Signed logs in by having sign set the Authorization header of each attempt. secret is kept out of messages.
func Signed(secret string, sign func(*http.Request) error) Login { return signed{secret, sign} }

type signed struct {
	key  string
	sign func(*http.Request) error
}

func (s signed) authorize(r *http.Request, _ http.RoundTripper) error { return s.sign(r) }
func (signed) renew(string) bool                                      { return false }
func (s signed) secret() string                                       { return s.key }
