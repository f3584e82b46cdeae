package transport

import (
	"crypto/x509"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Authorities returns the certificate authorities to trust, or nil for just the system's.
func Authorities(settings api.Connection) (*x509.CertPool, error) {
	if settings.CACertificate == nil {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("load the system's certificates: %w", err)
	}
	roots.AppendCertsFromPEM([]byte(settings.PEM()))
	return roots, nil
}
