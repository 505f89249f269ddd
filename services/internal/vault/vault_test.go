package vault

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func mustOpen(t *testing.T, key Key) Ring {
	t.Helper()
	v, err := key.Ring()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestWhatIsSealedOpensOnlyWithItsKeyAndPurpose(t *testing.T) {
	t.Parallel()
	v, other := mustOpen(t, Key{SecretKey: strings.Repeat("a", 32)}), mustOpen(t, Key{SecretKey: strings.Repeat("b", 32)})
	sealed := v.Seal("here", []byte("hunter2"))
	again := v.Seal("here", []byte("hunter2"))
	if plain, err := v.Open("here", sealed); string(plain) != "hunter2" || bytes.Contains(sealed, plain) || bytes.Equal(sealed, again) {
		t.Fatalf("got %q, %v from %q", plain, err, sealed)
	}
	refused := func(v Ring, purpose string, sealed []byte, want error) {
		t.Helper()
		if _, err := v.Open(purpose, sealed); !errors.Is(err, want) {
			t.Errorf("%q in %q: got %v, want %v", sealed, purpose, err, want)
		}
	}
	refused(v, "there", sealed, ErrWrongKey)
	refused(other, "here", sealed, ErrWrongKey)
	refused(mustOpen(t, Key{}), "here", sealed, ErrNoKey)
	for i := range sealed {
		altered := bytes.Clone(sealed)
		altered[i]++
		refused(v, "here", altered, ErrWrongKey)
		refused(v, "here", sealed[:i], ErrWrongKey)
	}
}

func TestAKeyFileIsMadeOnceAndReadsLikeTheFlag(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "key")
	if err := EnsureKeyFile(path); err != nil {
		t.Fatal(err)
	}
	key, _ := os.ReadFile(path)
	sealed := mustOpen(t, Key{SecretKey: strings.TrimSpace(string(key))}).Seal("", nil)
	if err := EnsureKeyFile(path); err != nil {
		t.Fatal(err)
	}
	if _, err := mustOpen(t, Key{SecretKeyFile: path}).Open("", sealed); err != nil {
		t.Error(err)
	}
}

func TestBadKeysAreNamedButNotQuoted(t *testing.T) {
	t.Parallel()
	for key, want := range map[Key]string{
		{SecretKey: "hunter2"}:                           "--secret-key: the key must have",
		{SecretKey: strings.Repeat("hunter2", 1000)}:     "--secret-key: the key must have",
		{SecretKey: "hunter2", SecretKeyFile: "/key"}:    "together",
		{SecretKeyFile: filepath.Join(t.TempDir(), "x")}: "--secret-key-file: open",
	} {
		if _, err := key.Ring(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestANewKeyIsPrivateWhateverWasLeftInItsFolder(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "key")
	if err := errors.Join(os.WriteFile(path+".new", nil, 0o644), EnsureKeyFile(path)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
