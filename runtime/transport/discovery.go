package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// ErrForeignTokenURL means that discovery named a token endpoint to which the secret may not go.
var ErrForeignTokenURL = errors.New("the token endpoint is at another origin")

// DiscoveryError means that an OpenID configuration gave no usable token endpoint.
type DiscoveryError struct{ Err error }

func (e *DiscoveryError) Error() string { return "discover the token endpoint: " + e.Err.Error() }
func (e *DiscoveryError) Unwrap() error { return e.Err }

// DiscoveredOAuth is OAuth that takes the token URL, unless the settings have one,
// from the OpenID configuration at an address. The two must share their origin.
func DiscoveredOAuth(settings api.OAuth, configuration string) Login {
	return &discovered{OAuth(settings).(*oauth), configuration}
}

type discovered struct {
	*oauth
	configuration string
}

func (d *discovered) authorize(r *http.Request, base http.RoundTripper) (err error) {
	select {
	case d.turn <- struct{}{}:
	case <-r.Context().Done():
		return r.Context().Err()
	}
	if d.config.TokenURL == "" {
		d.config.TokenURL, err = d.tokenURL(r.Context(), base)
	}
	if <-d.turn; err != nil {
		return &DiscoveryError{err}
	}
	return d.oauth.authorize(r, base)
}

func (d *discovered) tokenURL(ctx context.Context, base http.RoundTripper) (string, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, d.configuration, nil)
	if err != nil {
		return "", err
	}
	response, err := base.RoundTrip(r)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", Reply{Status: response.StatusCode, Header: response.Header}.Err("")
	}
	var found struct {
		TokenEndpoint string `json:"token_endpoint"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&found) // whatever is wrong leaves it empty
	token, err := url.Parse(found.TokenEndpoint)
	if err != nil || token.Host == "" {
		return "", errors.New("the reply is not an OpenID configuration")
	}
	if Origin(token) != Origin(r.URL) {
		return "", fmt.Errorf("%w, %s", ErrForeignTokenURL, Excerpt(Origin(token)))
	}
	return found.TokenEndpoint, nil
}

// Origin returns the scheme and host of an address, in a form that can be compared.
func Origin(u *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}
