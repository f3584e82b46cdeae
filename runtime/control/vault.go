package control

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// KeyBytes is the length of the key that encrypts secrets.
const KeyBytes = 32

// Vault encrypts secrets with AES-GCM. Each is bound to its endpoint's
// connection settings, so that it cannot be opened for any others.
type Vault struct{ cipher cipher.AEAD }

// NewVault returns a vault for the key.
func NewVault(key []byte) (*Vault, error) {
	if len(key) != KeyBytes {
		return nil, fmt.Errorf("the key is %d bytes long instead of %d", len(key), KeyBytes)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead}, err
}

func (v *Vault) seal(e api.Endpoint) []byte {
	plain, _ := json.Marshal(e.Secrets()) // strings always encode
	return v.cipher.Seal(nil, nil, plain, []byte(e.Fingerprint()))
}

var errSealed = errors.New("its stored secret cannot be decrypted, as the runtime's key has changed; apply the endpoint with its secret to store that again")

func (v *Vault) open(e api.Endpoint, sealed []byte) (secrets api.Secrets, err error) {
	plain, err := v.cipher.Open(nil, nil, sealed, []byte(e.Fingerprint()))
	if err != nil {
		return nil, errSealed
	}
	return secrets, json.Unmarshal(plain, &secrets)
}
