package control

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Key encrypts secrets.
type Key [32]byte

// Vault encrypts secrets with AES-GCM. Each is bound to its endpoint's
// connection settings, so that it cannot be opened for any others.
type Vault struct {
	mu sync.RWMutex
	// The last cipher seals. The others open what a rotation has not reached.
	ciphers []cipher.AEAD
}

// Use makes key the one that seals from now on.
func (v *Vault) Use(key Key) {
	block, _ := aes.NewCipher(key[:])              // the length is valid
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and so is the cipher
	v.mu.Lock()
	defer v.mu.Unlock()
	v.ciphers = append(v.ciphers, aead)
}

func (v *Vault) seal(e api.Endpoint) []byte {
	plain, _ := json.Marshal(e.Secrets()) // strings always encode
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.ciphers[len(v.ciphers)-1].Seal(nil, nil, plain, []byte(e.Fingerprint()))
}

var errSealed = errors.New("its stored secret cannot be decrypted, as the runtime's key has changed; apply the endpoint with its secret to store that again")

// open needs no key for an endpoint that can have no secret.
func (v *Vault) open(e api.Endpoint, sealed []byte) (secrets api.Secrets, err error) {
	if len(e.Secrets()) == 0 {
		return api.Secrets{}, nil
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, aead := range v.ciphers {
		if plain, err := aead.Open(nil, nil, sealed, []byte(e.Fingerprint())); err == nil {
			return secrets, json.Unmarshal(plain, &secrets)
		}
	}
	return nil, errSealed
}
