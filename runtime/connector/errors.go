package connector

import (
	"context"
	"errors"
	"fmt"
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
	_, refused := errors.AsType[*transport.LoginError](err)
	_, noToken := errors.AsType[*transport.TokenError](err)
	switch {
	case refused:
		return Blame(secret, "%s: %w. Check the credentials", address, err)
	case transport.Untrusted(err):
		return Blame(api.Path{"ca_certificate"}, "%s: the certificate is not trusted: %w. Set ca_certificate to the PEM text of the authority that issued it, and use a host name that it covers", address, err)
	case noToken:
		return Blame(api.Path{"oauth", "token_url"}, "%w. Check the token URL, and that the runtime's machine can reach it", err)
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("it did not answer in time")
	}
	return Blame(api.Path{"url"}, "cannot reach %s: %w. Check the address, and that the runtime's machine can reach it", address, err)
}
