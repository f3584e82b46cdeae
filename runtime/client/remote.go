package client

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Remote names a runtime. The environment fills in a token or an authority that it leaves out.
type Remote struct {
	Address, Token string
	// CACertificate is PEM text of the only authorities to trust. Without any, the system's are.
	CACertificate string
}

// Client returns a client for the runtime.
func (r Remote) Client() (*Client, error) {
	c, err := New(r.Address, cmp.Or(r.Token, os.Getenv(TokenVariable)))
	if err != nil || !strings.HasPrefix(strings.ToLower(r.Address), "https:") {
		return c, err
	}
	authorities, from := r.CACertificate, "ca_certificate"
	if authorities == "" {
		if from = os.Getenv(CAVariable); from == "" {
			return c, nil
		}
		content, err := os.ReadFile(from)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", CAVariable, err)
		}
		authorities = string(content)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(api.WithoutBOM(authorities))) {
		return nil, errors.New(from + ` holds no PEM certificate; give the text, in UTF-8, that starts with "-----BEGIN CERTIFICATE-----"`)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	c.http.Transport = transport
	return c, nil
}
