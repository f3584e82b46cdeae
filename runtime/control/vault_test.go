package control

import (
	"errors"
	"maps"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSealedSecretOpensOnlyForItsSettings(t *testing.T) {
	var vault Vault
	vault.Use(Key{})
	e := api.Endpoint{PI: &api.PI{URL: "https://pi.example.com", Basic: &api.Basic{Password: new("secret")}}}
	sealed := vault.seal(e)
	if got, err := vault.open(e.WithSecrets(nil), sealed); err != nil || !maps.Equal(got, e.Secrets()) {
		t.Errorf("open = %v, %v, want %v", got, err, e.Secrets())
	}
	e.PI.URL = "https://other.example.com"
	if _, err := vault.open(e, sealed); !errors.Is(err, errSealed) {
		t.Errorf("open for another URL = %v, want %v", err, errSealed)
	}
}
