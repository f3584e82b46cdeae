// Package certificate makes certificates for tests.
package certificate

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"testing"
	"time"
)

// Pair is a self-signed certificate and its key.
type Pair struct{ PEM, KeyPEM string }

// New returns a pair for a client or a loopback server, valid for a day.
func New(t testing.TB) Pair {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil) // the default source of randomness never fails
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth}}
	template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return Pair{Encode(certificate), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}
}

// Encode returns a DER certificate as PEM text.
func Encode(certificate []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}
