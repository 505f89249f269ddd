// Package vault seals what must not be readable from the database alone.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// format is the first byte of what is sealed, so that another can follow it one day.
const format = 1

// Why a vault refuses. Both are fit for a caller of the API to read.
var (
	ErrNoKey = fault.Conflict("this server has no key for secrets: " +
		"give every api, executor and notifier the same --secret-key (BELFRY_SECRET_KEY) or --secret-key-file")
	ErrWrongKey = fault.Conflict("this server's key is not the one that secrets were stored with, or one was altered: " +
		"set --secret-key (BELFRY_SECRET_KEY) or --secret-key-file to that key")
)

// A Vault seals with AES-256-GCM. The zero Vault has no key, and refuses with ErrNoKey.
type Vault struct{ aead cipher.AEAD }

func newVault(key string) (Vault, error) {
	derived, err := hkdf.Key(sha256.New, []byte(key), nil, "belfry vault", 32)
	if err != nil {
		return Vault{}, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return Vault{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return Vault{aead}, err
}

// Seal encrypts plain so that it opens only in the same context. The context
// names the value's kind and place, so that a row cannot be passed off as another.
func (v Vault) Seal(context string, plain []byte) ([]byte, error) {
	if v.aead == nil {
		return nil, ErrNoKey
	}
	return v.aead.Seal([]byte{format}, nil, plain, []byte(context)), nil
}

// Open returns what was sealed with this key and context.
func (v Vault) Open(context string, sealed []byte) ([]byte, error) {
	if v.aead == nil {
		return nil, ErrNoKey
	}
	if len(sealed) == 0 || sealed[0] != format {
		return nil, ErrWrongKey
	}
	plain, err := v.aead.Open(nil, nil, sealed[1:], []byte(context))
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}
