package service

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
)

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	for network, allowed := range map[Network]bool{
		{Listen: "127.0.0.1:8080"}:                     true,
		{Listen: "[::1]:8080"}:                         true,
		{Listen: "localhost:8080"}:                     true,
		{Listen: ":8080"}:                              false,
		{Listen: "0.0.0.0:8080"}:                       false,
		{Listen: "192.0.2.1:8080"}:                     false,
		{Listen: "tagsync.example.com:8080"}:           false,
		{Listen: ":8080", ProxyEndsTLS: true}:          true,
		{Listen: ":8443", CertFile: "a", KeyFile: "b"}: true,
	} {
		if err := network.check(); (err == nil) != allowed {
			t.Errorf("%+v: %v", network, err)
		}
	}
}

func TestARenewedCertificateIsTakenUpOnceItIsWhole(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		r := &renewable{files: Network{CertFile: filepath.Join(dir, "cert"), KeyFile: filepath.Join(dir, "key")}, log: slog.New(slog.DiscardHandler)}
		old, renewed := certificate.New(t), certificate.New(t)
		for _, step := range []struct{ name, cert, key, want string }{
			{"the first", old.PEM, old.KeyPEM, old.PEM},
			{"half renewed", renewed.PEM, old.KeyPEM, old.PEM},
			{"renewed in a Windows editor", "\ufeff" + renewed.PEM, renewed.KeyPEM, renewed.PEM},
		} {
			if err := errors.Join(os.WriteFile(r.files.CertFile, []byte(step.cert), 0o600), os.WriteFile(r.files.KeyFile, []byte(step.key), 0o600)); err != nil {
				t.Fatal(err)
			}
			time.Sleep(rereadCertificate)
			if got, err := r.get(nil); err != nil || certificate.Encode(got.Certificate[0]) != step.want {
				t.Errorf("%s: another certificate is served, with the error %v", step.name, err)
			}
		}
	})
}
