package service

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

// openVault loads the key that encrypts secrets, making it on first use. It is
// a file of its own, so that a copy of the database gives none away.
func openVault(path string) (*control.Vault, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = make([]byte, control.KeyBytes)
		_, _ = rand.Read(key) // never fails
		err = writeWhole(path, key)
	}
	if err != nil {
		return nil, fmt.Errorf("load the key: %w", err)
	}
	vault, err := control.NewVault(key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or delete it and apply every endpoint with its secret", path, err)
	}
	return vault, nil
}

// writeWhole leaves either all of data at path, or no file.
func writeWhole(path string, data []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
