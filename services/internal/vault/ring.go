package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"slices"
)

const (
	// format is the first byte of what is sealed, so that another can follow it one day.
	format      = 1
	aesKeyBytes = 32
	ringPurpose = "keyring"
)

// A Ring is AES-256-GCM keys, the newest first. The newest seals, and any of them opens.
type Ring []aesKey

type aesKey [aesKeyBytes]byte

func (k aesKey) aead() cipher.AEAD {
	// Neither call fails for an AES key of this length.
	block, _ := aes.NewCipher(k[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Seal encrypts plain so that it opens only for the same purpose. The purpose names the
// value's kind and place, so that a row cannot be passed off as another. The ring must not be empty.
func (r Ring) Seal(purpose string, plain []byte) []byte {
	return r[0].aead().Seal([]byte{format}, nil, plain, []byte(purpose))
}

// Open returns what was sealed for this purpose with one of the keys.
func (r Ring) Open(purpose string, sealed []byte) ([]byte, error) {
	if len(r) == 0 {
		return nil, ErrNoKey
	}
	if len(sealed) == 0 || sealed[0] != format {
		return nil, ErrWrongKey
	}
	for _, key := range r {
		if plain, err := key.aead().Open(nil, nil, sealed[1:], []byte(purpose)); err == nil {
			return plain, nil
		}
	}
	return nil, ErrWrongKey
}

// Newest returns a ring of only the key that seals.
func (r Ring) Newest() Ring { return r[:min(1, len(r))] }

// With returns the ring followed by those keys of the others that it lacks.
func (r Ring) With(others ...Ring) Ring {
	all := slices.Clone(r)
	for _, key := range slices.Concat(others...) {
		if !slices.Contains(all, key) {
			all = append(all, key)
		}
	}
	return all
}

// Wrap returns a copy of the ring for each of the openers, sealed with that key.
func (r Ring) Wrap(openers Ring) (copies [][]byte) {
	var plain []byte
	for _, key := range r {
		plain = append(plain, key[:]...)
	}
	for _, opener := range openers {
		copies = append(copies, Ring{opener}.Seal(ringPurpose, plain))
	}
	return copies
}

// Unwrap returns the ring that was wrapped, if any key of r opens a copy.
func (r Ring) Unwrap(copies [][]byte) (ring Ring, ok bool) {
	for _, wrapped := range copies {
		if plain, err := r.Open(ringPurpose, wrapped); err == nil {
			for key := range slices.Chunk(plain, aesKeyBytes) {
				ring = append(ring, aesKey(key))
			}
			return ring, true
		}
	}
	return nil, false
}

// Openers returns those keys of the ring that open a copy.
func (r Ring) Openers(copies [][]byte) Ring {
	return slices.DeleteFunc(slices.Clone(r), func(key aesKey) bool {
		_, ok := Ring{key}.Unwrap(copies)
		return !ok
	})
}
