package connector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// ConnectTimeout bounds Connect, so that a server that never answers fails a plan quickly.
const ConnectTimeout = 10 * time.Second

// SettingError is a failure that one of an endpoint's settings is the likely cause of.
type SettingError struct {
	// Path starts below the settings' own attribute.
	Path api.Path
	Err  error
}

func (e *SettingError) Error() string { return e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

// Blame returns a SettingError.
func Blame(path api.Path, format string, args ...any) error {
	return &SettingError{path, fmt.Errorf(format, args...)}
}

// BlameConnection explains a first request to address that brought no reply, or a refused login.
func BlameConnection(err error, address string, secret api.Path) error {
	login, refused := errors.AsType[*transport.LoginError](err)
	_, noToken := errors.AsType[*transport.TokenError](err)
	ticket, noTicket := errors.AsType[*transport.KerberosError](err)
	host, notAllowed := errors.AsType[*transport.HostError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case refused:
		return blameLogin(login, address, secret)
	case notAllowed && !noTicket:
		return Blame(nil, "%w", host)
	case transport.Untrusted(err):
		return Blame(api.Path{"ca_certificate"}, "%s: the certificate is not trusted: %w. Set ca_certificate to the PEM text of the authority that issued it, and use a host name that it covers", address, err)
	case noTicket:
		return Blame(append(api.Path{"kerberos"}, strings.Fields(ticket.Setting)...), "%w", err)
	case transport.CertificateRefused(err):
		return Blame(api.Path{"client_certificate"}, "%s: %w. Set client_certificate to one that the server trusts, and that has not expired", address, err)
	case transport.ProxyFailed(err):
		return Blame(api.Path{"proxy", "url"}, "cannot reach %s through the proxy: %w. Check the proxy's address, here or in the runtime's HTTPS_PROXY, and that it allows this host", address, err)
	case noToken:
		return Blame(api.Path{"oauth", "token_url"}, "%w. Check the token URL, and that the runtime's machine can reach it", err)
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("it did not answer in time")
	}
	return Blame(api.Path{"url"}, "cannot reach %s: %w. Check the address, and that the runtime's machine can reach it", address, err)
}

func blameLogin(err *transport.LoginError, address string, secret api.Path) error {
	path, advice := secret, "Check the credentials"
	switch err.Suspect {
	case transport.SuspectSecret:
	case transport.SuspectClientID:
		path, advice = api.Path{"oauth", "client_id"}, "Check the client's id, and that it may use the client credentials grant"
	case transport.SuspectScopes:
		path, advice = api.Path{"oauth", "scopes"}, "Check the scopes, and the address that their default is made from"
	case transport.SuspectTokenURL:
		path, advice = api.Path{"oauth", "token_url"}, "Check that this is the identity provider's token endpoint, for the right tenant"
	case transport.SuspectToken:
		path, advice = api.Path{"url"}, "The secret is right, but its token is not taken here: check the address, the scopes and the client's access"
		if secret[0] == "kerberos" {
			path, advice = api.Path{"kerberos", "spn"}, "The secret is right, but its ticket is not taken here: check that the server offers Negotiate, and that the SPN belongs to the account that it runs as"
		}
	case transport.SuspectProxy:
		path, advice = api.Path{"proxy", "password_wo"}, "Check the proxy's username and password; only its Basic scheme can be used"
	}
	return Blame(path, "%s: %w. %s", address, err, advice)
}
